"""Whether a tree is one that the textbook algorithm could have built.

Ties allow many right answers, so a tree is not compared with another. Its own merges are replayed,
and each must join a closest pair of the clusters that the rows before it have left.
"""

import numpy as np
from numpy.typing import ArrayLike

from ._distances import Floats, Metric, centred, norms
from ._linkage import ON_SQUARES, Clusters, Method, Slots

EPS = float(np.finfo(float).eps)
LEAST = float(np.finfo(float).smallest_subnormal)


class Rounding:
    """The absolute error that a correct program may have in the distance between two clusters.

    It depends on the members of those two alone, so a huge value elsewhere excuses nothing.
    """

    def __init__(self, clusters: Clusters, y: Floats, metric: Metric, atol: float | None) -> None:
        self.clusters, self.atol = clusters, atol
        # By slot: the error so far, what each merge adds to it, and the error of a distance of 0.
        self.error, self.per_merge, self.at_zero = np.zeros((3, clusters.n))
        if atol is not None:
            return
        metric = metric if y.ndim == 2 else "precomputed"
        if clusters.method in ON_SQUARES:
            # Centres that coincide can come out apart by the root of an error in their squares.
            gap = clusters.D.min(axis=1, where=clusters.D > 0, initial=np.inf)
            self.at_zero = 4 * EPS**0.5 * np.where(gap < np.inf, gap, 0)
            if metric == "euclidean":
                # A program that keeps centres rounds each new one three times, by half of EPS each.
                self.per_merge = 1.5 * EPS * norms(y)
        if metric in ("cosine", "correlation", "spearman"):
            # These subtract a sum of d products from 1, however small the result is.
            self.error += (y.shape[1] + 4) * EPS
        if metric == "correlation":
            # A rounded mean turns the centred row by a small angle, whose square is the error.
            self.error += (4 * EPS * norms(y) / norms(centred(y))) ** 2

    def between(self, x: int, others: Slots) -> Floats:
        if self.atol is not None:
            return np.full(len(others), self.atol)
        D, size, method = self.clusters.D, self.clusters.size, self.clusters.method
        error = self.error[x] + self.error[others] + self.at_zero[x] * (D[x, others] == 0)
        if method not in ("ward", "ward.D2", "ward.D", "flexible"):
            return error
        # These methods stretch the distances between large clusters, and the errors with them.
        stretch = 2 * size[x] * size[others] / (size[x] + size[others])
        return error * (np.sqrt(stretch) if method in ON_SQUARES else stretch)

    def merge(self, x: int, y: int) -> None:
        for values in self.error, self.per_merge, self.at_zero:
            values[y] = max(values[x], values[y])
        self.error[y] += self.per_merge[y]


def _nearest_older(clusters: Clusters, rounding: Rounding, x: int) -> tuple[float, int]:
    """The most that the distance from x to its nearest older cluster could be, and that slot."""
    older = clusters.slots[clusters.id[clusters.slots] < clusters.id[x]]
    if len(older) == 0:
        return np.inf, x
    distances = clusters.D[x, older] + rounding.between(x, older)
    return distances.min(), older[distances.argmin()]


def check_linkage(
    Z: ArrayLike,
    y: ArrayLike,
    method: Method = "single",
    metric: Metric = "euclidean",
    *,
    beta: float = -0.25,
    sample_weight: ArrayLike | None = None,
    rtol: float = 1e-9,
    atol: float | None = None,
) -> None:
    """Assert that every row of `Z` joins a closest pair of clusters, at their distance.

    Ties may fall in any legal order, and a row may name its two clusters in either order. The
    check takes O(n^2) memory, and O(n^2) time as a rule.

    Parameters
    ----------
    Z : array-like, shape (n - 1, 4)
        The linkage matrix to check.
    y, method, metric, beta, sample_weight
        As for `linkage`. Pass what the program under test was given, observations or distances.
    rtol : float
        The error allowed in each distance, relative to that distance.
    atol : float, optional
        The absolute error allowed besides. By default it is worked out for each pair of clusters
        from their own members, and covers the rounding of centres, of cosine and correlation
        distance, and of the 0 between equal centres. With 0, only `rtol` applies.

    Returns
    -------
    None

    Raises
    ------
    AssertionError
        For the first row that is wrong, counted from 0. It is raised under ``python -O`` too.
    ValueError
        If `Z` is no array of numbers, or another argument is invalid.

    Notes
    -----
    R's `hclust` applies centroid and median to the distances as given, where SciPy squares them.
    To check such a tree, take the square roots of its heights and of the distances.

    Examples
    --------
    >>> check_linkage([[2, 1, 1, 2], [0, 3, 2, 3]], [[0], [1], [2]], "complete")
    >>> check_linkage([[0, 2, 2, 2], [1, 3, 1, 3]], [[0], [1], [2]], "complete")
    Traceback (most recent call last):
    AssertionError: Row 0 of Z joins 0 and 2 at 2.0, but 0 and 1 are closer, at 1.0.
    """
    if not (0 <= rtol < 1 and 0 <= (atol or 0) < np.inf):
        raise ValueError("rtol must be at least 0 and below 1, and atol finite and at least 0.")
    rows, data = np.asarray(Z, float), np.asarray(y, float)
    clusters = Clusters(data, method, metric, beta, sample_weight)
    n, D = clusters.n, clusters.D
    if rows.shape != (n - 1, 4):
        raise AssertionError(f"Z has shape {rows.shape}, but {n} items need {(n - 1, 4)}.")
    rounding = Rounding(clusters, data, metric, atol)
    slot_of = {leaf: leaf for leaf in range(n)}
    # Each pair is watched by its newer cluster. A cluster can only lose older ones, so its last
    # nearest distance stays a lower bound, and it searches again only when a merge is above that.
    bound = np.array([_nearest_older(clusters, rounding, leaf)[0] for leaf in range(n)])

    for row, (first, second, height, size) in enumerate(rows.tolist()):
        claim = f"Row {row} of Z joins {first:.15g} and {second:.15g}"
        if first == second or first not in slot_of or second not in slot_of:
            raise AssertionError(f"{claim}, which are not two of the clusters that are left.")
        a, b = slot_of.pop(first), slot_of.pop(second)
        if size != (members := clusters.rows[a] + clusters.rows[b]):
            raise AssertionError(f"{claim} with size {size:.15g}, but they hold {members:.0f}.")
        allowed = rounding.between(a, np.array([b]))[0]
        allowed += members * LEAST  # Subnormal values round by this much at every merge.
        negative_root = height < 0 and method in ON_SQUARES
        if negative_root or not abs(height - D[a, b]) <= rtol * D[a, b] + allowed:  # or NaN
            raise AssertionError(f"{claim} at {height}, but their distance is {D[a, b]}.")
        least = (max(height, D[a, b]) - allowed) / (1 + rtol)
        for c in np.flatnonzero(bound < least).tolist():
            bound[c], d = _nearest_older(clusters, rounding, c)
            if bound[c] < least:
                pair = f"{clusters.id[d]} and {clusters.id[c]}"
                raise AssertionError(f"{claim} at {height}, but {pair} are closer, at {D[c, d]}.")
        clusters.merge(a, b)
        rounding.merge(a, b)
        slot_of[n + row] = b
        bound[a], bound[b] = np.inf, _nearest_older(clusters, rounding, b)[0]
