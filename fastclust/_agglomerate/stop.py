"""Where merging may end, when only flat clusters are wanted."""

import math
from typing import NamedTuple

import numpy as np

from .._distance.scale import just_above
from .._runtime.arrays import Floats


class Stop(NamedTuple):
    """Only merges up to this height are wanted, and only this many. An engine may give more."""

    height: float = math.inf
    merges: float = math.inf

    def ceiling(self, found: list[Floats]) -> float:
        """Under a reducible rule, no wanted merge is higher, if these are in the tree."""
        if sum(map(len, found)) < self.merges:
            return self.height
        heights, last = np.concatenate([merges[:, 2] for merges in found]), int(self.merges) - 1
        return min(self.height, just_above(float(np.partition(heights, last)[last])))

    def count(self, merges: Floats) -> int:
        """How many of the first rows of a tree are wanted."""
        return int(min(self.merges, len(merges), *np.flatnonzero(merges[:, 2] > self.height)[:1]))


NEVER = Stop()
