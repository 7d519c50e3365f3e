"""The disk cache of compiled kernels.

Numba's own cache goes stale when a helper in another file changes, raises on a damaged or
unwritable directory, and can swap two signatures that are compiled at once. Here each signature is
one checksummed file, named after everything that its code depends on.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core import caching, compiler, config, serialize

_PACKAGE = Path(__file__).parent.parent
_CHECKSUM_BYTES = 32

# Called with a kernel's name just before it is compiled. The command line uses this to say why
# it is slow.
on_compile: list[Callable[[str], None]] = []


def directories() -> list[Path]:
    """Where compiled code is looked for, in order. It is saved in the first that is writable."""
    if config.CACHE_DIR:
        return [Path(config.CACHE_DIR, "fastclust")]
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return [_PACKAGE / "__pycache__" / "kernels", Path(home, "fastclust")]


@functools.cache
def _source_digest() -> str:
    """A digest of every file that kernels, their helpers or their constants can come from."""
    files = sorted([*_PACKAGE.glob("_*.py"), *_PACKAGE.glob("_*/**/*.py")])
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


class KernelCache(caching.NullCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        self._module = function.__module__
        self._name = function.__qualname__

    def _file_name(self, signature: Any, codegen: Any) -> str:
        versions = _source_digest(), sys.version, numba.__version__, llvmlite.__version__
        key = self._module, signature, versions, codegen.magic_tuple(), config.BOUNDSCHECK
        return f"{self._name}-{hashlib.sha256(repr(key).encode()).hexdigest()[:32]}"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        name = self._file_name(sig, target_context.codegen())
        for directory in directories():
            with contextlib.suppress(OSError):
                content = (directory / name).read_bytes()
                checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
                if hashlib.sha256(payload).digest() == checksum:
                    # Kernels need nothing from Numba's registries, whose loading would double
                    # the start-up time.
                    return compiler.CompileResult._rebuild(target_context, *pickle.loads(payload))
        for listener in on_compile:
            listener(self._name)
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        name = self._file_name(sig, cres.codegen)
        payload = serialize.dumps(cres._reduce())
        for directory in directories():
            with contextlib.suppress(OSError):
                directory.mkdir(parents=True, exist_ok=True)
                with tempfile.TemporaryDirectory(dir=directory) as scratch:
                    draft = Path(scratch, name)
                    draft.write_bytes(hashlib.sha256(payload).digest() + payload)
                    draft.replace(directory / name)
                return
