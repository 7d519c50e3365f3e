"""Each item's k nearest neighbours, and a limit below which no other item lies."""

import math
from typing import NamedTuple

import numpy as np

from .._runtime.arrays import Floats, Ints
from .._runtime.jit import helper, kernel
from .._runtime.simd import LANES, bits, first_bit, highest, load, lowest, maximum, minimum


class Lists(NamedTuple):
    """A list is unsorted, and keeps the least (value, index) whatever the order of offers."""

    value: Floats  # k for each item: the distance or a lower bound on it; infinite if unused
    index: Ints
    limit: Floats
    worst: Ints  # by item: the entry to replace next, or minus the number still unused
    k: int  # a multiple of LANES, at most 64


def new_lists(n: int, k: int) -> Lists:
    value, limit = np.full(n * k, math.inf), np.full(n + 2 * LANES, math.inf)
    return Lists(value, np.zeros(n * k, np.int32), limit, np.full(n, -k, np.int32), k)


@helper
def clear(lists: Lists, item: int, limit: float) -> None:
    for entry in range(item * lists.k, (item + 1) * lists.k):
        lists.value[np.uint64(entry)] = math.inf
    lists.limit[item], lists.worst[item] = limit, -lists.k


@helper
def _entry_of(lists: Lists, first: int, value: float, direction: int) -> int:
    """The entry with this value; of several, that of highest (direction 1) or lowest (-1) index."""
    tied = 0
    for entry in range(0, lists.k, LANES):
        tied |= bits(load(lists.value, first + entry) == value) << entry
    found = first_bit(tied)
    while tied & (tied - 1) and value < math.inf:
        tied &= tied - 1
        if direction * (lists.index[first + first_bit(tied)] - lists.index[first + found]) > 0:
            found = first_bit(tied)
    return found


@helper
def front(lists: Lists, item: int) -> int:
    """The entry of least value."""
    first = item * lists.k
    least = load(lists.value, first)
    for entry in range(LANES, lists.k, LANES):
        least = minimum(least, load(lists.value, first + entry))
    return first + _entry_of(lists, first, lowest(least), -1)


@helper
def offer(lists: Lists, item: int, other: int, value: float) -> None:
    at, first = np.uint64(item), item * lists.k
    worst = lists.worst[at]
    entry = np.uint64(first + (worst if worst >= 0 else worst + lists.k))
    if value >= lists.limit[at] and (
        value > lists.limit[at] or worst < 0 or other >= lists.index[entry]
    ):
        return
    lists.value[entry], lists.index[entry] = value, other
    if worst < -1:
        lists.worst[at] = worst + 1
        return
    greatest = load(lists.value, first)
    for more in range(LANES, lists.k, LANES):
        greatest = maximum(greatest, load(lists.value, first + more))
    limit = highest(greatest)
    lists.limit[at], lists.worst[at] = limit, _entry_of(lists, first, limit, 1)


@kernel
def _absorb(lists: Lists, more: Lists) -> None:
    for entry in range(len(more.value)):
        offer(lists, entry // lists.k, more.index[entry], more.value[entry])


def combine(first: Lists, second: Lists) -> Lists:
    """The lists that searching both sets of pairs would have given."""
    lists, more = (Lists(*map(np.array, part[:4]), part.k) for part in (first, second))
    _absorb(lists, more)
    return lists
