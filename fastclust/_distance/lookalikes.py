"""Noticing a table that compares its rows with each other, but was passed as observations."""

import warnings
from typing import Any

import numpy as np

from .._runtime.arrays import Floats
from .._runtime.job import spans
from .._runtime.sparse import SparseRows
from .checks import NOISE

_DISTANCES = (
    "The symmetric non-negative hollow observation matrix looks suspiciously like an uncondensed "
    'distance matrix. If it is one, pass metric="precomputed".'
)
_SPARSE = (
    "The square sparse matrix with nothing on its diagonal looks suspiciously like distances. If "
    'it holds them, pass metric="precomputed", and as absent= the distance of an absent pair.'
)
_SIMILARITIES = (
    "The symmetric observation matrix looks suspiciously like a matrix of correlations or other "
    'similarities. If it is one, pass distances such as 1 - r, with metric="precomputed".'
)


class _Warning(UserWarning):
    """A base for `patch_scipy` to swap for SciPy's class. Python cannot swap a built-in one."""


class ClusterWarning(_Warning):
    """The input is valid, but is probably not what was meant.

    Examples
    --------
    >>> import warnings, fastclust
    >>> with warnings.catch_warnings(record=True) as caught:
    ...     warnings.simplefilter("always")
    ...     Z = fastclust.linkage([[0, 1], [1, 0]])
    >>> caught[0].category is ClusterWarning
    True
    """


def _tolerance(table: Floats) -> float:
    """What rounding can explain, judged by a typical value so that no extreme cell widens it."""
    gaps = np.abs(table[0, 1:] - table[0, 0])
    return NOISE * float(np.partition(gaps, len(gaps) // 2)[len(gaps) // 2])


def _is_symmetric(table: Floats) -> bool:
    tolerance = _tolerance(table)
    return all(
        (np.abs(table[a:b] - table[:, a:b].T) <= tolerance + 1e-15 * np.abs(table[a:b])).all()
        for a, b in [(0, 1), *spans(len(table), 128)]
    )


def _is_hollow(table: Floats) -> bool:
    return bool(max(np.abs(table.diagonal()).max(), -table.min()) <= _tolerance(table))


def _is_similar(table: Floats) -> bool:
    """Whether the first item is most like itself, as Cauchy and Schwarz require of a product."""
    own = np.sqrt(table.diagonal())
    if not (np.abs(table[0]) <= own[0] * own * (1 + NOISE)).all():
        return False
    # Equal rows and the identity, which is one-hot rows, are symmetric without comparing items.
    return any((table[i, i + 1 :] != table[0, 1]).any() for i in range(len(table)))


def warn_if_pairwise(table: Any, metric: Any) -> None:
    """For a square table. SciPy takes dense ones, so only a sparse one can be refused."""
    if isinstance(table, SparseRows):
        if len(table.value) and table.value.min() > 0 and (table.rows() != table.column).all():
            if metric == "euclidean":  # the default, which says nothing about what was meant
                raise ValueError(f"{_SPARSE} If its rows are observations, add an empty column.")
            warnings.warn(_SPARSE, ClusterWarning, stacklevel=4)
        return
    with np.errstate(over="ignore", invalid="ignore"):
        if not _is_symmetric(table):
            return
        hollow = _is_hollow(table)
        if hollow or _is_similar(table):
            warnings.warn(_DISTANCES if hollow else _SIMILARITIES, ClusterWarning, stacklevel=4)
