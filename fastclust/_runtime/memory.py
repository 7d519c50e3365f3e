"""Refusing a job that cannot fit, before the operating system kills the process for it."""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path

from . import cgroups
from .job import default_workers

_ALWAYS_FITS = 32 << 20
_PROC = Path("/proc")
# Advice plans for this share of what is free. The rest is for terms that grow with the rows, which
# matter more as rows get fewer, and for what is free to drift before the next try.
_ADVISED_SHARE = 0.8
_SCRATCH = 8 << 20  # what each thread holds besides: two strips of distances


def require_memory(size: float, purpose: str, rows: int = 0, advice: str = "") -> None:
    """Raise MemoryError unless `size` bytes are free. Give `rows` if size grows as its square."""
    if size <= _ALWAYS_FITS or size <= (free := available()):
        return
    message = f"{purpose} needs {_amount(size)} of memory, but {_amount(free)} is available."
    # A small job has too few strips to give every thread of a large machine its scratch.
    usable = max(_ADVISED_SHARE * free - _SCRATCH * default_workers(), free / 5)
    if (fitting := int(rows * math.sqrt(usable / size))) > 1:
        message += f" About {fitting:,} rows would fit."
    raise MemoryError(f"{message} {advice}".strip())


def _amount(size: float) -> str:
    return f"{size / 2**30:,.1f} GiB" if size >= 2**30 else f"{size / 2**20:.0f} MiB"


def available() -> float:
    """Bytes that this process can still use; infinite where the system does not say."""
    limits = [math.inf]
    for source in _physical, _system, cgroups.free_memory, _address_space:
        with contextlib.suppress(OSError, ValueError, KeyError, AttributeError, ImportError):
            limits.extend(source())
    return max(min(limits), 0)


def _physical() -> Iterator[int]:
    yield os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def _system() -> Iterator[int]:
    yield 1024 * cgroups.read_counts(_PROC / "meminfo")["MemAvailable"]


def _address_space() -> Iterator[int]:
    import resource

    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    if limit != resource.RLIM_INFINITY:
        yield limit - 1024 * cgroups.read_counts(_PROC / "self/status")["VmSize"]
