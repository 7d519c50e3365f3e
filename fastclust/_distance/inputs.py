"""Turning what a user passed (observations, condensed distances or a matrix) into a source."""

import math
from typing import Any

import numpy as np

from .._runtime.arrays import FILL_ABSENT_PAIRS, Floats, as_floats, read_only, require_table
from .._runtime.job import SLICE, Job, Span
from .._runtime.labels import index_of, positions
from .checks import bad_distance, check_condensed, check_square
from .lookalikes import warn_if_pairwise
from .metrics import canonical, prepare, takes_categories
from .pdist import call_on_pairs, rows_of_condensed
from .source import Source


def as_input(y: Any, metric: Any, in_place: bool = False) -> tuple[Floats, Any]:
    """The array and the canonical metric, which is "precomputed" for any kind of distances.

    With `in_place`, a float32 or float16 table stays as it is, until `to_source` needs it.
    """
    if metric == "precomputed" or getattr(y, "ndim", None) == 1:
        array = as_floats(as_distances(y), "y", keep_float32=getattr(y, "size", 0) > SLICE)
    elif in_place and type(y) in (np.ndarray, np.memmap) and y.dtype.char in "ef":
        array = np.asarray(y)
    else:
        array = as_floats(y, "y", categories=takes_categories(metric))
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
    if metric != "precomputed":
        warn_if_pairwise(array)
    return array, metric


def refuse_sparse(y: Any) -> None:
    if hasattr(y, "toarray"):
        raise ValueError(f"Sparse distances are not supported. To use them, {FILL_ABSENT_PAIRS}")


def as_distances(y: Any) -> Any:
    """Refuse sparse distances, and put the columns of a frame of them in the order of its rows."""
    if type(y) is np.ndarray:
        return y
    refuse_sparse(y)
    if index_of(y) is None or y.ndim != 2:
        return y
    # A zero diagonal shows that the columns follow the rows already, whatever they are called.
    diagonal = np.abs(as_floats(y, "y").diagonal())
    if not diagonal.any():
        return y
    matched = y.iloc[:, positions(y.columns, y.index, "the columns")]
    return matched if np.abs(as_floats(matched, "y").diagonal()).max() < diagonal.max() else y


def as_rows(X: Any, metric: Any) -> Floats:
    """For the functions that take only a table, and check its shape in their own words."""
    X = as_distances(X) if metric == "precomputed" else X
    return as_floats(X, "X", categories=takes_categories(metric))


def count_items(array: Floats) -> int:
    return rows_of_condensed(len(array)) if array.ndim == 1 else len(array)


def to_source(
    array: Floats, metric: Any, job: Job, options: dict[str, Any] | None = None, power: int = 1
) -> Source:
    """The source for what `as_input` returned, scaled so that it can be raised to `power`."""
    if array.itemsize < 8 and metric != "precomputed":
        array = as_floats(array, "y")
    if callable(metric):
        array, metric = read_only(call_on_pairs(array, metric, options or {}, job)), "precomputed"
    if metric == "precomputed":
        return (check_condensed if array.ndim == 1 else check_square)(array, power, job)
    points = prepare(array, metric, options or {}, power)
    if points.may_fail():
        job.map("checking", lambda rows: _check_strip(points, rows), points.strips())
    return points


def _check_strip(points: Source, rows: Span) -> None:
    values = points.whole_rows(rows)
    for i, j in np.argwhere(~((values >= 0) & (values < math.inf)))[:1]:
        raise bad_distance(min(rows[0] + i, j), max(rows[0] + i, j), values[i, j])


def as_source(y: Any, metric: Any, job: Job) -> Source:
    return to_source(*as_input(y, metric), job)
