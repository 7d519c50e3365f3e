"""Carrying out a plan."""

import logging
import math
from typing import Any

import numpy as np

from .._distance.inputs import to_source
from .._distance.scale import just_above, restore
from .._distance.source import Source
from .._runtime.arrays import Floats, Ints
from .._runtime.errors import Fallback
from .._runtime.job import Job
from .._runtime.memory import require_memory
from .matrix.engine import matrix_merges
from .merges import sort_by_height, to_linkage
from .plan import GAVE_UP, RUNNING, Step, Ties, plan
from .rules import Method
from .small import small_tree
from .stop import NEVER, Stop
from .weights import Weights, weighed
lazy from .graph.engine import graph_merges
lazy from .graph.sparse import connected_merges, sparse_merges
lazy from .neighbors.engine import neighbor_merges

_log = logging.getLogger("fastclust")


def build_tree(
    array: Any,
    metric: Any,
    method: Method,
    job: Job,
    ties: Ties = "scipy",
    weights: Weights | None = None,
) -> Floats:
    """The linkage matrix for what `as_input` returned."""
    usual = weights is None and job.client is None and ties in ("scipy", "any")
    if usual and (Z := small_tree(array, metric, method, None, job.progress)) is not None:
        return Z
    source = source_for(method, array, metric, job, weights)
    return to_linkage(ordered_merges(source, method, ties, job, weights=weights)[0])


def require_suited(name: str, method: Method, metric: Any) -> None:
    if not method.suits(metric):
        raise ValueError(
            f"`method={name}` requires the distance metric to be Euclidean. To apply its formula "
            "to other distances anyway, pass pdist(X, metric)."
        )


def source_for(
    method: Method, array: Any, metric: Any, job: Job, weights: Weights | None = None
) -> Source:
    if job.client is not None and not method.reducible:
        raise ValueError(
            f"{method.name.title()} linkage finds one merge at a time, so it cannot use a client."
        )
    if callable(metric):  # its distances are stored, and then need a table beside them
        require_memory(7 * len(array) ** 2, f"Clustering {len(array):,} rows", len(array))
    # One power more leaves room to multiply by weights.
    return to_source(array, metric, job, (2 if method.geometric else 1) + (weights is not None))


def ordered_merges(
    source: Source,
    method: Method,
    ties: Ties,
    job: Job,
    edges: Ints | None = None,
    stop: Stop = NEVER,
    weights: Weights | None = None,
) -> tuple[Floats, Step]:
    """The merges in the order of the tree's rows, and the step of the plan that made them."""
    exponent, sizes = source.exponent, None
    if weights is not None:
        exponent += weights.height_exponent(method)
        method, sizes = weighed(method, weights)
    scaled = stop if stop is NEVER else _in_engine_units(stop, exponent, method)
    for step in plan(source, method, ties, edges is not None, sizes is not None):
        _log.debug(RUNNING, step.engine, step.reason)
        try:
            merges = _run(step, source, method, job, edges, scaled, sizes)
            break
        except Fallback as reason:
            _log.debug(GAVE_UP, step.engine, str(reason))
    if stop is not NEVER:
        merges = merges[: scaled.count(merges)]
    if method.as_squares:
        merges[:, 2] **= 2
    if exponent:
        restore(merges[:, 2], exponent)
    return merges if stop is NEVER else merges[: stop.count(merges)], step


def _in_engine_units(stop: Stop, exponent: int, method: Method) -> Stop:
    with np.errstate(over="ignore", under="ignore"):
        height = float(np.ldexp(stop.height, -exponent))
    return stop._replace(height=just_above(math.sqrt(height) if method.as_squares else height))


def _run(
    step: Step,
    source: Source,
    method: Method,
    job: Job,
    edges: Ints | None,
    stop: Stop,
    sizes: Floats | None,
) -> Floats:
    if step.engine == "matrix":
        merges = matrix_merges(source, method, job, sizes)
        return sort_by_height(merges) if method.reducible else merges
    if step.engine == "sparse" and edges is not None:
        return connected_merges(source, edges, method, sizes, step.scipy_ties, job)
    if step.engine == "sparse":
        return sparse_merges(source, method, sizes, stop, job)
    if step.engine == "graph":
        assert edges is not None
        return graph_merges(source, edges, method, sizes, job)
    # SciPy's order of ties below a cut can depend on the merges above it.
    return neighbor_merges(step, source, method, job, NEVER if step.scipy_ties else stop, sizes)
