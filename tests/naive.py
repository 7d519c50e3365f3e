"""Textbook twins of the engines. Nothing here comes from the package."""

import itertools

import numpy as np
from scipy.spatial.distance import squareform

METHODS = ["single", "complete", "average", "weighted", "centroid", "median", "ward"]


def _updated(method, dx, dy, dxy, nx, ny, ni):
    """Lance and Williams' formula, from its table of coefficients."""
    if method in ("single", "complete"):
        return np.minimum(dx, dy) if method == "single" else np.maximum(dx, dy)
    ax, ay, beta = {
        "average": (nx / (nx + ny), ny / (nx + ny), 0),
        "weighted": (0.5, 0.5, 0),
        "centroid": (nx / (nx + ny), ny / (nx + ny), -nx * ny / (nx + ny) ** 2),
        "median": (0.5, 0.5, -0.25),
        "ward": np.array([nx + ni, ny + ni, -ni]) / (nx + ny + ni),
    }[method]
    return ax * dx + ay * dy + beta * dxy


def _merges(condensed, method, choose):
    power = 2 if method in ("centroid", "median", "ward") else 1
    D = squareform(np.asarray(condensed, float)) ** power
    n = len(D)
    size, node = np.ones(n), list(range(n))
    np.fill_diagonal(D, np.inf)
    for step in range(n - 1):
        x, y = choose(step, D, node)
        height, least = (max(value, 0) ** (1 / power) for value in (D[x, y], D.min()))
        yield [*sorted((node[x], node[y])), height, size[x] + size[y]], least
        D[y] = D[:, y] = _updated(method, D[x], D[y], D[x, y], size[x], size[y], size)
        D[x] = D[:, x] = D[y, y] = np.inf
        D[np.isin(node, [-1]), y] = D[y, np.isin(node, [-1])] = np.inf
        size[y] += size[x]
        node[x], node[y] = -1, n + step


def linkage(condensed, method):
    """Merge the closest pair, n - 1 times: O(n^3)."""
    steps = _merges(condensed, method, lambda _, D, node: divmod(D.argmin(), len(D)))
    return np.array([row for row, _ in steps])


def assert_legal(Z, condensed, method, tolerance=1e-9):
    """Every merge joins a closest pair, at a height that is right relative to itself."""
    steps = _merges(condensed, method, lambda i, D, node: map(node.index, Z[i, :2]))
    for step, (given, (row, least)) in enumerate(zip(Z, steps, strict=True)):
        assert given[3] == row[3]
        for expected in row[2], least:
            assert abs(given[2] - expected) <= tolerance * expected, (step, given[2], expected)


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
