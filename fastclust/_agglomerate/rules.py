"""The linkage methods. Each is one record: its name, its Lance-Williams update and its traits."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any, Literal, NamedTuple

from .._distance.metrics import as_metric
from .._runtime.jit import helper, inlined
from .._runtime.simd import Vec, maximum, minimum, sqrt

MethodName = Literal[
    "single", "complete", "average", "weighted", "centroid", "median", "ward", "ward.D", "ward.D2",
    "mcquitty", "flexible",
]  # fmt: skip

# What the distance between two clusters is. Engines that keep no matrix work it out from this.
(
    NEAREST,  # that of their nearest members
    FARTHEST,  # that of their farthest members
    MEAN,  # a mean over all pairs of members
    CENTRES,  # the gap between their centres
    WARD,  # that gap, scaled to the growth in the sum of squares
    RECURRENCE,  # only what the update gives, so it depends on the order of the merges
) = range(6)


class Merge(NamedTuple):
    """Clusters x and y merge, at distances dx and dy from cluster i, which may be a vector."""

    dx: Vec
    dy: Vec
    dxy: float
    nx: float
    ny: float
    ni: Vec
    beta: float


class Rule(NamedTuple):
    """A method, as kernels see it."""

    number: int  # of its update
    definition: int
    by_size: bool
    as_squares: bool
    beta: float
    of_points: bool


@dataclasses.dataclass(frozen=True)
class Method:
    name: str
    update: Callable[[Merge], Vec]  # the distance from the union of x and y to i
    definition: int = RECURRENCE
    by_size: bool = True  # whether the parts of a union count by their sizes, or each by half
    # R applies some updates to distances as if they were squares already. That is the same as
    # clustering their square roots, and squaring the heights.
    as_squares: bool = False
    beta: float = 0.0  # the parameter of the update, if it has one
    aliases: tuple[str, ...] = ()
    # Whether the source has the distances of weighted points, which are not yet Ward's heights.
    of_points: bool = False

    @functools.cached_property
    def rule(self) -> Rule:
        traits = self.definition, self.by_size, self.as_squares, self.beta, self.of_points
        return Rule(_UPDATES.index(self.update), *traits)

    @functools.cached_property
    def reducible(self) -> bool:
        """Whether two clusters that are each other's nearest may merge at any time."""
        return self.definition not in (CENTRES, RECURRENCE)

    @functools.cached_property
    def geometric(self) -> bool:
        """Whether it takes distances to be Euclidean, and squares them."""
        return self.definition in (CENTRES, WARD) and not self.as_squares

    def suits(self, metric: Any) -> bool:
        """Stored distances are taken at the user's word, so any method suits them."""
        return not self.geometric or metric == "precomputed" or as_metric(metric).euclidean

    def as_in_r(self) -> Method:
        """R's `hclust` does not square the distances for centroid and median linkage."""
        return dataclasses.replace(self, as_squares=True) if self.definition == CENTRES else self


# Each update has SciPy's order of operations, because rounding decides ties.


def _single(m: Merge) -> Vec:
    return minimum(m.dx, m.dy) + 0.0  # adding 0 keeps LLVM from storing through a mask, slowly


def _complete(m: Merge) -> Vec:
    return maximum(m.dx, m.dy) + 0.0


def _average(m: Merge) -> Vec:
    return (m.nx * m.dx + m.ny * m.dy) / (m.nx + m.ny)


def _weighted(m: Merge) -> Vec:
    return 0.5 * (m.dx + m.dy)


def _centroid(m: Merge) -> Vec:
    n, squares = m.nx + m.ny, m.nx * m.dx * m.dx + m.ny * m.dy * m.dy
    return sqrt((squares - (m.nx * m.ny * m.dxy * m.dxy) / n) / n)


def _median(m: Merge) -> Vec:
    return sqrt(0.5 * (m.dx * m.dx + m.dy * m.dy) - 0.25 * m.dxy * m.dxy)


def _ward(m: Merge) -> Vec:
    t = 1.0 / (m.nx + m.ny + m.ni)
    squares = (m.ni + m.nx) * t * m.dx * m.dx + (m.ni + m.ny) * t * m.dy * m.dy
    return sqrt(squares - m.ni * t * m.dxy * m.dxy)


def _flexible(m: Merge) -> Vec:
    # Lance and Williams (1967). In this form, rounding cannot put the result below dxy.
    return 0.5 * (1.0 - m.beta) * ((m.dx - m.dxy) + (m.dy - m.dxy)) + m.dxy


_RECORDS = (
    Method("single", _single, NEAREST),
    Method("complete", _complete, FARTHEST),
    Method("average", _average, MEAN),
    Method("weighted", _weighted, MEAN, by_size=False, aliases=("mcquitty",)),
    Method("centroid", _centroid, CENTRES),
    Method("median", _median, CENTRES, by_size=False),
    Method("ward", _ward, WARD, aliases=("ward.D2",)),
    Method("ward.D", _ward, WARD, as_squares=True),
    Method("flexible", _flexible, beta=-0.25),
)
METHODS = {name: method for method in _RECORDS for name in (method.name, *method.aliases)}
_UPDATES = list(dict.fromkeys(method.update for method in _RECORDS))


def as_method(name: Any, beta: Any = -0.25) -> Method:
    if not isinstance(name, str) or name not in METHODS:
        raise ValueError(f"Invalid method: {name}. Choose from {', '.join(METHODS)}.")
    if not isinstance(beta, (float, Real)):  # the first is far quicker to test
        raise ValueError(f"beta must be one number, not {beta!r}.")
    if beta == -0.25:
        return METHODS[name]
    if not METHODS[name].beta:
        raise ValueError(f"{name} linkage takes no beta.")
    if not -1 <= float(beta) < 1:
        raise ValueError(f"beta must be at least -1 and below 1, not {beta!r}.")
    return dataclasses.replace(METHODS[name], beta=float(beta))


def _switch(updates: Sequence[Callable[[Merge], Vec]]) -> Callable[[int, Merge], Vec]:
    """One function that calls the update of a given number, so a kernel compiles once for all."""
    last = inlined(updates[-1])
    if not (number := len(updates) - 1):
        return inlined(lambda chosen, m: last(m))
    others = _switch(updates[:-1])
    return inlined(lambda chosen, m: last(m) if chosen == number else others(chosen, m))


_any_update = _switch(_UPDATES)


@helper
def update(rule: Rule, dx: Vec, dy: Vec, dxy: float, nx: float, ny: float, ni: Vec) -> Vec:
    return _any_update(rule.number, Merge(dx, dy, dxy, nx, ny, ni, rule.beta))


@helper
def weight_in_union(rule: Rule, size: float, other: float) -> float:
    return size / (other + size) if rule.by_size else 0.5
