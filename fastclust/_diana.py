"""Divisive analysis (Kaufman and Rousseeuw 1990, chapter 6)."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ._agglomerate.merges import record, sort_by_height, to_linkage
from ._distance.inputs import as_input, to_source
from ._distance.metrics import MetricLike, MetricParams, Missing
from ._distance.scale import restore
from ._distance.source import Source
from ._runtime.arrays import FloatArray, Floats, Ints
from ._runtime.jit import helper, kernel
from ._runtime.job import SLICE, Job
from ._runtime.simd import window
from ._tree.tree import as_tree, flip, to_matrix


class _State(NamedTuple):
    """Clusters are runs of `members`, each in ascending order.

    Sums and farthest members are inherited from the parent, so that splitting off one item at a
    time costs O(n) and not O(n^2) each.
    """

    members: Ints
    pending: Ints  # a stack of runs (first, end); row 0 holds its depth and the splits done
    farthest: Ints  # by item: the farthest member of some cluster that it was in
    cluster: Ints  # by item: where its run starts
    spare: Ints
    sums: Floats  # by item: its distances to the rest of its cluster
    fresh: Floats  # by item: that sum when it was last added up in full
    to_splinter: Floats  # by place in the run
    merges: Floats


@helper
def _refresh(matrix: Floats, s: _State, run: Ints, item: int) -> None:
    row, total, far, widest = matrix[item], 0.0, item, 0.0
    for other in run:
        value = row[np.uint64(other)]
        total += value
        if value > widest:
            far, widest = other, value
    s.sums[item], s.fresh[item], s.farthest[item] = total, total, far


@helper
def _diameter(matrix: Floats, s: _State, run: Ints) -> float:
    widest = 0.0
    for item in run:
        if s.cluster[s.farthest[item]] == s.cluster[item]:
            widest = max(widest, matrix[item, s.farthest[item]])
    for item in run:
        # Subtraction has eaten the sum's digits, or the item may beat the diameter so far.
        if 64 * s.sums[item] < s.fresh[item] or matrix[item, s.farthest[item]] > widest:
            _refresh(matrix, s, run, item)
            widest = max(widest, matrix[item, s.farthest[item]])
    return widest


@helper
def _splinter(matrix: Floats, s: _State, run: Ints, left: Ints) -> int:
    """Move out the remotest item, then all that are nearer to those, one at a time."""
    size, mover = len(run), 0
    for k in range(size):
        s.to_splinter[k], left[k] = 0.0, 0
        if s.sums[run[k]] > s.sums[run[mover]]:
            mover = k
    for moved in range(1, size):
        left[mover], row = 1, matrix[run[mover]]
        mover, best = -1, 0.0
        staying = max(size - moved - 1, 1)
        for k in range(size):
            s.to_splinter[k] += row[np.uint64(run[k])]
            rest = s.sums[np.uint64(run[k])] - s.to_splinter[k]
            gain = rest / staying - s.to_splinter[k] / moved
            if gain > best and not left[k]:
                mover, best = k, gain
        if mover < 0 or moved == size - 1:
            return moved
    return 1


@kernel
def _split(matrix: Floats, s: _State, budget: int) -> int:
    n, pending = len(matrix), s.pending
    while pending[0, 0] and budget > 0:
        first, end = pending[pending[0, 0], 0], pending[pending[0, 0], 1]
        pending[0, 0] -= 1
        run, left = window(s.members, first, end - first), window(s.spare, n, n)
        height = _diameter(matrix, s, run)
        budget -= len(run) * _splinter(matrix, s, run, left)
        middle, others = first, 0
        for k in range(len(run)):
            item = run[k]
            s.sums[item] = s.to_splinter[k] if left[k] else s.sums[item] - s.to_splinter[k]
            if left[k] == left[0]:
                s.members[middle] = item
                middle += 1
            else:
                s.spare[others] = item
                others += 1
        for k in range(others):
            s.members[middle + k], s.cluster[s.spare[k]] = s.spare[k], middle
        pending[0, 1] += 1
        record(s.merges, n - 1 - pending[0, 1], s.members[first], s.members[middle], height)
        for part in ((first, middle), (middle, end)):
            if part[1] - part[0] > 1:
                pending[0, 0] += 1
                pending[pending[0, 0], 0], pending[pending[0, 0], 1] = part
    return pending[0, 1]


def divide(source: Source, job: Job) -> Floats:
    n, matrix = source.n, source.square(job)
    state = _State(
        members=np.arange(n),
        pending=np.zeros((n + 1, 2), np.int64),
        farthest=matrix.argmax(axis=1),
        cluster=np.zeros(n, np.int64),
        spare=np.empty(2 * n, np.int64),
        sums=np.zeros(n),
        fresh=np.full(n, math.inf),
        to_splinter=np.empty(n),
        merges=np.empty((n - 1, 3)),
    )
    state.pending[0, 0], state.pending[1] = 1, (0, n)
    job.resume("splitting", n - 1, lambda: _split(matrix, state, SLICE))
    merges = sort_by_height(state.merges)
    tree = as_tree(to_linkage(merges))
    restore(tree.height, source.exponent)
    # As in R, the part with the lowest row goes left.
    lowest = np.concatenate((np.arange(n), merges[:, 0]))
    return to_matrix(flip(tree, lowest[tree.left] > lowest[tree.right]))


def diana(
    y: ArrayLike,
    metric: MetricLike = "euclidean",
    *,
    metric_params: MetricParams = None,
    missing: Missing = "raise",
    absent: float | None = None,
    workers: int | None = None,
    progress: bool = False,
) -> FloatArray:
    """Cluster from the top down, as R's `cluster::diana`.

    This holds the square matrix of distances, so it needs at least 8 n^2 bytes.

    Parameters
    ----------
    y : array-like
        Observations in rows, condensed distances, or a square matrix of distances with
        metric="precomputed".
    metric : str or callable
        The distance between two observations, as for `linkage`.
    metric_params, missing, absent
        As for `linkage`.
    workers : int, optional
        The threads that compute distances; by default, all that the process may use. The result
        does not depend on it.
    progress : bool
        Show a progress bar. This needs tqdm.

    Returns
    -------
    ndarray of shape (n - 1, 4)
        A linkage matrix, whose heights are the diameters of the clusters that are split.

    Examples
    --------
    >>> diana([[0], [3], [4]]).tolist()
    [[1.0, 2.0, 1.0, 2.0], [0.0, 3.0, 4.0, 3.0]]
    """
    job = Job(workers, progress)
    return divide(to_source(*as_input(y, metric, metric_params, missing, absent), job), job)
