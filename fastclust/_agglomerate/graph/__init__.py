"""Clustering in which only clusters joined by an edge of a given graph may merge."""
