"""`pdist` and `squareform`, for code that reaches them as `scipy.cluster.hierarchy.distance`."""

from ._distance.pdist import pdist
from ._distance.squareform import squareform

__all__ = ["pdist", "squareform"]


def __getattr__(name: str) -> object:
    raise AttributeError(
        f"module {__name__!r} has no attribute {name!r}. It has only pdist and squareform; "
        "import the rest from scipy.spatial.distance."
    )
