"""The linkage methods and their Lance-Williams updates."""

from typing import Any, Literal, NamedTuple

from .._runtime.jit import helper
from .._runtime.simd import Vec, maximum, minimum, sqrt

MethodName = Literal[
    "single",
    "complete",
    "average",
    "weighted",
    "centroid",
    "median",
    "ward",
    "ward.D",
    "ward.D2",
    "mcquitty",
]

SINGLE, COMPLETE, AVERAGE, WEIGHTED, WARD, CENTROID, MEDIAN = range(7)


class Method(NamedTuple):
    rule: int
    # R applies some rules to distances as if they were squares. That is the same as clustering
    # their square roots, and squaring the heights.
    rooted: bool = False

    @property
    def reducible(self) -> bool:
        """Whether a merge never brings a cluster nearer, so that the order of merges is free."""
        return self.rule <= WARD

    @property
    def geometric(self) -> bool:
        """Whether the rule is defined by Euclidean centres."""
        return self.rule >= WARD and not self.rooted


METHODS = {
    "single": Method(SINGLE),
    "complete": Method(COMPLETE),
    "average": Method(AVERAGE),
    "weighted": Method(WEIGHTED),
    "centroid": Method(CENTROID),
    "median": Method(MEDIAN),
    "ward": Method(WARD),
    "ward.D": Method(WARD, rooted=True),
    "ward.D2": Method(WARD),
    "mcquitty": Method(WEIGHTED),
}


def as_method(name: Any) -> Method:
    if not isinstance(name, str) or name not in METHODS:
        raise ValueError(f"Invalid method: {name}. Choose from {', '.join(METHODS)}.")
    return METHODS[name]


@helper
def update(rule: int, dx: Vec, dy: Vec, dxy: float, nx: float, ny: float, ni: Vec) -> Vec:
    """The distance from the union of x and y to cluster i, for one i or a vector of them.

    The order of operations is SciPy's, because rounding decides ties.
    """
    if rule == AVERAGE:
        return (nx * dx + ny * dy) / (nx + ny)
    # Adding 0 keeps LLVM from storing these through a mask, which is slow.
    if rule == COMPLETE:
        return maximum(dx, dy) + 0.0
    if rule == SINGLE:
        return minimum(dx, dy) + 0.0
    if rule == WEIGHTED:
        return 0.5 * (dx + dy)
    if rule == WARD:
        t = 1.0 / (nx + ny + ni)
        square = (ni + nx) * t * dx * dx + (ni + ny) * t * dy * dy - ni * t * dxy * dxy
    elif rule == CENTROID:
        square = (nx * dx * dx + ny * dy * dy - (nx * ny * dxy * dxy) / (nx + ny)) / (nx + ny)
    else:
        square = 0.5 * (dx * dx + dy * dy) - 0.25 * dxy * dxy
    return sqrt(square)
