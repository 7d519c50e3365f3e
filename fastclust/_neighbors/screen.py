"""Building a screen: choosing its pivots and axes from a sample, then coding every centre."""

from typing import Any

import numpy as np

from .._distance.tile import aligned_zeros, operands, pack, split
from .._runtime.arrays import Floats, Ints
from .._runtime.jit import kernel
from .._runtime.job import Job, Span, spans
from .._runtime.memory import require_memory
from .._runtime.simd import filled, multiply_add, store
from .cells import SAMPLE_PER_CELL, Pivots, choose_pivots, count_cells, evenly
from .centres import Centres
from .codes import LINE, Screen, code, locate
from .products import RUN, WIDTH, ZERO_WORD

SPARE = 2 * WIDTH  # places after the last
_HEADS = 32, 64, 96, 128, 192, 256, 384, 512  # the numbers of principal axes that levels have
_ROWS_PER_COLUMN = 48  # with fewer, finding those axes costs more than they save


@kernel
def _project(rows: Floats, axes: Floats, out: Floats) -> None:
    """Rows times panels of axes, in pairs of both."""
    for panel in range(0, len(axes), 2):
        for top in range(0, len(rows), 4):
            last = len(rows) - 1
            some = top, min(top + 1, last), min(top + 2, last), min(top + 3, last)
            left = right = filled(operands(rows, (some, axes, panel), 0)[0], 0.0)
            for k in range(rows.shape[1]):
                x, y = operands(rows, (some, axes, panel), k)
                left = multiply_add(x, y, left)
                right = multiply_add(x, operands(rows, (some, axes, panel + 1), k)[1], right)
            for r in range(4):
                store(out[some[r]], panel * LINE, split(left)[r])
                store(out[some[r]], (panel + 1) * LINE, split(right)[r])


@kernel
def _locate_all(
    s: Screen, first: int, centres: Centres, gaps: Floats, directions: Floats, lengths: Floats
) -> None:
    for row in range(len(gaps)):
        lengths[row] = locate(s, first + row, centres, row, gaps[row], directions[row])


@kernel
def _code_all(
    s: Screen, first: int, parts: Floats, lengths: Floats, levels: Span, codes: Ints
) -> None:
    for row in range(len(parts)):
        code(s, first + row, parts[row], lengths[row], levels, codes[first + row])


def new_directions(count: int, features: int) -> Floats:
    return np.zeros((count, -(-features // (4 * RUN)) * 4 * RUN), np.float32)


def _directions(s: Screen, first: int, centres: Centres, pivots: Pivots) -> tuple[Floats, Floats]:
    directions, lengths = new_directions(*centres.position.shape), np.empty(centres.n)
    gaps = pivots.squared_gaps(centres.position)
    s.cell[first : first + centres.n] = gaps.argmin(axis=1)
    _locate_all(s, first, centres, gaps, directions, lengths)
    return directions, lengths


def _empty_screen(n: int, sample: Floats, pivots: Pivots) -> Screen:
    cells, d = pivots.position.shape
    between = pivots.squared_gaps(pivots.position)
    squares = pivots.squared_gaps(sample).min(axis=1)
    typical = np.median(squares[squares > 0]) if squares.any() else between.max()
    heads = [head // 4 for head in _HEADS if 2 * head <= d and n >= _ROWS_PER_COLUMN * d]
    first = max(heads, default=0)
    words = first + -(-d // (4 * RUN)) * RUN
    levels = np.array([*((0, head) for head in heads), (first, words)])
    by_level = len(levels), n + SPARE
    require_memory(n * (8 * words + 4 * cells + 8 * len(levels)), f"Searching {n:,} rows")
    return Screen(
        pivots=pivots.position,
        between=between,
        unit=min(max(float(typical), 2.0**-900), 2.0**900),
        levels=levels,
        item=np.arange(n),
        cell=np.empty(n, np.uint8),
        label=np.arange(n),
        words=np.full((n + SPARE, words), ZERO_WORD, np.int32),
        step=np.zeros(by_level, np.float32),
        slack=np.zeros(by_level, np.float32),
        base=np.zeros((cells, n + SPARE), np.float32),
        inverse_mass=np.ones(n + SPARE, np.float32),
    )


def build_screen(items: Any, job: Job, labels: Ints | None = None, later: Any = False) -> Screen:
    """`items` has `n` and `take`. It is read a little at a time, so it need not be in memory.

    Places go by cell, then by the mask `later`, and then by label.
    """
    n, cells = items.n, count_cells(items.n)
    sample = items.take(evenly(n, SAMPLE_PER_CELL * cells)).centres
    pivots, d = choose_pivots(sample.position, cells), sample.position.shape[1]
    s = _empty_screen(n, sample.position, pivots)
    heads, head = len(s.levels) - 1, 4 * int(s.levels[-1, 0])
    if heads:
        sample = sample if sample.n >= 4 * d else items.take(evenly(n, 4 * d)).centres
        directions = _directions(s, 0, sample, pivots)[0][:, :d]
        principal = np.linalg.eigh((directions.T @ directions).astype(np.float64))[1].T[::-1]
        axes = new_directions(head, d)
        axes[:, :d] = principal[:head]
        axes = pack(axes)

    def code_some(span: Span) -> None:
        first, codes = span[0], s.words.view(np.uint8)
        directions, lengths = _directions(s, first, items.take(np.arange(*span)).centres, pivots)
        if heads:
            along = new_directions(len(lengths), head)
            _project(directions, axes, along)
            _code_all(s, first, along, lengths, (0, heads), codes)
        _code_all(s, first, directions, lengths, (heads, heads + 1), codes)

    job.map("coding", code_some, spans(n, min((1 << 18) // d, 4096)))
    label = s.label if labels is None else labels
    order = np.lexsort((label, np.broadcast_to(later, n), s.cell))
    for row in (*s.step, *s.slack, *s.base, s.inverse_mass):
        row[:n] = row[order]
    words = aligned_zeros(s.words.shape, np.int32)
    s.words.take(order, axis=0, out=words[:n], mode="clip")
    words[n:] = ZERO_WORD
    return s._replace(item=order, cell=s.cell[order], label=label[order], words=words)
