"""`pca` and its result."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from .._distance.scale import exponent_for
from .._runtime.arrays import FloatArray, Floats, as_count, as_floats, as_table, require_table
from .._runtime.labels import with_columns
from .._runtime.memory import require_memory
from .._runtime.results import Names, PandasFrame, Result, Table, names_of
from .columns import column_deviations, column_means, row_blocks
from .decompose import orthonormal, singular_axes, with_positive_lead

Rule = Literal["variance", "mean", "kaiser", "elbow"]
RULES = get_args(Rule)
_ABOVE = 1 + 1e-12  # a value that equals a rule's bound but for rounding does not exceed it


def elbow(curve: Floats) -> int:
    """The index of the point of a falling curve that lies farthest below its chord."""
    return int(np.argmax(np.linspace(curve[0], curve[-1], len(curve)) - curve))


@dataclass(frozen=True, eq=False, repr=False)
class PCA(Result):
    """Principal components, largest first, with variances on the divisor n - 1.

    Below, the table has n rows and p columns, and k components were kept.

    Attributes
    ----------
    sdev : ndarray of shape (k,)
        Each component's standard deviation.
    variances : ndarray of shape (k,)
        The squares of `sdev`.
    explained_ratio : ndarray of shape (k,)
        Each component's share of the variance of all components, kept or not.
    cumulative_ratio : ndarray of shape (k,)
        The running sum of those shares.
    loadings : ndarray of shape (p, k)
        Each component's direction, as a column of length 1.
    scores : ndarray of shape (n, k)
        Each row's position along the components.
    center : ndarray of shape (p,)
        The column means.
    scale : ndarray of shape (p,), or None
        The columns' standard deviations; None for an unscaled analysis.
    all_sdev : ndarray of shape (min(n, p),)
        Like `sdev`, with the components that were not kept.
    row_names : tuple or None
        The index of the table, if it was a pandas DataFrame.
    column_names : tuple or None
        The names of its columns, if it was a data frame.
    """

    sdev: FloatArray
    loadings: FloatArray
    scores: FloatArray
    center: FloatArray
    scale: FloatArray | None
    all_sdev: FloatArray
    row_names: Names | None = None
    column_names: Names | None = None

    @property
    def variances(self) -> FloatArray:
        return self.sdev**2

    @property
    def explained_ratio(self) -> FloatArray:
        return self._shares()[: len(self.sdev)]

    @property
    def cumulative_ratio(self) -> FloatArray:
        return self.explained_ratio.cumsum()

    def _shares(self) -> Floats:
        relative = (self.all_sdev / self.all_sdev[0]) ** 2
        return relative / relative.sum()

    def transform(self, X: ArrayLike) -> FloatArray:
        """Find the scores of new rows.

        Parameters
        ----------
        X : array-like of shape (m, p)
            Rows in the original units. If both this and the analysed table are data frames, columns
            are matched by name.

        Returns
        -------
        ndarray of shape (m, k)
            Their scores on the components that were kept.

        Examples
        --------
        >>> result = pca([[-1, 5], [4, 5], [2, 4], [2, 6], [3, 5]])
        >>> result.transform([[5, 7]]).round(6).tolist()
        [[3.0, 2.0]]
        """
        table, width = as_table(with_columns(X, self.column_names)), len(self.center)
        if table.shape[1] != width:
            raise ValueError(f"X has {table.shape[1]} columns, but the PCA has {width} variables.")
        return _project(table, self.center, self.scale, self.loadings)

    def inverse_transform(self, S: ArrayLike) -> FloatArray:
        """The rows that have these scores on the first components, and 0 on the rest.

        Parameters
        ----------
        S : array-like of shape (m, j)
            Scores on the first j components, where j is at most k.

        Returns
        -------
        ndarray of shape (m, p)
            Rows in the original units.

        Examples
        --------
        >>> result = pca([[-1, 5], [4, 5], [2, 4], [2, 6], [3, 5]])
        >>> result.inverse_transform([[3]]).round(6).tolist()
        [[5.0, 5.0]]
        """
        scores = as_table(S, "S")
        if scores.shape[1] > len(self.sdev):
            raise ValueError(f"S has {scores.shape[1]} columns, for {len(self.sdev)} components.")
        rows = scores @ self.loadings[:, : scores.shape[1]].T
        return (rows if self.scale is None else rows * self.scale) + self.center

    def choose(self, rule: Rule = "variance", threshold: float = 0.8) -> int:
        """How many components to keep.

        Parameters
        ----------
        rule : {"variance", "mean", "kaiser", "elbow"}
            "variance" keeps the fewest whose share of the variance exceeds `threshold`. "mean"
            keeps those whose variance is above the mean of all min(n, p) components, and "kaiser"
            those whose variance is above 1. "elbow" keeps those up to the scree plot's bend.
        threshold : float
            The share for "variance", above 0 and at most 1.

        Returns
        -------
        int
            At least 1. All components are considered, so it can be more than `pca` kept.

        Examples
        --------
        >>> result = pca([[-1, 5], [4, 5], [2, 4], [2, 6], [3, 5]])
        >>> result.choose(), result.choose("variance", 0.95)
        (1, 2)
        """
        shares = self._shares()
        if rule == "variance":
            if not 0 < threshold <= 1:
                raise ValueError(f"threshold must be above 0 and at most 1, not {threshold}.")
            return min(int((shares.cumsum() <= threshold * _ABOVE).sum()) + 1, len(shares))
        if rule == "mean":
            return max(int((shares > _ABOVE / len(shares)).sum()), 1)
        if rule == "kaiser":
            return max(int((self.all_sdev > _ABOVE).sum()), 1)
        if rule == "elbow":
            return elbow(shares) + 1
        raise ValueError(f"Unknown rule {rule!r}. Choose from {', '.join(RULES)}.")

    def summary(self) -> Table:
        """Each component's standard deviation, variance and share of the variance.

        Returns
        -------
        Table
            One row for each component that was kept. It prints, and converts with `to_frame`.

        Examples
        --------
        >>> result = pca([[-1, 5], [4, 5], [2, 4], [2, 6], [3, 5]])
        >>> result.summary().rows
        ['PC1', 'PC2']
        """
        names = "sdev", "variance", "explained_ratio", "cumulative_ratio"
        values = self.sdev, self.variances, self.explained_ratio, self.cumulative_ratio
        kind = "centred" if self.scale is None else "standardised"
        title = f"PCA of {len(self.scores)} rows and {len(self.center)} {kind} variables"
        return Table(title, "component", self._components(), dict(zip(names, values)))

    def _components(self) -> list[str]:
        return [f"PC{i + 1}" for i in range(len(self.sdev))]

    def table(self) -> Table:
        return self.summary()

    def to_frame(self, part: Literal["summary", "scores", "loadings"] = "summary") -> PandasFrame:
        """One part of the result as a pandas DataFrame. This needs pandas.

        Parameters
        ----------
        part : {"summary", "scores", "loadings"}
            Which part.

        Returns
        -------
        pandas.DataFrame
            The summary has a row for each component. Scores and loadings have a column for each,
            and keep the names of a frame's rows or columns.

        Examples
        --------
        >>> result = pca([[-1, 5], [4, 5], [2, 4], [2, 6], [3, 5]])
        >>> result.to_frame("scores").shape
        (5, 2)
        """
        if part == "summary":
            return super().to_frame()
        if part not in ("scores", "loadings"):
            raise ValueError(f'part must be "summary", "scores" or "loadings", not {part!r}.')
        values = getattr(self, part)
        names = self.row_names if part == "scores" else self.column_names
        columns = dict(zip(self._components(), values.T))
        return Table(part, "", names or range(len(values)), columns).to_frame()


def _centred_blocks(table: Floats, center: Floats, scale: Floats | None) -> Iterator[Floats]:
    """Each block of rows in turn, in one buffer: fresh memory costs more than the arithmetic."""
    blocks = row_blocks(table)
    buffer = np.empty_like(table[blocks[0]])
    for block in blocks:
        centred = np.subtract(table[block], center, out=buffer[: block.stop - block.start])
        yield centred if scale is None else np.divide(centred, scale, out=centred)


def _project(table: Floats, center: Floats, scale: Floats | None, loadings: Floats) -> Floats:
    scores = np.empty((len(table), loadings.shape[1]))
    for block, centred in zip(row_blocks(table), _centred_blocks(table, center, scale)):
        np.matmul(centred, loadings, out=scores[block])
    return scores


def _unit(gaps: Floats, table: Floats) -> float:
    """A power of two that keeps the squares of such gaps within range."""
    spread = np.abs(gaps).max() or np.ptp(table, axis=0).max()
    if spread == 0:
        raise ValueError("Every column of X is constant.")
    if spread == math.inf:
        raise ValueError("The values of X are too far apart for float64.")
    return math.ldexp(1.0, min(exponent_for(spread), 1023))


def _decompose(table: Floats, center: Floats, divisor: Floats, kept: int) -> tuple[Floats, Floats]:
    """All singular values of (table - center) / divisor, and its first `kept` axes."""
    (n, p), scaled = table.shape, (divisor != 1).any()

    def prepared(columns: slice) -> Floats:
        block = table[:, columns] - center[columns]
        return block / divisor[columns] if scaled else block

    if n > p:
        singular, axes = singular_axes(
            lambda: _centred_blocks(table, center, divisor if scaled else None), p
        )
        return singular, axes[:, :kept]
    parts = row_blocks(table.T)
    singular, axes = singular_axes(lambda: (prepared(b).T for b in parts), n - 1)
    singular[-1] = 0.0  # centring takes one dimension away
    axes = axes[:, :kept] / np.maximum(singular[:kept], 1e-15 * singular[0])
    loadings = np.concatenate([prepared(part).T @ axes for part in parts])
    return singular, orthonormal(loadings, int((singular[:kept] > 3e-3 * singular[0]).sum()))


def pca(X: ArrayLike, *, scale: bool = False, n_components: int | None = None) -> PCA:
    """Principal component analysis, as R's `prcomp`.

    Columns are centred. In each component the loading of greatest magnitude is positive.

    Parameters
    ----------
    X : array-like of shape (n, p)
        One observation in each row. It needs at least two.
    scale : bool
        Also divide each column by its sample standard deviation. A constant column is then an
        error.
    n_components : int, optional
        How many components to keep; by default, all min(n, p).

    Returns
    -------
    PCA
        The components' `sdev`, `loadings` and `scores`, with methods to choose among them and to
        project new rows.

    Examples
    --------
    >>> pca([[0, 0], [1, 1], [2, 2]]).explained_ratio.round(6).tolist()
    [1.0, 0.0]
    """
    table, names = as_floats(X, "X"), names_of(X)
    require_table(table, "X", 2)
    n, p = table.shape
    kept = (
        min(n, p) if n_components is None else as_count(n_components, "n_components", 1, min(n, p))
    )
    require_memory(8 * (6 * min(n, p) ** 2 + (n + p) * kept), f"A PCA of {n:,} x {p:,}")
    center = column_means(table)
    deviations = column_deviations(table, center, names[1]) if scale else None
    if deviations is not None:
        unit, (singular, loadings) = 1.0, _decompose(table, center, deviations, kept)
    else:
        try:  # a sample of rows shows the magnitude, unless a few others dwarf them
            unit = _unit(table[:: max(n // 64, 1)] - center, table)
            singular, loadings = _decompose(table, center, np.full(p, unit), kept)
        except OverflowError:
            unit = _unit(np.ptp(table, axis=0), table)
            singular, loadings = _decompose(table, center, np.full(p, unit), kept)
    loadings = with_positive_lead(loadings)
    sdev = singular * (unit / math.sqrt(n - 1))
    scores = _project(table, center, deviations, loadings)
    return PCA(sdev[:kept], loadings, scores, center, deviations, sdev, *names)
