"""Clusters as points in space.

The score of two clusters is (|centre gap|^2 + both spreads) / (both `share`s). With shares of 1/2
and no spread that is squared distance; with shares of 1 / (2 size), Ward's squared height; and with
the clusters' variances as spreads, the mean squared distance between their members.
"""

from typing import NamedTuple

import numpy as np

from .._runtime.arrays import Floats, Ints
from .._runtime.jit import helper
from .._runtime.rows import take_rows
from .._runtime.simd import LANES, load, multiply_add, total


class Centres(NamedTuple):
    position: Floats
    spread: Floats
    share: Floats

    @property
    def n(self) -> int:
        return len(self.position)

    @property
    def centres(self) -> "Centres":
        return self

    def take(self, order: Ints) -> "Centres":
        return Centres(take_rows(self.position, order), self.spread[order], self.share[order])


def as_centres(position: Floats) -> Centres:
    return Centres(position, np.zeros(len(position)), np.full(len(position), 0.5))


@helper
def squared_gap(position: Floats, a: int, b: int) -> float:
    x, y = position[a], position[b]
    whole, squares = len(x) - len(x) % LANES, 0.0
    if whole:
        sums = load(x, 0) * 0.0
        for k in range(0, whole, LANES):
            gap = load(x, k) - load(y, k)
            sums = multiply_add(gap, gap, sums)
        squares = total(sums)
    while whole < len(x):
        squares += (x[whole] - y[whole]) * (x[whole] - y[whole])
        whole += 1
    return squares


@helper
def score(centres: Centres, a: int, b: int) -> float:
    spread = centres.spread[a] + centres.spread[b]
    return (squared_gap(centres.position, a, b) + spread) / (centres.share[a] + centres.share[b])
