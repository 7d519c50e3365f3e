"""`pdist`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._runtime.arrays import FloatArray, Floats, require_table, unpack_vectors
from .._runtime.job import Job
from .._runtime.memory import require_memory
from .._runtime.sparse import is_sparse
from .metrics import MetricLike, Missing, canonical, prepare
from .metrics.incomplete import too_little_in_common
from .observations import as_observations, configure
from .scale import restore
from .source import condensed_starts, items_with


def pdist(
    X: ArrayLike,
    metric: MetricLike = "euclidean",
    *,
    missing: Missing = "raise",
    out: FloatArray | None = None,
    workers: int | None = None,
    progress: bool = False,
    **kwargs: Any,
) -> FloatArray:
    """Distances between all pairs of rows, in SciPy's condensed order.

    Parameters
    ----------
    X : array-like, shape (n, d)
        Observations: a table, a sparse matrix, or a column of vectors.
    metric : str or callable
        One of SciPy's 19 metrics, an alias such as "manhattan", "gower", "haversine", "spearman",
        or a function of two rows.
    missing : {"raise", "pairwise"}
        With "pairwise", two rows are compared on the columns that both have, as in R.
    out : ndarray, optional
        A contiguous float64 array of length n(n-1)/2 to write to.
    workers : int, optional
        Threads to use; by default, all that the process may use.
    progress : bool
        Show a tqdm bar.
    **kwargs
        The metric's arguments: `w`, `p`, `V`, `VI`, or for gower `ranges` and `asymmetric`.

    Returns
    -------
    ndarray, shape (n * (n - 1) / 2,)
        The distances from row 0 to each later row, then from row 1, and so on.

    Examples
    --------
    >>> pdist([[0, 0], [3, 4], [6, 8]])
    array([ 5., 10.,  5.])
    """
    if canonical(metric) == "precomputed":
        raise ValueError("pdist takes observations; use squareform to condense a distance matrix.")
    chosen, job = configure(metric, X, kwargs, missing), Job(workers, progress)
    if callable(chosen) and not is_sparse(X):
        rows = np.asarray(unpack_vectors(X, "X"))
    else:
        rows, chosen = as_observations(X, chosen, "X")
    require_table(rows, "X", 0)
    n = len(rows)
    if out is not None:
        if out.shape != (n * (n - 1) // 2,) or out.dtype != np.float64:
            raise ValueError("Output array has incorrect shape or is not of double type.")
        if not (out.flags.c_contiguous and out.flags.writeable) or (
            isinstance(rows, np.ndarray) and np.may_share_memory(out, rows)
        ):
            raise ValueError("Output array must be C-contiguous, writeable and apart from X.")
    if n < 2:
        return np.empty(0) if out is None else out
    if callable(chosen):
        return call_on_pairs(rows, chosen, job, out)
    points = prepare(rows, chosen)
    out = points.condense(job, out)
    if points.incomplete and points.may_fail() and np.isnan(out.min()):
        cell, start = int(np.isnan(out).argmax()), condensed_starts(n)
        i = int((start + np.arange(1, n + 1)).searchsorted(cell, side="right")) - 1
        raise too_little_in_common(points, i, cell - start[i])
    restore(out, points.exponent)
    return out


def call_on_pairs(
    rows: Any,
    metric: Callable[..., float],
    job: Job,
    out: Floats | None = None,
) -> Floats:
    n = len(rows)
    if out is None:
        require_memory(4 * n * n, f"Storing the distances of {n:,} rows", n)
        out = np.empty(n * (n - 1) // 2)
    each = list(rows.copy())  # the function may write to its arguments
    with job.bar("distances", len(out)) as bar:
        for i, (row, start) in enumerate(zip(each, condensed_starts(n).tolist())):
            out[start + i + 1 : start + n] = [metric(row, b) for b in each[i + 1 :]]
            bar.update(n - 1 - i)
    return out


def rows_of_condensed(length: int) -> int:
    if length == 0:
        raise ValueError(
            "The number of observations cannot be determined on an empty distance matrix."
        )
    if not (n := items_with(length)):
        raise ValueError(
            f"Length n of condensed distance matrix 'y' must be a binomial coefficient, k(k-1)/2, "
            f"and {length} is not. To cluster single values, pass them as one column."
        )
    return n
