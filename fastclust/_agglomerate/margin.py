"""Noticing ties.

Engines that merge in another order than SciPy still give its tree if no choice was close. Given a
margin, they give up on meeting two values that SciPy's rounding could have ordered either way.
"""

from typing import Any, NamedTuple

from .._runtime.jit import helper


class Margin(NamedTuple):
    relative: float
    absolute: float


ROUNDING = Margin(1e-12, 0.0)
IGNORE_TIES = Margin(0.0, -1.0)


class Tied(Exception):
    """The tree depends on how ties are broken, so SciPy's own order of merges must decide."""


@helper
def watches_ties(margin: Margin) -> bool:
    return margin.absolute >= 0.0


@helper
def reach(margin: Margin, value: Any) -> Any:
    """The greatest value that ties with this one."""
    return value + value * margin.relative + margin.absolute
