"""Converting between condensed and square distances."""

import functools
import math
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .._runtime.arrays import Ints
from .._runtime.jit import direct, kernel
from .._runtime.job import Job, Span, spans
from .._runtime.memory import require_memory
from .._runtime.simd import LANES, prefetch, window
from .._runtime.sparse import is_sparse
from .source import condensed_starts, items_with

_STRIP = 64
_THREADS_ABOVE = 1500  # rows; a smaller matrix is converted within a millisecond or two


@kernel
def _expand(condensed: Ints, start: Ints, first: int, end: int, matrix: Ints) -> None:
    """Write these rows whole. Eight at a time use all of each cache line that they read."""
    for top in range(first, end, LANES):
        bottom = min(top + LANES, end)
        above = top if bottom - top == LANES else 0
        for j in range(np.uint64(above)):
            values = window(condensed, start[j] + top, LANES)
            prefetch(condensed, start[min(j + np.uint64(16), np.uint64(top))] + top + LANES - 1)
            for r in range(LANES):
                matrix[np.uint64(top + r), j] = values[r]
        for i in range(top, bottom):
            row = matrix[i]
            for j in range(np.uint64(above), np.uint64(i)):
                row[j] = condensed[np.uint64(start[j] + i)]
            row[i], right = 0, window(row, i + 1, len(row) - i - 1)
            values = window(condensed, start[i] + i + 1, len(right))
            for k in range(len(right)):
                right[k] = values[k]


@kernel
def _condense(matrix: Ints, start: Ints, first: int, end: int, condensed: Ints) -> None:
    for i in range(first, end):
        row = matrix[i, i + 1 :]
        values = window(condensed, start[i] + i + 1, len(row))
        for k in range(len(row)):
            values[k] = row[k]


@functools.cache
def _compiled(to_matrix: bool, itemsize: int) -> Callable[..., None]:
    """Values are only moved, so any type can go as the integers of its size."""
    vector, matrix = np.empty(0, f"u{itemsize}"), np.empty((0, 0), f"u{itemsize}")
    if to_matrix:
        return direct(_expand, vector, np.arange(0), 0, 0, matrix)()
    return direct(_condense, matrix, np.arange(0), 0, 0, vector)()


def _convert(source: Any, shape: tuple[int, ...], n: int, job: Job) -> Any:
    if n > _THREADS_ABOVE:
        size = math.prod(shape) * source.itemsize
        require_memory(size, f"Converting the distances of {n:,} rows", n)
    if source.itemsize not in (1, 2, 4, 8) or source.dtype.hasobject:
        # Move positions instead, with 0 for the diagonal.
        places = _convert(np.arange(1, source.size + 1).reshape(source.shape), shape, n, job)
        return np.concatenate((np.zeros(1, source.dtype), source.ravel()))[places]
    move, start = _compiled(source.ndim == 1, source.itemsize), condensed_starts(n)
    out = np.empty(shape, source.dtype)
    if n > _THREADS_ABOVE:
        job.map("converting", lambda rows: move(source, start, *rows, out), spans(n, _STRIP))
    else:
        move(source, start, 0, n, out)
    return out


def _is_symmetric(matrix: Any, job: Job) -> bool:
    def mirrored(rows: Span) -> bool:
        top, bottom = rows
        return (matrix[top:bottom, top:] == matrix[top:, top:bottom].T).all()

    if (n := len(matrix)) <= _STRIP:
        return mirrored((0, n))
    return all(job.map("checking", mirrored, spans(n, _STRIP), n > _THREADS_ABOVE))


def squareform(
    X: ArrayLike,
    force: Literal["no", "tomatrix", "tovector"] = "no",
    checks: bool = True,
    *,
    workers: int | None = None,
) -> np.ndarray:
    """Convert condensed distances to a square matrix, or back.

    Parameters
    ----------
    X : array-like
        Condensed distances, or a square matrix.
    force : {"no", "tomatrix", "tovector"}
        Insist on one direction.
    checks : bool
        Whether a matrix must be exactly symmetric, with a zero diagonal.
    workers : int, optional
        Threads to use; by default, all that the process may use.

    Returns
    -------
    ndarray
        The other form, with the same dtype.

    Examples
    --------
    >>> squareform([1, 2, 3]).tolist()
    [[0, 1, 2], [1, 0, 3], [2, 3, 0]]
    """
    if is_sparse(X):
        raise ValueError(
            "squareform does not take a sparse matrix, where an absent pair would count as 0. Give "
            "it to `linkage` or `cluster` with absent=."
        )
    X, wanted, job = np.ascontiguousarray(X), force.lower(), Job(workers)
    if wanted == "tomatrix" and X.ndim != 1:
        raise ValueError("Forcing 'tomatrix' but input X is not a distance vector.")
    if wanted == "tovector" and X.ndim != 2:
        raise ValueError("Forcing 'tovector' but input X is not a distance matrix.")
    if X.ndim == 1:
        if not (n := items_with(len(X))):
            raise ValueError(
                "Incompatible vector size. It must be a binomial coefficient n choose 2."
            )
        return _convert(X, (n, n), n, job)
    if X.ndim != 2:
        raise ValueError("The first argument must be one or two dimensional array.")
    n = len(X)
    if X.shape[1] != n:
        raise ValueError("The matrix argument must be square.")
    if checks and not _is_symmetric(X, job):
        raise ValueError("Distance matrix 'X' must be symmetric.")
    if checks and np.count_nonzero(X.diagonal()):
        raise ValueError("Distance matrix 'X' diagonal must be zero.")
    return _convert(X, (n * (n - 1) // 2,), n, job) if n else X.ravel()
