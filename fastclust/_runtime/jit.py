"""The one policy for compiled code.

Kernels are serial, release the GIL, and neither allocate nor count references: the caller makes
every array in NumPy. They check no bounds. Long ones run in slices, so that Ctrl-C is heard.
"""

import functools
from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from numba.core import compiler_lock, config, registry
from numba.extending import intrinsic, overload, register_jitable

from .cache import KernelCache
from .pipeline import Pipeline

_OPTIONS = {"error_model": "numpy", "fastmath": False, "_nrt": False, "no_cfunc_wrapper": True}
_HELPER_OPTIONS = {"pipeline_class": Pipeline, "no_cpython_wrapper": True, **_OPTIONS}


# A signed 64-bit integer, inside a kernel. Numba's int() keeps a narrow or unsigned one as it is.
wide = cast(Callable[[Any], int], np.int64)


class _Kernel(registry.CPUDispatcher):
    """Compiles even under NUMBA_DISABLE_JIT, since vectors have no meaning in plain Python."""

    def compile(self, sig: Any) -> Any:
        with compiler_lock.global_compiler_lock:
            # Numba reads the environment again as it compiles, which would undo the change below.
            config.reload_config()
            # Helpers are compiled along with the kernel, and each consults the setting.
            disabled, config.DISABLE_JIT = config.DISABLE_JIT, 0
            try:
                return super().compile(sig)
            finally:
                config.DISABLE_JIT = disabled


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile on first use a function that Python calls."""
    options = {"nopython": True, "nogil": True, "boundscheck": None, **_OPTIONS}
    dispatcher = _Kernel(function, locals={}, targetoptions=options, pipeline_class=Pipeline)
    dispatcher._cache = KernelCache(function)
    return cast(F, dispatcher)


def helper[F: Callable[..., Any]](function: F) -> F:
    """Let kernels call this function. It is inlined, so passing it state costs nothing."""
    return cast(F, register_jitable(forceinline=True, **_HELPER_OPTIONS)(function))


def as_helper[F: Callable[..., Any]](compiled: F) -> F:
    """A kernel's function, for another kernel to call."""
    return helper(compiled.py_func)  # type: ignore[attr-defined]


def direct(compiled: Any, *examples: Any) -> Callable[[], Callable[..., Any]]:
    """Gives a kernel's machine code for arguments like these, which saves a microsecond a call.

    Nothing then checks their types. Arrays must be C-contiguous, but may be read-only.
    """
    return functools.cache(lambda: compiled.compile(tuple(map(numba.typeof, examples))))


def subroutine[F: Callable[..., Any]](function: F) -> F:
    """A helper that is not inlined: for a long one with many callers, which then compile sooner."""
    return cast(F, register_jitable(forceinline=False, **_HELPER_OPTIONS)(function))


def inlined[F: Callable[..., Any]](function: F) -> F:
    """A helper that is pasted in before types are inferred, so that it adds no compile time."""
    return cast(F, _Kernel(function, locals={}, targetoptions={"inline": "always", **_OPTIONS}))


def _marking(attribute: str) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.function.attributes.add(attribute)

    return numba.types.void(), lower


@intrinsic
def compile_quickly(_: Any) -> Any:
    """Keep LLVM from unrolling or vectorising this kernel's loops, where that gains nothing."""
    return _marking("optsize")


@intrinsic
def keep_apart(_: Any) -> Any:
    """Keep LLVM from inlining this subroutine, whose loop needs all the vector registers."""
    return _marking("noinline")


def generic(function: Callable[..., Any]) -> Any:
    """A helper with one body per class of its first argument, a named tuple.

    Bodies are added with `.register`, as for `functools.singledispatch`. The choice is made when a
    kernel is compiled. The function's own body serves any class that has none.
    """
    dispatcher = functools.singledispatch(function)

    def choose(*kinds: Any) -> Callable[..., Any]:
        return dispatcher.dispatch(kinds[0].instance_class)

    overload(dispatcher, jit_options={"forceinline": True, **_HELPER_OPTIONS}, strict=False)(choose)
    return dispatcher
