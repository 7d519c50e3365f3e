"""Running the dense engine."""

import numpy as np

from ..._distance.formulas import FALLIBLE
from ..._distance.inputs import to_stored
from ..._distance.source import Points, Source
from ..._runtime.arrays import Floats
from ..._runtime.job import SLICE, Job
from ..._runtime.memory import require_memory
from ..heap import new_heap
from ..margin import IGNORE_TIES, Margin, Tied
from ..rules import SINGLE, Method
from .chain import follow_chain, grow_tree
from .queue import pop_closest
from .table import new_table, pool_size

# Rows are computed as needed, to save memory, if that is about as fast as storing all distances.
_ON_DEMAND_ROWS = 2500
_ON_DEMAND_FEATURES = 24

ADVICE = (
    "Single, Ward, centroid and median linkage of observations, and average linkage under cosine "
    "distance, need no distance matrix."
)


def dense_merges(
    source: Source,
    method: Method,
    job: Job,
    sizes: Floats | None = None,
    margin: Margin = IGNORE_TIES,
) -> Floats:
    """SciPy's merges, in the order found. Items may be clusters already, of the given sizes."""
    n = source.n
    needed = 0 if method.rule == SINGLE else 8 * pool_size(n)
    purpose = "Clustering these rows"
    if isinstance(source, Points):
        narrow = source.features <= _ON_DEMAND_FEATURES
        if n >= _ON_DEMAND_ROWS and narrow and not isinstance(source, FALLIBLE):
            source = source.take(np.arange(n))  # the table rearranges the panels
        else:
            require_memory(needed + 4 * n * n, purpose, n, ADVICE)
            source = to_stored(source, job)
    require_memory(needed, purpose, n, ADVICE)
    table = new_table(n, 4 * n + 128 if method.rule == SINGLE else pool_size(n))
    if sizes is not None:
        table.size[:n] = sizes
    steps = SLICE // (4 * n) + 1
    if method.rule == SINGLE:
        job.resume("merging", n - 1, lambda: grow_tree(source, table, steps))
    elif method.reducible:
        chain = np.empty(2 * n, np.int64)
        if not job.resume(
            "merging", n - 1, lambda: follow_chain(source, table, method, margin, chain, steps)
        ):
            raise Tied
    else:
        state = new_heap(n), np.zeros(n, np.int64), np.zeros(len(table.dead))
        job.resume("merging", n - 1, lambda: pop_closest(source, table, method, *state, steps))
    return table.merges
