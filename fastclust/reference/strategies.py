"""Hypothesis strategies for observations, distances and trees.

Each draws a kind, a size and a seed, so a failing example is short to write down and `make`
builds it again. `CONTINUOUS` lists the kinds of table without ties, `AWKWARD` those with ties,
duplicates or cancellation, and `WIDE` those that span many orders of magnitude.
"""

from collections.abc import Callable, Sequence
from typing import Any, Literal, get_args

import numpy as np

from ._distances import Floats, Metric, condensed_distances
from ._linkage import Method, linkage

try:
    from hypothesis import strategies as st
except ImportError as error:
    raise ImportError(
        "fastclust.reference.strategies needs Hypothesis: pip install 'fastclust[reference]'"
    ) from error

__all__ = [
    "AWKWARD",
    "CONTINUOUS",
    "KINDS",
    "WIDE",
    "distances",
    "make",
    "observations",
    "random_tree",
    "sparse_distances",
    "trees",
]

Heights = Literal["sorted", "rising", "any"]

CONTINUOUS = ("gaussian", "blobs")
AWKWARD = (
    "grid",
    "duplicates",
    "near ties",
    "equal",
    "line",
    "geometric",
    "outlier",
    "offset",
    "tight",
)
# All lie within the range whose squares float64 holds, so that SciPy can cluster them too.
WIDE = ("p-values", "magnitudes", "islands", "last bits", "extreme cell")
KINDS = CONTINUOUS + AWKWARD + WIDE

_SEEDS = st.integers(0, 2**32)


def make(kind: str, n: int, d: int, seed: int = 0) -> Floats:
    """Build a table of observations from a seed.

    Parameters
    ----------
    kind : str
        One of `KINDS`.
    n, d : int
        The numbers of rows and columns.
    seed : int
        The same seed gives the same table.

    Returns
    -------
    ndarray, shape (n, d)

    Examples
    --------
    >>> make("line", 3, 2).tolist()
    [[1.0, 1.0], [2.0, 2.0], [3.0, 3.0]]
    """
    if kind not in KINDS:
        raise ValueError(f"Unknown kind {kind!r}. Choose from {', '.join(KINDS)}.")
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d))
    recipes: dict[str, Callable[[], Floats]] = {
        "gaussian": lambda: X,
        "blobs": lambda: X + rng.uniform(-10, 10, (6, d))[rng.integers(6, size=n)],
        "grid": lambda: rng.integers(1, 5, (n, d)).astype(float),
        "duplicates": lambda: X[rng.integers(n // 3 + 1, size=n)],
        "near ties": lambda: rng.integers(1, 9, (n, d)) * 0.1 + X * 1e-16,
        "equal": lambda: np.ones((n, d)),
        "line": lambda: np.outer(np.arange(1, n + 1), np.ones(d)),
        "geometric": lambda: np.outer(np.geomspace(1e12, 1, n), np.ones(d)),
        "outlier": lambda: np.vstack([X[1:], np.full(d, 1e12)]),
        "offset": lambda: X + 1e12,
        "tight": lambda: X * 1e-7 + rng.normal(size=(3, d))[rng.integers(3, size=n)],
        "p-values": lambda: 10 ** rng.uniform(-140, 0, (n, d)),
        "magnitudes": lambda: X * 10 ** rng.uniform(-130, 130, (n, 1)),
        "islands": lambda: _islands(X, rng),
        "last bits": lambda: (1 + rng.integers(0, 40, (n, d)) * 2.0**-52) * (1 + (X[:, :1] > 0)),
        "extreme cell": lambda: _with_extreme_cell(X, rng),
    }
    return recipes[kind]()


def _islands(X: Floats, rng: np.random.Generator) -> Floats:
    """Tiny clusters with huge gaps. Each is 1e-14 to 1e-6 as wide as it is far from the origin."""
    centres = rng.normal(size=(5, X.shape[1])) * 10 ** rng.uniform(-60, 60, (5, 1))
    island = rng.integers(5, size=len(X))
    return centres[island] * (1 + X * 10 ** rng.uniform(-14, -6, (5, 1))[island])


def _with_extreme_cell(X: Floats, rng: np.random.Generator) -> Floats:
    X.flat[rng.integers(X.size)] = rng.choice([-3.4e38, 1e20, 1e140, -1e100, 1e-300])
    return X


def observations(
    kinds: Sequence[str] = KINDS, max_rows: int = 90, columns: Sequence[int] = (1, 2, 3, 4, 9, 33)
) -> st.SearchStrategy[Floats]:
    """Draw tables of observations.

    Parameters
    ----------
    kinds : sequence of str
        The kinds to draw from.
    max_rows : int
        The most rows. The fewest is 2.
    columns : sequence of int
        The numbers of columns to draw from.

    Returns
    -------
    SearchStrategy
        Of arrays of shape (n, d).

    Examples
    --------
    >>> from hypothesis import find
    >>> find(observations(["line"], columns=[1]), lambda X: len(X) == 3).tolist()
    [[1.0], [2.0], [3.0]]
    """
    rows = st.integers(2, max_rows)
    return st.builds(make, st.sampled_from(kinds), rows, st.sampled_from(columns), _SEEDS)


def _unrelated(kind: str, n: int, seed: int) -> Floats:
    values = np.abs(make(kind, n * (n - 1) // 2, 1, seed)).ravel()
    return np.maximum(values, 1e-150)  # A smaller distance could not be squared.


def distances(
    kinds: Sequence[str] = KINDS, max_rows: int = 90, metric: Metric | None = None
) -> st.SearchStrategy[Floats]:
    """Draw condensed distances.

    Parameters
    ----------
    kinds, max_rows
        As for `observations`.
    metric : str or callable, optional
        The metric between drawn observations. By default, some draws are Euclidean, and the rest
        are unrelated values of the given kinds, which need not obey the triangle inequality.

    Returns
    -------
    SearchStrategy
        Of arrays of n (n - 1) / 2 distances.

    Examples
    --------
    >>> from hypothesis import find
    >>> find(distances(["line"], metric="chebyshev"), lambda y: len(y) == 3).tolist()
    [1.0, 2.0, 1.0]
    """
    tables = observations(kinds, max_rows)
    measured = st.builds(condensed_distances, tables, st.just(metric or "euclidean"))
    unrelated = st.builds(_unrelated, st.sampled_from(kinds), st.integers(2, max_rows), _SEEDS)
    return measured if metric else measured | unrelated


def _some_pairs(n: int, share: float, kind: str, seed: int) -> tuple[int, Any, Any, float]:
    rng, pairs = np.random.default_rng(seed), np.column_stack(np.triu_indices(n, 1))
    pairs = pairs[rng.random(len(pairs)) < share]
    values, absent = {
        "continuous": (rng.random(len(pairs)), 1.0),
        "tied": (rng.integers(4, size=len(pairs)) * 1.0, 3.0),
        "never": (rng.random(len(pairs)), 1e30),
        "wide": (10 ** rng.uniform(-200, 0, len(pairs)), 1.0),
    }[kind]
    return n, rng.permuted(pairs, axis=1), values, absent


def sparse_distances(max_rows: int = 50) -> st.SearchStrategy[tuple[int, Floats, Floats, float]]:
    """Draw the distances of some pairs: none, a few, most or all, with ties or wide ranges.

    Parameters
    ----------
    max_rows : int
        The most items. The fewest is 2.

    Returns
    -------
    SearchStrategy
        Of the arguments of `filled_distances`: (n, pairs, distances, absent).

    Examples
    --------
    >>> from hypothesis import find
    >>> n, pairs, values, absent = find(sparse_distances(), lambda drawn: len(drawn[1]) == 1)
    >>> pairs.shape, bool(values[0] <= absent)
    ((1, 2), True)
    """
    shares = st.sampled_from([0, 0.05, 0.3, 0.9, 1])
    kinds = st.sampled_from(["continuous", "tied", "never", "wide"])
    return st.builds(_some_pairs, st.integers(2, max_rows), shares, kinds, _SEEDS)


def random_tree(rng: np.random.Generator, n: int, heights: Heights = "any") -> Floats:
    """Build a linkage matrix of any shape, with children in any order, and often with ties.

    Parameters
    ----------
    rng : numpy.random.Generator
        The source of randomness.
    n : int
        The number of leaves.
    heights : {"any", "sorted", "rising"}
        Rising heights are no lower than the children's, but their rows are not sorted.

    Returns
    -------
    ndarray, shape (n - 1, 4)

    Examples
    --------
    >>> random_tree(np.random.default_rng(0), 5).shape
    (4, 4)
    """
    steps = rng.integers(0, 4, n - 1) if rng.random() < 0.5 else rng.random(n - 1)
    if heights == "sorted":
        steps.sort()
    alive, size, height, rows = list(range(n)), [1] * n, [0.0] * n, []
    for step in steps:
        a, b = (alive.pop(rng.integers(len(alive))) for _ in range(2))
        alive.append(len(size))
        size.append(size[a] + size[b])
        height.append(step + (max(height[a], height[b]) if heights == "rising" else 0))
        rows.append([a, b, height[-1], size[-1]])
    return np.array(rows, float)


def _any_tree(seed: int, n: int, heights: Heights) -> Floats:
    return random_tree(np.random.default_rng(seed), n, heights)


def _clustered_tree(seed: int, n: int, kind: str, method: Method) -> Floats:
    Z = linkage(make(kind, n, 3, seed), method)
    if method not in ("centroid", "median"):
        # Rounding can put a height a last bit below one that it ties with.
        Z[:, 2] = np.maximum.accumulate(Z[:, 2])
    return Z


def trees(
    max_leaves: int = 30, reversals: bool = True, kinds: Sequence[str] = ("gaussian", "grid")
) -> st.SearchStrategy[Floats]:
    """Draw linkage matrices, clustered or random, often with ties and heights of 0.

    Parameters
    ----------
    max_leaves : int
        The most leaves. The fewest is 2.
    reversals : bool
        Whether a merge may be lower than one beneath it.
    kinds : sequence of str
        The kinds of table to cluster. `WIDE` gives heights of many orders of magnitude.

    Returns
    -------
    SearchStrategy
        Of arrays of shape (n - 1, 4).

    Examples
    --------
    >>> from hypothesis import find
    >>> find(trees(), lambda Z: len(Z) > 1).shape
    (2, 4)
    """
    barred = () if reversals else ("any", "centroid", "median")
    heights, methods = (
        st.sampled_from([name for name in get_args(names) if name not in barred])
        for names in (Heights, Method)
    )
    n = st.integers(2, max_leaves)
    clustered = st.builds(_clustered_tree, _SEEDS, n, st.sampled_from(kinds), methods)
    return st.builds(_any_tree, _SEEDS, n, heights) | clustered
