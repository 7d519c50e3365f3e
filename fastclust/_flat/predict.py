"""The cluster that each new row is nearest to, by the linkage's own distance."""

import contextlib
import math
from collections.abc import Callable
from threading import Lock
from typing import Any

import numpy as np

from .._agglomerate import plan
from .._agglomerate.merges import name_items
from .._agglomerate.rules import MEAN, NEAREST, WARD, Rule, update
from .._distance.metrics import prepare
from .._distance.scale import fit_range, just_above, restore
from .._neighbors.centres import Centres, Unit
from .._neighbors.search import Search
from .._runtime.arrays import Floats, Ints, read_only
from .._runtime.errors import DataError, Fallback, Row
from .._runtime.jit import kernel
from .._runtime.job import SLICE, Job, Span, spans
from .._runtime.memory import require_memory
from .._runtime.simd import LANES, load, maximum, store
from .._runtime.sparse import SparseRows
from .._runtime.unionfind import find
from .centres import means_of
from .new_rows import check_new_rows
from .rows import Rows, batches, in_space, map_parts

_BATCH = 512  # fitted rows that are converted together
_NEW_AT_ONCE = 4096


def nearest_clusters(
    rows: Rows, labels: Ints, merges: Floats, new: Any, within: float, job: Job
) -> Ints:
    """`merges` are those that made the clusters. Beyond the height `within`, the answer is -1."""
    method, within, found = rows.method, max(within, rows.rounding), None
    new = check_new_rows(rows, new)
    if labels.max() < 0:
        return np.full(len(new), -1)
    by_centres = method.by_size and plan.has_centres(rows.geometry, method)
    searchable = by_centres or method.definition == NEAREST
    if searchable and rows.geometry and rows.n >= plan.MATRIX_BELOW:
        with contextlib.suppress(Fallback):
            found = _by_search(rows, labels, in_space(rows.source_of(new)), within, job)
    cluster, height = found or _by_recurrence(rows, labels, merges, new, job)
    return np.where(height <= within, cluster, -1)


def _by_search(
    rows: Rows, labels: Ints, new: Centres, within: float, job: Job
) -> tuple[Ints, Floats]:
    """Search among the clusters' centres, or for single linkage among their rows."""
    definition, parts = rows.method.definition, batches(labels, _BATCH)
    kept = np.concatenate(parts)
    owner = labels[kept] if definition == NEAREST else np.arange(labels.max() + 1)
    place = np.empty(rows.n, np.int64)
    place[kept] = np.arange(len(kept)) if definition == NEAREST else labels[kept]
    m, (count, d) = len(owner), new.position.shape
    require_memory(8 * (m + count) * d, f"The centres of {m:,} clusters")
    centres = Centres(
        np.empty((m + count, d)),
        np.zeros(m + count),
        np.full(m + count, 0.5),
        Unit(new.unit.squared),
    )
    centres.position[m:] = new.position

    def describe(items: Ints) -> None:
        position, some = rows.take(items).position, slice(place[items[0]], place[items[-1]] + 1)
        if definition == NEAREST or (some.stop - some.start == len(items) and not rows.weights):
            centres.position[some] = position
            return
        means = means_of(position, labels[items], weights := rows.weights_of(items))
        centres.position[some] = means.position
        if definition == WARD:
            centres.inverse_mass[some] /= means.sizes
        elif definition == MEAN:
            centres.variance[some] = (
                np.add.reduceat(means.squares * weights, means.starts) / means.sizes
            )

    job.map("centres", describe, parts)
    search = Search(centres, job)
    order = search.arrange(LANES)
    is_new = order >= m
    lists = search.all(LANES, is_new.astype(np.int64), np.where(is_new, just_above(within), 0.0))
    value = lists.value.reshape(-1, LANES)[is_new]
    other = order[lists.neighbor.reshape(-1, LANES)[is_new]]
    tied = np.where(value == value[:, :1], owner.take(other, mode="clip"), m)
    back = order[is_new].argsort()
    return tied.min(axis=1)[back], value[back, 0]


@kernel
def _carry(rule: Rule, merges: Floats, parent: Ints, size: Floats, distances: Floats) -> None:
    """Update the distances from each item to some new rows through all the merges."""
    for step in range(len(merges)):
        a, b = find(parent, int(merges[step, 0])), find(parent, int(merges[step, 1]))
        a, b = min(a, b), max(a, b)
        for c in range(0, distances.shape[1], LANES):
            x, y = load(distances[a], c), load(distances[b], c)
            # A new row can lie so far inside a cluster that a square comes out below 0.
            joined = update(rule, x, y, merges[step, 2], size[a], size[b], 1.0)
            store(distances[a], c, maximum(joined, 0.0))
        parent[b], size[a] = a, size[a] + size[b]


def _by_recurrence(
    rows: Rows, labels: Ints, merges: Floats, new: Any, job: Job
) -> tuple[Ints, Floats]:
    """Take the distances to the rows of each cluster, and apply its merges' updates to them."""
    owner = labels[merges[:, 0].astype(np.int64)]
    order = owner.argsort(kind="stable")
    merges, owner, parts = merges[order], owner[order], batches(labels, _BATCH)
    place = np.empty(rows.n, np.int64)
    for items in parts:
        place[items] = np.arange(len(items))
    cluster, height, lock = np.zeros(len(new), np.int64), np.full(len(new), math.inf), Lock()

    def compare(items: Ints, job: Job) -> None:
        own = labels[items]
        inside = name_items(merges[slice(*owner.searchsorted([own[0], own[-1] + 1]))], place)
        step = min(_NEW_AT_ONCE, SLICE // len(items)) if rows.stored else _NEW_AT_ONCE
        for some in spans(len(new), step):
            nearest, heights = _nearest_in_part(rows, items, own, inside, new, some, job)
            with lock:
                here, best = cluster[slice(*some)], height[slice(*some)]
                better = (heights < best) | ((heights == best) & (nearest < here))
                here[better], best[better] = nearest[better], heights[better]

    map_parts("predicting", compare, parts, job)
    return cluster, height


def _nearest_in_part(
    rows: Rows, items: Ints, labels: Ints, merges: Floats, new: Any, some: Span, job: Job
) -> tuple[Ints, Floats]:
    """For some new rows, among the clusters of `items`. The other arguments go by place in that."""
    n, method, weights = len(items), rows.method, rows.weights_of(items)
    measure, exponent = _distances_to(rows, items, new[slice(*some)])
    merges, firsts = merges.copy(), np.flatnonzero(np.diff(labels, prepend=-1))
    merges[:, 2] = np.ldexp(merges[:, 2], -exponent) ** (0.5 if method.as_squares else 1)

    def nearest(span: Span) -> tuple[Ints, Floats]:
        count, block = span[1] - span[0], measure(span)
        for i, j in np.argwhere(~((block >= 0) & (block < math.inf)))[:1]:
            template = "The distance from new row {} to fitted row {} is {}."
            template += " They have too little in common." * bool(np.isnan(block[i, j]))
            raise DataError(template, Row(some[0] + span[0] + i), items[j], block[i, j])
        distances = np.zeros((n, -(-count // LANES) * LANES))
        distances[:, :count] = np.sqrt(block.T) if method.as_squares else block.T
        if method.definition == WARD and rows.weights:
            distances *= np.sqrt(2 / (1 + 1 / weights))[:, None]
        _carry(method.rule, merges, np.arange(n), weights.copy(), distances)
        heights = distances[firsts, :count]
        return labels[firsts[heights.argmin(axis=0)]], heights.min(axis=0)

    step = min(max(SLICE // 8 // n // LANES, 1), 16) * LANES
    found = job.map("predicting", nearest, spans(some[1] - some[0], step))
    cluster, height = map(np.concatenate, zip(*found))
    height **= 2 if method.as_squares else 1
    restore(height, exponent)
    return cluster, height


def _distances_to(rows: Rows, items: Ints, new: Any) -> tuple[Callable[[Span], Floats], int]:
    """A function that gives some new rows' distances to these fitted ones, and their exponent."""
    n, power = len(items), 2 if rows.method.geometric else 1
    if rows.stored:
        given = (
            new[:, items] if isinstance(new, np.ndarray) else new.columns(items, rows.array.absent)
        )
        least, greatest = given.min(where=given > 0, initial=1.0), given.max()
        exponent = fit_range(math.frexp(least)[1], math.frexp(greatest)[1], n, power)[0]
        return lambda span: np.ldexp(given[slice(*span)], -exponent), exponent
    if isinstance(new, SparseRows):
        both: Any = rows.array[items].followed_by(new)
    else:
        both = np.concatenate((rows.array[items], new), dtype=np.float64)
    if callable(rows.metric):

        def call_metric(span: Span) -> Floats:
            some = both[n:][slice(*span)]
            return np.array([[rows.metric(row, other) for other in both[:n]] for row in some])

        return call_metric, 0
    points = prepare(
        both if isinstance(both, SparseRows) else read_only(both), rows.metric_of_parts, power
    )
    block = points.rectangle(np.arange(points.n))
    return lambda span: block((n + span[0], n + span[1]), n), points.exponent
