"""Refusing a job that cannot fit, before the operating system kills the process for it."""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path

_ALWAYS_FITS = 32 << 20
_PROC = Path("/proc")
_CGROUPS = Path("/sys/fs/cgroup")
# Per cgroup version: its folder, and the names of the limit, the usage and the reclaimable cache.
_V1 = "memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"
_V2 = "", "memory.max", "memory.current", "inactive_file"


def require_memory(size: float, purpose: str, rows: int = 0, advice: str = "") -> None:
    """Raise MemoryError unless `size` bytes are free. Give `rows` if size grows as its square."""
    if size <= _ALWAYS_FITS or size <= (free := available()):
        return
    message = f"{purpose} needs {_amount(size)} of memory, but {_amount(free)} is available."
    if rows:
        message += f" About {int(rows * math.sqrt(free / size)):,} rows would fit."
    raise MemoryError(f"{message} {advice}".strip())


def _amount(size: float) -> str:
    return f"{size / 2**30:,.1f} GiB" if size >= 2**30 else f"{size / 2**20:.0f} MiB"


def available() -> float:
    """Bytes that this process can still use; infinite where the system does not say."""
    limits = [math.inf]
    for source in _physical, _system, _containers, _address_space:
        with contextlib.suppress(OSError, ValueError, KeyError, AttributeError, ImportError):
            limits.extend(source())
    return max(min(limits), 0)


def _fields(path: Path) -> dict[str, str]:
    lines = (line.replace(":", " ").split() for line in path.read_text().splitlines())
    return {words[0]: words[1] for words in lines if len(words) > 1}


def _physical() -> Iterator[int]:
    yield os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def _system() -> Iterator[int]:
    yield 1024 * int(_fields(_PROC / "meminfo")["MemAvailable"])


def _containers() -> Iterator[int]:
    for line in (_PROC / "self/cgroup").read_text().splitlines():
        _, controllers, group = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        mount, limit, usage, cache = _V1 if controllers else _V2
        own = Path(group.lstrip("/"))
        for folder in (_CGROUPS / mount / level for level in (own, *own.parents)):
            with contextlib.suppress(OSError, ValueError):  # absent, or "max"
                free = int((folder / limit).read_text()) - int((folder / usage).read_text())
                yield free + int(_fields(folder / "memory.stat").get(cache, 0))


def _address_space() -> Iterator[int]:
    import resource

    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    if limit != resource.RLIM_INFINITY:
        yield limit - 1024 * int(_fields(_PROC / "self/status")["VmSize"])
