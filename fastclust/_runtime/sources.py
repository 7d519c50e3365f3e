"""Which version of the package's code this process runs.

Modules are imported when first used, so after an upgrade a process may hold old ones, new ones or
both. The package imports this module first, which notes the files before any other is read.
"""

import functools
import os

PACKAGE = os.path.dirname(os.path.dirname(__file__))


def _files(folder: str) -> list[str]:
    found = []
    for entry in os.scandir(folder):
        if entry.name == "__pycache__" or (folder == PACKAGE and not entry.name.startswith("_")):
            continue
        if entry.is_dir():
            found += _files(entry.path)
        elif entry.name.endswith((".py", ".pyc")):
            found.append(entry.path)
    return found


def _stamps() -> dict[str, tuple[int, int, int]]:
    """Marks that change with any file that kernels, their helpers or their constants come from."""
    archive = getattr(__spec__.loader, "archive", None)
    try:
        files = {path: os.stat(path) for path in ([archive] if archive else _files(PACKAGE))}
    except OSError:  # an installer is at work, or a frozen program has no such files
        return {}
    return {path: (file.st_mtime_ns, file.st_size, file.st_ino) for path, file in files.items()}


_AT_IMPORT = _stamps()


def digest() -> str | None:
    """A digest of the sources. None if they have changed since the package was imported."""
    try:
        value = _read()
    except OSError:
        return None
    return value if _AT_IMPORT and _stamps() == _AT_IMPORT else None


@functools.cache
def _read() -> str:
    # These would slow the import of the package.
    import hashlib
    from pathlib import Path

    content = b"".join(Path(path).read_bytes() for path in sorted(_AT_IMPORT))
    return hashlib.sha256(content).hexdigest()[:16]
