"""The merges below a cut, found separately in sets of rows that no such merge can join.

Under a reducible rule, two clusters are no nearer than their nearest two members. So merges up to
a height stay inside the connected components of the pairs within that height.
"""

import logging

import numpy as np

from .._agglomerate.build import ordered_merges
from .._agglomerate.merges import name_items
from .._agglomerate.plan import GAVE_UP, RUNNING, Ties, splits_first, takes_any_ties
from .._agglomerate.rules import FARTHEST, NEAREST
from .._agglomerate.stop import Stop
from .._neighbors.cells import evenly
from .._neighbors.centres import Subset, to_score
from .._neighbors.components import separate
from .._runtime.arrays import Floats, Ints
from .._runtime.errors import Fallback
from .._runtime.job import Job
from .rows import Rows, batches, map_parts

_log = logging.getLogger("fastclust")

_BATCH = 96  # rows of small components that go to an engine together
# One row in this many is tried first. If a third of that sample forms one set, splitting is no use:
# on embeddings, nine tenths of all the rows then form one.
_SAMPLED = 16


def merges_below(rows: Rows, stop: Stop, ties: Ties, job: Job) -> Floats:
    """Each merge comes after those of its parts."""
    if takes_any_ties(rows.n, ties):
        stop = stop._replace(height=max(stop.height, rows.rounding))
    if not rows.stored and splits_first(rows.array.shape, rows.geometry, rows.method, ties, stop):
        _log.debug(RUNNING, "split", "merges stay within sets of near rows")
        try:
            return _by_components(rows, stop, job)
        except Fallback as reason:
            _log.debug(GAVE_UP, "split", str(reason))
    whole = rows.whole(job)
    return ordered_merges(whole, rows.method, ties, job, stop=stop, weights=rows.weights)[0]


def _by_components(rows: Rows, stop: Stop, job: Job) -> Floats:
    unit = rows.take(np.arange(1)).unit
    # Light rows merge lower than their distance under Ward's rule.
    lightest = rows.weights.height_exponent(rows.method) if rows.weights else 0
    with np.errstate(over="ignore", under="ignore"):
        score = float(to_score(unit, np.ldexp(stop.height, -lightest)))
    sample = Subset(rows, evenly(rows.n, rows.n // _SAMPLED + 2))
    if 3 * np.bincount(separate(sample, score, job.inner())).max() > sample.n:
        raise Fallback("one set would hold nearly all the rows")
    label = separate(rows, score, job)
    label[np.bincount(label)[label] == 1] = -1
    if rows.method.definition not in (NEAREST, FARTHEST):
        # A set may get another engine than the whole would, which rounds a mean otherwise. A
        # threshold that is a height of the whole tree must still admit that merge.
        stop = stop._replace(height=stop.height * (1 + 2.0**-46) + rows.rounding)

    def merge(items: Ints, job: Job) -> Floats:
        part, weights = rows.part(items), rows.weights.take(items) if rows.weights else None
        merges = ordered_merges(part, rows.method, "any", job, stop=stop, weights=weights)[0]
        return name_items(merges, items)

    found = map_parts("small sets", merge, batches(label, _BATCH), job)
    return np.concatenate([np.empty((0, 3)), *found])
