"""What the engines that merge from neighbour lists share: repeated rows, and the last checks."""

import numpy as np

from ..._distance.source import Source
from ..._runtime.arrays import Floats
from ..._runtime.errors import Fallback
from ..._runtime.job import Job
from ..margin import IGNORE_TIES, ROUNDING, TIED, Margin, looks_tied, tie_bound
from ..merges import name_items, raise_to_parts, sort_by_height
from ..plan import Step
from ..rules import Method
from .geometric import geometric_merges
from .spanning import spanning_merges
from .survivors import survivor_merges

_ONLY_ROUNDING = "the heights are too small beside the rounding of the rows"


def neighbor_merges(step: Step, source: Source, method: Method, job: Job) -> Floats:
    """The merges in order."""
    if step.engine == "spanning" and step.scipy_ties:  # it follows SciPy through ties
        return sort_by_height(spanning_merges(source, True, job))
    if step.scipy_ties and looks_tied(source):
        raise Fallback("the first rows have tied neighbours")
    # Copies of a row join it at height 0, and then act as one item of that size.
    original = source.first_copies()
    is_first = original == np.arange(source.n)
    items, copies = np.flatnonzero(is_first), np.flatnonzero(~is_first)
    if step.scipy_ties and len(copies) > 1:
        raise Fallback("several rows repeat, and their order depends on SciPy's whole run")
    joins = np.column_stack((original[copies], copies, np.zeros(len(copies))))
    if len(items) == 1:
        if step.scipy_ties:
            raise Fallback(_ONLY_ROUNDING)
        return joins
    sizes = np.ones(source.n)
    if len(copies):
        source, sizes = source.renumber(items)[0], np.bincount(original)[items].astype(float)

    margin = ROUNDING if step.scipy_ties else IGNORE_TIES
    if step.engine == "spanning":
        merges = spanning_merges(source, False, job)
    elif step.engine == "geometric":
        merges, margin = geometric_merges(source, method, sizes, margin, job)
    else:
        merges = survivor_merges(source, method, sizes, margin, job)
    if method.reducible and step.engine != "spanning":
        raise_to_parts(merges, np.zeros(source.n))
    if len(copies):
        merges = np.concatenate((joins, name_items(merges, items)))
    if method.reducible:
        merges = sort_by_height(merges)
    if step.scipy_ties:
        _require_clear_order(merges[:, 2], method, margin)
    return merges


def _require_clear_order(heights: Floats, method: Method, margin: Margin) -> None:
    # Sorting by height gives SciPy's order of rows only if no two heights are close.
    if method.reducible and (heights[1:] <= tie_bound(margin, heights[:-1])).any():
        raise Fallback(TIED)
    if margin.absolute > 1e-10 * heights.max():
        raise Fallback(_ONLY_ROUNDING)
