"""Complete, average and weighted linkage in few dimensions: centres bound, and members decide.

Take clusters with centres a and b, and mean squared radii u and v. Their mean distance is at least
|a - b|, by Jensen's inequality. Their greatest is at least the root of their mean square,
sqrt(|a - b|^2 + u + v). So the geometric engine's search leaves only a few candidates, whose exact
distances come from their members.
"""

import numpy as np

from ..._distance.source import Source
from ..._neighbors.centres import Contents, Unit, as_centres
from ..._neighbors.kdtree import kd_order
from ..._neighbors.search import Search
from ..._runtime.arrays import Floats, Ints
from ..._runtime.job import Job
from ..._runtime.memory import require_memory
from ..margin import Margin
from ..matrix.engine import matrix_merges
from ..merges import name_items, number_joined
from ..rules import FARTHEST, Method
from ..stop import Stop
from .clusters import Geometric, new_members
from .farthest import Subtrees, farthest_matrix, new_subtrees
from .geometric import merge_centres
from .means import mean_matrix
from .room import MOST_STORED, require_room

# A mean reads its pairs one at a time, and about 14 means are taken for each merge. So one
# vectorised pass over all pairs takes over at this many clusters. If this share of the pairs is
# joined sooner, as where one cluster takes in the others, it does so at MOST_STORED clusters.
_FEW_MEANS, _JOINED_SHARE = 2500, 0.002
# Clusters. On a sphere, the boxes of larger ones prune little, so no pair should be searched twice.
_FEW_FARTHEST = 64


def bounded_merges(
    source: Source, items: Ints, method: Method, sizes: Floats, margin: Margin, job: Job, stop: Stop
) -> tuple[Floats, Margin]:
    """The merges, by place in `items`, and a margin that covers the rounding of the centres too."""
    n, d, farthest = len(items), source.features, method.definition == FARTHEST
    require_memory(n * (80 * d + 450), f"Clustering {n:,} rows")
    order = kd_order(source.embedding(items)[0], job)  # so that members lie together in memory
    source, sizes, own = source.renumber(items[order])[0], sizes[order], np.arange(n)
    position = source.embedding(own)[0]
    members = new_subtrees(position) if farthest else new_members(source, method, sizes.copy(), own)
    centres = as_centres(position, Unit(squared=True))._replace(contents=Contents(own, members))
    search = Search(Geometric(method.rule, sizes, own, centres), job)

    def enough(clusters: int) -> bool:
        if isinstance(members, Subtrees):
            return clusters <= _FEW_FARTHEST
        costly = members.joined[0] > _JOINED_SHARE * n * n / 2
        return clusters <= (MOST_STORED if costly else min(_FEW_MEANS, n // 4))

    merges, margin = merge_centres(search, method, 0.0, margin, job, stop, enough)
    # These go on to the top even if there is a stop, and the caller drops the merges above it.
    if len(live := search.items.item) > 1:
        require_room(n, len(live))
        if isinstance(members, Subtrees):
            matrix = farthest_matrix(members, live, job)
        else:
            matrix = mean_matrix(source, members.weight, number_joined(merges, n), live, job)
        last = matrix_merges(matrix, method, job, search.items.size, margin)
        merges = np.concatenate((merges, name_items(last, live)))
    return name_items(merges, order), margin
