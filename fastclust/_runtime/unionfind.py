"""Disjoint sets inside kernels."""

import numpy as np

from .arrays import Ints
from .atomics import replace
from .jit import helper, kernel


@helper
def find(parent: Ints, item: int) -> int:
    """The root of `item`, halving the path to it."""
    above = parent[np.uint64(item)]
    while above != item:
        grandparent = parent[np.uint64(above)]
        parent[np.uint64(item)] = grandparent
        item, above = grandparent, parent[np.uint64(grandparent)]
    return item


@helper
def unite(parent: Ints, a: int, b: int) -> None:
    """Join two sets under the lower root. Several threads may do so at once."""
    while True:
        a, b = find(parent, a), find(parent, b)
        if a == b or replace(parent, max(a, b), max(a, b), min(a, b)):
            return


@kernel
def unite_all(parent: Ints, first: Ints, second: Ints) -> None:
    for at in range(len(first)):
        unite(parent, first[at], second[at])


@kernel
def _number(parent: Ints, label: Ints) -> None:
    count = 0
    for item in range(len(parent)):
        label[item] = count
        count += parent[item] == item
    for item in range(len(parent)):
        label[item] = label[find(parent, item)]


def number_sets(parent: Ints) -> Ints:
    """Each item's set, numbered from 0 in order of the roots."""
    label = np.empty(len(parent), np.int64)
    _number(parent, label)
    return label
