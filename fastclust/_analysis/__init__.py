"""Whole questions in one call: how many clusters, which linkage, and whether PCA matters."""
