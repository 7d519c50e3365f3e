"""Whole questions in one call: how many clusters, which linkage, and what a report can state."""
