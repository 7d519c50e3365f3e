"""A graph's edges and their lengths, completed so that it is connected."""

import numpy as np

from ..._distance.source import Source
from ..._runtime.arrays import Floats, Ints
from ..._runtime.jit import kernel
from ..._runtime.job import SLICE, Job, Span, spans
from ..._runtime.memory import require_memory
from ..._runtime.unionfind import find, number_sets
from ..neighbors.spanning import spanning_merges

MOST_JOINED = 4096  # components; joining every two of so many takes a gigabyte


@kernel
def join_edges(edges: Ints, parent: Ints, used: Ints) -> None:
    """Join the ends of each edge in turn, and mark those that joined two components."""
    for at in range(len(edges)):
        a, b = find(parent, edges[at, 0]), find(parent, edges[at, 1])
        parent[max(a, b)], used[at] = min(a, b), a != b


def components(edges: Ints, n: int) -> Ints:
    parent = np.arange(n)
    join_edges(edges, parent, np.empty(len(edges), np.bool_))
    return number_sets(parent)


def kruskal(edges: Ints, lengths: Floats, n: int) -> Floats:
    """Single linkage's merges along these edges. Of equal edges, the earlier comes first."""
    order, used = lengths.argsort(kind="stable"), np.empty(len(edges), np.bool_)
    join_edges(edges.take(order, axis=0), np.arange(n), used)
    return np.column_stack((edges[order[used]], lengths[order[used]]))


def edge_lengths(source: Source, edges: Ints, job: Job) -> Floats:
    def measure(span: Span) -> Floats:
        return source.pairs(*np.ascontiguousarray(edges[slice(*span)].T))

    parts = spans(len(edges), SLICE // (8 * source.features or 64))
    return np.concatenate(job.map("edges", measure, parts))


def bridges(source: Source, label: Ints, job: Job) -> Ints:
    """The closest pair of items for every two components, the first such if there are ties.

    Of more than MOST_JOINED components, only the pairs of their minimum spanning tree.
    """
    count, order = int(label.max()) + 1, label.argsort(kind="stable")
    if count > MOST_JOINED:
        return spanning_merges(source, False, job, joined=label)[:, :2].astype(np.int64)
    require_memory(60 * count**2, f"Joining {count:,} components of the connectivity graph")
    bounds = label[order].searchsorted(np.arange(count + 1))
    rows_of = source.rectangle(order)

    def closest(task: tuple[int, Span]) -> tuple[Floats, Ints]:
        component, rows = task
        distances = rows_of(rows, bounds[component])
        least = np.minimum.reduceat(distances, bounds[:component], axis=1)
        best = least.argmin(axis=0)
        # In each earlier component's run of columns, the best row's first column at that minimum.
        run = label[order[: bounds[component]]]
        values = least[best, np.arange(component)]
        hits = np.flatnonzero(distances[best[run], np.arange(len(run))] == values[run])
        return values, np.column_stack(
            (hits[hits.searchsorted(bounds[:component])], rows[0] + best)
        )

    found = []
    for component in range(1, count):
        height = min(max((1 << 20) // bounds[component], 16), 256)
        strips = spans(bounds[component + 1], height, bounds[component])
        values, pairs = zip(*job.map("joining", closest, [(component, rows) for rows in strips]))
        found.append(np.array(pairs)[np.argmin(values, axis=0), np.arange(component)])
    return order[np.concatenate(found)]
