"""The input of `cluster`, which is converted to float64 only a part at a time."""

import functools
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from .._agglomerate.build import source_for
from .._agglomerate.plan import MATRIX_BELOW
from .._agglomerate.rules import Method
from .._agglomerate.weights import Weights
from .._distance.inputs import count_items
from .._distance.metrics import as_metric, has_gaps, with_estimates
from .._distance.metrics.record import Values
from .._distance.source import Geometry, Source
from .._neighbors.centres import Centres, Unit, as_centres
from .._runtime.arrays import Floats, Ints, as_floats
from .._runtime.errors import DataError, Fallback
from .._runtime.job import Job


class Rows:
    """`array` and `metric` are what `as_input` returned."""

    def __init__(self, array: Any, metric: Any, method: Method, weights: Weights | None = None):
        self.array, self.metric, self.method, self.weights = array, metric, method, weights
        self.n, self.stored = count_items(array), metric == "precomputed"
        # What rounding can make of the distance between a row and its copy.
        self.rounding = 2.0**-49 if as_metric(metric).values is Values.DIRECTIONS else 0.0

    @functools.cached_property
    def metric_of_parts(self) -> Any:
        """With what it would estimate from all the rows, so that parts agree with the whole."""
        return (
            with_estimates(self.metric, self.array)
            if isinstance(self.array, np.ndarray)
            else self.metric
        )

    @functools.cached_property
    def geometry(self) -> Geometry | None:
        """That of every part, if they all have the same space."""
        if self.stored or callable(self.metric) or as_metric(self.metric).estimate:
            return None
        if has_gaps(self.array, self.metric):
            return None
        return self.part(np.arange(1)).geometry

    def weights_of(self, items: Ints) -> Floats:
        return np.ones(len(items)) if self.weights is None else self.weights.take(items).values

    def whole(self, job: Job) -> Source:
        return source_for(self.method, self.array, self.metric, job, self.weights)

    def source_of(self, table: Any, weights: Weights | None = None) -> Source:
        """Any observations, under the same metric."""
        table = as_floats(table, "y") if isinstance(table, np.ndarray) else table
        return source_for(self.method, table, self.metric_of_parts, Job(1), weights)

    def part(self, items: Ints) -> Source:
        try:
            return self.source_of(self.array[items], self.weights)
        except DataError as error:
            raise error.among(items) from None

    def take(self, items: Ints) -> Centres:
        return in_space(self.part(items))


def in_space(source: Source) -> Centres:
    if source.exponent or source.geometry is None:
        raise Fallback("some rows have gaps or need rescaling, so they are not in one space")
    position, error = source.embedding()
    unit = Unit(source.geometry is Geometry.GAPS, error)
    return as_centres(np.require(position, requirements="W"), unit)


def batches(labels: Ints, rows: int) -> list[Ints]:
    """The items that have a label from 0 up, in order of it, in runs of about this many.

    No run ends inside a label, and a label with more items has a run to itself.
    """
    order = labels.argsort(kind="stable")[np.count_nonzero(labels < 0) :]
    ordered = labels[order]
    marks = ordered[::rows]
    large = marks[np.bincount(ordered)[marks] > rows]
    bounds = np.unique(ordered.searchsorted(np.concatenate((marks, large + 1))))
    return [order[a:b] for a, b in pairwise([*bounds[bounds < len(order)], len(order)])]


def map_parts[R](
    stage: str, function: Callable[[Ints, Job], R], parts: list[Ints], job: Job
) -> list[R]:
    """Call function(items, job) on each part. Small ones get a thread, and large ones all."""
    small, inner = [at for at, items in enumerate(parts) if len(items) < MATRIX_BELOW], job.inner()
    done = dict(zip(small, job.map(stage, lambda at: function(parts[at], inner), small)))
    return [done[at] if at in done else function(items, job) for at, items in enumerate(parts)]
