"""Reading and writing integers that threads share, inside kernels."""

from typing import Any

from numba import types
from numba.extending import intrinsic


@intrinsic
def poll(_: Any, array: Any, index: Any) -> Any:
    """Read an int64 that another thread writes. The compiler may not reuse an earlier read."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        return builder.load_atomic(builder.gep(data, [values[1]]), "acquire", 8)

    return types.int64(array, types.intp), lower


@intrinsic
def publish(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write an int64. A thread that polls it also sees everything written before it."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        builder.store_atomic(values[2], builder.gep(data, [values[1]]), "release", 8)

    return types.void(array, types.intp, types.int64), lower


@intrinsic
def replace(_: Any, array: Any, index: Any, old: Any, new: Any) -> Any:
    """Write an int64 unless another thread has changed it from `old`, and say whether it did."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        outcome = builder.cmpxchg(builder.gep(data, [values[1]]), *values[2:], "seq_cst", "seq_cst")
        return builder.extract_value(outcome, 1)

    return types.boolean(array, types.intp, types.int64, types.int64), lower
