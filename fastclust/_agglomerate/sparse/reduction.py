"""Reducing the distances of all pairs of items to those between their clusters."""

from typing import NamedTuple

import numpy as np

from ..._distance import formulas
from ..._distance.blocks import Span, block
from ..._distance.source import Points, Stored
from ..._neighbors.search import worth_sending
from ..._runtime.arrays import Floats, Ints, read_only
from ..._runtime.jit import kernel
from ..._runtime.job import SLICE, Job, spans
from ..._runtime.simd import maximum, window
from ..rules import COMPLETE, WARD
from .clusters import Members, ward_height


class _Reduction(NamedTuple):
    rule: int
    squares: bool
    label: Ints  # by item
    weight: Floats  # by item
    out_start: Ints  # the value for clusters a and b belongs at out_start[a] + b


@kernel
def _reduce(
    data: Floats,
    start: Ints,
    items: Ints,
    columns: Span,
    r: _Reduction,
    out: Floats,
    shift: int,
    sums: Floats,
) -> None:
    """Fold the rows of `items`, which come cluster by cluster, into their clusters' rows of `out`."""
    left, right = columns
    lowest = right
    for at in range(len(items)):
        item, first = items[at], min(max(left, items[at] + 1), right)
        lowest, w = min(lowest, first), r.weight[item]
        row, acc = (
            window(data, start[at] + first, right - first),
            window(sums, first - left, right - first),
        )
        if r.rule == COMPLETE:
            for j in range(len(row)):
                acc[j] = maximum(acc[j], row[j])
        else:
            for j in range(len(row)):
                value = np.float64(row[j])
                acc[j] += w * (value * value if r.squares else value)
        if at + 1 < len(items) and r.label[items[at + 1]] == r.label[item]:
            continue
        base = r.out_start[r.label[item]] - shift
        for j in range(np.uint64(lowest), np.uint64(right)):
            cell, own = np.uint64(base + r.label[j]), np.uint64(np.int64(j) - left)
            if r.rule == COMPLETE:
                out[cell] = maximum(out[cell], sums[own])
            else:
                out[cell] += r.weight[j] * sums[own]
            sums[own] = 0.0
        lowest = right


@kernel
def _finish(
    out: Floats, start: Ints, rows: Span, fold: bool, rule: int, size: Floats, variance: Floats
) -> None:
    """Turn sums into heights. With `fold`, each pair's sum lies partly on either side."""
    for left in range(rows[0], len(size), 64):
        for a in range(rows[0], rows[1]):
            for b in range(max(left, a + 1), min(left + 64, len(size))):
                here, mirror = np.uint64(start[a] + b), np.uint64(start[b] + a)
                value, other = out[here], out[mirror] if fold else 0.0
                value = max(value, other) if rule == COMPLETE else value + other
                out[here] = ward_height(value, size, variance, a, b) if rule == WARD else value
                if fold:
                    out[mirror] = out[here]


def _runs_of_clusters(label: Ints, rows: int) -> list[Span]:
    """Split sorted labels about every `rows`, but never inside a cluster."""
    bounds = np.unique(label.searchsorted(label[::rows])).tolist()
    return list(zip(bounds, [*bounds[1:], len(label)]))


def _reduce_stored(source: Stored, r: _Reduction, m: int, job: Job) -> Floats:
    order, out = r.label.argsort(kind="stable"), np.zeros(m * m)

    def fold(run: Span) -> None:
        items = order[run[0] : run[1]]
        _reduce(
            source.data, source.start[items], items, (0, source.n), r, out, 0, np.zeros(source.n)
        )

    job.map(
        "cluster distances", fold, _runs_of_clusters(r.label[order], SLICE // 8 // source.n + 1)
    )
    return out


def _reduce_run(shared: tuple[Points, _Reduction], run: Span, job: Job) -> Floats:
    points, r = shared
    first, last = r.label[run[0]], r.label[run[1] - 1]
    shift = r.out_start[first] + first
    out, sums = np.zeros(r.out_start[last] + len(r.out_start) - shift), np.zeros(2048)
    for rows in spans(run[1], 96, run[0]):
        for columns in spans(points.n, 2048, rows[0] // 8 * 8):
            job.check()
            _reduce(*block(points, rows, columns), np.arange(*rows), columns, r, out, shift, sums)
    return out


def _reduce_points(points: Points, r: _Reduction, m: int, job: Job) -> Floats:
    order = r.label.argsort(kind="stable")
    r = r._replace(label=r.label[order], weight=r.weight[order])
    points = points.take(order)
    if isinstance(points, formulas.Euclidean):
        points = formulas.FusedEuclidean(*points)
    out, runs = np.empty(m * (m + 1) // 2), _runs_of_clusters(r.label, 48)

    def keep(index: int, values: Floats) -> None:
        first = r.label[runs[index][0]]
        out[r.out_start[first] + first :][: len(values)] = values

    job.spread("cluster distances", _reduce_run, (points, r), runs, worth_sending(points), keep)
    return out


def cluster_matrix(members: Members, label: Ints, live: Ints, job: Job) -> Stored:
    source, m, stored = members.source, len(live), isinstance(members.source, Stored)
    # Computed distances come sorted by cluster, and fill a triangle that has room for its diagonal.
    start = np.arange(m) * m - (0 if stored else np.arange(m).cumsum())
    r = _Reduction(members.rule, members.squares, label, members.weight, start)
    out = (
        _reduce_stored(source, r, m, job)
        if isinstance(source, Stored)
        else _reduce_points(source, r, m, job)
    )
    if stored or members.rule == WARD:
        parts = stored, members.rule, members.size[live], members.variance[live]
        job.map("cluster distances", lambda rows: _finish(out, start, rows, *parts), spans(m, 64))
    return Stored(read_only(out), start, stored, 0)
