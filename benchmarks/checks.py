"""Ways for two answers to agree. Each takes ours, then the rival's, and asserts."""

import numba
import numpy as np
from scipy.spatial.distance import cdist

_BLOCK = 1 << 16  # Tens of millions of values are compared several times faster in the cache.


def same_values(ours, theirs, atol=1e-9):
    assert np.shape(ours) == np.shape(theirs), (np.shape(ours), np.shape(theirs))
    ours, theirs = np.ravel(ours), np.ravel(theirs)
    for start in range(0, len(ours), _BLOCK):
        a, b = ours[start : start + _BLOCK], theirs[start : start + _BLOCK]
        if not np.array_equal(a, b):
            np.testing.assert_allclose(a, b, rtol=1e-7, atol=atol)


def same_partition(ours, theirs):
    """The same clusters, however they are numbered."""
    ours, theirs = np.ravel(ours).tolist(), np.ravel(theirs).tolist()
    assert len(set(ours)) == len(set(theirs)) == len(set(zip(ours, theirs, strict=True)))


def same_heights(ours, theirs):
    heights = theirs[:, 2]
    np.testing.assert_allclose(ours[:, 2], heights, rtol=0, atol=1e-11 * heights.max())


def same_tree(ours, theirs):
    np.testing.assert_array_equal(ours[:, [0, 1, 3]], theirs[:, [0, 1, 3]])
    same_heights(ours, theirs)


def as_defined(Z, X, method):
    """Some of the highest merges of up to 3,000 rows are as high as their members say."""
    n, summary = len(X), {"complete": np.max, "average": np.mean}[method]

    def members(node):
        return [node] if node < n else [m for part in Z[node - n, :2] for m in members(int(part))]

    for a, b, height, _ in Z[Z[:, 3] <= 3000][-2000::50]:
        distances = cdist(X[members(int(a))], X[members(int(b))])
        np.testing.assert_allclose(height, summary(distances), rtol=1e-12)


@numba.njit
def as_linkage(heights, edges):
    """The single-linkage matrix of a spanning tree whose edges are sorted by height."""
    n = len(edges) + 1
    parent, size, Z = np.arange(2 * n - 1), np.ones(2 * n - 1), np.empty((n - 1, 4))

    def root(node):
        while parent[node] != node:
            parent[node] = parent[parent[node]]
            node = parent[node]
        return node

    for row in range(n - 1):
        a, b = root(edges[row, 0]), root(edges[row, 1])
        parent[a] = parent[b] = n + row
        size[n + row] = size[a] + size[b]
        Z[row] = float(min(a, b)), float(max(a, b)), float(heights[row]), size[n + row]
    return Z
