"""Turning what a user passed (observations, condensed distances or a matrix) into a source."""

import math
import warnings
from typing import Any

import numpy as np

from .._runtime.arrays import Floats, as_floats, read_only, require_table
from .._runtime.jit import kernel
from .._runtime.job import SLICE, Job, spans
from .._runtime.memory import require_memory
from .._runtime.simd import LANES, filled, highest, lane_numbers, load, maximum, where
from .blocks import Span, condense, strips, whole_rows
from .formulas import may_fail
from .metrics import canonical, prepare
from .pdist import call_on_pairs, rows_of_condensed
from .scale import exponent_for
from .source import Source, Stored, condensed_starts, from_condensed, from_square

# Relative to the largest distance, what rounding can explain. Matrices often pass through float32.
_NOISE = 1e-6
_ROUNDING = 1e-14  # the same in absolute terms, for 1 - r where every r is 1


class ClusterWarning(UserWarning):
    """The input is valid, but is probably not what was meant."""


def as_input(y: Any, metric: Any) -> tuple[Floats, Any]:
    """The array and the canonical metric, which is "precomputed" for any kind of distances."""
    stored = metric == "precomputed" or getattr(y, "ndim", None) == 1
    array = as_floats(y, "y", keep_float32=stored and getattr(y, "size", 0) > SLICE)
    if array.ndim == 1:
        return array, "precomputed"
    if array.ndim != 2:
        raise ValueError("`y` must be 1 or 2 dimensional.")
    metric = canonical(metric)
    if len(array) < 2:
        raise ValueError(
            "The number of observations cannot be determined on an empty distance matrix: "
            f"at least 2 rows are needed, not {len(array)}."
        )
    require_table(array, "y", 2)
    if array.shape[0] == array.shape[1] and metric != "precomputed" and looks_like_distances(array):
        warnings.warn(
            "The symmetric non-negative hollow observation matrix looks suspiciously like an "
            'uncondensed distance matrix. If it is one, pass metric="precomputed".',
            ClusterWarning,
            stacklevel=3,
        )
    return array, metric


def looks_like_distances(table: Floats) -> bool:
    if table.shape[0] != table.shape[1] or not np.all(np.abs(table.diagonal()) <= 1e-8):
        return False
    return all(
        np.all(table[a:b] >= 0) and np.allclose(table[a:b], table[:, a:b].T)
        for a, b in spans(len(table), 128)
    )


def count_items(array: Floats) -> int:
    return rows_of_condensed(len(array)) if array.ndim == 1 else len(array)


def to_source(
    array: Floats, metric: Any, job: Job, options: dict[str, Any] | None = None
) -> Source:
    """The source for what `as_input` returned."""
    if metric == "precomputed":
        return _check_condensed(array, job) if array.ndim == 1 else _check_square(array, job)
    if callable(metric):
        return _check_condensed(read_only(call_on_pairs(array, metric, options or {}, job)), job)
    points = prepare(array, metric, options or {})
    if may_fail(points):
        job.map("checking", lambda rows: _check_strip(points, rows), strips(points))
    return points


def _check_strip(points: Source, rows: Span) -> None:
    values = whole_rows(points, rows)
    for i, j in np.argwhere(~((values >= 0) & (values < math.inf)))[:1]:
        raise _bad_distance(min(rows[0] + i, j), max(rows[0] + i, j), values[i, j])


def _bad_distance(i: int, j: int, value: float) -> ValueError:
    rule = "must not be negative" if -math.inf < value < 0 else "must contain only finite values"
    return ValueError(
        f"The condensed distance matrix {rule}. The distance between rows {i} and {j} is {value}."
    )


def as_source(y: Any, metric: Any, job: Job) -> Source:
    return to_source(*as_input(y, metric), job)


def to_stored(source: Source, job: Job) -> Stored:
    if isinstance(source, Stored):
        return source
    return from_condensed(condense(source, job), source.n, source.exponent)


@kernel
def _greatest(data: Floats, first: int, end: int) -> float:
    """The greatest value, or infinity if any is negative or NaN."""
    whole, high = end - (end - first) % LANES, filled(lane_numbers(), 0.0)
    for at in range(first, whole, LANES):
        values = load(data, at)
        high = maximum(high, where(values >= 0.0, values, math.inf))
    greatest = highest(high)
    while whole < end:
        greatest = maximum(greatest, data[whole] if data[whole] >= 0 else math.inf)
        whole += 1
    return greatest


def _value_range(data: Floats, job: Job) -> tuple[float, float]:
    """The least value if that is negative, and the greatest; NaN or infinite if any value is."""
    if len(data) <= SLICE // 8:
        high = _greatest(data, 0, len(data))
    else:
        high = max(job.map("checking", lambda s: _greatest(data, *s), spans(len(data), SLICE // 8)))
    if high < math.inf:
        return 0.0, high
    parts = np.array([(data[a:b].min(), data[a:b].max()) for a, b in spans(len(data), SLICE)])
    return float(parts.min()), float(parts.max())


def _clean(data: Floats, start: Any, job: Job) -> tuple[Floats, int, float]:
    """Distances without negative noise and within range, their exponent, and the noise level."""
    low, high = _value_range(data, job)
    noise = _NOISE * high + (_ROUNDING if high < _ROUNDING and low > -_ROUNDING else 0.0)
    if not (low >= -noise and high < math.inf):
        floor = -noise if math.isfinite(noise) else -math.inf
        for first, end in spans(len(data), SLICE):
            part = data[first:end]
            for cell in first + np.flatnonzero(~np.isfinite(part) | (part < floor)):
                n = len(start)
                begins = start if len(data) == n * n else start + np.arange(1, n + 1)
                i = int(np.searchsorted(begins, cell, side="right")) - 1
                raise _bad_distance(i, cell - start[i], data[cell])
    exponent = exponent_for(high)
    if low < 0 or exponent:
        require_memory(8 * len(data), "A corrected copy of the distances")
        original, data = data, np.empty(len(data))
        for first, end in spans(len(data), SLICE):
            data[first:end] = np.ldexp(np.maximum(original[first:end], 0.0), -exponent)
        data = read_only(data)
    return data, exponent, noise


def _check_condensed(data: Floats, job: Job) -> Stored:
    start = condensed_starts(rows_of_condensed(len(data)))
    clean, exponent, _ = _clean(data, start, job)
    return Stored(clean, start, False, exponent)


def _check_square(matrix: Floats, job: Job) -> Stored:
    n = len(matrix)
    if matrix.shape != (n, n):
        raise ValueError(f'metric="precomputed" needs a square matrix, not shape {matrix.shape}.')
    data, exponent, noise = _clean(matrix.reshape(-1), np.arange(0, n * n, n), job)
    if matrix[i := matrix.diagonal().argmax(), i] > noise:
        raise ValueError(
            f"A distance matrix must have a zero diagonal, but row {i} has {matrix[i, i]} there."
        )

    def asymmetry(rows: tuple[int, int]) -> float:
        top, bottom = rows
        worst = 0.0
        for left, right in spans(n, 256, top):
            gaps = np.abs(matrix[top:bottom, left:right] - matrix[left:right, top:bottom].T)
            worst = max(worst, gaps.max())
            if worst > noise:
                i, j = np.add(np.unravel_index(gaps.argmax(), gaps.shape), (top, left))
                raise ValueError(
                    f"A distance matrix must be symmetric, but row {i}, column {j} has "
                    f"{matrix[i, j]} and row {j}, column {i} has {matrix[j, i]}."
                )
        return worst

    symmetric = not any(job.map("checking", asymmetry, spans(n, 256)))
    return from_square(data.reshape(n, n), symmetric, exponent)
