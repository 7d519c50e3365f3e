"""The metrics by name. Each is one record, beside its formula in the file of its family."""

import inspect
from collections.abc import Callable
from typing import Any

from ..._runtime.arrays import Floats
from ..._runtime.labels import in_order_of
from ..._runtime.results import names_of
from ..points import Points
from ..scale import extent_of
from . import amounts, angles, differences, presence, standardized
from .record import Metric, Values, per_column

MetricLike = str | Callable[..., float]

_FAMILIES = amounts, angles, differences, presence, standardized
METRICS = {metric.name: metric for family in _FAMILIES for metric in family.METRICS}

_PRECOMPUTED = Metric("precomputed", "given", None, Values.UNKNOWN)
_FUNCTION = Metric("function", "the given", None, Values.UNKNOWN)
_BY_NAME = {
    name: metric
    for metric in (*METRICS.values(), _PRECOMPUTED)
    for name in (metric.name, *metric.aliases.split())
}


def as_metric(metric: Any) -> Metric:
    """The record for a name, an alias, "precomputed" or a function."""
    if callable(metric):
        return _FUNCTION
    if not isinstance(metric, str):
        raise TypeError("2nd argument metric must be a string identifier or a function.")
    if (record := _BY_NAME.get(metric.lower())) is None:
        names = ", ".join(sorted(METRICS))
        raise ValueError(f"Unknown Distance Metric: {metric}. Choose from {names}.")
    return record


def canonical(metric: Any) -> Any:
    """The main name of a metric; a callable as it is."""
    return metric if callable(metric) else as_metric(metric).name


def takes_categories(metric: Any) -> bool:
    """Unlike `as_metric`, this leaves an unknown name for a later check to refuse."""
    record = _FUNCTION if callable(metric) else _BY_NAME.get(str(metric).lower())
    return record is not None and record.takes_categories


def by_column_name(options: dict[str, Any], X: Any) -> dict[str, Any]:
    """A metric's arguments, with those that name the columns of a frame put in its order."""
    columns = names_of(X)[1] if options else None
    return {key: in_order_of(columns, value, key) for key, value in options.items()}


def prepare(rows: Floats, metric: str, options: dict[str, Any], power: int = 1) -> Points:
    """Check observations, and make them a source of distances under a canonical metric.

    The distances are scaled so that the caller can raise them to `power`.
    """
    make = METRICS[metric].prepare
    assert make is not None
    if options:
        known = list(inspect.signature(make).parameters)[3:]
        for option in options.keys() - known:
            raise TypeError(f"The {metric} metric takes no argument {option!r}.")
        if options.get("w") is not None:
            options = options | {"w": per_column(options["w"], "Weights", rows)}
    return make(rows, extent_of(rows), power, **options)
