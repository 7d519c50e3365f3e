"""The choice of engine."""

import contextlib
from typing import Any

import numpy as np

from .._distance import formulas
from .._distance.inputs import to_source
from .._distance.scale import restore
from .._distance.source import Points, Source
from .._runtime.arrays import Floats
from .._runtime.job import Job
from .._runtime.memory import require_memory
from .dense.engine import dense_merges
from .margin import IGNORE_TIES, ROUNDING, Margin, Tied, reach, watches_ties
from .merges import name_items, raise_to_parts, sort_by_height, to_linkage
from .rules import AVERAGE, SINGLE, Method

SCIPY_TIES_UP_TO = 20_000  # rows
DENSE_BELOW = 2_000  # rows; there it is about as fast as any, and compiles soonest


def build_tree(array: Floats, metric: Any, method: Method, job: Job) -> Floats:
    """The linkage matrix for what `as_input` returned."""
    return to_linkage(ordered_merges(array, metric, method, job))


def ordered_merges(
    array: Floats,
    metric: Any,
    method: Method,
    job: Job,
    options: dict[str, Any] | None = None,
    scipy_ties: bool = True,
) -> Floats:
    if job.client is not None and not method.reducible:
        raise ValueError(
            "Centroid and median linkage find one merge at a time, so they cannot use a client."
        )
    if callable(metric):  # its distances are stored, and then need a table beside them
        require_memory(7 * len(array) ** 2, f"Clustering {len(array):,} rows", len(array))
    source = to_source(array, metric, job, options, power=2 if method.geometric else 1)
    n, merges = source.n, None
    margin = ROUNDING if scipy_ties and n <= SCIPY_TIES_UP_TO else IGNORE_TIES
    if n >= DENSE_BELOW:
        if not watches_ties(margin) and isinstance(source, Points) and _has_centres(source, method):
            source = source._replace(panels=source.panels[:0].copy())  # only tiles read them
        with contextlib.suppress(Tied):
            merges = sparse_merges(source, method, margin, job)
    if merges is None:
        merges = dense_merges(source, method, job)
        merges = sort_by_height(merges) if method.reducible else merges
    if method.rooted:
        merges[:, 2] **= 2
    if source.exponent:
        restore(merges[:, 2], source.exponent)
    return merges


def _has_centres(source: Source, method: Method) -> bool:
    if not isinstance(source, Points) or source.weights is not None:
        return False
    if method.geometric:
        return isinstance(source, formulas.Euclidean)
    squared = formulas.SquaredEuclidean, formulas.Cosine
    return method.rule == AVERAGE and isinstance(source, squared)


def sparse_merges(source: Source, method: Method, margin: Margin, job: Job) -> Floats | None:
    """The merges in order, or None if only the dense engine applies. May raise Tied."""
    # Imported here, so that small jobs start sooner.
    from .repeats import collapse_repeats, looks_tied
    from .sparse.geometric import geometric_merges
    from .sparse.spanning import spanning_merges
    from .sparse.survivors import survivor_merges

    strict, has_centres = watches_ties(margin), _has_centres(source, method)
    if not (method.reducible or has_centres):
        return None
    # Single linkage follows SciPy through ties. The others must avoid them.
    wary = strict and method.rule != SINGLE
    if wary and looks_tied(source):
        raise Tied
    source, items, sizes, repeats = collapse_repeats(source, enabled=wary or not strict)
    if wary and len(repeats) > 1:  # their order depends on SciPy's whole run
        raise Tied
    if source.n == 1:
        if strict:
            raise Tied
        return repeats
    if method.rule == SINGLE:
        merges = spanning_merges(source, strict, job)
    elif has_centres and isinstance(source, Points):
        merges, margin = geometric_merges(source, method, sizes, margin, job)
    else:
        merges = survivor_merges(source, method, sizes, margin, job)
    if method.reducible and method.rule != SINGLE:
        raise_to_parts(merges, np.zeros(source.n))
    if len(repeats):
        merges = np.concatenate((repeats, name_items(merges, items)))
    if method.reducible:
        merges = sort_by_height(merges)
    if wary:
        heights = merges[:, 2]
        close = method.reducible and (heights[1:] <= reach(margin, heights[:-1])).any()
        if close or margin.absolute > 1e-10 * heights.max():
            raise Tied
    return merges
