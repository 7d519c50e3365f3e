"""The disk cache of compiled kernels, and the kernels that a wheel brings.

Numba's own cache goes stale when a helper in another file changes, raises on a damaged or
unwritable directory, and can swap two signatures that are compiled at once. Here each signature is
one checksummed file, named after everything that its code depends on.
"""

import pickle
from collections.abc import Callable
from importlib.machinery import EXTENSION_SUFFIXES
from typing import Any

import llvmlite
import numba
from numba.core import caching, compiler, config, serialize

from . import sources, store
from .processors import Processor, shipped_for, target_of

# Called with a kernel's name just before it is compiled. The command line uses this to say why
# it is slow.
on_compile: list[Callable[[str], None]] = []


class KernelCache(caching.NullCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        self._module = function.__module__
        self._name = function.__qualname__

    def _file_name(self, digest: str, signature: Any, processor: Processor) -> str:
        # The suffix names Python's binary interface and the platform, which patch releases share.
        versions = EXTENSION_SUFFIXES[0], numba.__version__, llvmlite.__version__
        settings = config.BOUNDSCHECK, config.OPT, config.LOOP_VECTORIZE
        key = self._module, signature, versions, processor, settings
        return store.file_name(digest, self._name, key)

    def _read(self, signature: Any, processor: Processor) -> bytes | None:
        # After an upgrade there is no digest, as no saved code is known to match this process's.
        if not (digest := sources.digest()):
            return None
        level = shipped_for(processor)
        shipped = level and store.read_shipped(self._file_name(digest, signature, level))
        return shipped or store.read(self._file_name(digest, signature, processor))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        if payload := self._read(sig, target_of(target_context.codegen())):
            # Kernels need nothing from Numba's registries, whose loading would double the
            # start-up time.
            return compiler.CompileResult._rebuild(target_context, *pickle.loads(payload))
        for listener in on_compile:
            listener(self._name)
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if digest := sources.digest():
            # The annotation is only for debugging, and holds the paths of this machine.
            payload = serialize.dumps(cres._replace(type_annotation=None)._reduce())
            store.write(self._file_name(digest, sig, target_of(cres.codegen)), payload)
