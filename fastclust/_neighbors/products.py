"""Exact dot products of 8-bit codes, for a tile of HEIGHT rows by WIDTH columns.

LLVM will not choose the instructions for this by itself, so there is one step for each kind of
processor. All give the same sums. Those instructions multiply an unsigned byte by a signed one, so
codes are stored raised by 128. A panel of columns has them signed, and ends in what takes the
raising of the rows out again.

A word is four codes. AVX2 sums each half of a word in 16 bits, over a RUN of words. That is exact
if the two codes of a half add up to at most PAIR_LIMIT in magnitude, since the instruction clips,
and if a run's first halves, and its second halves, are no longer than RUN_LIMIT as vectors.
Every range of words here is a whole number of runs.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .._runtime import simd
from .._runtime.arrays import Ints
from .._runtime.jit import helper
from .._runtime.processors import VNNI, target_of

# With AVX-512 the sums of such a tile fill 24 of the 32 registers, and a panel's step fills 4.
HEIGHT, WIDTH = 6, 64
RUN, PAIR_LIMIT, RUN_LIMIT = 8, 128, 181
ZERO_WORD = -0x7F7F7F80  # 128 in each byte

_I8, _I16, _I32, _I64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))


def _call(b: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return b.call(cgutils.get_or_insert_function(b.module, kind, f"llvm.{name}"), values)


def _loop(b: Any, end: Any, step: int = 1, start: Any = None) -> Iterator[Any]:
    """What a Python loop over this emits becomes the body of a compiled loop."""
    with cgutils.for_range_slice(b, _I64(0) if start is None else start, end, _I64(step)) as (
        index,
        _,
    ):
        yield index


def _bytes(b: Any, words: Any) -> Any:
    return b.bitcast(words, ir.VectorType(_I8, 4 * words.type.count))


def _vnni(b: Any, sums: Any, row: Any, columns: Any) -> Any:
    # Newer versions of LLVM take bytes here, and convert a call that passes words.
    return _call(b, "x86.avx512.vpdpbusd.512", sums.type, sums, row, columns)


def _avx2(b: Any, sums: Any, row: Any, columns: Any) -> Any:
    # The sums may wrap on the way, since the true ones fit.
    return b.add(
        sums, _call(b, "x86.avx2.pmadd.ub.sw", sums.type, _bytes(b, row), _bytes(b, columns))
    )


def _portable(b: Any, sums: Any, row: Any, columns: Any) -> Any:
    wide = ir.VectorType(_I32, 4 * sums.type.count)
    products = b.mul(b.zext(_bytes(b, row), wide), b.sext(_bytes(b, columns), wide))
    for k in range(4):
        sums = b.add(sums, simd.shuffle(b, products, products, range(k, wide.count, 4)))
    return sums


class _Kind(NamedTuple):
    step: Callable[..., Any]  # adds the products of the words in each lane
    lanes: int
    vectors: int  # side by side, whose sums for all HEIGHT rows stay in registers
    by_halves: bool = False

    @property
    def sums(self) -> Any:
        return ir.VectorType(*((_I16, 2 * self.lanes) if self.by_halves else (_I32, self.lanes)))

    def each_run(self, b: Any, words: Any) -> Iterator[tuple[Iterator[Any], Any]]:
        """Emit a loop over runs, with the loop over each one's words and its row of corrections."""
        if not self.by_halves:
            yield _loop(b, words), words
            return
        for run in _loop(b, b.udiv(words, _I64(RUN))):
            first = b.mul(run, _I64(RUN))
            yield _loop(b, b.add(first, _I64(RUN)), 1, first), b.add(words, run)


def _kind_for(context: Any) -> _Kind:
    abilities = target_of(context.codegen()).abilities
    if VNNI in abilities:
        return _Kind(_vnni, 16, 4)
    return _Kind(_avx2, 8, 2, True) if "avx2" in abilities else _Kind(_portable, 4, 2)


def panel_shape(words: int) -> tuple[int, int]:
    return words + words // RUN, WIDTH


@helper
def set_column(words: Ints, row: int, first: int, end: int, panel: Ints, column: int) -> None:
    """Put words first..end of a row in a panel, which must then be corrected."""
    source = words[np.uint64(row)]
    for k in range(np.uint64(end - first)):
        panel[k, np.uint64(column)] = source[np.uint64(first) + k] ^ ZERO_WORD


@intrinsic
def correct(_: Any, panel: Any, words: Any) -> Any:
    """End a panel of this many words with minus its products with a row of zero codes."""

    def lower(context: Any, b: Any, signature: Any, values: Any) -> None:
        kind = _kind_for(context)
        zero = ir.VectorType(_I32, kind.lanes)([ZERO_WORD] * kind.lanes)

        def at(*index: Any) -> Any:
            return simd.address(context, b, panel, values[0], list(index), kind.lanes)

        for column in _loop(b, _I64(WIDTH), kind.lanes):
            for run, correction in kind.each_run(b, values[1]):
                sums = cgutils.alloca_once_value(b, kind.sums(None))
                for k in run:
                    b.store(kind.step(b, b.load(sums), zero, b.load(at(k, column), align=4)), sums)
                negated = b.bitcast(b.sub(kind.sums(None), b.load(sums)), zero.type)
                b.store(negated, at(correction, column), align=4)

    return types.void(panel, types.intp), lower


@helper
def pack_panel(words: Ints, left: int, first: int, end: int, panel: Ints) -> None:
    """Lay words first..end of WIDTH rows side by side."""
    for column in range(WIDTH):
        set_column(words, left + column, first, end, panel, column)
    correct(panel, end - first)


def _emit_tile(context: Any, b: Any, signature: Any, values: Any, height: int, left: Any) -> None:
    """The products of `height` rows with as many columns, from `left` on, as the registers hold."""
    kind, (_, top, first_word, end_word, _, _) = _kind_for(context), values
    columns = [b.add(left, _I64(v * kind.lanes)) for v in range(kind.vectors)]
    cells = [(r, v) for r in range(height) for v in range(kind.vectors)]
    wide = ir.VectorType(_I32, kind.lanes)
    totals = {cell: cgutils.alloca_once_value(b, wide(None)) for cell in cells}

    def at(argument: int, lanes: int, *index: Any) -> Any:
        array = signature.args[argument], values[argument]
        return simd.address(context, b, *array, list(index), lanes)

    def of_panel(k: Any) -> list[Any]:
        return [b.load(at(4, kind.lanes, k, column), align=4) for column in columns]

    for run, correction in kind.each_run(b, b.sub(end_word, first_word)):
        starts = [b.bitcast(start, kind.sums) for start in of_panel(correction)]
        sums = {(r, v): cgutils.alloca_once_value(b, starts[v]) for r, v in cells}
        for k in run:
            ys = of_panel(k)
            for r in range(height):
                word = b.load(at(0, 1, b.add(top, _I64(r)), b.add(first_word, k)), align=4)
                x = simd.shuffle(b, word, word, [0] * kind.lanes)
                for v, y in enumerate(ys):
                    b.store(kind.step(b, b.load(sums[r, v]), x, y), sums[r, v])
        for cell in cells:
            part = b.load(sums[cell])
            if kind.by_halves:
                part = _call(b, "x86.avx2.pmadd.wd", wide, part, kind.sums([1] * 2 * kind.lanes))
            b.store(b.add(b.load(totals[cell]), part), totals[cell])
    for r, v in cells:
        floats = b.sitofp(b.load(totals[r, v]), ir.VectorType(ir.FloatType(), kind.lanes))
        b.store(floats, at(5, kind.lanes, b.add(columns[v], _I64(r * WIDTH))), align=4)


def _multiplier(height: int) -> Any:
    @intrinsic
    def multiply(_: Any, words: Any, top: Any, first: Any, end: Any, panel: Any, out: Any) -> Any:
        """Set out[r * WIDTH + c] to the product of words first..end of row top + r and column c."""

        def lower(context: Any, b: Any, signature: Any, values: Any) -> None:
            kind = _kind_for(context)
            for left in _loop(b, _I64(WIDTH), kind.lanes * kind.vectors):
                _emit_tile(context, b, signature, values, height, left)

        return types.void(words, types.intp, types.intp, types.intp, panel, out), lower

    return multiply


multiply, multiply_row = _multiplier(HEIGHT), _multiplier(1)


@intrinsic
def product(_: Any, words: Any, i: Any, j: Any, first: Any) -> Any:
    """The product of two rows from word `first` on."""

    def lower(context: Any, b: Any, signature: Any, values: Any) -> Any:
        end = b.extract_value(context.make_array(words)(context, b, values[0]).shape, 1)
        wide = ir.VectorType(_I32, 4 * RUN)
        sums = cgutils.alloca_once_value(b, wide(None))

        def codes(row: Any, k: Any) -> Any:
            run = b.load(simd.address(context, b, words, values[0], [row, k], RUN), align=4)
            return b.sext(_bytes(b, b.xor(run, run.type([ZERO_WORD] * RUN))), wide)

        for k in _loop(b, end, RUN, values[3]):
            b.store(b.add(b.load(sums), b.mul(codes(values[1], k), codes(values[2], k))), sums)
        total = _call(b, f"vector.reduce.add.v{wide.count}i32", _I32, b.load(sums))
        return b.sitofp(total, ir.DoubleType())

    return types.float64(words, types.intp, types.intp, types.intp), lower
