"""`pdist` and `squareform`."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._runtime.arrays import Floats, as_floats, require_table
from .._runtime.job import Job, spans
from .._runtime.memory import require_memory
from .blocks import condense
from .metrics import canonical, prepare
from .scale import restore
from .source import condensed_starts


def pdist(
    X: Any,
    metric: str | Callable[..., float] = "euclidean",
    *,
    out: Floats | None = None,
    workers: int | None = None,
    progress: bool = False,
    **kwargs: Any,
) -> Floats:
    """Distances between all pairs of rows, in SciPy's condensed order.

    Parameters
    ----------
    X : array-like, shape (n, d)
    metric : str or callable
        One of SciPy's 19 metrics, an alias such as "manhattan", or a function of two rows.
    out : ndarray, optional
        A contiguous float64 array of length n(n-1)/2 to write to.
    workers : int, optional
        Threads to use; by default, all that the process may use.
    progress : bool
        Show a tqdm bar.
    **kwargs
        The metric's arguments: `w`, `p`, `V` or `VI`.

    Examples
    --------
    >>> pdist([[0, 0], [3, 4], [6, 8]])
    array([ 5., 10.,  5.])
    """
    metric, job = canonical(metric), Job(workers, progress)
    if metric == "precomputed":
        raise ValueError("pdist takes observations; use squareform to condense a distance matrix.")
    rows = np.asarray(X) if callable(metric) else as_floats(X, "X")
    require_table(rows, "X", 0)
    n = len(rows)
    if out is not None:
        if out.shape != (n * (n - 1) // 2,) or out.dtype != np.float64:
            raise ValueError("Output array has incorrect shape or is not of double type.")
        if not (out.flags.c_contiguous and out.flags.writeable) or np.may_share_memory(out, rows):
            raise ValueError("Output array must be C-contiguous, writeable and apart from X.")
    if n < 2:
        return np.empty(0) if out is None else out
    if callable(metric):
        return call_on_pairs(rows, metric, kwargs, job, out)
    points = prepare(rows, metric, {k: v for k, v in kwargs.items() if v is not None})
    out = condense(points, job, out)
    restore(out, points.exponent)
    return out


def call_on_pairs(
    rows: Any,
    metric: Callable[..., float],
    options: dict[str, Any],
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
            out[start + i + 1 : start + n] = [metric(row, b, **options) for b in each[i + 1 :]]
            bar.update(n - 1 - i)
    return out


def rows_of_condensed(length: int) -> int:
    n = math.isqrt(2 * length) + 1
    if length == 0:
        raise ValueError(
            "The number of observations cannot be determined on an empty distance matrix."
        )
    if n * (n - 1) != 2 * length:
        raise ValueError(
            f"Length n of condensed distance matrix 'y' must be a binomial coefficient, k(k-1)/2, "
            f"and {length} is not. To cluster single values, pass them as one column."
        )
    return n


def squareform(X: Any, force: str = "no", checks: bool = True) -> Any:
    """Convert condensed distances to a square matrix, or back, keeping the dtype.

    `force` is "tomatrix" or "tovector" to insist on one direction. With `checks`, a matrix must be
    exactly symmetric, with a zero diagonal.

    Examples
    --------
    >>> squareform([1, 2, 3]).tolist()
    [[0, 1, 2], [1, 0, 3], [2, 3, 0]]
    """
    X = np.ascontiguousarray(X)
    if force.lower() == "tomatrix" and X.ndim != 1:
        raise ValueError("Forcing 'tomatrix' but input X is not a distance vector.")
    if force.lower() == "tovector" and X.ndim != 2:
        raise ValueError("Forcing 'tovector' but input X is not a distance matrix.")
    if X.ndim == 1:
        return _to_matrix(X)
    if X.ndim != 2:
        raise ValueError("The first argument must be one or two dimensional array.")
    n = len(X)
    if X.shape[1] != n:
        raise ValueError("The matrix argument must be square.")
    if checks and not all((X[a:b, a:] == X[a:, a:b].T).all() for a, b in spans(n, _STRIP)):
        raise ValueError("Distance matrix 'X' must be symmetric.")
    if checks and X.diagonal().any():
        raise ValueError("Distance matrix 'X' diagonal must be zero.")
    require_memory(X.nbytes / 2, f"Condensing {n:,} rows", n)
    out = np.empty(n * (n - 1) // 2, X.dtype)
    for strip, upper, cells in _strips(X):
        out[cells] = strip[upper]
    return out


_STRIP = 128


def _strips(matrix: Any) -> Any:
    """Strips of the matrix, each with the mask of its upper part and that part's condensed slice."""
    n, first = len(matrix), 0
    upper = np.arange(min(n, _STRIP))[:, None] < np.arange(n)
    for top, bottom in spans(n, _STRIP):
        end = bottom * (2 * n - bottom - 1) // 2
        yield matrix[top:bottom, top:], upper[: bottom - top, : n - top], slice(first, end)
        first = end


def _to_matrix(condensed: Any) -> Any:
    n = math.isqrt(2 * len(condensed)) + 1
    if n * (n - 1) != 2 * len(condensed):
        raise ValueError("Incompatible vector size. It must be a binomial coefficient n choose 2.")
    require_memory(2 * condensed.nbytes, f"A square matrix of {n:,} rows", n)
    matrix = np.zeros((n, n), condensed.dtype)
    for strip, upper, cells in _strips(matrix):
        top, height = n - strip.shape[1], len(strip)
        strip[upper] = condensed[cells]
        np.copyto(strip[:, :height], strip[:, :height].T, where=upper[:, :height].T)
        matrix[top + height :, top : top + height] = strip[:, height:].T
    return matrix
