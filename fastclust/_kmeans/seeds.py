"""Greedy k-means++ (Arthur and Vassilvitskii 2007): each seed is the best of a few trials.

Trials are drawn by squared distance from the seeds so far. One pass over the rows both gives the
newest seed its points, in lane 0 of a panel, and judges the next trials, in the others. Several
starts share each pass, since reading the rows costs more than the arithmetic.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._distance.tile import Tile, operands, split
from .._runtime.arrays import Floats, Ints
from .._runtime.jit import compile_quickly, helper, kernel
from .._runtime.job import SLICE, Job, Span, spans
from .._runtime.simd import (
    LANES,
    Vec,
    filled,
    lane,
    lane_numbers,
    load,
    lowest,
    minimum,
    multiply_add,
    store,
)

_RUN = 64  # points whose squares are summed together, so that a draw need read only one run


class _Starts(NamedTuple):
    """Each array but the last goes by start."""

    seeds: Floats
    panels: Floats
    chances: Floats  # by seed that is drawn: a number from 0 to 1 for each trial
    labels: Ints  # by point: its closest seed
    closest: Floats  # by point: the squared distance to that
    safe: Floats  # by seed: the squared distance within which the panel takes none of its points
    sums: Floats  # by run, and by lane: the sum of squares, were that lane a seed too
    asked: Ints  # scratch


@helper
def add_square(sums: Vec, rows: Floats, tile: Tile, k: int) -> Vec:
    x, y = operands(rows, tile, k)
    return multiply_add(x - y, x - y, sums)


@helper
def squared_gaps(rows: Floats, tile: Tile) -> Vec:
    value = filled(operands(rows, tile, 0)[0], 0.0)
    for k in range(rows.shape[1]):
        value = add_square(value, rows, tile, k)
    return value


@helper
def _judge_run(rows: Floats, s: _Starts, start: int, newest: int, first: int, end: int) -> Vec:
    labels, closest, safe, asked = s.labels[start], s.closest[start], s.safe[start], s.asked
    count, kept = 0, 0.0
    for i in range(np.uint64(first), np.uint64(end)):
        limit = safe[np.uint64(labels[i])]
        exposed = closest[i] > limit
        asked[np.uint64(count)] = i
        count, kept = count + exposed, kept + minimum(closest[i], limit) * (not exposed)
    for at in range(count, count + 3):
        asked[np.uint64(at)] = first
    sums = filled(lane_numbers(), kept)
    for at in range(0, count, 4):
        four = asked[at], asked[at + 1], asked[at + 2], asked[at + 3]
        parts = split(squared_gaps(rows, (four, s.panels, start)))
        for r in range(min(4, count - at)):
            point, own = np.uint64(asked[np.uint64(at + r)]), lane(parts[r], 0)
            labels[point] += (own < closest[point]) * (newest - labels[point])
            closest[point] = minimum(own, closest[point]) + 0.0
            sums = sums + minimum(parts[r], closest[point])
    return sums


@kernel
def _judge(rows: Floats, s: _Starts, newest: int, span: Span) -> None:
    for first in range(span[0], span[1], _RUN):
        for start in range(len(s.seeds)):
            sums = _judge_run(rows, s, start, newest, first, min(first + _RUN, span[1]))
            store(s.sums[start, first // _RUN], 0, sums)


@helper
def _draw(rows: Floats, s: _Starts, start: int, best: int, target: float) -> int:
    """The point at which the sum of squares passes the target, with lane `best` as a seed too.

    Where rounding keeps it from passing, this is the last point that is on no seed.
    """
    run, point, left = 0, 0, target
    for other in range(s.sums.shape[1]):
        if s.sums[start, other, best] > 0 and target >= 0:
            run, left, target = other, target, target - s.sums[start, other, best]
    for i in range(run * _RUN, min((run + 1) * _RUN, len(rows))):
        square = min(s.closest[start, i], lane(squared_gaps(rows, (i, s.panels, start)), best))
        point, left = i if square > 0 else point, left - square
        if left < 0:
            break
    return point


@kernel
def _next_trials(rows: Floats, s: _Starts, seed: int, given: int) -> bool:
    """Make the best trial a seed, and find trials for this one. False if all points are seeds."""
    compile_quickly()
    k, d = s.seeds.shape[1:]
    draws = s.chances.shape[2] * (given <= seed < k)
    for start in range(len(s.seeds)):
        seeds, panel, totals = s.seeds[start], s.panels[start], filled(lane_numbers(), 0.0)
        for run in range(s.sums.shape[1]):
            totals = totals + load(s.sums[start, run], 0)
        best = 1
        for other in range(2, LANES):
            best = other if lane(totals, other) < lane(totals, best) else best
        if draws and lane(totals, best) == 0:
            return False
        for trial in range(draws):
            target = s.chances[start, seed - given, trial] * lane(totals, best)
            s.asked[trial] = _draw(rows, s, start, best, target)
        for j in range(d):
            if seed > given:
                seeds[seed - 1, j] = panel[j, best]
            panel[j, 0] = seeds[max(seed - 1, 0), j]
            for trial in range(LANES - 1):
                drawn = draws and rows[s.asked[min(trial, draws - 1)], j]
                panel[j, trial + 1] = drawn if draws else seeds[min(seed, k - 1), j]
        # No trial takes a point that is within half its distance of the point's seed (Elkan 2003).
        for old in range(seed):
            s.safe[start, old] = 0.2499 * lowest(squared_gaps(seeds, (old, s.panels, start)))
    return True


def seed_labels(
    rows: Floats, k: int, streams: Sequence[np.random.Generator], job: Job, kept: Any = None
) -> Ints:
    """For each stream, labels by nearest seed.

    Given some `kept` centres, those are the first seeds, and each of the others has one trial.
    """
    (n, d), count = rows.shape, len(streams)
    seeds, given = np.empty((count, k, d)), 1 if kept is None else len(kept)
    seeds[:, :given] = [rows[rng.integers(n, size=1)] for rng in streams] if kept is None else kept
    draws = min(2 + int(math.log(k)), LANES - 1) if kept is None else 1
    s = _Starts(
        seeds=seeds,
        panels=np.empty((count, d, LANES)),
        chances=np.array([rng.random((k - given, draws)) for rng in streams]),
        labels=np.zeros((count, n), np.int64),
        closest=np.full((count, n), math.inf),
        safe=np.zeros((count, k)),
        sums=np.zeros((count, -(-n // _RUN), LANES)),
        asked=np.empty(_RUN + 4, np.int64),
    )
    parts = spans(n, (SLICE // (d * count * _RUN) + 1) * _RUN)
    for seed in range(k + 1):
        if not _next_trials(rows, s, seed, given):
            raise ValueError(f"k is {k}, but X has only {seed} distinct rows.")
        for span in parts:
            job.check()
            _judge(rows, s, max(seed - 1, 0), span)
    return s.labels
