"""Noticing ties.

Engines that merge in another order than SciPy still give its tree if no choice was close. Given a
margin, they give up on meeting two values that SciPy's rounding could have ordered either way.
"""

from typing import Any, NamedTuple

import numpy as np

from .._distance.source import Source
from .._runtime.arrays import Floats
from .._runtime.errors import Fallback
from .._runtime.jit import helper


class Margin(NamedTuple):
    relative: float
    absolute: float


ROUNDING = Margin(1e-12, 0.0)  # thousands of roundings, more than a height ever gathers
IGNORE_TIES = Margin(0.0, -1.0)
TIED = "two distances tie, or nearly"  # the reason for most fallbacks
ONLY_ROUNDING = "the heights are too small beside the rounding of the rows"


@helper
def watches_ties(margin: Margin) -> bool:
    return margin.absolute >= 0.0


@helper
def tie_bound(margin: Margin, value: Any) -> Any:
    """The greatest value that ties with this one."""
    return value + value * margin.relative + margin.absolute


def looks_tied(source: Source) -> bool:
    """Whether a few items show ties among their nearest neighbours. This saves a wasted attempt."""
    count = min(8, source.n // 2)
    distances = source.whole_rows((0, count))[:, count:]
    least = np.sort(np.partition(distances, count - 1)[:, :count], axis=None)
    return int(np.count_nonzero(least[1:] <= tie_bound(ROUNDING, least[:-1]))) > 2


def require_clear_order(heights: Floats, margin: Margin, settled: bool = False) -> None:
    """Sorting gives SciPy's order only if no heights are close, unless that is `settled`."""
    if not settled and (heights[1:] <= tie_bound(margin, heights[:-1])).any():
        raise Fallback(TIED)
    require_clear_heights(heights, margin)


def require_clear_heights(heights: Floats, margin: Margin) -> None:
    if margin.absolute > 1e-10 * heights.max():
        raise Fallback(ONLY_ROUNDING)
