"""Rows with gaps, where each pair is compared on the columns that both have."""

from typing import Any

import numpy as np

from ..._runtime.arrays import Floats, Ints, read_only
from ..._runtime.errors import DataError, Row
from ..computed import Computed
from ..points import Gaps
from ..scale import extent_of
from .record import Metric


def too_little_in_common(points: Computed, i: int, j: int) -> DataError:
    return DataError(
        "Rows {} and {} have too little in common: their distance is undefined on the columns "
        "that both have. Drop one of them, or fill in some of their gaps.{}",
        *(Row(i), Row(j), points.advice),
    )


def judge_gaps(holes: Any, useful: Ints, weights: Floats | None) -> Gaps:
    """A distance is defined if, of each row's `useful` values, one is left beside any other's gaps.

    Knowing that spares a pass over all pairs.
    """
    counts = read_only(np.ones(holes.shape[1])) if weights is None else weights
    return Gaps(counts, useful.min() > holes.sum(axis=1).max() + np.count_nonzero(counts == 0))


def beside_commonest(rows: Floats) -> Ints:
    """For each row, how many values it has other than its commonest."""
    ordered, place = np.sort(rows, axis=1), np.arange(rows.shape[1])
    run_start = np.where(np.diff(ordered, prepend=np.nan) == 0, 0, place)
    longest = (place - np.maximum.accumulate(run_start, axis=1)).max(axis=1) + 1
    return np.count_nonzero(~np.isnan(rows), axis=1) - longest


def prepare_incomplete(
    rows: Floats, record: Metric, options: dict[str, Any], power: int
) -> Computed:
    holes = np.isnan(rows)
    for row in np.flatnonzero(holes.all(axis=1)):
        raise DataError("Row {} has no values at all. Drop it.", Row(row))
    # Values that widen no column's range, or for amounts, that count for nothing.
    first = np.nan_to_num(rows[holes.argmin(axis=0), np.arange(rows.shape[1])], posinf=0, neginf=0)
    filled = read_only(np.where(holes, 0.0 if record.of_amounts else first, rows))
    extent = extent_of(filled)
    if record.with_gaps:
        return record.with_gaps(rows, **options)
    assert record.prepare is not None
    points = record.prepare(filled, extent, power, **options)
    useful = np.count_nonzero(~holes, axis=1)
    if points.may_fail():
        useful[:] = 0
    elif points.formula.may_fail and record.non_negative:  # they divide by a sum of the values
        useful = np.count_nonzero(filled, axis=1)
    return points.without(holes, judge_gaps(holes, useful, options.get("w")))
