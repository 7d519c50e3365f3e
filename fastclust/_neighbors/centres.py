"""Clusters as points in space.

The score of two clusters is (|centre gap|^2 + both variances) / (both inverse masses). With inverse
masses of 1/2 and no variance that is squared distance; with 1 / (2 size), Ward's squared height;
and with the clusters' variances, the mean squared distance between their members. Searches work in
scores, but hand out only heights.

A rounded centre is only as precise as its distance from the origin allows, which is too little for
a tight cluster far out. So a centre can carry its `residual`, the part that rounding dropped
(Dekker 1971). Without residuals, the code for them is not compiled.

If centres have `contents`, their score is only a lower bound, and a walk asks the members for the
exact one. A sweep does not, so it is not for them.
"""

from typing import Any, NamedTuple

import numpy as np

from .._distance.scale import just_above
from .._runtime.arrays import Floats, Ints
from .._runtime.jit import generic, helper
from .._runtime.rows import take_rows
from .._runtime.simd import LANES, Vec, load, maximum, multiply_add, sqrt, total


class Unit(NamedTuple):
    """How a score becomes a lower bound on a height."""

    squared: bool  # whether a score is the square of a height, and not the height itself
    error: float = 0.0  # by how much a score can differ from what the metric gives


@helper
def to_height(unit: Unit, score: Vec) -> Vec:
    bound = maximum(score - unit.error, 0.0)
    return sqrt(bound) if unit.squared else bound


@helper
def to_score(unit: Unit, height: Any) -> Any:
    """A score above that of any pair at this height, despite rounding."""
    return just_above(height * height if unit.squared else height) + 2 * unit.error


class Contents(NamedTuple):
    item: Ints  # by centre: what the members call its cluster
    members: Any  # with `for_thread()`, which gives them scratch of their own

    def take(self, order: Ints) -> Contents:
        return Contents(self.item[order], self.members)

    def for_thread(self) -> Contents:
        return Contents(self.item, self.members.for_thread())


@generic
def exact_score(members: Any, a: int, b: int, cutoff: float) -> Any:
    """The squared height of two clusters; if that is above the cutoff, any value above it."""


@helper
def settle(contents: Contents | None, a: int, b: int, score: float, cutoff: float) -> float:
    """The exact score for this score of centres, as far as the cutoff."""
    if contents is None:
        return score
    if score > cutoff:
        return score
    x, y = contents.item[np.uint64(a)], contents.item[np.uint64(b)]
    return exact_score(contents.members, x, y, cutoff)


class Centres(NamedTuple):
    position: Floats
    variance: Floats
    inverse_mass: Floats
    unit: Unit
    residual: Floats | None = None
    contents: Contents | None = None

    @property
    def n(self) -> int:
        return len(self.position)

    @property
    def centres(self) -> Centres:
        return self

    def take(self, order: Ints) -> Centres:
        position = take_rows(self.position, order)
        residual = None if self.residual is None else take_rows(self.residual, order)
        rest = self.unit, residual, self.contents and self.contents.take(order)
        return Centres(position, self.variance[order], self.inverse_mass[order], *rest)

    def compensated(self) -> Centres:
        """The same centres, which will keep their residuals from now on."""
        return self._replace(residual=np.zeros_like(self.position))


class Subset(NamedTuple):
    """Some of anything that has `take`, without a copy."""

    whole: Any
    items: Ints

    @property
    def n(self) -> int:
        return len(self.items)

    def take(self, order: Ints) -> Any:
        return self.whole.take(self.items[order])


def as_centres(position: Floats, unit: Unit) -> Centres:
    return Centres(position, np.zeros(len(position)), np.full(len(position), 0.5), unit)


@helper
def residual_at(residual: Floats | None, a: int, k: int) -> float:
    # Adding -0 changes no number, so the compiler drops the addition.
    return -0.0 if residual is None else residual[a, k]


@helper
def _squared_gap(position: Floats, residual: Floats | None, a: int, b: int) -> float:
    x, y = position[a], position[b]
    whole, squares = len(x) - len(x) % LANES, 0.0
    if whole:
        sums = load(x, 0) * 0.0
        for k in range(0, whole, LANES):
            gap = load(x, k) - load(y, k)
            if residual is not None:
                gap = gap + (load(residual[a], k) - load(residual[b], k))
            sums = multiply_add(gap, gap, sums)
        squares = total(sums)
    while whole < len(x):
        last = x[whole] - y[whole]
        if residual is not None:
            last += residual[a, whole] - residual[b, whole]
        squares += last * last
        whole += 1
    return squares


@helper
def squared_gap(centres: Centres, a: int, b: int) -> float:
    return _squared_gap(centres.position, centres.residual, a, b)


@helper
def centre_score(centres: Centres, a: int, b: int) -> float:
    variance = centres.variance[a] + centres.variance[b]
    inverse_mass = centres.inverse_mass[a] + centres.inverse_mass[b]
    return (squared_gap(centres, a, b) + variance) / inverse_mass


@helper
def centre_height(centres: Centres, a: int, b: int) -> float:
    return to_height(centres.unit, centre_score(centres, a, b))


@helper
def move_centre(position: Floats, residual: Floats | None, a: int, b: int, part: float) -> None:
    """Move centre a this part of the way to centre b. Equal centres stay exactly equal."""
    x, y = position[a], position[b]
    for k in range(len(x)):
        if residual is None:
            x[k] += (y[k] - x[k]) * part
        else:
            old, rest = x[k], residual[a, k]
            step = rest + ((y[k] - old) + (residual[b, k] - rest)) * part
            x[k] = old + step
            taken = x[k] - old  # Knuth's two-sum finds exactly what that addition dropped
            residual[a, k] = (old - (x[k] - taken)) + (step - taken)
