"""Which engine builds a tree, and why. Nothing else chooses one.

A plan lists the engines to try in turn. All are exact, so they differ only in cost and in how they
break ties:

- "matrix" takes SciPy's own steps on rows of distances, so it has SciPy's ties. It needs quadratic
  memory, and never gives up.
- "spanning", "geometric", "bounded" and "survivors" merge from lists of nearest neighbours, in
  another order. If they are to give SciPy's tree, they raise `Fallback` where that order could
  matter: on tied or nearly tied distances and on several repeated rows ("spanning" only on more
  ties than a list holds), and where rounding leaves their lists too loose to be quick. Otherwise
  they never give up.
- "recovered" finds the points behind stored distances, and is then "geometric". It also gives up if
  they are not those of points in few dimensions.
- "chain" merges from lists in SciPy's own order, which costs more searches. It follows SciPy
  through repeated rows and ties, and gives up where too many clusters tie, or too large ones.
- "sparse" merges along the edges of a graph in about linear time: the stored pairs of sparse
  distances, or the edges of a connectivity graph, where it gives up on ties to keep scikit-learn's.
- "graph" takes scikit-learn's own steps along given edges.

`cluster` may first "split" the rows into sets that no merge below its threshold can join.

To see the choice, and any fallback, set the logger "fastclust" to DEBUG.
"""

import math
from typing import Literal, NamedTuple

from .._distance.source import Geometry, Source
from .rules import FARTHEST, MEAN, NEAREST, Method
from .stop import Stop

Ties = Literal["scipy", "any"]
Engine = Literal[
    "matrix",
    "spanning",
    "geometric",
    "recovered",
    "bounded",
    "survivors",
    "chain",
    "sparse",
    "graph",
]

# Rows. Above this, SciPy's order of ties could need gigabytes, and SciPy itself takes a minute.
SCIPY_TIES_UP_TO = 20_000
# Rows. For average linkage the matrix engine is 3 times as fast as lists at 1,000 rows, and about
# level from 2,000 to 4,000. It also compiles in half the time.
MATRIX_BELOW = 2_000
# Rows. Below this the matrix engine keeps a whole square, which is level with its table at 500.
SQUARE_BELOW = 400
# Rows, which each column doubles. Bounds are level with the survivors engine for complete linkage
# at 5,000 x 3 and 11,000 x 5, and take twice as long at 40,000 x 8. Average needs twice the rows.
BOUNDED_FROM = 750
_BOUNDED_COLUMNS = 8
RECOVER_FROM = 4_000  # rows; the matrix is level at 3,000 x 10, and twice as slow at 10,000
_SPLIT_ABOVE = 24  # columns; with no more, the neighbour search may find a kd-tree quicker


class Step(NamedTuple):
    engine: Engine
    reason: str
    scipy_ties: bool = False  # whether to give up rather than break a tie otherwise than SciPy


RUNNING, GAVE_UP = "Running the %s engine: %s.", "The %s engine gave up: %s."  # for the log
FEW_ROWS = Step("matrix", "there are few rows", True)


def plan(
    source: Source, method: Method, ties: Ties, along_edges: bool = False, weighted: bool = False
) -> tuple[Step, ...]:
    """The engines to try. Only the source's size and kind count, never its values."""
    if ties not in ("scipy", "any"):
        raise ValueError(f'ties must be "scipy" or "any", not {ties!r}.')
    if weighted:  # neither SciPy nor scikit-learn takes weights, so there are no ties to match
        ties = "any"
    if along_edges:
        last = Step("graph", "only connected clusters may merge")
        if method.definition not in (FARTHEST, MEAN):
            return (last,)
        return Step("sparse", "a merge changes only the edges that meet", ties == "scipy"), last
    if source.absent is not None and method.definition in (NEAREST, FARTHEST, MEAN):
        return (Step("sparse", "clusters with no stored pair are as far apart as any can be"),)
    if source.n < MATRIX_BELOW:
        return (FEW_ROWS,)
    if method.definition == NEAREST:
        first = Step("spanning", "single linkage is a minimum spanning tree")
    elif has_centres(source.geometry, method):
        first = Step("geometric", "a cluster's centre, size and variance give all its distances")
    elif _bounds_prune(source, method):
        first = Step("bounded", "in few columns, centres rule out all but a few neighbours")
    elif method.reducible:  # complete, average, weighted, ward.D, and Ward of stored distances
        first = Step("survivors", "mutually nearest clusters may merge in any order")
    else:  # centroid and median without centres, and flexible
        last = Step("matrix", "merges must come in order, and there are no centres", True)
        if source.computed or not method.geometric or source.n < RECOVER_FROM:
            return (last,)
        reason = "Euclidean distances in few dimensions give back their points"
        return Step("recovered", reason, not takes_any_ties(source.n, ties)), last
    if takes_any_ties(source.n, ties):
        return (first,)
    if source.discrete and first.engine != "spanning":
        return (Step("matrix", "the distances are sure to tie", True),)
    steps = [first._replace(scipy_ties=True)]
    if first.engine == "geometric" and method.reducible:
        steps.append(Step("chain", "it takes SciPy's steps through ties", True))
    return *steps, Step("matrix", "it takes SciPy's own steps", True)


def splits_first(
    shape: tuple[int, ...], geometry: Geometry | None, method: Method, ties: Ties, stop: Stop
) -> bool:
    """Whether `cluster` first splits observations of this shape into sets, each with its own plan.

    That takes one pass over all pairs, and no float64 copy of the rows.
    """
    n, features = shape
    applies = geometry is not None and method.reducible and stop.height < math.inf
    return applies and takes_any_ties(n, ties) and n >= MATRIX_BELOW and features > _SPLIT_ABOVE


def fits_square(n: int) -> bool:
    """Whether the plan is FEW_ROWS, and the matrix a square. `small.py` needs to ask no more."""
    return n < SQUARE_BELOW and n < MATRIX_BELOW


def takes_any_ties(n: int, ties: Ties) -> bool:
    return ties == "any" or n > SCIPY_TIES_UP_TO


def _bounds_prune(source: Source, method: Method) -> bool:
    if source.geometry is not Geometry.GAPS or method.definition not in (FARTHEST, MEAN):
        return False
    d, least = source.features, BOUNDED_FROM * (2 if method.definition == MEAN else 1)
    return d <= _BOUNDED_COLUMNS and source.n >= least * 2**d


def has_centres(geometry: Geometry | None, method: Method) -> bool:
    """Stored distances have no geometry, and neither has a metric with weights."""
    if method.geometric:  # Ward, centroid and median, under Euclidean distance
        return geometry is Geometry.GAPS
    # Average linkage, under squared Euclidean, cosine or correlation distance.
    return method.definition == MEAN and method.by_size and geometry is Geometry.SQUARED_GAPS
