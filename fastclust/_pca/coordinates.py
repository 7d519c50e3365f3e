"""Principal coordinates (Gower 1966), also known as classical multidimensional scaling."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from .._distance.inputs import as_input, count_items, to_source
from .._distance.metrics import MetricLike, MetricParams, Missing
from .._distance.source import Source
from .._runtime.arrays import FloatArray, Floats, as_count
from .._runtime.job import Job
from .._runtime.memory import require_memory
from .._runtime.results import Names, PandasFrame, Result, Table, row_names_of
from .components import pca
from .decompose import leading_eigenpairs, with_positive_lead

_ROUNDED = 1e-6  # of the first eigenvalue; float32 distances leave negative ones below this
_WHOLE_BELOW = 400  # items; all their eigenvalues then take less time than iterating for a few
_STORED_BELOW = 12_000  # items, whose squared distances take 1.2 GB; more are computed at each step


@dataclass(frozen=True, eq=False, repr=False)
class PCoA(Result):
    """What `pcoa` returns.

    Distances that no points in any space have give negative eigenvalues, and the larger those are,
    the more a picture of the scores distorts them.

    Attributes
    ----------
    scores : ndarray, shape (n, n_components)
        Each item's coordinates. An axis whose eigenvalue is not positive is all 0.
    eigenvalues : ndarray, shape (n_components,)
        The greatest ones, descending. Each is the sum of squares along its axis.
    explained_ratio : ndarray, shape (n_components,)
        Each over the sum of all eigenvalues, the negative ones included.
    least_eigenvalue : float
        The most negative one, to about a thousandth of the greatest; 0 if none is negative.
    row_names : tuple or None
        A frame's index.
    """

    scores: FloatArray
    eigenvalues: FloatArray
    explained_ratio: FloatArray
    least_eigenvalue: float
    row_names: Names | None
    _spectrum: Callable[[], FloatArray] = field(repr=False)

    @functools.cached_property
    def spectrum(self) -> FloatArray:
        """All n eigenvalues, descending. They are computed on first use, in cubic time."""
        return self._spectrum()

    @property
    def negative_ratio(self) -> float:
        """The share of the whole `spectrum`, in absolute values, that is negative."""
        return float(np.maximum(-self.spectrum, 0).sum() / np.abs(self.spectrum).sum())

    def _axes(self) -> list[str]:
        return [f"PCo{axis + 1}" for axis in range(len(self.eigenvalues))]

    def table(self) -> Table:
        share = 100 * self.least_eigenvalue / self.eigenvalues[0]
        title = f"Principal coordinates of {len(self.scores):,} items; " + (
            f"the most negative eigenvalue is {share:.2g}% of the first"
            if share
            else "no eigenvalue is negative"
        )
        columns = {"eigenvalue": self.eigenvalues, "explained_ratio": self.explained_ratio}
        return Table(title, "axis", self._axes(), columns)

    def scores_frame(self) -> PandasFrame:
        """The scores as a pandas DataFrame. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            A column for each axis, with the names of a frame's rows.
        """
        rows = self.row_names or range(len(self.scores))
        return Table("", "", rows, dict(zip(self._axes(), self.scores.T))).to_frame()


def _products(source: Source, job: Job) -> Floats:
    """The products of the centred points that have these distances."""
    require_memory(32 * source.n**2, f"All the eigenvalues of {source.n:,} items", source.n)
    matrix = source.square(job)
    matrix *= -0.5 * matrix
    for axis in (0, 1):
        matrix -= matrix.mean(axis, keepdims=True)
    return matrix


def _without_noise(values: Floats, greatest: float, n: int) -> Floats:
    return np.where(np.abs(values) > n * 2.0**-50 * greatest, values, 0.0)


def _spectrum_of(source: Source, first: float, total: float, workers: int | None) -> Floats:
    values = np.linalg.eigvalsh(_products(source, Job(workers)))[::-1]
    # The source may share its memory with the caller's array.
    if not np.allclose([values[0], values.sum()], [first, total], rtol=1e-10, atol=0):
        raise ValueError("The input has changed since `pcoa` was called. Call it again.")
    return np.ldexp(_without_noise(values, values[0], source.n), 2 * source.exponent)


def _leading(source: Source, k: int, job: Job) -> tuple[Floats, Floats, float, float]:
    """The k greatest eigenvalues and their vectors, the least eigenvalue, and the sum of all."""
    n = source.n
    if n < max(_WHOLE_BELOW, 20 * k):
        values, vectors = np.linalg.eigh(_products(source, job))
        return values[::-1][:k], vectors[:, ::-1][:, :k], values[0], values.sum()
    stored = source.square(job) if n < _STORED_BELOW else None
    if stored is not None:
        stored *= stored

    def squares_times(columns: Floats) -> Floats:
        if stored is not None:
            return stored @ columns
        strips = source.strips()
        return np.concatenate(
            job.map("axes", lambda r: source.whole_rows(r) ** 2 @ columns, strips)
        )

    def multiply(columns: Floats) -> Floats:
        product = squares_times(columns - columns.mean(axis=0))
        return -0.5 * (product - product.mean(axis=0))

    total = squares_times(np.full((n, 1), 0.5 / n)).sum()
    if total == 0:
        return np.zeros(k), np.zeros((n, k)), 0.0, 0.0
    values, vectors, least = leading_eigenpairs(lambda v: multiply(v) / total, n, k)
    return values * total, vectors, least * total, total


def _of_measurements(table: Floats, k: int, names: Names | None) -> PCoA:
    """Under Euclidean distance the coordinates are the principal components."""
    n, fit = len(table), pca(table, n_components=min(k, table.shape[1]))
    scores, spectrum, ratios = np.zeros((n, k)), np.zeros(n), np.zeros(k)
    scores[:, : len(fit.sdev)], ratios[: len(fit.sdev)] = fit.scores, fit.explained_ratio
    spectrum[: len(fit.all_sdev)] = fit.all_sdev**2 * (n - 1)
    return PCoA(with_positive_lead(scores), spectrum[:k].copy(), ratios, 0.0, names, spectrum.copy)


def pcoa(
    y: ArrayLike,
    metric: MetricLike = "euclidean",
    *,
    n_components: int = 2,
    metric_params: MetricParams = None,
    missing: Missing = "raise",
    absent: float | None = None,
    workers: int | None = None,
    progress: bool = False,
) -> PCoA:
    """Place items in a few dimensions so as to keep their distances, as R's `cmdscale` does.

    On each axis the score of greatest magnitude is positive.

    Parameters
    ----------
    y, metric, metric_params, missing, absent
        Observations or distances, as for `linkage`.
    n_components : int
        The number of axes, which must be less than the number of items.
    workers : int, optional
        Threads for the distances; by default, all that the process may use.
    progress : bool
        Show a tqdm bar.

    Returns
    -------
    PCoA
        The `scores`, their `eigenvalues`, and how far the distances are from Euclidean ones.

    Examples
    --------
    >>> pcoa([3, 9, 6], n_components=1).scores.round(6).tolist()
    [[-4.0], [-1.0], [5.0]]
    """
    array, metric = as_input(y, metric, metric_params, missing, absent)
    n, names, job = count_items(array), row_names_of(y), Job(workers, progress)
    k = as_count(n_components, "n_components", 1, n - 1)
    if metric == "euclidean" and isinstance(array, np.ndarray):
        return _of_measurements(array, k, names)
    source = to_source(array, metric, job, power=2)
    values, vectors, least, total = _leading(source, k, job)
    if not total > 0:
        raise ValueError("Every distance is 0, so there are no axes.")
    ends = _without_noise(np.append(values, least * (least < -_ROUNDED * values[0])), values[0], n)
    values = ends[:-1]
    scores = with_positive_lead(vectors) * np.ldexp(np.sqrt(np.maximum(values, 0)), source.exponent)
    with np.errstate(over="ignore"):
        ends = np.ldexp(ends, 2 * source.exponent)
    if not 0 < ends[0] < np.inf:
        raise ValueError("The squares of the distances are beyond float64's range. Scale them.")
    spectrum = functools.partial(_spectrum_of, source, values[0], total, workers)
    return PCoA(scores, ends[:-1], values / total, float(ends[-1]), names, spectrum)
