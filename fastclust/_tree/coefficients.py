"""Kaufman and Rousseeuw's (1990) measures of how much structure a tree has."""

import math
from typing import Any

from .tree import as_tree


def agglomerative_coefficient(Z: Any) -> float:
    """The mean over leaves of 1 - (height of its first merge) / (height of the last merge).

    It is NaN if the last merge is at height 0.
    """
    tree = as_tree(Z)
    if tree.height[-1] == 0:
        return math.nan
    leaves = (tree.left < tree.n).astype(float) + (tree.right < tree.n)
    return float(1 - leaves @ (tree.height / tree.height[-1]) / tree.n)


def divisive_coefficient(Z: Any) -> float:
    """The same measure for a `diana` tree, whose heights are the diameters of what it splits."""
    return agglomerative_coefficient(Z)
