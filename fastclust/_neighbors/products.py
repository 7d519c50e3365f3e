"""Exact dot products of 8-bit codes, for a tile of HEIGHT rows by WIDTH columns.

LLVM will not choose the instructions for this by itself, so there is one step for each kind of
processor. All give the same sums.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .._runtime import simd
from .._runtime.arrays import Ints
from .._runtime.jit import helper

# With AVX-512 the sums of such a tile fill 24 of the 32 registers, and a panel's step fills 4.
HEIGHT, WIDTH = 6, 64

_I8, _I16, _I32, _I64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))


def _call(b: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return b.call(cgutils.get_or_insert_function(b.module, kind, f"llvm.{name}"), values)


def _bytes(b: Any, words: Any) -> Any:
    return b.bitcast(words, ir.VectorType(_I8, 4 * words.type.count))


def _vnni(b: Any, sums: Any, row: Any, columns: Any) -> Any:
    # One operand must be unsigned, so the columns are raised by 128.
    raised = b.xor(columns, columns.type([-0x7F7F7F80] * 16))
    # Newer versions of LLVM take bytes here, and convert a call that passes words.
    return _call(b, "x86.avx512.vpdpbusd.512", sums.type, sums, raised, row)


def _avx2(b: Any, sums: Any, row: Any, columns: Any) -> Any:
    # With the row's signs moved to the columns, two products stay below 2 ** 15, where they clip.
    x, y, shorts = _bytes(b, row), _bytes(b, columns), ir.VectorType(_I16, 16)
    size = b.select(b.icmp_signed("<", x, x.type(None)), b.sub(x.type(None), x), x)
    signed = _call(b, "x86.avx2.psign.b", y.type, y, x)
    pairs = _call(b, "x86.avx2.pmadd.ub.sw", shorts, size, signed)
    return b.add(sums, _call(b, "x86.avx2.pmadd.wd", sums.type, pairs, shorts([1] * 16)))


def _portable(b: Any, sums: Any, row: Any, columns: Any) -> Any:
    lanes = 4 * sums.type.count
    products = b.mul(*(b.sext(_bytes(b, x), ir.VectorType(_I32, lanes)) for x in (row, columns)))
    for k in range(4):
        sums = b.add(sums, simd.shuffle(b, products, products, range(k, lanes, 4)))
    return sums


class _Kind(NamedTuple):
    step: Callable[..., Any]  # adds the products of four codes in each lane
    lanes: int
    vectors: int  # side by side, whose sums for all HEIGHT rows stay in registers
    offset: int = 0  # by which the step raises the columns


def _kind_for(context: Any) -> _Kind:
    features = context.codegen().magic_tuple()[2].split(",")
    if "+avx512vnni" in features:
        return _Kind(_vnni, 16, 4, 128)
    return _Kind(_avx2, 8, 1) if "+avx2" in features else _Kind(_portable, 4, 2)


@helper
def pack_panel(words: Ints, left: int, first: int, end: int, panel: Ints) -> None:
    """Lay words first..end of WIDTH rows side by side. A word is four codes."""
    for column in range(WIDTH):
        row = words[np.uint64(left + column)]
        for k in range(np.uint64(end - first)):
            panel[k, column] = row[np.uint64(first) + k]


def _multiplier(height: int) -> Any:
    @intrinsic
    def multiply(
        _: Any, words: Any, totals: Any, top: Any, first: Any, end: Any, panel: Any, out: Any
    ) -> Any:
        """Set out[r * WIDTH + c] to the product of row top + r and column c of the panel.

        Only words first..end count, and `totals` has each row's sum of their codes.
        """

        def lower(context: Any, b: Any, signature: Any, values: Any) -> None:
            kind = _kind_for(context)

            def at(argument: int, lanes: int, *index: Any) -> Any:
                array = signature.args[argument], values[argument]
                return simd.address(context, b, *array, list(index), lanes)

            def spread(pointer: Any) -> Any:
                one = b.load(pointer, align=4)
                return simd.shuffle(b, one, one, [0] * kind.lanes)

            rows = [b.add(values[2], _I64(r)) for r in range(height)]
            correction = ir.VectorType(_I32, kind.lanes)([-kind.offset] * kind.lanes)
            for left in range(0, WIDTH, kind.lanes * kind.vectors):
                columns = range(left, left + kind.lanes * kind.vectors, kind.lanes)
                starts = [b.mul(spread(at(1, 1, row)), correction) for row in rows]
                sums = [[cgutils.alloca_once_value(b, start) for _ in columns] for start in starts]
                with cgutils.for_range(b, b.sub(values[4], values[3])) as loop:
                    ys = [b.load(at(5, kind.lanes, loop.index, _I64(c)), align=4) for c in columns]
                    for row, cells in zip(rows, sums):
                        x = spread(at(0, 1, row, b.add(values[3], loop.index)))
                        for cell, y in zip(cells, ys):
                            b.store(kind.step(b, b.load(cell), x, y), cell)
                for r, cells in enumerate(sums):
                    for cell, column in zip(cells, columns):
                        floats = b.sitofp(b.load(cell), ir.VectorType(ir.FloatType(), kind.lanes))
                        b.store(floats, at(6, kind.lanes, _I64(r * WIDTH + column)), align=4)

        return types.void(words, totals, types.intp, types.intp, types.intp, panel, out), lower

    return multiply


multiply, multiply_row = _multiplier(HEIGHT), _multiplier(1)


@intrinsic
def product(_: Any, words: Any, total: Any, i: Any, j: Any, first: Any) -> Any:
    """The product of two rows from word `first` on, which must leave whole cache lines.

    `total` is the sum of those codes of row i.
    """

    def lower(context: Any, b: Any, signature: Any, values: Any) -> Any:
        kind = _kind_for(context)
        end = b.extract_value(context.make_array(words)(context, b, values[0]).shape, 1)
        sums = cgutils.alloca_once_value(b, ir.VectorType(_I32, kind.lanes)(None))
        with cgutils.for_range_slice(b, values[4], end, _I64(kind.lanes)) as (k, _):
            x, y = (
                b.load(simd.address(context, b, words, values[0], [row, k], kind.lanes), align=4)
                for row in values[2:4]
            )
            b.store(kind.step(b, b.load(sums), x, y), sums)
        raised = _call(b, f"vector.reduce.add.v{kind.lanes}i32", _I32, b.load(sums))
        return b.sitofp(b.sub(raised, b.mul(values[1], _I32(kind.offset))), ir.DoubleType())

    return types.float64(words, types.int32, types.intp, types.intp, types.intp), lower
