"""The matrix engine: SciPy's order of merges, ties included, on contiguous rows of distances."""
