"""SciPy's validators and predicates."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from .._distance.lookalikes import ClusterWarning
from .._distance.pdist import rows_of_condensed
from .._runtime.arrays import Floats, as_floats
from .._runtime.jit import kernel
from .._runtime.labels import in_order_of, index_of, recode
from .tree import as_tree


def as_inconsistency(R: Any, name: str | None = "R") -> Floats:
    matrix = as_floats(R, name or "R")
    subject = f"Inconsistency matrix {name!r}" if name else "Inconsistency matrix"
    if matrix.ndim != 2:
        raise ValueError(f"{subject} must have shape=2 (i.e. be two-dimensional).")
    if matrix.shape[1] != 4:
        raise ValueError(f"{subject} must have 4 columns.")
    if len(matrix) == 0:
        raise ValueError(f"{subject} must have at least one row.")
    if _has_fault(matrix):
        for column, what in enumerate(("height means", "height standard deviations", "counts")):
            if (matrix[:, column] < 0).any():
                raise ValueError(f"{subject}  contains negative link {what}.")
        raise ValueError(f"{subject} contains NaN.")
    return matrix


@kernel
def _has_fault(R: Floats) -> bool:
    sound = True
    for i in range(len(R)):
        sound &= (R[i, 0] >= 0) & (R[i, 1] >= 0) & (R[i, 2] >= 0) & (R[i, 3] == R[i, 3])
    return not sound


def _passes(
    check: Callable[..., Any], kind: str, value: Any, warning: bool, throw: bool, name: str | None
) -> bool:
    try:
        if np.asarray(value).dtype != np.float64:
            raise TypeError(f"{kind} matrix {f'{name!r} ' if name else ''}must contain doubles.")
        check(value, name)
    except (TypeError, ValueError) as error:
        if throw:
            raise
        if warning:
            warnings.warn(str(error), ClusterWarning, stacklevel=3)
        return False
    return True


def is_valid_linkage(
    Z: Any, warning: bool = False, throw: bool = False, name: str | None = None
) -> bool:
    """Whether Z is a float64 linkage matrix. If not, it can warn or raise, calling it `name`."""
    return _passes(as_tree, "Linkage", Z, warning, throw, name)


def is_valid_im(
    R: Any, warning: bool = False, throw: bool = False, name: str | None = None
) -> bool:
    """Whether R is a float64 inconsistency matrix. The options are those of `is_valid_linkage`."""
    return _passes(as_inconsistency, "Inconsistency", R, warning, throw, name)


def is_monotonic(Z: Any) -> np.bool_:
    """Whether no merge is lower than the one before it."""
    height = as_tree(Z).height
    return (height[1:] >= height[:-1]).all()


def num_obs_linkage(Z: Any) -> int:
    """The number of observations that Z clusters."""
    return as_tree(Z).n


def correspond(Z: Any, Y: Any) -> bool:
    """Whether Z and the condensed distances Y are of the same number of observations."""
    n, shape = as_tree(Z, None).n, np.shape(Y)
    if len(shape) != 1:
        raise ValueError("Condensed distance matrix must have shape=1 (i.e. be one-dimensional).")
    return rows_of_condensed(shape[0]) == n


def is_isomorphic(T1: Any, T2: Any) -> bool:
    """Whether two label vectors describe the same partition."""
    T2 = in_order_of(index_of(T1), T2, "T2")
    first, second = recode(T1, "T1")[0], recode(T2, "T2")[0]
    if len(first) != len(second):
        raise ValueError("T1 and T2 must have the same number of elements.")
    return bool((first == second).all())
