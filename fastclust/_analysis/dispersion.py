"""How tightly partitions hold their clusters, in the metric that made them."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._distance.inputs import to_source
from .._distance.metrics import as_metric, configured, has_gaps
from .._distance.source import Source
from .._kmeans.fit import centre_rows, summarise
from .._runtime.arrays import Floats, Ints
from .._runtime.job import Job, Span
from .silhouette import cohesion


class _Nested(NamedTuple):
    source: Source
    partitions: Ints
    order: Ints  # the rows, sorted by their cluster in the finest partition
    bounds: Ints  # where each of those clusters starts


def _squares_to_own(nested: _Nested, rows: Span, job: Job) -> Floats:
    """By partition and row: the sum of squared distances to the row's own cluster."""
    squares = nested.source.whole_rows(rows).take(nested.order, axis=1) ** 2
    by_finest = np.add.reduceat(squares, nested.bounds, axis=1)
    clusters = nested.partitions[:, None, nested.order[nested.bounds]]
    return (by_finest * (nested.partitions[:, slice(*rows), None] == clusters)).sum(axis=2)


def has_centres(array: Any, metric: Any) -> bool:
    """Whether the mean of a cluster's rows gives its sum of squares."""
    if not (as_metric(metric).has_centres and isinstance(array, np.ndarray)):
        return False
    return not (configured(metric).options or has_gaps(array, metric))


def within(
    array: Floats, metric: Any, partitions: Ints, power: int, job: Job
) -> tuple[Floats, int]:
    """For k = 1, 2, ...: the sum over clusters of (sum over pairs of d ** power) / size.

    The sums are to be multiplied by 2 to the exponent returned with them. At power 2 they are sums
    of squares, as in Anderson's (2001) PERMANOVA. Unless the metric is Euclidean, the partitions
    must be cuts of one tree.
    """
    if power == 2 and has_centres(array, metric):
        rows, _, exponent = centre_rows(array)
        sums = [summarise(rows, codes, k + 1)[2].sum() for k, codes in enumerate(partitions)]
        return np.array(sums), 2 * exponent
    if as_metric(metric).has_centres:  # squared Euclidean distances are squares already
        metric = configured(metric)._replace(name="euclidean")
    source = to_source(array, metric, job, power)
    size = np.array([np.bincount(codes)[codes] for codes in partitions])
    if power == 1:
        to_own = cohesion(source, partitions, job).own * (size - 1)
    else:
        order = partitions[-1].argsort(kind="stable")
        bounds = partitions[-1, order].searchsorted(np.arange(len(partitions)))
        nested = _Nested(source, partitions, order, bounds)
        to_own = np.hstack(job.fan_out("sums of squares", _squares_to_own, nested, source.strips()))
    return np.nansum(to_own / size, axis=1) / 2, power * source.exponent


def log_dispersion(array: Floats, metric: Any, partitions: Ints, power: int, job: Job) -> Floats:
    """log W, as in R's clusGap, which takes half of `within`."""
    sums, exponent = within(array, metric, partitions, power, job)
    with np.errstate(divide="ignore"):
        return np.log(sums / 2) + exponent * math.log(2)
