"""What `cluster` and `report` both say when clusters should not be taken at face value."""

from collections.abc import Callable, Iterator
from typing import Any

from .._analysis.cautions import can_miss_groups, rows_split_off, search_ended_early
from .._analysis.choose_k import ChosenK
from .._analysis.structure import Structure
from .._runtime.arrays import Ints
from .messages import count, listing

_NO_GROUPS = {
    Structure.NOISE: (
        "There is no evidence of groups: the rows divide no better than noise with the same "
        "values in each column, so the clusters may be arbitrary."
    ),
    Structure.CLOUD: (
        "There is no clear evidence of groups: the rows divide better than noise, but no better "
        "than one cloud with the same correlations. The clusters may be slices of a gradient, or "
        "groups too weak to confirm."
    ),
}


def no_groups(structure: Structure | None, n: int) -> str:
    """The caution that comes before any other, or nothing if it does not apply."""
    if structure is None or structure is Structure.GROUPS:
        return ""
    few = f" With only {n} rows, even real groups can be missed." if can_miss_groups(n) else ""
    return _NO_GROUPS[structure] + few


def about_the_cut(
    labels: Ints, name_of: Callable[[int], Any], chosen: ChosenK | None
) -> Iterator[str]:
    """`chosen` is the search that gave the labels, unless the user said where to cut."""
    if labels.all() and (apart := rows_split_off(labels)):
        names = listing([name_of(row) for row in apart[:6]], 6, len(apart))
        yield (
            f"This cut only splits {count(len(apart), 'outlying row')} ({names}) from the rest, "
            "which is no evidence of groups among the others. To look for those, leave these rows "
            "out or ask for more clusters."
        )
    if chosen and search_ended_early(chosen, len(labels)):
        yield (
            f"The silhouette is greatest at {chosen.k} clusters, the last number tried, so that is "
            "only where the search ended. A larger number, given with -k, may fit better."
        )
