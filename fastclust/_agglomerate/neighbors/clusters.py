"""The two ways to know the distance between clusters without a matrix: centres, or members."""

from typing import Any, NamedTuple

import numpy as np

from ..._distance.views import View, distance
from ..._neighbors.centres import Centres, centre_height, move_centre, squared_gap
from ..._runtime.arrays import Floats, Ints
from ..._runtime.jit import generic, helper
from ..._runtime.simd import maximum, sqrt
from ..rules import FARTHEST, MEAN, WARD, Rule, weight_in_union


class Geometric(NamedTuple):
    """Ward, centroid and median; or average, where distances are squared gaps."""

    rule: Rule
    size: Floats
    item: Ints  # an original item of each cluster
    centres: Centres

    def take(self, order: Ints) -> Geometric:
        return Geometric(self.rule, self.size[order], self.item[order], self.centres.take(order))

    def compensated(self) -> Geometric:
        return self._replace(centres=self.centres.compensated())


class Members(NamedTuple):
    """Any reducible rule, as a maximum or a weighted mean over pairs of members.

    Ward's squared height is that mean of squares less both clusters' variances, times a factor.
    """

    rule: Rule
    size: Floats
    item: Ints
    source: View
    squares: bool  # whether to square the source's distances
    inverse_mass: Floats  # by item: 1/2, or 1 / (2 size) if the source holds Ward's heights already
    weight: Floats  # by item, within its cluster
    following: Ints  # by item: the next in its cluster's ring
    variance: Floats


@generic
def height_between(clusters: Any, a: int, b: int) -> Any:
    """The linkage distance of two clusters."""


@generic
def join(clusters: Any, kept: int, gone: int, height: float) -> Any:
    """Merge cluster `gone` into `kept`."""


@helper
def keeper_first(clusters: Any, a: int, b: int) -> tuple[int, int]:
    """An order that the tree alone decides, so that rounding cannot depend on the search."""
    size, item = clusters.size, clusters.item
    return (a, b) if size[a] > size[b] or (size[a] == size[b] and item[a] < item[b]) else (b, a)


@helper
def _pooled(variance: Floats, kept: int, gone: int, w: float, gap: float) -> float:
    return (1 - w) * variance[kept] + w * variance[gone] + w * (1 - w) * gap


@height_between.register
def _between_centres(clusters: Geometric, a: int, b: int) -> float:
    return centre_height(clusters.centres, a, b)


@join.register
def _join_centres(clusters: Geometric, kept: int, gone: int, height: float) -> None:
    centres = clusters.centres
    w = weight_in_union(clusters.rule, clusters.size[gone], clusters.size[kept])
    clusters.size[kept] += clusters.size[gone]
    if clusters.rule.definition == WARD:
        centres.inverse_mass[kept] = 0.5 / clusters.size[kept]
    elif clusters.rule.definition == MEAN:
        gap = squared_gap(centres, kept, gone)
        centres.variance[kept] = _pooled(centres.variance, kept, gone, w, gap)
    move_centre(centres.position, centres.residual, kept, gone, w)


@helper
def ward_height(mean: float, variances: float, size_a: float, size_b: float) -> float:
    return sqrt(maximum(mean - variances, 0.0) * (2.0 * size_a * size_b / (size_a + size_b)))


@height_between.register
def _between_members(clusters: Members, a: int, b: int) -> float:
    a, b = min(a, b), max(a, b)
    mean, farthest, p = 0.0, 0.0, a
    while True:
        q, part = b, 0.0
        while True:
            value = distance(clusters.source, p, q)
            farthest = max(farthest, value)
            if clusters.squares:
                value *= value * (clusters.inverse_mass[p] + clusters.inverse_mass[q])
            part += clusters.weight[np.uint64(q)] * value
            q = clusters.following[np.uint64(q)]
            if q == b:
                break
        mean += clusters.weight[p] * part
        p = clusters.following[p]
        if p == a:
            break
    if clusters.rule.definition == WARD:
        variances = clusters.variance[a] + clusters.variance[b]
        return ward_height(mean, variances, clusters.size[a], clusters.size[b])
    return farthest if clusters.rule.definition == FARTHEST else mean


@join.register
def _join_members(clusters: Members, kept: int, gone: int, height: float) -> None:
    size, following = clusters.size, clusters.following
    w = weight_in_union(clusters.rule, size[gone], size[kept])
    gap = height * height * (0.5 / size[kept] + 0.5 / size[gone])
    clusters.variance[kept] = _pooled(clusters.variance, kept, gone, w, gap)
    size[kept] += size[gone]
    for head, factor in ((kept, 1 - w), (gone, w)):
        member = head
        while True:
            clusters.weight[member] *= factor
            member = following[member]
            if member == head:
                break
    following[kept], following[gone] = following[gone], following[kept]
