"""`bootstrap`."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..._agglomerate.build import build_tree, require_suited
from ..._agglomerate.rules import MethodName, as_method
from ..._distance.inputs import as_input
from ..._distance.metrics import MetricLike, MetricParams, Missing, as_metric
from ..._runtime.arrays import FloatArray, Floats, IntArray, Ints, as_count
from ..._runtime.errors import DataError
from ..._runtime.job import Job, spans
from ..._runtime.results import Names, Result, Table, row_names_of
from ..._runtime.simd import LANES
from ..._runtime.sparse import is_sparse
from ..._tree.tree import as_tree, lay_out
from .replicates import Batch, Study, clades_of, count_batch
from .sums import as_sums

_MOST_LOST = 0.1  # the share of replicates that may have an undefined distance
_NO_COLUMNS = "precomputed", "haversine", "mahalanobis"


@dataclass(frozen=True, eq=False, repr=False)
class Bootstrap(Result):
    """What `bootstrap` returns.

    Attributes
    ----------
    tree : ndarray, shape (n - 1, 4)
        The linkage matrix of all the columns.
    bp : ndarray, shape (n - 1,)
        For each of its rows, the bootstrap probability of that cluster, smoothed over the scales.
        It is too low as a rule.
    au : ndarray, shape (n - 1,)
        The approximately unbiased p-value, which is the one to report.
    scales : ndarray
        The number of columns that a replicate drew, over the number in the table.
    replicates : ndarray of int64
        At each scale, the replicates that counted: those in which every distance was defined.
        To lose over a tenth is an error.
    counts : ndarray of int64, shape (n - 1, len(scales))
        In how many of those each cluster recurred.
    row_names : tuple or None
        A frame's index.
    """

    tree: FloatArray
    bp: FloatArray
    au: FloatArray
    scales: FloatArray
    replicates: IntArray
    counts: IntArray
    row_names: Names | None

    def clusters(self, alpha: float = 0.95) -> list[IntArray]:
        """The largest clusters that the data support, other than the whole tree.

        Parameters
        ----------
        alpha : float
            The least `au`, from 0 to 1.

        Returns
        -------
        list of ndarray
            Each cluster's rows, in rising order. The clusters come in the order of their merges.
        """
        if not 0 <= alpha <= 1:
            raise ValueError(f"alpha must be from 0 to 1, not {alpha!r}.")
        tree = as_tree(self.tree)
        n, layout, found = tree.n, lay_out(tree), []
        taken = np.zeros(n, bool)
        for node in (n + np.flatnonzero(self.au[:-1] >= alpha)[::-1]).tolist():
            run = slice(layout.first[node], layout.first[node] + tree.size[node])
            if not taken[run.start]:
                taken[run] = True
                found.append(np.sort(layout.order[run]))
        return found[::-1]

    def table(self) -> Table:
        columns = {"size": self.tree[:, 3].astype(int), "height": self.tree[:, 2]}
        title = f"Support from {self.replicates.sum():,} replicates at {len(self.scales)} scales"
        return Table(title, "merge", range(len(self.au)), columns | {"au": self.au, "bp": self.bp})


def fit_scales(counts: Ints, replicates: Ints, scales: Floats) -> tuple[Floats, Floats]:
    """BP and AU, from the fit of each cluster's z-values to v sqrt(scale) + c / sqrt(scale).

    v is the signed distance to the edge of the region in which the cluster appears, and c is that
    edge's curvature. A cluster that nearly always or never appears gives nothing to fit, and
    gets 1 or 0. Any other that has too few scales gets its share of all replicates.
    """
    shares = counts / np.maximum(replicates, 1)
    usable = (shares > 0.001) & (shares < 0.999)
    pooled = counts.sum(axis=1) / replicates.sum()
    bp = np.where(np.abs(pooled - 0.5) > 0.45, pooled.round(), pooled)
    au, fitted = bp.copy(), usable.sum(axis=1) >= 3
    if not fitted.any():
        return bp, au
    p, normal = np.where(usable, shares, 0.5)[fitted], NormalDist()
    z = -np.vectorize(normal.inv_cdf)(p)
    weights = usable[fitted] * replicates * np.exp(-z * z) / (2 * math.pi * p * (1 - p))
    design = np.column_stack((np.sqrt(scales), 1 / np.sqrt(scales)))
    weighted = design.T * weights[:, None]
    v, c = np.linalg.solve(weighted @ design, weighted @ z[..., None])[..., 0].T
    bp[fitted], au[fitted] = np.vectorize(normal.cdf)([-v - c, c - v])
    return bp, au


def bootstrap(
    X: ArrayLike,
    method: MethodName = "average",
    metric: MetricLike = "euclidean",
    *,
    n_boot: int = 1000,
    rng: int | np.random.Generator | None = None,
    metric_params: MetricParams = None,
    missing: Missing = "raise",
    beta: float = -0.25,
    workers: int | None = None,
    progress: bool = False,
    client: Any = None,
) -> Bootstrap:
    """Cluster the rows, and say how firmly the columns support each cluster, as R's pvclust does.

    Columns are drawn with replacement, from 0.5 to 1.4 times as many as there are (Shimodaira
    2004). That treats them as a sample of many like them, such as genes. pvclust clusters the
    columns of its table, so pass the transpose of that. Drop repeated rows first, since their
    ties fall alike in every replicate.

    Parameters
    ----------
    X : array-like, shape (n, d)
        Observations, with at least 3 rows and 3 columns.
    method, metric, metric_params, missing, beta
        As for `linkage`. Euclidean, Manhattan, cosine and correlation distance are the quickest.
    n_boot : int
        The replicates at each of ten scales. With under ten columns there are fewer scales.
    rng : int or numpy.random.Generator, optional
        The source of the draws.
    workers : int, optional
        Threads to use; by default, all that the process may use. The result does not depend on it.
    progress : bool
        Show a tqdm bar.
    client : dask.distributed.Client, optional
        Send the replicates to this cluster. The result does not depend on that either.

    Returns
    -------
    Bootstrap
        The `tree`, with `au` and `bp` for each of its rows, and the supported `clusters`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(6, 50))
    >>> X[:3] += 5
    >>> [rows.tolist() for rows in sorted(bootstrap(X, n_boot=100, rng=0).clusters(), key=min)]
    [[0, 1, 2], [3, 4, 5]]
    """
    record, n_boot = as_method(method, beta), as_count(n_boot, "n_boot", 1)
    array, metric = as_input(X, metric, metric_params, missing)
    if (name := as_metric(metric).name) in _NO_COLUMNS:
        given = "distances, or a flat array" if name == "precomputed" else f"the {name} metric"
        raise ValueError(f"The bootstrap draws the columns of a table, so it cannot take {given}.")
    if min(array.shape) < 3:
        raise ValueError(f"The bootstrap needs 3 rows and 3 columns, but X has {array.shape}.")
    require_suited(method, record, metric)
    (n, d), job = array.shape, Job(workers, progress, client)
    Z = build_tree(array, metric, record, Job(workers))
    table = X.tocsc() if is_sparse(X) else array  # type: ignore[union-attr]
    study = Study(table, metric, record, as_sums(array, metric), clades_of(as_tree(Z)))
    sizes = np.unique(d * np.arange(5, 15) // 10)
    # A batch shares the work on each pair's terms, and its distances take at most 64 MB.
    parts = spans(n_boot, LANES * min(max((1 << 21) // n**2, 1), 8))
    seeds = np.random.SeedSequence(np.random.default_rng(rng).integers(1 << 62, size=2))
    batches = [Batch(size, b - a, *seeds.spawn(1)) for size in sizes.tolist() for a, b in parts]
    counts, replicates = np.zeros((n - 1, len(sizes)), np.int64), np.zeros(len(sizes), np.int64)
    cost = n_boot * n * n * (int(sizes.sum()) + 1000)
    example = DataError("")
    results = job.fan_out("replicates", count_batch, study, batches, cost)
    for at, (recurred, defined, fault) in enumerate(results):
        example = fault or example
        counts[:, at // len(parts)] += recurred
        replicates[at // len(parts)] += defined
    # What is left would be the draws that have certain columns, and not a fair sample.
    if (lost := 1 - replicates.sum() / (n_boot * len(sizes))) > _MOST_LOST:
        raise DataError(
            f"In {lost:.0%} of the replicates a distance is undefined on the drawn columns. "
            "In one: " + example.args[0],
            *example.args[1:],
        )
    return Bootstrap(
        Z,
        *fit_scales(counts, replicates, sizes / d),
        sizes / d,
        replicates,
        counts,
        row_names_of(X),
    )
