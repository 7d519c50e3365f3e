"""The memory for a matrix of the clusters that neighbour lists leave."""

import math

from ..._runtime.memory import require_memory
from ..matrix.engine import ADVICE
from ..matrix.table import pool_size

# Clusters. Their matrix takes 1 GB, and the matrix engine two thirds as much again. This does not
# follow the free memory, or the last bits of a tree would.
MOST_STORED = 16_000


def require_room(n: int, clusters: int) -> None:
    """Refuse n rows if the matrix of their clusters cannot fit, before the pass that fills it.

    Clusters are no fixed share of the rows, so the number that would fit assumes that none merge,
    and that their matrix is still held while three quarters of them get the next one.
    """
    size = 4 * clusters**2 + 8 * pool_size(clusters)
    purpose = f"Clustering {n:,} rows, with a matrix of about {clusters:,} clusters,"
    require_memory(size, purpose, math.isqrt(size // 8), ADVICE)
