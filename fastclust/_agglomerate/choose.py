"""The choice of engine."""

from typing import Any

from .._distance.inputs import to_source
from .._distance.scale import restore
from .._runtime.arrays import Floats
from .._runtime.job import Job
from .dense.engine import dense_merges
from .merges import sort_by_height, to_linkage
from .rules import Method


def build_tree(
    array: Floats,
    metric: Any,
    method: Method,
    job: Job,
    options: dict[str, Any] | None = None,
    scipy_ties: bool = True,
) -> Floats:
    source = to_source(array, metric, job, options)
    merges = dense_merges(source, method, job)
    Z = to_linkage(sort_by_height(merges) if method.reducible else merges)
    if method.rooted:
        Z[:, 2] **= 2
    if source.exponent:
        restore(Z[:, 2], source.exponent)
    return Z
