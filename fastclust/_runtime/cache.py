"""The disk cache of compiled kernels.

Numba's own cache goes stale when a helper in another file changes, raises on a damaged or
unwritable directory, and can swap two signatures that are compiled at once. Here each signature is
one checksummed file, named after everything that its code depends on.
"""

import pickle
import sys
from collections.abc import Callable
from typing import Any

import llvmlite
import numba
from numba.core import caching, compiler, config, serialize

from . import sources, store

# Called with a kernel's name just before it is compiled. The command line uses this to say why
# it is slow.
on_compile: list[Callable[[str], None]] = []


class KernelCache(caching.NullCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        self._module = function.__module__
        self._name = function.__qualname__

    def _file_name(self, signature: Any, codegen: Any) -> str | None:
        """None after an upgrade, when no cached code is known to match this process's."""
        digest = sources.digest()
        versions = sys.version, numba.__version__, llvmlite.__version__
        settings = config.BOUNDSCHECK, config.OPT, config.LOOP_VECTORIZE
        key = self._module, signature, versions, codegen.magic_tuple(), settings
        return digest and store.file_name(digest, self._name, key)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        name = self._file_name(sig, target_context.codegen())
        if name and (payload := store.read(name)):
            # Kernels need nothing from Numba's registries, whose loading would double the
            # start-up time.
            return compiler.CompileResult._rebuild(target_context, *pickle.loads(payload))
        for listener in on_compile:
            listener(self._name)
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if name := self._file_name(sig, cres.codegen):
            store.write(name, serialize.dumps(cres._reduce()))
