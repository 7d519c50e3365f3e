"""Centring and scaling columns, and Wilks' test for outliers."""

from dataclasses import dataclass
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from .._distance.metrics import Values, as_metric
from .._distance.scale import harmless_origin
from .._distance.whitening import whiten
from .._runtime.arrays import FloatArray, Floats, IntArray, as_table, require_finite
from .._runtime.errors import Column, DataError
from .._runtime.extras import require
from .._runtime.jit import kernel
from .._runtime.job import spans
from .._runtime.results import Frame, Names, Result, Table, column_names_of, row_names_of


def row_blocks(table: Floats) -> list[slice]:
    """Runs of rows that stay in cache, yet are long enough for BLAS."""
    return [slice(*span) for span in spans(len(table), max((1 << 18) // table.shape[1], 64))]


@kernel
def _add_gaps(rows: Floats, origin: Floats, sums: Floats) -> None:
    for i in range(len(rows)):
        for k in range(len(sums)):
            sums[k] += rows[i, k] - origin[k]


def _sums_from_first(table: Floats, block: slice) -> Floats:
    sums = np.zeros(table.shape[1])
    _add_gaps(table[block], table[0], sums)
    return sums


def column_means(table: Floats) -> Floats:
    """Means taken from the first row, so that an offset costs no digits and a constant is exact."""
    with np.errstate(invalid="ignore", over="ignore"):
        sums = sum(_sums_from_first(table, block) for block in row_blocks(table))
        means = table[0] + sums / len(table)
    if not np.isfinite(means).all():
        require_finite(table, "X")
        raise ValueError("The values of X are too large to add up in float64.")
    return means


def column_deviations(table: Floats, means: Floats, names: Names | None) -> Floats:
    """Sample standard deviations. A constant column is an error."""
    spread = table.max(axis=0) - table.min(axis=0)
    for column in np.flatnonzero(spread == 0):
        name = repr(names[column]) if names else Column(column)
        raise DataError("Column {} is constant, so it cannot be scaled. Leave it out.", name)
    parts = ((table[block] - means) / spread for block in row_blocks(table))
    return spread * np.sqrt(sum(np.einsum("ij,ij->j", p, p) for p in parts) / (len(table) - 1))


@overload
def standardize[FrameT: Frame](X: FrameT) -> FrameT: ...
@overload
def standardize(X: ArrayLike) -> FloatArray: ...
def standardize[FrameT: Frame](X: FrameT | ArrayLike) -> FrameT | FloatArray:
    """Give each column mean 0 and sample standard deviation 1.

    Parameters
    ----------
    X : array-like of shape (n, p)
        At least two rows. A constant column is an error.

    Returns
    -------
    ndarray or DataFrame of shape (n, p)
        A new table. A pandas or polars frame stays a frame, with its names.

    Examples
    --------
    >>> standardize([[1, 10], [2, 30], [3, 50]]).round(6).tolist()
    [[-1.0, -1.0], [0.0, 0.0], [1.0, 1.0]]
    """
    return standardize_for(None, X)


def needs_centring(metric: Any) -> bool:
    """Whether standardised columns must have mean 0: with no metric, or one of angles."""
    return metric is None or as_metric(metric).values is Values.DIRECTIONS


def standardize_for(metric: Any, X: Any) -> Any:
    """Standardise the columns, so that distances under a metric, if one is given, stay accurate.

    Subtracting the mean would make far smaller values, such as p-values, all equal. So such a
    column is only scaled, unless the metric depends on the origin.
    """
    table, columns = as_table(X, min_rows=2), column_names_of(X)
    means = column_means(table)
    scaled = table - (means if needs_centring(metric) else harmless_origin(table, means))
    scaled /= column_deviations(table, means, columns)
    if columns is not None and hasattr(X, "index"):
        return type(X)(scaled, index=X.index, columns=X.columns)
    if type(X).__module__.startswith("polars"):
        return type(X)(scaled, schema=columns, orient="row")
    return scaled


@dataclass(frozen=True, eq=False, repr=False)
class Outliers(Result):
    """The rows that lie too far from the mean.

    Attributes
    ----------
    squared_distances : ndarray of shape (n,)
        Each row's squared Mahalanobis distance from the mean.
    critical : float
        Wilks' bound on those squared distances.
    outliers : ndarray of int64
        The positions of the rows that exceed it.
    rank : int
        The number of independent directions in which the table varies.
    row_names : tuple or None
        The index of the table, if it was a pandas DataFrame.
    """

    squared_distances: FloatArray
    critical: float
    outliers: IntArray
    rank: int
    row_names: Names | None = None

    def table(self) -> Table:
        distances = self.squared_distances
        title = f"Mahalanobis distances: {len(self.outliers)} above the bound {self.critical:.4f}"
        columns = {"squared_distance": distances, "outlier": distances > self.critical}
        return Table(title, "row", self.row_names or range(len(distances)), columns)


def mahalanobis_outliers(X: ArrayLike, alpha: float = 0.05) -> Outliers:
    """Find rows too far from the mean for normal data, by Wilks' (1963) bound at alpha / n.

    Directions in which the table does not vary are left out. This needs SciPy, for a quantile.

    Parameters
    ----------
    X : array-like of shape (n, p)
        One observation in each row. It needs two more rows than independent columns.
    alpha : float
        A bound on the chance that any row of normal data is called an outlier, between 0 and 1.

    Returns
    -------
    Outliers
        The `outliers`, all rows' `squared_distances`, and the `critical` value.

    Examples
    --------
    >>> mahalanobis_outliers([[1], [2], [3], [2], [1], [50]]).outliers.tolist()
    [5]
    """
    if not 0 < alpha < 1:
        raise ValueError(f"alpha must be between 0 and 1, not {alpha}.")
    white = whiten(as_table(X, min_rows=3))
    n, rank = white.shape
    if rank == 0:
        raise ValueError("Every column of X is constant.")
    if n < rank + 2:
        raise ValueError(
            f"The outlier test needs two more rows than independent columns, but X has {n} rows "
            f"and {np.shape(X)[1]} columns."
        )
    # n d^2 / (n - 1)^2 follows a beta distribution.
    share = require("scipy.special", "stats").betainccinv(rank / 2, (n - rank - 1) / 2, alpha / n)
    critical, squares = float(share) * (n - 1) ** 2 / n, np.einsum("ij,ij->i", white, white)
    return Outliers(squares, critical, np.flatnonzero(squares > critical), rank, row_names_of(X))
