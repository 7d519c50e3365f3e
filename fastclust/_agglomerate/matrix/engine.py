"""Running the matrix engine."""

from functools import partial
from typing import Any

import numpy as np

from ..._distance.source import Source
from ..._runtime.arrays import Floats
from ..._runtime.errors import Fallback
from ..._runtime.job import SLICE, Job, default_workers
from ..._runtime.memory import require_memory
from ..margin import IGNORE_TIES, TIED, Margin
from ..plan import fits_square
from ..rules import NEAREST, Method
from .chain import follow_chain, grow_tree
from .queue import pop_closest
from .scout import scouting
from .square import square_tree
from .table import new_memory, pool_size, room_for

# Rows are computed as needed, to save memory, if that is about as fast as storing all distances.
# On 5,000 tied rows it takes 0.6 of the time at 10 columns, 0.8 at 24 and 1.1 at 48.
# At 10 columns it takes half the time from 2,500 rows; at 1,500 it would save only a millisecond.
_ON_DEMAND_ROWS = 2500
_ON_DEMAND_FEATURES = 24
_SCOUT_ROWS = 5000  # where a scout breaks even; at 3,000 it adds 40%, as the rows stay in cache

ADVICE = (
    "Single, Ward, centroid and median linkage of observations, and average linkage under cosine "
    "distance, need no distance matrix."
)


def _fit_in_memory(source: Source, needed: int, job: Job) -> Source:
    n, stores = source.n, source.features > _ON_DEMAND_FEATURES
    require_memory(needed + 4 * n * n * stores, f"Clustering {n:,} rows", n, ADVICE)
    # A computed source is copied, because the table rearranges its panels.
    return source.stored(job) if stores else source.renumber(np.arange(n))[0]


def matrix_merges(
    source: Source,
    method: Method,
    job: Job,
    sizes: Floats | None = None,
    margin: Margin = IGNORE_TIES,
) -> Floats:
    """SciPy's merges, each after its parts. Items may be clusters already, of the given sizes."""
    n, rule, is_single = source.n, method.rule, method.definition == NEAREST
    if fits_square(n) and sizes is None and margin is IGNORE_TIES and not job.progress:
        data, start, _ = source.stored(job).view
        data = np.ascontiguousarray(data, np.float64)
        return np.array(square_tree(data, start, rule, False)[:, :3])  # type: ignore[index]
    pool = 4 * n + 128 if is_single else pool_size(n)
    source = _fit_in_memory(source, 8 * pool, job) if n >= _ON_DEMAND_ROWS else source.stored(job)
    memory = new_memory(n, pool, sizes)
    steps = SLICE // (4 * n) + 1
    if is_single:
        call: tuple[Any, ...] = grow_tree, source.view, memory, steps
    elif method.reducible:
        call = follow_chain, source.view, memory, rule, margin, steps
    else:
        heap = np.empty(2 * room_for(n), np.int64), np.zeros(3 * room_for(n))
        call = pop_closest, source.view, memory, rule, *heap, steps
    if n >= _SCOUT_ROWS and not is_single and min(job.workers, default_workers()) > 1:
        with scouting(memory, partial(call[0], *call[1:])) as advance:
            finished = job.resume("merging", n - 1, advance)
    else:
        finished = job.resume("merging", n - 1, *call)
    if not finished:
        raise Fallback(TIED)
    return memory[2]
