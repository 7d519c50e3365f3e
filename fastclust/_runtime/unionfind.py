"""Disjoint sets inside kernels."""

import numpy as np

from .arrays import Ints
from .jit import helper


@helper
def find(parent: Ints, item: int) -> int:
    """The root of `item`, halving the path to it."""
    above = parent[np.uint64(item)]
    while above != item:
        grandparent = parent[np.uint64(above)]
        parent[np.uint64(item)] = grandparent
        item, above = grandparent, parent[np.uint64(grandparent)]
    return item
