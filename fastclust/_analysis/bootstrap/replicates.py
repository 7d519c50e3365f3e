"""Building the trees of resampled columns, and counting the clusters that recur in them."""

from typing import Any, NamedTuple

import numpy as np

from ..._agglomerate.build import ordered_merges, source_for
from ..._agglomerate.rules import Method
from ..._distance.metrics import Configured
from ..._distance.source import Source, condensed_starts
from ..._distance.stored import Stored
from ..._runtime.arrays import Floats, Ints, read_only
from ..._runtime.errors import DataError
from ..._runtime.jit import kernel
from ..._runtime.job import Job
from ..._runtime.sparse import as_sparse_rows, is_sparse
from ..._runtime.unionfind import find
from ..._tree.tree import Tree, lay_out
from .sums import Sums, replicate_distances

_BY_COLUMN = "w", "V", "ranges", "asymmetric"  # a metric's arguments that are drawn with a column


class Clades(NamedTuple):
    """A tree's clusters as runs of positions, each filed under one of its ends (Day 1985)."""

    position: Ints  # by leaf
    row: Ints  # by end (first or last) and position: the row of the tree filed there
    size: Ints  # by the same: that cluster's size, or 0


def clades_of(tree: Tree) -> Clades:
    """File each left child under its last position, and every other cluster under its first.

    No two left children end at one position, and no two right children start at one.
    """
    n, first = tree.n, lay_out(tree).first
    clades = Clades(first[:n].copy(), *np.zeros((2, 2, n), np.int64))
    for end, nodes in enumerate((np.append(tree.right, 2 * n - 2), tree.left)):
        nodes = nodes[nodes >= n]
        place = first[nodes] + end * (tree.size[nodes] - 1)
        clades.row[end, place], clades.size[end, place] = nodes - n, tree.size[nodes]
    return clades


@kernel
def _count(clades: Clades, merges: Floats, scratch: Ints, counts: Ints) -> None:
    parent, low, high, size = scratch[0], scratch[1], scratch[2], scratch[3]
    for leaf in range(len(parent)):
        parent[leaf], size[leaf] = leaf, 1
        low[leaf] = high[leaf] = clades.position[leaf]
    for step in range(len(merges)):
        a, b = find(parent, int(merges[step, 0])), find(parent, int(merges[step, 1]))
        parent[b], size[a] = a, size[a] + size[b]
        low[a], high[a] = min(low[a], low[b]), max(high[a], high[b])
        if high[a] - low[a] + 1 == size[a]:
            for end, place in ((0, low[a]), (1, high[a])):
                counts[clades.row[end, place]] += clades.size[end, place] == size[a]


class Study(NamedTuple):
    table: Any  # dense, or a SciPy matrix that can be indexed by column
    metric: Any
    method: Method
    sums: Sums | None
    clades: Clades


class Batch(NamedTuple):
    columns: int  # how many each replicate draws
    replicates: int
    seed: np.random.SeedSequence


def _resampled(study: Study, columns: Ints, job: Job) -> Source:
    table, metric = study.table[:, columns], study.metric
    if isinstance(metric, Configured):
        options = {k: np.asarray(v)[columns] for k, v in metric.options.items() if k in _BY_COLUMN}
        metric = metric._replace(options=metric.options | options)
    table = as_sparse_rows(table, "X") if is_sparse(table) else read_only(table.copy(order="C"))
    return source_for(study.method, table, metric, job)


def count_batch(study: Study, batch: Batch, job: Job) -> tuple[Ints, int, DataError | None]:
    """How often each cluster recurred, how many replicates had a tree, and why some had none."""
    n, d = study.table.shape
    draws = np.random.default_rng(batch.seed).integers(d, size=(batch.replicates, batch.columns))
    sound = np.zeros(len(draws), bool)
    if study.sums is not None:
        cells = (draws + d * np.arange(len(draws))[:, None]).ravel()
        times = np.bincount(cells, minlength=d * len(draws)).reshape(-1, d).astype(np.float64)
        distances = read_only(replicate_distances(study.sums, times, job))
        sound = np.isfinite(distances.sum(axis=1))
    counts, scratch, defined = np.zeros(n - 1, np.int64), np.empty((4, n), np.int64), 0
    fault = None
    for at, is_sound in enumerate(sound.tolist()):
        job.check()
        try:
            source = (
                Stored(distances[at], condensed_starts(n))
                if is_sound
                else _resampled(study, draws[at], job)
            )
        except DataError as error:  # such as a row that is constant on these columns
            fault = error.with_traceback(None)
            continue
        merges = ordered_merges(source, study.method, "scipy", job)[0]
        _count(study.clades, merges, scratch, counts)
        defined += 1
    return counts, defined, fault
