"""The metrics by name. Each is one record, beside its formula in the file of its family."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np

from ..._runtime.sparse import SparseRows
from ..computed import Computed
from ..mixed import Coding
from ..scale import extent_of
from ..sparse import sparse_points
from . import amounts, angles, differences, gower, places, presence, ranks, standardized
from .incomplete import prepare_incomplete
from .record import Metric, Values, per_column

MetricLike = str | Callable[..., float]
MetricParams = Mapping[str, Any] | None
Missing = Literal["raise", "pairwise"]

_FAMILIES = amounts, angles, differences, gower, places, presence, ranks, standardized
METRICS = {metric.name: metric for family in _FAMILIES for metric in family.METRICS}

_PRECOMPUTED = Metric("precomputed", "given", None, Values.UNKNOWN)
_FUNCTION = Metric("function", "the given", None, Values.UNKNOWN)
_BY_NAME = {
    name: metric
    for metric in (*METRICS.values(), _PRECOMPUTED)
    for name in (metric.name, *metric.aliases.split())
}


class Configured(NamedTuple):
    """A metric with more to it than its name. Inside the package, it goes wherever a name does."""

    name: str
    options: dict[str, Any]
    pairwise: bool = False  # whether rows may have gaps
    codings: tuple[Coding, ...] | None = None  # if the rows were a table of mixed columns


def configured(metric: str | Configured) -> Configured:
    return metric if isinstance(metric, Configured) else Configured(metric, {})


def as_metric(metric: Any) -> Metric:
    """The record for a name, an alias, "precomputed" or a function."""
    if not isinstance(metric, str):
        if isinstance(metric, Configured):
            return METRICS[metric.name]
        if callable(metric):
            return _FUNCTION
        raise TypeError("2nd argument metric must be a string identifier or a function.")
    if (record := _BY_NAME.get(metric.lower())) is None:
        names = ", ".join(sorted(METRICS))
        raise ValueError(f"Unknown Distance Metric: {metric}. Choose from {names}.")
    return record


def canonical(metric: Any) -> Any:
    """The main name of a metric; a callable or a configured one as it is."""
    return metric if callable(metric) or isinstance(metric, Configured) else as_metric(metric).name


def values_for(metric: Any) -> Values:
    """Unlike `as_metric`, this leaves an unknown name for a later check to refuse."""
    known = not isinstance(metric, str) or metric.lower() in _BY_NAME
    return as_metric(metric).values if known and metric is not None else Values.MEASUREMENTS


def takes_categories(metric: Any) -> bool:
    return values_for(metric) in (Values.CATEGORIES, Values.MIXED, Values.UNKNOWN)


def has_gaps(rows: Any, metric: Any) -> bool:
    """Whether a dense table has gaps that the metric was told to leave out."""
    return isinstance(metric, Configured) and metric.pairwise and bool(np.isnan(rows).any())


def with_estimates(metric: Any, rows: Any) -> Any:
    """The metric with the arguments that it would estimate from these rows, if it takes any."""
    estimate = as_metric(metric).estimate
    if estimate is None or as_metric(metric).extraarg in (metric := configured(metric)).options:
        return metric
    return metric._replace(options=estimate(np.asarray(rows, np.float64)) | metric.options)


def prepare(rows: Any, metric: str | Configured, power: int = 1) -> Computed:
    """Check observations, and make them a source of distances under a canonical metric.

    The distances are scaled so that the caller can raise them to `power`.
    """
    record = as_metric(metric)
    assert record.prepare is not None
    if type(metric) is str and type(rows) is np.ndarray and record.values is not Values.MIXED:
        return record.prepare(rows, extent_of(rows), power)
    metric = configured(metric)
    if isinstance(rows, SparseRows):
        return _prepare_sparse(rows, record, metric, power)
    incomplete = (metric.pairwise or record.values is Values.MIXED) and np.isnan(rows).any()
    options = (with_estimates(metric, rows) if incomplete else metric).options
    for option in options.keys() - list(inspect.signature(record.prepare).parameters)[3:]:
        raise TypeError(f"The {record.name} metric takes no argument {option!r}.")
    if "w" in options:
        options = options | {"w": per_column(options["w"], "Weights", rows)}
    if incomplete:
        return prepare_incomplete(rows, record, options, power)
    return record.prepare(rows, extent_of(rows), power, **options)


def _prepare_sparse(rows: SparseRows, record: Metric, metric: Configured, power: int) -> Computed:
    if record.sparse is None:
        names = ", ".join(sorted(m.name for m in METRICS.values() if m.sparse is not None))
        raise ValueError(
            f"The {record.name} metric does not take sparse rows. Use one of {names}, or make the "
            "rows dense."
        )
    for option in metric.options:
        raise ValueError(f"Sparse rows take no argument {option!r}. Scale their columns instead.")
    return sparse_points(rows, record.sparse, power)
