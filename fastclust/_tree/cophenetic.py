"""Cophenetic distances, and their correlation with the distances that a tree summarises.

Leaves are visited from left to right, keeping the current leaf's distance to every position. From
one leaf to the next only runs within their common ancestor change.
"""

import math
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike

from .._distance.inputs import as_input, count_items, to_source
from .._distance.metrics import MetricLike, MetricParams, Missing
from .._distance.source import Source, condensed_starts
from .._runtime.arrays import FloatArray, Floats, Ints, read_only
from .._runtime.jit import helper, kernel
from .._runtime.job import SLICE, Job, Span, spans
from .._runtime.memory import require_memory
from .._runtime.simd import LANES, load, multiply_add, total, window
from .tree import Layout, Tree, as_tree, lay_out, pair_counts, require_leaves


@helper
def _paint(tree: Tree, layout: Layout, row: int, position: int, by_position: Floats) -> None:
    """Walk from `row` down to a leaf, giving each branch not taken its distance from that leaf."""
    n = len(by_position)
    while row >= 0:
        taken, other = tree.left[row], tree.right[row]
        if position >= layout.first[other]:
            taken, other = other, taken
        run, height = window(by_position, layout.first[other], tree.size[other]), tree.height[row]
        for k in range(len(run)):
            run[k] = height
        row = taken - n


@helper
def _accumulate(y: Floats, z: Floats, shifts: Floats, sums: Floats) -> None:
    """Add the sums of y, y * y and y * z, after shifting both and scaling them."""
    y_shift, y_scale, z_shift, z_scale = shifts[0], shifts[1], shifts[2], shifts[3]
    whole = len(y) - len(y) % LANES
    if whole:
        linear = squares = products = load(y, 0) * 0.0
        for k in range(0, whole, LANES):
            dy = (load(y, k) - y_shift) * y_scale
            linear, squares = linear + dy, multiply_add(dy, dy, squares)
            products = multiply_add(dy, (load(z, k) - z_shift) * z_scale, products)
        sums[0] += total(linear)
        sums[1] += total(squares)
        sums[2] += total(products)
    for k in range(whole, len(y)):
        last = (y[k] - y_shift) * y_scale
        sums[0] += last
        sums[1] += last * last
        sums[2] += last * ((z[k] - z_shift) * z_scale)


@kernel
def _visit(
    tree: Tree,
    layout: Layout,
    first: int,
    out: Floats,
    out_start: Ints,
    y: Floats,
    y_start: Ints,
    shifts: Floats,
    sums: Floats,
    by_position: Floats,
) -> None:
    """Write the condensed rows of the leaves from position `first` on, and sum them against y."""
    n = len(by_position)
    for r in range(len(out_start)):
        position = first + r
        _paint(tree, layout, layout.gap[position - 1] if r else n - 2, position, by_position)
        later = layout.order[position] + 1
        z, positions = window(out, out_start[r] + later, n - later), layout.first[later:]
        for k in range(len(z)):
            z[k] = by_position[np.uint64(positions[k])]
        if len(y):
            _accumulate(window(y, y_start[r] + later, n - later), z, shifts, sums)


def _centre(values: Floats, weights: Floats | None = None) -> tuple[float, float]:
    """A shift and a scale that make values near 0 and no larger than about 1."""
    scale = math.ldexp(1.0, -max(math.frexp(values.max())[1], -1000))
    gaps = (values - values[0]) * scale  # from one of them, so that equal values give exactly 0
    mean = gaps.mean() if weights is None else gaps @ weights / weights.sum()
    return values[0] + mean / scale, scale


def centred(values: Floats, weights: Floats) -> tuple[Floats, float]:
    """Rescaled deviations from the weighted mean, and their weighted sum of squares."""
    shift, scale = _centre(values, weights)
    deviations = (values - shift) * scale
    deviations -= deviations @ weights / weights.sum()
    return deviations, float(deviations**2 @ weights)


def correlation(products: float, first_squares: float, second_squares: float) -> float:
    """Pearson's r from centred sums. It is NaN if either side is constant."""
    if not (first_squares > 0 and second_squares > 0):
        return math.nan
    return min(max(float(products) / math.sqrt(first_squares * second_squares), -1.0), 1.0)


def _renumbered(tree: Tree, source: Source) -> tuple[Tree, Source]:
    """The same tree and distances, with items numbered so that its leaves are quick to read."""
    names, order = np.arange(2 * tree.n - 1), lay_out(tree).order
    source, names[order] = source.renumber(order)
    return tree._replace(left=names[tree.left], right=names[tree.right]), source


class _Pass(NamedTuple):
    tree: Tree
    layout: Layout
    source: Source | None
    shifts: Floats
    out: Floats | None
    out_start: Ints  # by position


def _visit_rows(p: _Pass, rows: Span, job: Job) -> Floats:
    n, here, sums = p.tree.n, slice(*rows), np.zeros(3)
    if p.source is not None:
        items = p.layout.order[here]
        y, y_start = p.source.block(items, (int(items.min()), n))
    else:
        y, y_start = read_only(np.empty(0)), p.out_start
    out_start = p.out_start[here] * (p.out is not None)
    out = np.empty(n) if p.out is None else p.out
    _visit(p.tree, p.layout, rows[0], out, out_start, y, y_start, p.shifts, sums, np.empty(n))
    return sums


def _stream(tree: Tree, source: Source | None, out: Floats | None, job: Job) -> float:
    """Fill `out`, if given, and return the correlation with `source`, if given."""
    n, shifts = tree.n, np.zeros(4)
    tasks, cost = spans(n, max(SLICE // 16 // n, 4)), 0
    if source is not None:
        tree, source = _renumbered(tree, source)
        tasks, cost = source.strips(), source.pass_cost
        weights = pair_counts(tree)
        data, start = source.block(np.arange(1), (0, n))
        first_row = data[start[0] + 1 : start[0] + n].astype(np.float64)
        shifts[:] = *_centre(first_row), *_centre(tree.height, weights)
    layout = lay_out(tree)
    work = _Pass(tree, layout, source, shifts, out, condensed_starts(n)[layout.order])
    parts = job.fan_out("cophenetic distances", _visit_rows, work, tasks, cost)
    if source is None:
        return math.nan
    if not max(part[1] for part in parts) < 1e250:
        # The distances of other rows dwarf all those of the first, by which they were scaled.
        greatest = max(source.whole_rows(rows).max() for rows in source.strips())
        shifts[1] = math.ldexp(1.0, -math.frexp(greatest)[1])
        parts = job.fan_out("cophenetic distances", _visit_rows, work, tasks, cost)
    linear, squares, products = np.sum(parts, axis=0)
    z = (tree.height - shifts[2]) * shifts[3]
    pairs, z_linear = n * (n - 1) / 2, z @ weights
    return correlation(
        products - linear * z_linear / pairs,
        squares - linear**2 / pairs,
        z**2 @ weights - z_linear**2 / pairs,
    )


def matching_source(tree: Tree, array: Floats, metric: Any, job: Job) -> Source:
    """The distances between the tree's leaves, from what `as_input` returned."""
    require_leaves(tree, count_items(array))
    return to_source(array, metric, job)


@overload
def cophenet(
    Z: ArrayLike, Y: None = None, *, workers: int | None = None, progress: bool = False
) -> FloatArray: ...
@overload
def cophenet(
    Z: ArrayLike, Y: ArrayLike, *, workers: int | None = None, progress: bool = False
) -> tuple[np.float64, FloatArray]: ...
def cophenet(
    Z: ArrayLike, Y: ArrayLike | None = None, *, workers: int | None = None, progress: bool = False
) -> FloatArray | tuple[np.float64, FloatArray]:
    """The height at which each pair of leaves is joined.

    `cophenetic_correlation` gives the correlation alone, without the memory.

    Parameters
    ----------
    Z : array-like
        A linkage matrix.
    Y : array-like, optional
        Condensed distances to compare with.
    workers : int, optional
        Threads to use; by default, all that the process may use. The result does not depend on it.
    progress : bool
        Show a tqdm bar.

    Returns
    -------
    ndarray, or (float, ndarray)
        The heights, as condensed distances. Given Y, their correlation with it comes first.

    Examples
    --------
    >>> cophenet([[0, 1, 1, 2], [2, 3, 4, 3]]).tolist()
    [1.0, 4.0, 4.0]
    """
    tree, job = as_tree(Z), Job(workers, progress)
    n = tree.n
    if Y is not None and np.ndim(Y) != 1:
        raise ValueError(
            "Condensed distance matrix 'Y' must have shape=1 (i.e. be one-dimensional)."
        )
    require_memory(4 * n * n, f"The cophenetic distances of {n:,} leaves", n)
    source = None if Y is None else matching_source(tree, *as_input(Y, "precomputed"), job)
    out = np.empty(n * (n - 1) // 2)
    r = _stream(tree, source, out, job)
    return out if Y is None else (np.float64(r), out)


def correlate(tree: Tree, source: Source, job: Job) -> float:
    """The cophenetic correlation, for a tree and distances that are checked already."""
    return _stream(tree, source, None, job)


def cophenetic_correlation(
    Z: ArrayLike,
    y: ArrayLike,
    metric: MetricLike = "euclidean",
    *,
    metric_params: MetricParams = None,
    missing: Missing = "raise",
    absent: float | None = None,
    workers: int | None = None,
    progress: bool = False,
    client: Any = None,
) -> float:
    """How faithfully a tree keeps the distances. No distance matrix is stored.

    Parameters
    ----------
    Z : array-like
        A linkage matrix.
    y : array-like
        Observations or distances, as for `linkage`.
    metric : str or callable
        Any metric of `pdist`, or "precomputed".
    metric_params, missing, absent
        As for `linkage`.
    workers : int, optional
        Threads to use; by default, all that the process may use. The result does not depend on it.
    progress : bool
        Show a tqdm bar.
    client : dask.distributed.Client, optional
        Send the passes over all pairs to this cluster.

    Returns
    -------
    float
        Pearson's r over all pairs, or NaN if either side is constant.

    Examples
    --------
    >>> round(cophenetic_correlation([[0, 1, 1, 2], [2, 3, 4, 3]], [[0], [1], [5]]), 3)
    0.971
    """
    tree, job = as_tree(Z), Job(workers, progress, client)
    array, metric = as_input(y, metric, metric_params, missing, absent)
    return correlate(tree, matching_source(tree, array, metric, job), job)
