"""Lower bounds on the scores of all pairs of centres, from float32 dot products.

With u = 2^-24, rounding the inputs, a dot product of d terms and the few steps after it moves
|a|^2 + |b|^2 - 2 a.b by less than (d + 24) u (|a|^2 + |b|^2) in all (Higham 2002, section 3.1).
That much is taken off the norms first, so each value is a true lower bound. float64 decides later.
"""

import math
from typing import NamedTuple

import numpy as np

from .._distance.scale import typical_row
from .._distance.tile import operands, pack
from .._runtime.arrays import Floats, Ints
from .._runtime.jit import compile_quickly, helper, kernel
from .._runtime.job import Job, Span, spans
from .._runtime.simd import (
    LANES,
    Vec,
    bits,
    filled,
    first_bit,
    load_line,
    maximum,
    multiply_add,
    store,
)
from .centres import Centres, residual_at
from .lists import Lists, new_lists, offer
from .pairs import visit_blocks

_WIDTH, _HEIGHT = 2 * LANES, 6
_UNDERFLOW = 1e-30  # covers what float32 loses below its smallest normal number


class Shortlist(NamedTuple):
    """Centres in float32, centred and scaled. `base` and `inverse_mass` fill whole tiles."""

    rows: Floats
    unit: float  # what a score must be multiplied by
    base: Floats  # squared norm + variance, less the error bound
    inverse_mass: Floats
    after: Ints  # by row: the first column to pair it with


def reduce_precision(centres: Centres, labels: Ints | None) -> Shortlist:
    """If there are labels, rows are sorted by them, and only paired with later labels."""
    (n, d), position = centres.position.shape, centres.position
    order = np.arange(n) if labels is None else labels.argsort(kind="stable")
    middle = typical_row(position)
    # Measured from the middle, or a huge constant column would leave the others no digits.
    extent = max(_farthest(centres, middle), centres.variance.max() ** 0.5, 2.0**-480)
    scale = math.ldexp(1.0, 24 - math.frexp(extent)[1])
    rows = np.empty((n, d), np.float32)
    base, inverse_mass = np.full((2, n + _WIDTH), [[math.inf], [1.0]], np.float32)
    _narrow(centres, order, middle, scale, rows, base)
    inverse_mass[:n] = centres.inverse_mass[order]
    after = np.arange(1, n + 1) if labels is None else np.bincount(labels).cumsum()[labels[order]]
    return Shortlist(rows, scale**-2, base, inverse_mass, after)


@kernel
def _farthest(centres: Centres, middle: Floats) -> float:
    """The greatest difference of any centre from `middle` in any column."""
    compile_quickly()
    widest = 0.0
    for i in range(len(centres.position)):
        in_row = 0.0
        for k in range(len(middle)):
            gap = centres.position[i, k] - middle[k] + residual_at(centres.residual, i, k)
            in_row = maximum(in_row, abs(gap))
        widest = maximum(widest, in_row)
    return widest


@kernel
def _narrow(
    centres: Centres, order: Ints, middle: Floats, scale: float, rows: Floats, base: Floats
) -> None:
    d = len(middle)
    for i in range(len(order)):
        old, new, squares = centres.position[order[i]], rows[i], 0.0
        for k in range(d):
            new[k] = (old[k] - middle[k] + residual_at(centres.residual, order[i], k)) * scale
        for k in range(d):
            squares += np.float64(new[k]) * new[k]
        whole = squares + centres.variance[order[i]] * scale * scale
        base[i] = whole * (1 - (d + 24) * 2.0**-24 * (1 + d * 2.0**-22)) - _UNDERFLOW


@helper
def _screen(s: Shortlist, limit: Floats, i: int, j: int, dots: Vec, out: Floats, r: int) -> int:
    """Which pairs of a tile's row may belong in either list. Their numerators go to `out`."""
    at = np.uint64(i)
    gaps = multiply_add(dots, -2.0, load_line(s.base, j) + s.base[at])
    store(out, r * _WIDTH, gaps)
    room = maximum(load_line(limit, j), limit[at]) * (
        load_line(s.inverse_mass, j) + s.inverse_mass[at]
    )
    return bits(gaps <= room)


@kernel
def _sweep(
    s: Shortlist,
    panels: Floats,
    limit: Floats,
    lists: Lists,
    rows: Span,
    columns: Span,
    out: Floats,
) -> None:
    last, n = rows[1] - 1, len(s.rows)
    for j in range(max(columns[0], s.after[rows[0]] // _WIDTH * _WIDTH), columns[1], _WIDTH):
        for i in range(rows[0], rows[1], _HEIGHT):
            if s.after[i] >= j + _WIDTH:
                break
            i1, i2, i3 = min(i + 1, last), min(i + 2, last), min(i + 3, last)
            i4, i5 = min(i + 4, last), min(i + 5, last)
            d0 = d1 = d2 = d3 = d4 = d5 = filled(load_line(s.base, j), 0.0)
            for k in range(s.rows.shape[1]):
                y = operands(s.rows, (i, panels, j // _WIDTH), k)[1]
                d0, d1 = (
                    multiply_add(s.rows[np.uint64(i), k], y, d0),
                    multiply_add(s.rows[np.uint64(i1), k], y, d1),
                )
                d2, d3 = (
                    multiply_add(s.rows[np.uint64(i2), k], y, d2),
                    multiply_add(s.rows[np.uint64(i3), k], y, d3),
                )
                d4, d5 = (
                    multiply_add(s.rows[np.uint64(i4), k], y, d4),
                    multiply_add(s.rows[np.uint64(i5), k], y, d5),
                )
            upper = _screen(s, limit, i, j, d0, out, 0)
            upper |= _screen(s, limit, i1, j, d1, out, 1) << _WIDTH
            upper |= _screen(s, limit, i2, j, d2, out, 2) << 2 * _WIDTH
            lower = _screen(s, limit, i3, j, d3, out, 3)
            lower |= _screen(s, limit, i4, j, d4, out, 4) << _WIDTH
            lower |= _screen(s, limit, i5, j, d5, out, 5) << 2 * _WIDTH
            while upper | lower:
                cell = first_bit(upper) if upper else first_bit(lower) + 3 * _WIDTH
                upper, lower = upper & (upper - 1), lower if upper else lower & (lower - 1)
                a, b = i + cell // _WIDTH, j + cell % _WIDTH
                if a <= last and s.after[a] <= b < n:
                    value = max(np.float64(out[cell]), 0.0) / (
                        s.inverse_mass[a] + s.inverse_mass[b]
                    )
                    for item, other in ((a, b), (b, a)):
                        offer(lists, item, other, value * s.unit)
                        # Rounded up, so that the screen never refuses what `offer` would take.
                        limit[item] = lists.limit[item] * (1.000001 / s.unit) + _UNDERFLOW


def sweep_part(
    centres: Centres, part: tuple[int, int], job: Job, k: int, labels: Ints | None
) -> Lists:
    """Lists of lower bounds on scores, for the centres in order of their labels."""
    shortlist = reduce_precision(centres, labels)
    n, d = shortlist.rows.shape
    panels, lists = pack(shortlist.rows), new_lists(n, k)
    limit = np.full(n + _WIDTH, math.inf, np.float32)
    limit[n:] = 0.0
    height = _HEIGHT * max(8192 // d, 2)  # rows that stay in cache while panels stream past

    def visit(rows: Span, columns: Span) -> None:
        out = np.empty(_HEIGHT * _WIDTH, np.float32)
        for strip in spans(rows[1], height, rows[0]):
            job.check()
            _sweep(shortlist, panels, limit, lists, strip, columns, out)

    visit_blocks(n, 48 * min(max(n // 384, 8), 40), part, visit, job)
    return lists
