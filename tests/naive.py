"""Equality of trees, and the graph engine's textbook twin."""

import itertools

import numpy as np

METHODS = ["single", "complete", "average", "weighted", "centroid", "median", "ward"]


def assert_same_tree(Z, expected, tolerance=1e-12, rounding=0.0):
    """`rounding` is for metrics such as cosine, whose own error is absolute."""
    np.testing.assert_array_equal(Z[:, [0, 1, 3]], expected[:, [0, 1, 3]])
    np.testing.assert_allclose(
        Z[:, 2], expected[:, 2], rtol=0, atol=tolerance * expected[:, 2].max()
    )
    np.testing.assert_allclose(Z[:, 2], expected[:, 2], rtol=1e-9, atol=rounding)


def graph_linkage(X, adjacency, method):
    """Merge the adjacent clusters whose centres are closest, for centroid or median linkage."""
    clusters = {i: ([i], X[i]) for i in range(len(X))}
    rows = []
    while len(clusters) > 1:
        height, a, b = min(
            (np.linalg.norm(clusters[a][1] - clusters[b][1]), a, b)
            for a, b in itertools.combinations(clusters, 2)
            if adjacency[np.ix_(clusters[a][0], clusters[b][0])].any()
        )
        (first, p), (second, q) = clusters.pop(a), clusters.pop(b)
        centre = (p + q) / 2 if method == "median" else X[first + second].mean(axis=0)
        clusters[len(X) + len(rows)] = first + second, centre
        rows.append([a, b, height, len(first + second)])
    return np.array(rows)
