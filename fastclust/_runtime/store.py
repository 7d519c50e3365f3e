"""The folders that hold compiled code: finding a file, adding one and removing old ones.

Each file's name starts with the digest of the sources that it was compiled from.
"""

import contextlib
import functools
import hashlib
import os
import platform
import re
import time
from pathlib import Path

from numba.core import config

from . import sources

_BESIDE_SOURCES = Path(sources.PACKAGE, "__pycache__", "kernels")
_SHIPPED = Path(sources.PACKAGE, "shipped-kernels")  # only a wheel from `make wheel` has it
_CHECKSUM_BYTES = 32
_KEPT_UNUSED = 30 * 24 * 3600  # seconds


def directories() -> list[Path]:
    """Where compiled code is looked for, in order. It is saved in the first that is writable."""
    if only := os.environ.get("FASTCLUST_CACHE_DIR"):
        return [Path(only)]
    chosen = [Path(config.CACHE_DIR, "fastclust")] if config.CACHE_DIR else []
    home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "fastclust")
    # For a user with no home, "~" stays as it is and would name a folder in the current one.
    return [*chosen, _BESIDE_SOURCES, *([home] if home.is_absolute() else [])]


def file_name(digest: str, label: str, key: object) -> str:
    plain = re.sub(r"\W", "_", label)  # Windows refuses the brackets of "<locals>"
    return f"{digest}-{plain}-{hashlib.sha256(repr(key).encode()).hexdigest()[:32]}"


def _undamaged(file: Path) -> bytes | None:
    try:
        content = file.read_bytes()
    except OSError:
        return None
    checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
    return payload if hashlib.sha256(payload).digest() == checksum else None


def read_shipped(name: str) -> bytes | None:
    return _undamaged(_SHIPPED / name)


def read(name: str) -> bytes | None:
    """The first undamaged file of this name."""
    for directory in directories():
        if payload := _undamaged(directory / name):
            if directory != _BESIDE_SOURCES:
                with contextlib.suppress(OSError):
                    os.utime(directory / name)  # tells other installs that it is still in use
            return payload
    return None


def holds_current_code() -> list[Path]:
    """The folders that have code of these sources."""
    return [d for d in (_SHIPPED, *directories()) if any(d.glob(f"{sources.digest()}-*"))]


def write(name: str, payload: bytes) -> None:
    """Save a file whole or not at all, in the first folder that takes it."""
    for directory in directories():
        # On Windows, `tempfile` retries almost for ever in a folder that refuses it.
        draft = directory / f"{name}.{os.urandom(8).hex()}"
        try:
            directory.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(hashlib.sha256(payload).digest() + payload)
            draft.replace(directory / name)
        except OSError:
            with contextlib.suppress(OSError):
                draft.unlink()
        else:
            with contextlib.suppress(OSError):
                _remove_old(directory, _digest_of(name))
            return


def _digest_of(name: str) -> str:
    return name.partition("-")[0]


@functools.cache
def _remove_old(directory: Path, digest: str) -> None:
    """Remove the files of other digests, unless another install may still want them.

    In a shared folder, each install leaves an empty file to claim the digest that it compiles.
    """
    names = [
        name
        for name in os.listdir(directory)
        if re.fullmatch(r".+-[0-9a-f]{32}(\.[0-9a-f]{16})?", name) and _digest_of(name) != digest
    ]
    ours = {*map(_digest_of, names)}
    if directory != _BESIDE_SOURCES:
        (directory / _claim(digest)).touch()
        claims = {name for name in names if "-claim-" in name}
        own = claims & {*map(_claim, ours)}
        ours = {*map(_digest_of, own)} - {*map(_digest_of, claims - own)}
        for name in own:
            (directory / name).unlink()
    for name in names:
        with contextlib.suppress(OSError):
            file = directory / name
            if _digest_of(name) in ours or file.stat().st_mtime < time.time() - _KEPT_UNUSED:
                file.unlink()


def _claim(digest: str) -> str:
    # Containers that share a volume often have the package at the same path.
    return file_name(digest, "claim", (platform.node(), sources.PACKAGE))
