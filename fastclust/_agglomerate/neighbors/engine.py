"""What the engines that merge from neighbour lists share: repeated rows, and the last checks."""

import numpy as np

from ..._distance.metrics.differences import Euclidean, SquaredEuclidean
from ..._distance.points import Points
from ..._distance.recover import recover_points
from ..._distance.source import Geometry, Source
from ..._neighbors.search import lists_last_bit
from ..._runtime.arrays import Floats, Ints
from ..._runtime.errors import Fallback
from ..._runtime.job import Job
from ..._runtime.rows import first_copies, split_copies
from ..margin import IGNORE_TIES, ONLY_ROUNDING, ROUNDING, looks_tied, require_clear_order
from ..merges import name_items, raise_to_parts, sort_by_height
from ..plan import Step
from ..rules import Method
from ..stop import Stop
from .bounded import bounded_merges
from .geometric import geometric_merges
from .ordered import ordered_chain_merges
from .spanning import in_scipy_order, spanning_merges
from .survivors import survivor_merges


def neighbor_merges(
    step: Step, source: Source, method: Method, job: Job, stop: Stop, weights: Floats | None
) -> Floats:
    """The merges in order."""
    if step.engine == "spanning" and step.scipy_ties:  # it follows SciPy through ties
        return in_scipy_order(source, job)
    if step.engine == "chain":
        return ordered_chain_merges(source, method, job)
    if step.scipy_ties and looks_tied(source):
        raise Fallback("the first rows have tied neighbours")
    given, rounding = source, ROUNDING
    if step.engine == "spanning":
        source = _for_spanning(source)
    if step.engine == "recovered":
        source, error = recover_points(source, job)
        rounding = ROUNDING._replace(absolute=16 * error)  # a height combines several distances
    if source.geometry is None:
        source = source.fused()
    # Copies of a row join it at height 0, and then act as one item of that size.
    original = source.first_copies()
    items, copies = split_copies(original)
    if step.scipy_ties and len(copies) > 1:
        raise Fallback("several rows repeat, and their order depends on SciPy's whole run")
    joins = np.column_stack((original[copies], copies, np.zeros(len(copies))))
    stop = stop._replace(merges=stop.merges - len(copies))
    if len(items) == 1 or stop.merges <= 0:
        if step.scipy_ties:
            raise Fallback(ONLY_ROUNDING)
        return joins
    sizes = np.ones(source.n) if weights is None else weights.copy()
    if len(copies):
        sizes = np.bincount(original, sizes)[items]

    margin = rounding if step.scipy_ties else IGNORE_TIES
    if step.engine in ("geometric", "recovered", "bounded"):
        engine = bounded_merges if step.engine == "bounded" else geometric_merges
        merges, margin = engine(source, items, method, sizes, margin, job, stop)
    else:
        source = source.renumber(items)[0] if len(copies) else source
        if step.engine == "spanning":
            merges = spanning_merges(source, False, job, stop)
            if given.computed and not lists_last_bit(given):
                merges[:, 2] = given.pairs(*(items[end.astype(np.int64)] for end in merges.T[:2]))
        else:
            merges = survivor_merges(source, method, sizes, margin, job, stop)
    if method.reducible and step.engine != "spanning":
        raise_to_parts(merges, np.zeros(len(items)))
    if step.engine == "recovered":
        _restore_pairs(merges, items, given)
    if len(copies):
        merges = np.concatenate((joins, name_items(merges, items)))
    if method.reducible:
        merges = sort_by_height(merges)
    if step.scipy_ties:
        require_clear_order(merges[:, 2], margin, settled=not method.reducible)
    return merges


def _restore_pairs(merges: Floats, items: Ints, given: Source) -> None:
    """Give each merge of two items, with or without copies, the very distance that the user gave.

    Such a merge is the first in which either of its ends appears.
    """
    ends = merges[:, :2].astype(np.int64)
    debuts = np.unique(ends, return_index=True)[1] // 2
    rows = np.flatnonzero(np.bincount(debuts) == 2)
    merges[rows, 2] = given.pairs(items[ends[rows, 0]], items[ends[rows, 1]])


def _for_spanning(source: Source) -> Source:
    """A source with the same order of distances, and so the same spanning tree, that is quicker.

    Squared gaps part rows whose cosine distance is all rounding. Multiples of a row would still
    differ in their last bits, and tie by the thousand with every other row. They become copies,
    which moves no distance by more than that rounding.
    """
    if (position := source.in_space()) is not None:
        return Points(Euclidean, position)
    if source.geometry is not Geometry.SQUARED_GAPS:
        return source
    position, error = source.embedding()
    if error:
        alike = first_copies(position.astype(np.float32))
        copies = split_copies(alike)[1]
        gaps = position[copies] - position[alike[copies]]
        copies = copies[np.vecdot(gaps, gaps) < 2.0**-100]
        position[copies] = position[alike[copies]]
    return Points(SquaredEuclidean, position, exponent=source.exponent)
