"""Checking two trees, and matching their leaves."""

from collections.abc import Collection, Hashable, Sized
from typing import Any

import numpy as np

from .._runtime.arrays import Ints
from .._tree.tree import Tree, as_tree

Labels = tuple[Collection[Hashable], Collection[Hashable]] | None


def as_pair(Z1: Any, Z2: Any, labels: Labels) -> tuple[Tree, Tree]:
    """Both trees, with the second one's leaves renumbered to match the first one's."""
    first, second = as_tree(Z1, "Z1"), as_tree(Z2, "Z2")
    n = first.n
    if second.n != n:
        raise ValueError(f"The trees differ in size: {n} leaves and {second.n} leaves.")
    if labels is None:
        return first, second
    names = np.concatenate((match(labels, n), np.arange(n, 2 * n - 1)))
    return first, second._replace(left=names[second.left], right=names[second.right])


def match(labels: Any, n: int) -> Ints:
    """For each name of the second list, its place in the first."""
    lengths = [len(names) if isinstance(names, Sized) else None for names in labels]
    if lengths != [n, n]:
        raise ValueError(f"labels must be a pair of lists of {n} names each.")
    first, second = ({name: i for i, name in enumerate(names)} for names in labels)
    for names, places in zip(labels, (first, second)):
        for i, name in enumerate(names):
            if isinstance(name, float | np.floating) and np.isnan(name):
                raise ValueError(f"labels has a missing name at position {i}.")
            if places[name] != i:
                raise ValueError(f"The label {name!r} is used twice, so leaves cannot be matched.")
    for name in second:
        if name not in first:
            raise ValueError(f"The two sets of labels differ: only the second has {name!r}.")
    return np.array([first[name] for name in second])
