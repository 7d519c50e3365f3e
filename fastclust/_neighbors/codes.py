"""Centres in 8 bits, with what it takes to bound their scores from below.

A centre x in the cell of pivot p is coded by its offset a = x - p. With y = q + b likewise,

    |x - y|^2 = (|x - q|^2 - |p - q|^2 / 2) + (|y - p|^2 - |p - q|^2 / 2) - 2 a.b

The brackets are kept for each centre and pivot. Only a.b is estimated, so the error follows the
lengths of these two offsets, however far away other rows or the origin may be.

A level is a set of axes: the first few principal axes of the offsets, or all the columns. On those,
let a be its decoded value a' plus an error e, and let t be the rest of a. If m bounds the lengths
of both a' and a' + e, then for any c > 0, by Cauchy and Schwarz,

    a.b - a'.b' <= |t_a| |t_b| + m_a |e_b| + |e_a| m_b <= w_a w_b,  w^2 = |t|^2 + c m^2 + |e|^2 / c

That w is the row's slack. It is least if c is about |e| / m.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from .._runtime.arrays import Floats, Ints
from .._runtime.jit import helper
from .._runtime.job import Span
from .._runtime.simd import (
    LANES,
    Vec,
    bits,
    filled,
    lane,
    load_line,
    maximum,
    minimum,
    multiply_add,
    store,
    total,
    window,
)
from .centres import Centres, residual_at
from .products import PAIR_LIMIT, RUN, RUN_LIMIT

LINE = 2 * LANES  # float32 values in one vector
ROUNDING = 2.0**-20  # many times what float32 rounds away in the few steps that use a value
_USUAL_ERROR = 0.01  # the c above
_TO_INTEGER = 1.5 * 2.0**23  # adding this leaves a float32 no fraction
# Offsets, in units of a typical one, between which float32 neither underflows nor overflows.
_SHORTEST, _LONGEST = 1e-12, 1e15


class Screen(NamedTuple):
    """Centres go by place. Arrays by place may have some to spare, which a tile can read."""

    pivots: Floats
    between: Floats  # the squared gaps between the pivots
    unit: float  # the score that 1 stands for
    levels: Ints  # each one's first word and end; the last level has all the columns
    item: Ints
    cell: Ints
    label: Ints
    words: Ints  # of codes, as `products` describes them
    step: Floats  # by level and place: what a code of 1 stands for, times the root of 2
    slack: Floats  # the same
    base: Floats  # by pivot and place: the bracket above, plus the variance, rounded down
    inverse_mass: Floats


@helper
def _squared_residual(residual: Floats | None, row: int) -> float:
    squares = 0.0
    if residual is not None:
        for k in range(residual.shape[1]):
            squares += residual_at(residual, row, k) ** 2
    return squares


@helper
def locate(
    s: Screen, place: int, centres: Centres, row: int, gaps: Floats, direction: Floats
) -> float:
    """Describe a centre, which has its cell, from its squared gaps to the pivots.

    Writes the direction of its offset, and returns that offset's length as `code` wants it.
    """
    cell, s.inverse_mass[place] = s.cell[place], centres.inverse_mass[row]
    # The second term, with a ROUNDING of the gap, makes up for leaving the residual out.
    own = centres.variance[row] - 2 / ROUNDING * _squared_residual(centres.residual, row)
    for pivot in range(len(s.pivots)):
        least = (gaps[pivot] + own) * (1 - ROUNDING) - s.between[cell, pivot] * (0.5 + ROUNDING)
        s.base[pivot, place] = minimum(_LONGEST**2, least / s.unit)
    length = math.sqrt(gaps[cell] + _SHORTEST**2 * s.unit)
    position, origin, scale = centres.position[row], s.pivots[cell], 1 / length
    for k in range(len(position)):
        direction[k] = (position[k] - origin[k]) * scale
    length /= math.sqrt(s.unit)
    return math.sqrt(2) * length if length < _LONGEST else math.inf  # which passes every test


@helper
def _least_step(part: Floats) -> float:
    """The finest that keeps the codes within the limits of `products`, however they are rounded."""
    pair = squares = np.float32(1e-12)
    for run in range(np.uint64(0), np.uint64(len(part)), np.uint64(4 * RUN)):
        for half in range(np.uint64(0), np.uint64(4), np.uint64(2)):
            in_run = np.float32(0)
            for word in range(RUN):
                at = run + half + np.uint64(4 * word)
                x, y = part[at], part[at + np.uint64(1)]
                pair, in_run = max(pair, abs(x) + abs(y)), in_run + (x * x + y * y)
            squares = max(squares, in_run)
    length = min(RUN_LIMIT, math.sqrt(2**31 / (len(part) / (2 * RUN))))  # so that all fit 32 bits
    return maximum(pair / (PAIR_LIMIT - 1.1), math.sqrt(squares) / (length - 2.1))


@helper
def code(s: Screen, place: int, part: Floats, length: float, levels: Span, out: Ints) -> None:
    """Code part of a direction, for levels that each extend the last. This spoils `part`.

    `out` is the place's words, as bytes.
    """
    # What float32 can lose in one sum over a unit vector (Higham 2002, section 3.1).
    lost, start = (s.pivots.shape[1] + 16) * 2.0**-23, 4 * s.levels[levels[0], 0]
    codes = window(out, start, len(out) - start)
    squares = errors = filled(load_line(part, 0), 0.0)
    step, done = np.float32(_least_step(part)), 0
    for level in range(levels[0], levels[1]):
        end = 4 * s.levels[level, 1] - start
        for k in range(done, end, LINE):
            value = load_line(part, k)
            rounded = (value * (1 / step) + _TO_INTEGER) - _TO_INTEGER
            error = value - rounded * step
            squares, errors = squares + value * value, errors + error * error
            store(part, k, rounded)
        for k in range(np.uint64(done), np.uint64(end)):
            codes[k] = np.int32(part[k]) + 128
        whole, done, seen = level == len(s.levels) - 1, end, math.sqrt(total(squares))
        drift = ROUNDING + (0.0 if whole else lost * math.sqrt(end) / 2)  # from the true part
        wrong = math.sqrt(total(errors)) * (1 + lost) + drift
        rest = 0.0 if whole else 1 - max(seen * (1 - lost) - drift, 0.0) ** 2
        slack = rest + (seen * (1 + lost) + wrong) ** 2 * _USUAL_ERROR + wrong**2 / _USUAL_ERROR
        s.slack[level, place] = math.sqrt(slack + 16 * ROUNDING) * length
        s.step[level, place] = step * length


@helper
def least_numerator(s: Screen, i: int, j: int, dot: float) -> float:
    """A bound from all the columns on the squared gap plus the variances. NaN bounds nothing."""
    a, b, last = np.uint64(i), np.uint64(j), np.uint64(len(s.levels) - 1)
    base = np.float64(s.base[s.cell[b], a]) + s.base[s.cell[a], b]
    return base - s.slack[last, a] * s.slack[last, b] - dot * s.step[last, a] * s.step[last, b]


@helper
def terms(s: Screen, level: int, pivot: int, place: int) -> tuple[Vec, ...]:
    """What a bound needs of the places from this one on, for pairs with the cell of `pivot`."""
    step, slack = s.step[np.uint64(level)], s.slack[np.uint64(level)]
    return (
        load_line(s.base[np.uint64(pivot)], place),
        load_line(step, place),
        load_line(slack, place),
        load_line(s.inverse_mass, place),
    )


@helper
def may_be_near(
    row: tuple[Vec, ...], row_base: Vec, columns: tuple[Vec, ...], dots: Vec, limit: Vec
) -> int:
    """A bit for each column that may be near the first of `row`. An overflow rules nothing out."""
    base, step, slack, inverse_mass = columns
    room = multiply_add(slack, lane(row[2], 0), limit * (inverse_mass + lane(row[3], 0)))
    return (
        bits(base + row_base > multiply_add(step * dots, lane(row[1], 0), room)) ^ (1 << LINE) - 1
    )


@helper
def in_units(s: Screen, score: Any) -> Any:
    """A limit on scores for the screen, rounded up."""
    return score * ((1 + 4 * ROUNDING) / s.unit) + 1e-25
