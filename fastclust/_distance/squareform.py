"""Converting between condensed and square distances."""

import math
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .._runtime.arrays import Ints, read_only
from .._runtime.jit import kernel, wide
from .._runtime.job import SLICE, spans
from .._runtime.memory import require_memory
from .._runtime.simd import window
from .._runtime.sparse import is_sparse
from .source import condensed_starts, items_with

_STRIP = 64
# Values are only moved, so any type can go as the integers of its size.
_CARRIERS = {1: np.uint8, 2: np.uint16, 4: np.uint32, 8: np.uint64}


@kernel
def _expand(condensed: Ints, start: Ints, first: int, end: int, matrix: Ints) -> None:
    for i in range(first, end):
        row = matrix[i, i + 1 :]
        values = window(condensed, start[i] + i + 1, len(row))
        for k in range(len(row)):
            row[k] = values[k]
    for top in range(first, end, _STRIP):
        for j in range(np.uint64(top), np.uint64(len(matrix))):
            for i in range(np.uint64(top), np.uint64(min(top + _STRIP, end, wide(j)))):
                matrix[j, i] = matrix[i, j]


@kernel
def _condense(matrix: Ints, start: Ints, first: int, end: int, condensed: Ints) -> None:
    for i in range(first, end):
        row = matrix[i, i + 1 :]
        values = window(condensed, start[i] + i + 1, len(row))
        for k in range(len(row)):
            values[k] = row[k]


def _convert(move: Any, source: Any, shape: tuple[int, ...], n: int) -> Any:
    require_memory(math.prod(shape) * source.itemsize, f"Converting the distances of {n:,} rows", n)
    carrier = _CARRIERS.get(source.itemsize)
    if carrier is None or source.dtype.hasobject:  # move positions instead; 0 is the diagonal
        places = _convert(move, np.arange(1, source.size + 1).reshape(source.shape), shape, n)
        return np.concatenate((np.zeros(1, source.dtype), source.ravel()))[places]
    out, values, start = (
        np.zeros(shape, carrier),
        read_only(source.view(carrier)),
        condensed_starts(n),
    )
    for first, end in spans(n, SLICE // n):
        move(values, start, first, end, out)
    return out.view(source.dtype)


def squareform(
    X: ArrayLike, force: Literal["no", "tomatrix", "tovector"] = "no", checks: bool = True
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
    X = np.ascontiguousarray(X)
    if force.lower() == "tomatrix" and X.ndim != 1:
        raise ValueError("Forcing 'tomatrix' but input X is not a distance vector.")
    if force.lower() == "tovector" and X.ndim != 2:
        raise ValueError("Forcing 'tovector' but input X is not a distance matrix.")
    if X.ndim == 1:
        if not (n := items_with(len(X))):
            raise ValueError(
                "Incompatible vector size. It must be a binomial coefficient n choose 2."
            )
        return _convert(_expand, X, (n, n), n)
    if X.ndim != 2:
        raise ValueError("The first argument must be one or two dimensional array.")
    n = len(X)
    if X.shape[1] != n:
        raise ValueError("The matrix argument must be square.")
    if checks and not all((X[a:b, a:] == X[a:, a:b].T).all() for a, b in spans(n, _STRIP)):
        raise ValueError("Distance matrix 'X' must be symmetric.")
    if checks and np.count_nonzero(X.diagonal()):
        raise ValueError("Distance matrix 'X' diagonal must be zero.")
    return _convert(_condense, X, (n * (n - 1) // 2,), n) if n else X.ravel()
