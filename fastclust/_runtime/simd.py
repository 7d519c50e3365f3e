"""Vectors as values inside kernels.

LLVM will not vectorise a float minimum, a search, or a sum across points without reordering
arithmetic, so hot loops say what they mean with these. A vector supports + - * /, comparisons,
and & and | on masks; a number mixed in is repeated across the lanes. Each lane is computed exactly
as the same expression on numbers would be, and LLVM splits a vector to fit the processor.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model
lazy from numba.np import arrayobj

from .jit import helper, wide

Vec = Any
LANES = 8  # float64 values in one vector, which is one cache line; float32 has twice as many

_I32 = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        lane = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(lane, kind.lanes))


def line_of(dtype: Any) -> Vector:
    return Vector(dtype, 64 * LANES // dtype.bitwidth)


def shuffle(builder: Any, first: Any, second: Any, order: Any) -> Any:
    order = list(order)
    return builder.shuffle_vector(first, second, ir.VectorType(_I32, len(order))(order))


def repeat(builder: Any, value: Any, lanes: int) -> Any:
    one = builder.insert_element(ir.VectorType(value.type, 1)(ir.Undefined), value, _I32(0))
    return shuffle(builder, one, one, [0] * lanes)


def _require_contiguous(array: Any) -> None:
    """Kernels compile for any layout that they are given, but a vector ignores strides."""
    if array.layout != "C":
        raise TypeError(f"Vectors and windows need a C-contiguous array, not {array}.")


def address(context: Any, builder: Any, kind: Any, array: Any, index: Any, lanes: int) -> Any:
    """A pointer to `lanes` consecutive elements, checked if NUMBA_BOUNDSCHECK is set."""
    if lanes > 1:
        _require_contiguous(kind)
    array = context.make_array(kind)(context, builder, array)
    pointer = cgutils.get_item_pointer(context, builder, kind, array, index)
    if context.enable_boundscheck:
        shape = cgutils.unpack_tuple(builder, array.shape)
        last = builder.add(index[-1], index[-1].type(lanes - 1))
        for position, length in zip([*index, last], [*shape, shape[-1]]):
            cgutils.do_boundscheck(context, builder, position, length)
    lane = context.get_data_type(kind.dtype)
    return builder.bitcast(pointer, ir.VectorType(lane, lanes).as_pointer())


def _common(kinds: Any) -> Any:
    """The vector among `kinds`; float64 if all are numbers."""
    return next((kind for kind in kinds if isinstance(kind, Vector)), types.float64)


def _conform(context: Any, builder: Any, value: Any, kind: Any, common: Any) -> Any:
    if isinstance(kind, Vector):
        return value
    if not isinstance(common, Vector):
        return context.cast(builder, value, kind, common)
    return repeat(builder, context.cast(builder, value, kind, common.dtype), common.lanes)


def _lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        common = _common(signature.args)
        pairs = zip(values, signature.args)
        return emit(builder, *(_conform(context, builder, *pair, common) for pair in pairs))

    return lower


def _operator(function: Any, emit: Callable[..., Any], gives_mask: bool = False) -> None:
    class Template(AbstractTemplate):
        def generic(self, args: Any, kws: Any) -> Any:
            common = _common(args)
            if not isinstance(common, Vector):
                return None
            return (Vector(types.boolean, common.lanes) if gives_mask else common)(*args)

    infer_global(function)(Template)
    for kinds in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
        lower_builtin(function, *kinds)(_lowering(emit))


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, x, y: builder.fcmp_ordered(symbol, x, y)


for _function, _instruction in (
    (operator.add, ir.IRBuilder.fadd),
    (operator.sub, ir.IRBuilder.fsub),
    (operator.mul, ir.IRBuilder.fmul),
    (operator.truediv, ir.IRBuilder.fdiv),
    (operator.and_, ir.IRBuilder.and_),
    (operator.or_, ir.IRBuilder.or_),
):
    _operator(_function, _instruction)
for _function, _symbol in (
    (operator.lt, "<"),
    (operator.le, "<="),
    (operator.gt, ">"),
    (operator.ge, ">="),
    (operator.eq, "=="),
    (operator.ne, "!="),
):
    _operator(_function, _comparison(_symbol), gives_mask=True)


def _call(builder: Any, name: str, *values: Any) -> Any:
    kind = values[0].type
    suffix = (
        f"v{kind.count}{kind.element.intrinsic_name}"
        if isinstance(kind, ir.VectorType)
        else kind.intrinsic_name
    )
    signature = ir.FunctionType(kind, [kind] * len(values))
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}")
    return builder.call(function, values)


def _lanewise(emit: Callable[..., Any], *kinds: Any) -> Any:
    return _common(kinds)(*kinds), _lowering(emit)


def _lesser(builder: Any, x: Any, y: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", x, y), x, y)


def _greater(builder: Any, x: Any, y: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", x, y), x, y)


@intrinsic
def sqrt(_: Any, x: Any) -> Any:
    return _lanewise(lambda builder, x: _call(builder, "sqrt", x), x)


@intrinsic
def absolute(_: Any, x: Any) -> Any:
    return _lanewise(lambda builder, x: _call(builder, "fabs", x), x)


@intrinsic
def multiply_add(_: Any, x: Any, y: Any, z: Any) -> Any:
    """x * y + z, in one instruction where the processor has it."""
    return _lanewise(lambda builder, *values: _call(builder, "fmuladd", *values), x, y, z)


@intrinsic
def minimum(_: Any, x: Any, y: Any) -> Any:
    """The lesser; y if either is NaN."""
    return _lanewise(_lesser, x, y)


@intrinsic
def maximum(_: Any, x: Any, y: Any) -> Any:
    """The greater; y if either is NaN."""
    return _lanewise(_greater, x, y)


@intrinsic
def filled(_: Any, like: Any, value: Any) -> Any:
    """A vector of the same shape as `like`, with `value` in every lane."""
    return _lanewise(lambda builder, like, value: value, like, value)


@intrinsic
def where(_: Any, mask: Any, x: Any, y: Any) -> Any:
    common = _common((x, y))

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values[1:], (x, y))
        return builder.select(values[0], *(_conform(context, builder, *p, common) for p in pairs))

    return common(mask, x, y), lower


def _reduction(vector: Vector, combine: Callable[..., Any]) -> Any:
    def emit(builder: Any, value: Any) -> Any:
        while (half := value.type.count // 2) > 0:
            halves = (shuffle(builder, value, value, range(i, i + half)) for i in (0, half))
            value = combine(builder, *halves)
        return builder.extract_element(value, _I32(0))

    return vector.dtype(vector), _lowering(emit)


@intrinsic
def lowest(_: Any, vector: Any) -> Any:
    return _reduction(vector, _lesser)


@intrinsic
def highest(_: Any, vector: Any) -> Any:
    return _reduction(vector, _greater)


@intrinsic
def total(_: Any, vector: Any) -> Any:
    return _reduction(vector, ir.IRBuilder.fadd)


@intrinsic
def lane(_: Any, vector: Any, index: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.extract_element(*values)

    return vector.dtype(vector, types.intp), lower


@intrinsic
def bits(_: Any, mask: Any) -> Any:
    """A mask as an integer, with lane 0 in the lowest bit."""

    def emit(builder: Any, value: Any) -> Any:
        return builder.zext(builder.bitcast(value, ir.IntType(mask.lanes)), ir.IntType(64))

    return types.int64(mask), _lowering(emit)


@intrinsic
def first_bit(_: Any, number: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.true_bit)

    return types.int64(types.int64), lower


def _loading(array: Any, result: Vector) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = address(context, builder, array, values[0], values[1:], result.lanes)
        value = builder.load(pointer, align=4)
        return builder.fpext(value, context.get_value_type(result))

    return result(array, types.intp), lower


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """LANES values from `index` on, as float64."""
    return _loading(array, line_of(types.float64))


@intrinsic
def load_line(_: Any, array: Any, index: Any) -> Any:
    """One cache line of values from `index` on, in the array's own precision."""
    return _loading(array, line_of(array.dtype))


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = address(context, builder, array, values[0], values[1:2], vector.lanes)
        builder.store(values[2], pointer, align=4)

    return types.void(array, types.intp, vector), lower


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start fetching an element of the flattened array. Any index is harmless."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        pointer = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [pointer, _I32(0), _I32(3), _I32(1)])

    return types.void(array, types.intp), lower


@intrinsic
def window(_: Any, array: Any, start: Any, length: Any) -> Any:
    """array[start : start + length], without a slice's clamping or its compile time."""
    _require_contiguous(array)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        view = context.make_array(array)(context, builder, values[0])
        if context.enable_boundscheck:
            end, size = builder.add(values[1], values[2]), builder.extract_value(view.shape, 0)
            cgutils.do_boundscheck(context, builder, end, builder.add(size, size.type(1)))
        view.data, view.nitems = builder.gep(view.data, [values[1]]), values[2]
        view.shape = cgutils.pack_array(builder, [values[2]])
        return view._getvalue()

    return array(array, types.intp, types.intp), lower


@intrinsic
def reinterpret(_: Any, array: Any, kind: Any) -> Any:
    """array.view(kind), without that method's errors, which would hold the path of Numba."""
    _require_contiguous(array)
    result = array.copy(dtype=kind.instance_type)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        old = context.make_array(array)(context, builder, values[0])
        new, size = context.make_array(result)(context, builder), result.dtype.bitwidth // 8
        length = builder.mul(old.nitems, old.nitems.type(array.dtype.bitwidth // 8 // size))
        data = builder.bitcast(old.data, new.data.type)
        arrayobj.populate_array(new, data, [length], [length.type(size)], size, None)
        return new._getvalue()

    return result(array, kind), lower


@helper
def first_aligned(array: Any) -> int:
    """The first of these float64 values that starts a cache line."""
    return (-wide(array.ctypes.data) >> 3) % LANES


@intrinsic
def lane_numbers(_: Any) -> Any:
    """The vector 0, 1, ..., LANES - 1."""
    numbers = ir.VectorType(ir.DoubleType(), LANES)([float(k) for k in range(LANES)])
    return line_of(types.float64)(), lambda *arguments: numbers
