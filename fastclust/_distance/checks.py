"""Checking distances that a user stored, and telling rounding from real faults."""

import math
from typing import Any

import numpy as np

from .._runtime.arrays import Floats, Ints, read_only
from .._runtime.errors import DataError, Row
from .._runtime.jit import kernel
from .._runtime.job import SLICE, Job, Span, spans
from .._runtime.memory import require_memory
from .._runtime.simd import (
    LANES,
    filled,
    highest,
    lane_numbers,
    load,
    lowest,
    maximum,
    minimum,
    where,
)
from .pdist import rows_of_condensed
from .scale import fit_range, out_of_range
from .source import condensed_starts
from .stored import Stored

# Relative to the largest distance, what rounding can explain. Vectors are often stored as float16.
NOISE = 1e-3
_ROUNDING = 1e-14  # the same in absolute terms, for 1 - r where every r is 1
COSINE_RANGE = 2.0  # distances up to this are never outliers, however many others are near 0


def bad_distance(i: int, j: int, value: float) -> ValueError:
    rule = "must not be negative" if -math.inf < value < 0 else "must contain only finite values"
    template = "The condensed distance matrix {}. The distance between rows {} and {} is {}."
    return DataError(template, rule, Row(i), Row(j), value)


def bad_diagonal(i: int, value: float) -> ValueError:
    return DataError(
        "A distance matrix must have a zero diagonal, but row {} has {} there. Similarities "
        "must first be turned into distances, such as 1 - r.",
        Row(i),
        value,
    )


def require_square(matrix: Any) -> int:
    """Returns its number of rows."""
    if matrix.shape != (matrix.shape[0],) * 2:
        raise ValueError(f'metric="precomputed" needs a square matrix, not shape {matrix.shape}.')
    return matrix.shape[0]


@kernel
def extremes(data: Floats, first: int, end: int) -> tuple[float, float]:
    """The least value above 0, and the greatest, which is infinite if any is negative or NaN."""
    whole, high = end - (end - first) % LANES, filled(lane_numbers(), 0.0)
    low = high + math.inf
    for at in range(first, whole, LANES):
        values = load(data, at)
        low = minimum(low, where(values > 0.0, values, math.inf))
        high = maximum(high, where(values >= 0.0, values, math.inf))
    least, greatest = lowest(low), highest(high)
    while whole < end:
        least = minimum(least, data[whole] if data[whole] > 0 else math.inf)
        greatest = maximum(greatest, data[whole] if data[whole] >= 0 else math.inf)
        whole += 1
    return least, greatest


def _parts(data: Floats) -> list[Floats]:
    return [data[first:end] for first, end in spans(len(data), SLICE)]


def is_rounding(error: float, data: Floats, high: float) -> bool:
    """Whether an error is small beside the greatest distance, unless that dwarfs most others.

    An outlier, or a huge value that stands for "never", excuses no error.
    """
    if error <= NOISE * min(high, COSINE_RANGE) + (_ROUNDING if high < _ROUNDING else 0.0):
        return True
    if error > NOISE * high:
        return False
    others = (part[(part > 0) & (part < high)] for part in _parts(data))
    sample = np.unique(np.concatenate([values[:: len(values) // 1000 + 1] for values in others]))
    return len(sample) > 0 and error <= 10 * NOISE * float(sample[len(sample) // 4])


def _require_sound(data: Floats, start: Ints) -> float:
    """Refuse values that are not finite, or negative beyond rounding. Returns the greatest."""
    ends = np.array([(part.min(), part.max()) for part in _parts(data)], np.float64)
    low, high = float(ends.min()), float(ends.max())
    finite = math.isfinite(low) and math.isfinite(high)
    if finite and is_rounding(-low, data, max(high, 0.0)):
        return max(high, 0.0)
    bad = (np.flatnonzero(part == low if finite else ~np.isfinite(part)) for part in _parts(data))
    cell = next(k * SLICE + int(cells[0]) for k, cells in enumerate(bad) if len(cells))
    n = len(start)
    begins = start if len(data) == n * n else start + np.arange(1, n + 1)
    i = int(np.searchsorted(begins, cell, side="right")) - 1
    raise bad_distance(i, cell - start[i], data[cell])


def _clean(data: Floats, start: Any, power: int, job: Job) -> tuple[Floats, int, float]:
    """Distances without negative noise and within range, their exponent, and the greatest."""
    if len(data) <= SLICE // 8:
        least, high = extremes(data, 0, len(data))
    else:
        found = job.map("checking", lambda s: extremes(data, *s), spans(len(data), SLICE // 8))
        least, high = min(low for low, _ in found), max(high for _, high in found)
    if noisy := high == math.inf:
        high = _require_sound(data, start)
    exponent, floor = fit_range(math.frexp(least)[1] - 1, math.frexp(high)[1], len(start), power)
    if floor:
        raise out_of_range("the least is {:.3g}, and the greatest is {:.3g}", least, high)
    if noisy or exponent:
        require_memory(8 * len(data), "A corrected copy of the distances")
        original, data = data, np.empty(len(data))
        for old, new in zip(_parts(original), _parts(data)):
            new[:] = np.ldexp(np.maximum(old, 0.0), -exponent)
        data = read_only(data)
    return data, exponent, high


def check_condensed(data: Floats, power: int, job: Job) -> Stored:
    start = condensed_starts(rows_of_condensed(len(data)))
    clean, exponent, _ = _clean(data, start, power, job)
    return Stored(clean, start, exponent)


def check_square(matrix: Floats, power: int, job: Job) -> Stored:
    n, flat = require_square(matrix), matrix.reshape(-1)
    start = np.arange(0, n * n, n)
    data, exponent, high = _clean(flat, start, power, job)
    i = int(matrix.diagonal().argmax())
    if not is_rounding(float(matrix[i, i]), flat, high):
        raise bad_diagonal(i, matrix[i, i])

    def asymmetry(rows: Span) -> tuple[float, int, int]:
        """The widest gap between mirrored cells of these rows, and where it is."""
        (top, bottom), worst = rows, (0.0, 0, 0)
        for left, right in spans(n, 256, top):
            gaps = np.abs(matrix[top:bottom, left:right] - matrix[left:right, top:bottom].T)
            i, j = divmod(int(gaps.argmax()), right - left)
            if gaps[i, j] > worst[0]:
                worst = float(gaps[i, j]), top + i, left + j
        return worst

    gap, i, j = max(job.map("checking", asymmetry, spans(n, 256)))
    if not is_rounding(gap, flat, high):
        raise DataError(
            "A distance matrix must be symmetric, but row {0}, column {1} has {2} and row {1}, "
            "column {0} has {3}.",
            *(Row(i), Row(j), matrix[i, j], matrix[j, i]),
        )
    return Stored(data, start, exponent, symmetric=not gap)
