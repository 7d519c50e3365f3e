"""Turning what a user passed (observations, condensed distances or a matrix) into a source."""

import math
from typing import Any

import numpy as np

from .._runtime.arrays import Floats, as_floats, read_only, require_table, unpack_vectors
from .._runtime.job import SLICE, Job, Span
from .._runtime.labels import index_of, positions
from .._runtime.sparse import is_sparse
from .checks import bad_distance, check_condensed, check_square
from .computed import Computed
from .graph import NEEDS_ABSENT, Graph, as_graph
from .lookalikes import warn_if_pairwise
from .metrics import prepare
from .metrics.incomplete import too_little_in_common
from .observations import as_observations, configure
from .pdist import call_on_pairs, rows_of_condensed
from .source import Source


def as_input(
    y: Any,
    metric: Any,
    params: Any = None,
    missing: Any = "raise",
    absent: Any = None,
    in_place: bool = False,
) -> tuple[Any, Any]:
    """The array and the canonical metric, which is "precomputed" for any kind of distances.

    The array may also be `SparseRows` or a `Graph`. Giving both back changes nothing.
    """
    if type(y) is not np.ndarray or y.dtype.hasobject:
        y = unpack_vectors(y, "y")
        if metric == "precomputed" and (is_sparse(y) or isinstance(y, Graph)):
            configure(metric, y, params, missing)
            return _with_two_rows(as_graph(y, absent) if is_sparse(y) else y), metric
    if absent is not None:
        raise ValueError('absent is for a sparse matrix of distances, with metric="precomputed".')
    if metric == "precomputed" or _is_flat(y):
        array = as_floats(as_distances(y), "y", keep_float32=getattr(y, "size", 0) > SLICE)
        metric = "precomputed"
        if params is not None or missing != "raise":
            configure(metric, y, params, missing)
        if array.ndim == 1:
            return array, metric
    else:
        array, metric = as_observations(y, configure(metric, y, params, missing), "y", in_place)
    if array.ndim != 2:
        raise ValueError("`y` must be 1 or 2 dimensional.")
    require_table(_with_two_rows(array), "y", 2)
    if metric != "precomputed" and array.shape[0] == array.shape[1]:
        warn_if_pairwise(array, metric)
    return array, metric


def _is_flat(y: Any) -> bool:
    if isinstance(y, list | tuple | range):
        return not (y and hasattr(y[0], "__len__"))
    return not is_sparse(y) and (len(y.shape) if hasattr(y, "shape") else np.ndim(y)) == 1


def _with_two_rows(array: Any) -> Any:
    if len(array) < 2:
        raise ValueError(
            "The number of observations cannot be determined on an empty distance matrix: "
            f"at least 2 rows are needed, not {len(array)}."
        )
    return array


def as_distances(y: Any) -> Any:
    """Put the columns of a frame of distances in the order of its rows."""
    if type(y) is np.ndarray:
        return y
    if is_sparse(y):
        raise ValueError(NEEDS_ABSENT)
    if index_of(y) is None or y.ndim != 2:
        return y
    # A zero diagonal shows that the columns follow the rows already, whatever they are called.
    diagonal = np.abs(as_floats(y, "y").diagonal())
    if not diagonal.any():
        return y
    matched = y.iloc[:, positions(y.columns, y.index, "the columns")]
    return matched if np.abs(as_floats(matched, "y").diagonal()).max() < diagonal.max() else y


def as_rows(X: Any, metric: Any, params: Any = None, missing: Any = "raise") -> tuple[Any, Any]:
    """For the functions that take only a table, and check its shape in their own words."""
    metric = configure(metric, X, params, missing)
    return as_observations(as_distances(X) if metric == "precomputed" else X, metric, "X")


def count_items(array: Floats) -> int:
    return rows_of_condensed(len(array)) if array.ndim == 1 else len(array)


def to_source(array: Any, metric: Any, job: Job, power: int = 1) -> Source:
    """The source for what `as_input` returned, scaled so that it can be raised to `power`."""
    if array.itemsize < 8 and metric != "precomputed":
        array = as_floats(array, "y")
    if callable(metric):
        array, metric = read_only(call_on_pairs(array, metric, job)), "precomputed"
    if metric == "precomputed":
        if type(array) is Graph:
            return array.scaled(power)
        return (check_condensed if array.ndim == 1 else check_square)(array, power, job)
    points = prepare(array, metric, power)
    if points.may_fail():
        job.map("checking", lambda rows: _check_strip(points, rows), points.strips())
    return points


def _check_strip(points: Computed, rows: Span) -> None:
    values = points.whole_rows(rows)
    for i, j in np.argwhere(~((values >= 0) & (values < math.inf)))[:1]:
        pair = min(rows[0] + i, j), max(rows[0] + i, j)
        undefined = points.incomplete and np.isnan(values[i, j])
        raise (
            too_little_in_common(points, *pair) if undefined else bad_distance(*pair, values[i, j])
        )


def as_source(y: Any, metric: Any, job: Job) -> Source:
    return to_source(*as_input(y, metric), job)
