"""The two ways to know the distance between clusters without a matrix: centres, or members."""

from typing import Any, NamedTuple

import numpy as np

from ..._distance.source import Source
from ..._distance.views import View, distance
from ..._neighbors.centres import (
    Centres,
    Contents,
    centre_height,
    exact_score,
    move_centre,
    squared_gap,
)
from ..._runtime.arrays import Floats, Ints
from ..._runtime.jit import generic, helper
from ..._runtime.simd import maximum, sqrt
from ..rules import FARTHEST, MEAN, WARD, Method, Rule, weight_in_union


class Geometric(NamedTuple):
    """Ward, centroid and median; average of squared gaps; or any whose centres have contents."""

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
    joined: Ints  # one value: the pairs of items that are in one cluster

    def for_thread(self) -> Members:
        return self


def new_members(source: Source, method: Method, size: Floats, item: Ints) -> Members:
    n = source.n
    return Members(
        rule=method.rule,
        size=size,
        item=item,
        source=source.pair_view,
        squares=method.geometric,
        # Stored items of several rows are otherwise survivors, whose distances are heights.
        inverse_mass=np.full(n, 0.5) if source.computed or method.of_points else 0.5 / size,
        weight=np.ones(n),
        following=np.arange(n),
        variance=np.zeros(n),
        joined=np.zeros(1, np.int64),
    )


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


@helper
def _height(centres: Centres, contents: Contents | None, a: int, b: int) -> float:
    if contents is None:
        return centre_height(centres, a, b)
    return height_between(contents.members, contents.item[a], contents.item[b])


@height_between.register
def _between_centres(clusters: Geometric, a: int, b: int) -> float:
    return _height(clusters.centres, clusters.centres.contents, a, b)


@helper
def _join_contents(contents: Contents | None, kept: int, gone: int, height: float) -> None:
    if contents is not None:
        join(contents.members, contents.item[kept], contents.item[gone], height)


@join.register
def _join_centres(clusters: Geometric, kept: int, gone: int, height: float) -> None:
    centres, definition = clusters.centres, clusters.rule.definition
    w = weight_in_union(clusters.rule, clusters.size[gone], clusters.size[kept])
    clusters.size[kept] += clusters.size[gone]
    if definition == WARD:
        centres.inverse_mass[kept] = 0.5 / clusters.size[kept]
    elif definition == FARTHEST or (definition == MEAN and not centres.unit.squared):
        # The variances are part of a mean of squared gaps, but no bound on a mean of gaps.
        gap = squared_gap(centres, kept, gone)
        centres.variance[kept] = _pooled(centres.variance, kept, gone, w, gap)
    move_centre(centres.position, centres.residual, kept, gone, w)
    _join_contents(centres.contents, kept, gone, height)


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


@exact_score.register
def _score_of_members(clusters: Members, a: int, b: int, cutoff: float) -> float:
    return height_between(clusters, a, b) ** 2


@join.register
def _join_members(clusters: Members, kept: int, gone: int, height: float) -> None:
    size, following = clusters.size, clusters.following
    w = weight_in_union(clusters.rule, size[gone], size[kept])
    gap = height * height * (0.5 / size[kept] + 0.5 / size[gone])
    clusters.variance[kept] = _pooled(clusters.variance, kept, gone, w, gap)
    size[kept] += size[gone]
    pairs = 1
    for head, factor in ((kept, 1 - w), (gone, w)):
        member, count = head, 0
        while True:
            clusters.weight[member] *= factor
            member, count = following[member], count + 1
            if member == head:
                break
        pairs *= count
    clusters.joined[0] += pairs
    following[kept], following[gone] = following[gone], following[kept]
