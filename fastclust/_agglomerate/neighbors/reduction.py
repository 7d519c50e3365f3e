"""Reducing the distances of all pairs of items to those between their clusters."""

import threading
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._distance.source import Source, condensed_starts
from ..._distance.stored import Stored
from ..._neighbors.lists import Lists, new_lists
from ..._neighbors.scan import scan_block
from ..._runtime.arrays import Floats, Ints, read_only
from ..._runtime.jit import helper, kernel
from ..._runtime.job import Job, Span, spans
from ..._runtime.simd import maximum, window
from ..rules import FARTHEST, WARD, Rule
from .clusters import Members, ward_height


class _Reduction(NamedTuple):
    rule: Rule
    squares: bool
    label: Ints  # by item
    weight: Floats  # by item
    inverse_mass: Floats  # by item


@helper
def _pool(rule: Rule, x: float, y: float) -> float:
    # Adding 0 keeps LLVM from storing the maximum through a mask, which is slow.
    return maximum(x, y) + 0.0 if rule.definition == FARTHEST else x + y


@kernel
def _reduce(
    data: Floats,
    start: Ints,
    items: Ints,
    columns: Span,
    r: _Reduction,
    out: Floats,
    corner: Span,
    sums: Floats,
) -> None:
    """Fold the rows of `items`, which come cluster by cluster, into their clusters' rows of `out`.

    `corner` is the pair of clusters that out[0, 0] is for.
    """
    left, right = columns
    lowest = right
    for at in range(len(items)):
        item, first = items[at], min(max(left, items[at] + 1), right)
        lowest, w, own_inverse = min(lowest, first), r.weight[item], r.inverse_mass[item]
        row = window(data, start[at] + first, right - first)
        acc = window(sums, first - left, len(row))
        inverse_mass = window(r.inverse_mass, first, len(row))
        if r.rule.definition == FARTHEST:
            for j in range(len(row)):
                acc[j] = _pool(r.rule, acc[j], row[j])
        elif r.squares:
            for j in range(len(row)):
                acc[j] += w * (own_inverse + inverse_mass[j]) * row[j] * row[j]
        else:
            for j in range(len(row)):
                acc[j] += w * row[j]
        if at + 1 < len(items) and r.label[items[at + 1]] == r.label[item]:
            continue
        target, acc = out[r.label[item] - corner[0]], window(sums, lowest - left, right - lowest)
        label, weight = window(r.label, lowest, len(acc)), window(r.weight, lowest, len(acc))
        if r.rule.definition == FARTHEST:
            for j in range(len(acc)):
                cell = np.uint64(label[j] - corner[1])
                target[cell], acc[j] = maximum(target[cell], acc[j]), 0.0
        else:
            for j in range(len(acc)):
                cell = np.uint64(label[j] - corner[1])
                target[cell], acc[j] = target[cell] + acc[j] * weight[j], 0.0
        lowest = right


@kernel
def _deposit(rule: Rule, part: Floats, corner: Span, out: Floats, start: Ints) -> None:
    """Add rows of the square matrix to the triangle. A cell gets two terms, so order is moot."""
    top, left = corner
    for r in range(len(part)):
        values = part[r, top + r + 1 - left :]
        cells = window(out, start[top + r] + top + r + 1, len(values))
        for k in range(len(values)):
            cells[k] = _pool(rule, cells[k], values[k])
    for b in range(left, top + len(part)):
        for r in range(max(b + 1 - top, 0), len(part)):
            cell = np.uint64(start[b] + top + r)
            out[cell] = _pool(rule, out[cell], part[np.uint64(r), np.uint64(b - left)])


@kernel
def _to_ward_heights(out: Floats, start: Ints, top: int, size: Floats, variance: Floats) -> None:
    for a in range(top, top + len(start)):
        sizes, variances, own = size[a + 1 :], variance[a + 1 :], (size[a], variance[a])
        means = window(out, start[a - top] + a + 1, len(sizes))
        for k in range(len(means)):
            means[k] = ward_height(means[k], own[1] + variances[k], own[0], sizes[k])


def _reduce_run(
    shared: tuple[Source, _Reduction, Ints, int], run: Span, job: Job
) -> tuple[Floats, Span]:
    source, r, order, m = shared
    items = order[run[0] : run[1]]
    # Only the pairs above the diagonal are read, so lower items and their clusters play no part.
    first = int(items.min())
    corner = r.label[items[0]], r.label[first:].min()
    out = np.zeros((r.label[items[-1]] + 1 - corner[0], m - corner[1]))
    for rows, columns in source.blocks(run, (first // 8 * 8, source.n)):
        job.check()
        some, sums = order[slice(*rows)], np.zeros(columns[1] - columns[0])
        _reduce(*source.block(some, columns), some, columns, r, out, corner, sums)
    return out, corner


def by_cluster(sets: Ints, live: Ints) -> tuple[Ints, Ints]:
    """Each item's place in `live` or -1, and the items that have one, in that order."""
    place = np.full(len(sets), -1)
    place[sets[live]] = np.arange(len(live))
    label = place[sets]
    return label, label.argsort(kind="stable")[np.count_nonzero(label < 0) :]


def _reduce_all(
    source: Source,
    members: Members,
    sets: Ints,
    live: Ints,
    job: Job,
    take: Callable[[Floats, Span], None],
) -> None:
    """Call take(part, corner) on runs of rows of the clusters' matrix, one at a time.

    Clusters that are not `live` are left out, which only a computed source can do.
    """
    (label, order), lock = by_cluster(sets, live), threading.Lock()
    # Runs of about 64 items, which never end inside a cluster.
    bounds = np.unique(label[order].searchsorted(label[order[::64]])).tolist()
    source, numbers = source.fused().renumber(order)
    old = np.empty_like(order)
    old[numbers] = order
    by_item = label[old], members.weight[old], members.inverse_mass[old]

    def keep(_: int, result: tuple[Floats, Span]) -> None:
        with lock:
            take(*result)

    shared = source, _Reduction(members.rule, members.squares, *by_item), numbers, label.max() + 1
    runs = list(zip(bounds, [*bounds[1:], source.n]))
    job.fan_out("cluster distances", _reduce_run, shared, runs, source.pass_cost, keep)


def cluster_matrix(source: Source, members: Members, sets: Ints, live: Ints, job: Job) -> Source:
    """The heights between the clusters in the slots `live`, among the items' `sets`."""
    m, sizes = len(live), (members.size[live], members.variance[live])
    out, start = np.zeros(m * (m - 1) // 2), condensed_starts(m)
    _reduce_all(
        source,
        members,
        sets,
        live,
        job,
        lambda part, at: _deposit(members.rule, part, at, out, start),
    )
    if members.rule.definition == WARD:
        job.map(
            "cluster distances",
            lambda rows: _to_ward_heights(out, start[slice(*rows)], rows[0], *sizes),
            spans(m, 256),
        )
    return Stored(read_only(out), start)


def cluster_lists(
    source: Source, members: Members, sets: Ints, live: Ints, k: int, job: Job
) -> Lists:
    """The same heights from computed distances, keeping only each cluster's k nearest."""
    m, sizes = len(live), (members.size[live], members.variance[live])
    lists, own = new_lists(m, k), np.arange(m, dtype=np.float64)

    def take(part: Floats, corner: Span) -> None:
        values, top = part.flatten(), corner[0]
        start = np.arange(len(part)) * part.shape[1] - top
        if members.rule.definition == WARD:
            _to_ward_heights(values, start, top, *sizes)
        scan_block(read_only(values), start, top, (top, m), own, lists)

    _reduce_all(source, members, sets, live, job, take)
    return lists
