"""Each item's k nearest neighbours, and a limit below which no other item lies."""

import copy
import math
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic

from .._runtime import simd
from .._runtime.arrays import Floats, Ints
from .._runtime.jit import helper, kernel
from .._runtime.simd import LANES, bits, first_bit, load, lowest, minimum
from .centres import Unit, to_height

LONGEST = 64  # entries, as a mask has one bit for each


class Lists(NamedTuple):
    """Offers keep a list sorted by (value, neighbor), so their order does not matter."""

    value: Floats  # k for each item: the height, or a lower bound on it; infinite if unused
    neighbor: Ints
    limit: Floats
    k: int  # a multiple of LANES, at most LONGEST
    wanted: int  # the limit falls to the value of this entry, counting from 1

    @property
    def n(self) -> int:
        return len(self.value) // self.k


def new_lists(n: int, k: int, cleared: bool = True) -> Lists:
    value = np.full(n * k, math.inf) if cleared else np.empty(n * k)
    return Lists(value, np.zeros(n * k, np.int32), np.full(n + 2 * LANES, math.inf), k, k)


@helper
def clear(lists: Lists, item: int, limit: float) -> None:
    for entry in range(item * lists.k, (item + 1) * lists.k, LANES):
        simd.store(lists.value, entry, simd.filled(simd.lane_numbers(), math.inf))
    lists.limit[item] = limit


@helper
def finish(lists: Lists, item: int, unit: Unit) -> None:
    """Turn a list that a search filled with scores into heights."""
    for entry in range(item * lists.k, (item + 1) * lists.k, LANES):
        simd.store(lists.value, entry, to_height(unit, load(lists.value, entry)))
    lists.limit[item] = to_height(unit, lists.limit[item])


@kernel
def finish_all(lists: Lists, unit: Unit) -> None:
    for item in range(len(lists.value) // lists.k):
        finish(lists, item, unit)


@helper
def front(lists: Lists, item: int) -> int:
    """The first entry of least value, in a list whose values may have been changed."""
    first, tied = item * lists.k, 0
    least = load(lists.value, first)
    for entry in range(LANES, lists.k, LANES):
        least = minimum(least, load(lists.value, first + entry))
    for entry in range(0, lists.k, LANES):
        tied |= bits(load(lists.value, first + entry) == lowest(least)) << entry
    return first + first_bit(tied)


@intrinsic
def _insert(_: Any, values: Any, indices: Any, at: Any, new: Any, before: Any) -> Any:
    """Insert a (value, neighbor) into one vector of a sorted list, without a branch.

    `before` is the entry ahead of this vector. Returns the entry that was its last.
    """
    entry = types.UniTuple(types.float64, 2)

    def lower(context: Any, b: Any, signature: Any, arguments: Any) -> Any:
        doubles = context.get_value_type(simd.line_of(types.float64))

        def lanes(part: int, kind: Any) -> tuple[Any, ...]:
            """A pointer to the vector; the vector, the same moved up a lane, and the new entry."""
            pointer = simd.address(context, b, kind, arguments[part], arguments[2:3], LANES)
            old = b.load(pointer, align=4)
            # Indices go through float64, since masks of mixed widths are slow. Adding 0 to the
            # values keeps LLVM from writing them back with a masked store, which is slower still.
            old = b.sitofp(old, doubles) if part else b.fadd(old, doubles(None))
            fresh, ahead = (simd.repeat(b, b.extract_value(e, part), LANES) for e in arguments[3:])
            return pointer, old, simd.shuffle(b, ahead, old, range(LANES - 1, 2 * LANES - 1)), fresh

        value_at, value, value_ahead, x = lanes(0, values)
        index_at, index, index_ahead, i = lanes(1, indices)

        def less(first: Any, second: Any, yes: Any, no: Any) -> Any:
            return b.select(b.fcmp_ordered("<", first, second), yes, no)

        def pick(old_value: Any, old_index: Any, yes: Any, no: Any) -> Any:
            return less(x, old_value, yes, less(old_value, x, no, less(i, old_index, yes, no)))

        raised = less(x, value_ahead, value_ahead, x)
        b.store(less(raised, value, raised, value), value_at, align=4)
        placed = pick(value_ahead, index_ahead, index_ahead, pick(value, index, i, index))
        b.store(
            b.fptosi(placed, context.get_value_type(simd.Vector(types.int32, LANES))),
            index_at,
            align=4,
        )
        last = [b.extract_element(v, arguments[2].type(LANES - 1)) for v in (value, index)]
        return context.make_tuple(b, entry, last)

    return entry(values, indices, types.intp, entry, entry), lower


@helper
def offer(lists: Lists, item: int, other: int, value: float) -> None:
    limit, first = lists.limit[np.uint64(item)], item * lists.k
    if value <= limit:
        before = -math.inf, 0.0
        for at in range(first, first + lists.k, LANES):
            before = _insert(lists.value, lists.neighbor, at, (value, float(other)), before)
        lists.limit[np.uint64(item)] = minimum(
            limit, lists.value[np.uint64(first + lists.wanted - 1)]
        )


@kernel
def _absorb(lists: Lists, more: Lists) -> None:
    for entry in range(len(more.value)):
        offer(lists, entry // lists.k, more.neighbor[entry], more.value[entry])


def combine(first: Lists, second: Lists) -> Lists:
    """The lists that searching both sets of pairs would have given."""
    # Copies, since a cluster's results may be read-only and may be needed again.
    lists, more = (copy.deepcopy(part) for part in (first, second))
    _absorb(lists, more)
    return lists


def keep_longer(lists: Lists, fresh: Lists) -> None:
    """Take those fresh lists that reach at least as far."""
    n, k = lists.n, lists.k
    items = np.flatnonzero(fresh.limit[:n] >= lists.limit[:n])
    for old, new in (lists.value, fresh.value), (lists.neighbor, fresh.neighbor):
        old.reshape(n, k)[items] = new.reshape(n, k)[items]
    lists.limit[items] = fresh.limit[items]


def longer(k: int) -> int:
    """The length to try when ties fill lists of k."""
    return min(2 * k, LONGEST)


def padded(lists: Lists, k: int) -> Lists:
    """The same lists, with room for k entries each."""
    if k == lists.k:
        return lists
    roomy = new_lists(lists.n, k)._replace(limit=lists.limit)
    for new, old in (roomy.value, lists.value), (roomy.neighbor, lists.neighbor):
        new.reshape(-1, k)[:, : lists.k] = old.reshape(-1, lists.k)
    return roomy
