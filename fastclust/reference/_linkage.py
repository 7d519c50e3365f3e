"""Agglomerative clustering by the recurrence of Lance and Williams (1967).

When clusters x and y merge, the distance from their union to any other cluster k is

    alpha_x d(x, k) + alpha_y d(y, k) + beta d(x, y) + gamma |d(x, k) - d(y, k)|

and a linkage method is a choice of the four coefficients.
"""

from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._distances import Floats, Metric, distance_matrix, power_of_two

SciPyMethod = Literal["single", "complete", "average", "weighted", "centroid", "median", "ward"]
RMethod = Literal["ward.D", "ward.D2", "mcquitty", "flexible"]
Method = Literal[SciPyMethod, RMethod]
Slots = NDArray[np.intp]
Weight = float | Floats

# These methods describe cluster centres, and their recurrence holds for squared distances.
ON_SQUARES = ("centroid", "median", "ward", "ward.D2")
SAME_COEFFICIENTS = {"ward.D": "ward", "ward.D2": "ward", "mcquitty": "weighted"}


def coefficients(
    method: Method, nx: float, ny: float, nk: Floats, beta: float
) -> tuple[Weight, Weight, Weight, float]:
    """alpha_x, alpha_y, beta and gamma, for clusters of nx, ny and nk members."""
    n = nx + ny
    table: dict[str, tuple[Weight, Weight, Weight, float]] = {
        "single": (1 / 2, 1 / 2, 0, -1 / 2),
        "complete": (1 / 2, 1 / 2, 0, 1 / 2),
        "average": (nx / n, ny / n, 0, 0),
        "weighted": (1 / 2, 1 / 2, 0, 0),
        "centroid": (nx / n, ny / n, -nx * ny / n**2, 0),
        "median": (1 / 2, 1 / 2, -1 / 4, 0),
        "ward": ((nx + nk) / (n + nk), (ny + nk) / (n + nk), -nk / (n + nk), 0),
        "flexible": ((1 - beta) / 2, (1 - beta) / 2, beta, 0),
    }
    return table[SAME_COEFFICIENTS.get(method, method)]


class Clusters:
    """The clusters that are left, each in a slot: a row and column of the distance matrix."""

    def __init__(
        self,
        y: ArrayLike,
        method: Method,
        metric: Metric,
        beta: float,
        weights: ArrayLike | None = None,
    ) -> None:
        if method not in get_args(Method):
            raise ValueError(f"Unknown method {method!r}. Choose from {get_args(Method)}.")
        if not -1 <= beta < 1:
            raise ValueError(f"beta must be at least -1 and below 1, not {beta}.")
        if beta != -0.25 and method != "flexible":
            raise ValueError(f"{method} linkage takes no beta.")
        self.method, self.beta = method, beta
        self.D = distance_matrix(y, metric)
        self.n = len(self.D)
        self.rows = np.ones(self.n)
        self.size = np.ones(self.n) if weights is None else np.array(weights, float)
        if self.size.shape != (self.n,) or not (self.size > 0).all():
            raise ValueError("sample_weight must hold a positive number for each row.")
        if weights is not None and method == "flexible":
            raise ValueError("flexible linkage takes no sample_weight.")
        if SAME_COEFFICIENTS.get(method, method) == "ward":
            # This is what the recurrence makes of a distance as each row's copies merge.
            stretch = 2 / np.add.outer(1 / self.size, 1 / self.size)
            self.D *= np.sqrt(stretch) if method in ON_SQUARES else stretch
        self.id = np.arange(self.n)  # This is the number by which Z knows each slot's cluster.
        self.slots = np.arange(self.n)  # These are in use, in the order of their ids.

    def merge(self, x: int, y: int) -> None:
        """Put the union of the clusters in slots x and y into slot y."""
        D, size = self.D, self.size
        k = self.slots[(self.slots != x) & (self.slots != y)]
        alpha_x, alpha_y, beta, gamma = coefficients(
            self.method, size[x], size[y], size[k], self.beta
        )
        dx, dy, dxy = D[x, k], D[y, k], D[x, y]
        # Folding gamma into the alphas makes single linkage exact. Taken literally, its formula
        # would subtract large distances to find a small one.
        tilt = gamma * np.sign(dx - dy)
        alpha_x, alpha_y = alpha_x + tilt, alpha_y - tilt
        # In this unit no square or sum overflows. Single linkage must keep a tiny distance beside
        # a huge one, so the methods that stay within their inputs are left unscaled.
        power = 2 if self.method in ON_SQUARES else 1
        grows = power == 2 or self.method in ("ward.D", "flexible")
        unit = power_of_two(np.maximum(np.maximum(dx, dy), dxy)) if grows else 1.0
        dx, dy, dxy = (dx / unit) ** power, (dy / unit) ** power, (dxy / unit) ** power
        union = np.maximum(alpha_x * dx + alpha_y * dy + beta * dxy, 0)
        with np.errstate(over="ignore"):
            D[y, k] = D[k, y] = unit * union ** (1 / power)
        if np.isinf(D[y, k]).any():
            raise ValueError("A distance between clusters is too large for float64.")
        size[y] += size[x]
        self.rows[y] += self.rows[x]
        self.id[y] = self.id[self.slots[-1]] + 1
        self.slots = np.append(k, y)


def linkage(
    y: ArrayLike,
    method: Method = "single",
    metric: Metric = "euclidean",
    *,
    beta: float = -0.25,
    sample_weight: ArrayLike | None = None,
) -> Floats:
    """Merge the closest pair of clusters, n - 1 times, in O(n^3) time.

    Of equally close pairs, the one with the lowest ids merges first. Other programs break ties
    differently, so test a tree with `check_linkage` rather than for equality with this one.

    Parameters
    ----------
    y : array-like
        Observations (n, d), condensed distances, or a square matrix with metric="precomputed".
    method : str
        single, complete, average, weighted, centroid, median or ward, as in SciPy; ward.D,
        ward.D2 or mcquitty, as in R; or flexible.
    metric : str or callable
        A function of two rows, or euclidean, sqeuclidean, cityblock (manhattan), chebyshev,
        cosine, correlation, spearman, haversine, hamming, jaccard, canberra or braycurtis.
    beta : float
        The flexible method's beta, at least -1 and below 1. Its alphas are (1 - beta) / 2.
    sample_weight : array-like, shape (n,), optional
        How many equal rows each row stands for.

    Returns
    -------
    Z : ndarray, shape (n - 1, 4)
        Each row has the ids of two clusters, their distance, and the size of their union, whose
        id is n plus the number of the row.

    Examples
    --------
    >>> linkage([[0], [1], [5]], "flexible").tolist()
    [[0.0, 1.0, 1.0, 2.0], [2.0, 3.0, 5.375, 3.0]]
    """
    clusters, rows = Clusters(y, method, metric, beta, sample_weight), []
    while len(slots := clusters.slots) > 1:
        between = clusters.D[np.ix_(slots, slots)]
        np.fill_diagonal(between, np.inf)
        a, b = slots[list(divmod(between.argmin(), len(slots)))]
        rows.append([*clusters.id[[a, b]], clusters.D[a, b], clusters.rows[[a, b]].sum()])
        clusters.merge(a, b)
    return np.array(rows)
