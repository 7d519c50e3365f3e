"""The textbook algorithms in plain NumPy, to read and to test other code against.

Nothing here uses the rest of fastclust, so agreement between the two is evidence. `strategies`
needs Hypothesis, and is imported when first used.
"""

import importlib as _importlib
import typing as _typing

from ._agreement import bakers_gamma, cophenetic_correlation, fowlkes_mallows
from ._check import check_linkage
from ._kinds import filled_distances, gower_distances, pairwise_distances
from ._linkage import linkage
from ._pca import Components, pca

__all__ = [
    "Components",
    "bakers_gamma",
    "check_linkage",
    "cophenetic_correlation",
    "filled_distances",
    "fowlkes_mallows",
    "gower_distances",
    "linkage",
    "pairwise_distances",
    "pca",
]

if _typing.TYPE_CHECKING:
    from . import strategies as strategies
else:

    def __getattr__(name: str) -> object:
        if name == "strategies":
            return _importlib.import_module(".strategies", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
