"""Tiles: a few points against a few others, one pair in each lane of a vector.

A sum runs over features in order and vectorises across pairs, so it is bit-equal to a plain loop.
A tile is a tuple (i, others, j). `i` is one row number or a tuple of them. `others` is either
panels, and then all points of panel `j` are taken, or plain rows, and then row `j` is.
"""

import math
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .._runtime import simd
from .._runtime.arrays import Floats, read_only
from .._runtime.jit import compile_quickly, kernel
from .._runtime.simd import LANES, Vector

Tile = tuple[Any, Floats, int]


@kernel
def transpose(rows: Floats, panels: Floats) -> None:
    compile_quickly()
    width = panels.shape[2]
    for panel in range(len(panels)):
        for lane in range(min(width, len(rows) - panel * width)):
            for k in range(rows.shape[1]):
                panels[panel, k, lane] = rows[np.uint64(panel * width + lane), k]


def pack(rows: Floats) -> Floats:
    """Regroup points as [panel, feature, lane], a cache line of points wide, padded with zeros."""
    (n, d), width = rows.shape, 8 * LANES // rows.itemsize
    panels = aligned_zeros((-(-n // width), d, width), rows.dtype)
    transpose(read_only(rows), panels)
    return panels


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> Floats:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    if size < 4096:  # finding the address would cost more than it saves
        return np.zeros(shape, dtype)
    flat = np.zeros(size + 2 * LANES, dtype)
    skip = -flat.ctypes.data % (8 * LANES) // flat.itemsize
    return flat[skip : skip + size].reshape(shape)


def _join(builder: Any, parts: list[Any]) -> Any:
    width = parts[0].type.count
    lanes = width * len(parts)
    whole = None
    for index, part in enumerate(parts):
        wide = simd.shuffle(builder, part, part, (k % width for k in range(lanes)))
        order = (k + lanes * (k // width == index) for k in range(lanes))
        whole = wide if whole is None else simd.shuffle(builder, whole, wide, order)
    return whole


@intrinsic
def operands(_: Any, rows: Any, tile: Any, feature: Any) -> Any:
    """One feature of both points of every pair in the tile."""
    left, others, _ = tile
    height = len(left) if isinstance(left, types.BaseTuple) else 1
    width = simd.line_of(rows.dtype).lanes if others.ndim == 3 else 1
    vector = Vector(rows.dtype, height * width)
    result = types.UniTuple(vector, 2)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def read(kind: Any, array: Any, index: list[Any], lanes: int) -> Any:
            return builder.load(simd.address(context, builder, kind, array, index, lanes), align=4)

        i, other_points, j = cgutils.unpack_tuple(builder, values[1])
        k = values[2]
        xs = [
            read(rows, values[0], [row, k], 1)
            for row in (cgutils.unpack_tuple(builder, i) if height > 1 else [i])
        ]
        x = _join(builder, [simd.shuffle(builder, one, one, [0] * width) for one in xs])
        y = read(others, other_points, [j, k, k.type(0)][: others.ndim], width)
        return context.make_tuple(builder, result, [x, _join(builder, [y] * height)])

    return result(rows, tile, types.intp), lower


@intrinsic
def split(_: Any, vector: Any) -> Any:
    """A tile's values as a tuple with one vector for each of its rows."""
    line = simd.line_of(vector.dtype)
    result = types.UniTuple(line, vector.lanes // line.lanes)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        parts = [
            simd.shuffle(builder, values[0], values[0], range(first, first + line.lanes))
            for first in range(0, vector.lanes, line.lanes)
        ]
        return context.make_tuple(builder, result, parts)

    return result(vector), lower
