"""Distances: the metrics, and one way to read them whether computed or stored."""
