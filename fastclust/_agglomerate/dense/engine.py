"""Running the dense engine."""

from functools import partial
from typing import Any

import numpy as np

from ..._distance.inputs import to_stored
from ..._distance.source import Points, Source
from ..._runtime.arrays import Floats
from ..._runtime.job import SLICE, Job, default_workers
from ..._runtime.memory import require_memory
from ..margin import IGNORE_TIES, Margin, Tied
from ..rules import SINGLE, Method
from .chain import follow_chain, grow_tree
from .queue import pop_closest
from .scout import scouting
from .table import new_memory, pool_size

# Rows are computed as needed, to save memory, if that is about as fast as storing all distances.
_ON_DEMAND_ROWS = 2500
_ON_DEMAND_FEATURES = 24
_SCOUT_ROWS = 3000  # below this the rows stay in cache

ADVICE = (
    "Single, Ward, centroid and median linkage of observations, and average linkage under cosine "
    "distance, need no distance matrix."
)


def _fit_in_memory(source: Source, needed: int, job: Job) -> Source:
    n, purpose = source.n, f"Clustering {source.n:,} rows"
    if not isinstance(source, Points):
        require_memory(needed, purpose, n, ADVICE)
        return source
    if source.features <= _ON_DEMAND_FEATURES:
        require_memory(needed, purpose, n, ADVICE)
        return source.take(np.arange(n))  # the table rearranges the panels
    require_memory(needed + 4 * n * n, purpose, n, ADVICE)
    return to_stored(source, job)


def dense_merges(
    source: Source,
    method: Method,
    job: Job,
    sizes: Floats | None = None,
    margin: Margin = IGNORE_TIES,
) -> Floats:
    """SciPy's merges, in the order found. Items may be clusters already, of the given sizes."""
    n, rule = source.n, method.rule
    pool = 4 * n + 128 if rule == SINGLE else pool_size(n)
    if n >= _ON_DEMAND_ROWS:
        source = _fit_in_memory(source, 8 * pool, job)
    elif isinstance(source, Points):
        source = to_stored(source, job)
    memory = new_memory(n, pool, sizes)
    steps = SLICE // (4 * n) + 1
    if rule == SINGLE:
        call: tuple[Any, ...] = grow_tree, source, memory, steps
    elif method.reducible:
        call = follow_chain, source, memory, *method, *margin, steps
    else:
        heap = np.empty(2 * n + 32, np.int64), np.zeros(3 * n + 48)
        call = pop_closest, source, memory, *method, *heap, steps
    if n >= _SCOUT_ROWS and rule != SINGLE and min(job.workers, default_workers()) > 1:
        with scouting(memory, partial(call[0], *call[1:])) as advance:
            finished = job.resume("merging", n - 1, advance)
    else:
        finished = job.resume("merging", n - 1, *call)
    if not finished:
        raise Tied
    return memory[2]
