"""Turning observations of any kind, and what the user said of their metric, into one pair."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from .._runtime.arrays import as_floats, unpack_vectors
from .._runtime.labels import in_order_of
from .._runtime.results import column_names_of
from .._runtime.sparse import SparseRows, as_sparse_rows, is_sparse
from .metrics import (
    Configured,
    as_metric,
    canonical,
    configured,
    takes_categories,
    values_for,
    with_estimates,
)
from .metrics.places import longitude_first
from .metrics.record import Values
from .mixed import Coding, encode


def named_like(X: Any, params: Any) -> Any:
    """A metric's arguments, with those that name the columns of a frame put in its order."""
    if not isinstance(params, Mapping):
        return params
    return {key: in_order_of(column_names_of(X), value, key) for key, value in params.items()}


def require_place_order(X: Any, metric: Any) -> None:
    if values_for(metric) is Values.PLACES and longitude_first(names := column_names_of(X)):
        raise ValueError(
            f"haversine takes latitude and then longitude, but the columns are {names}."
        )


def configure(metric: Any, X: Any, params: Any, missing: Any) -> Any:
    """The canonical metric with its arguments, for the table X."""
    if missing not in ("raise", "pairwise"):
        raise ValueError(f'missing must be "raise" or "pairwise", not {missing!r}.')
    if not (params is None or isinstance(params, Mapping)):
        raise TypeError(f"metric_params must be a dict, not {type(params).__name__}.")
    metric, pairwise = canonical(metric), missing == "pairwise"
    if callable(metric):  # it sees any gaps for itself
        return partial(metric, **params) if params else metric
    if metric == "haversine":
        require_place_order(X, metric)
    if not (params or pairwise):
        return metric
    if metric == "precomputed":
        given = 'missing="pairwise"' if pairwise else "metric_params"
        raise ValueError(f"{given} is for observations, not for distances.")
    if pairwise and not as_metric(metric).takes_gaps:
        raise ValueError(f'The {metric} metric has no meaning with missing="pairwise".')
    options = {
        key: value for key, value in (named_like(X, params) or {}).items() if value is not None
    }
    return Configured(metric, options, pairwise) if options or pairwise else metric


def as_observations(X: Any, metric: Any, name: str, in_place: bool = False) -> tuple[Any, Any]:
    """The table, and the metric with whatever it must know of how the table was read.

    With `in_place`, a float32 or float16 table stays as it is, until `to_source` needs it.
    """
    if isinstance(X, SparseRows):
        return X, metric
    if is_sparse(X):
        if callable(metric) or configured(metric).pairwise:
            given = "A function as the metric" if callable(metric) else 'missing="pairwise"'
            raise ValueError(f"{given} does not go with sparse rows, whose absent values are 0.")
        return as_sparse_rows(X, name), metric
    X = unpack_vectors(X, name)
    if values_for(metric) is Values.MIXED and configured(metric).codings is None:
        rows, codings = encode(X)
        return rows, for_mixed(rows, codings, configured(metric))
    if in_place and type(X) in (np.ndarray, np.memmap) and X.dtype.char in "ef":
        return np.asarray(X), metric
    gaps = isinstance(metric, Configured) and metric.pairwise
    return as_floats(X, name, categories=takes_categories(metric), gaps=gaps), metric


def for_mixed(rows: Any, codings: tuple[Coding, ...], metric: Configured) -> Configured:
    """The metric for rows that were encoded in this way."""
    kinds = np.array([coding.kind for coding in codings])
    ranges = (
        with_estimates(metric.name, rows).options["ranges"] if len(rows) else np.ones(len(kinds))
    )
    defaults = {
        "ranges": np.where(kinds == "category", 1.0, ranges),
        "asymmetric": kinds == "boolean",
    }
    return Configured(metric.name, defaults | metric.options, True, codings)
