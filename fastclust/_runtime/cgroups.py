"""The limits that Linux's control groups, of version 1 or 2, put on this process.

A limit on any ancestor binds too. joblib and Dask each read only one group's files, and psutil
reads none.
"""

import contextlib
import functools
import math
import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_SELF = Path("/proc/self")


@functools.cache
def cpus() -> float:
    """The CPU time allowed, in CPUs; infinite if there is no quota."""
    quotas = [math.inf]
    for version, folder in _groups("cpu"):
        files = ["cpu.max"] if version == 2 else ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        with contextlib.suppress(OSError, ValueError):  # absent, or "max"
            words = [word for name in files for word in (folder / name).read_text().split()]
            quota, period = map(int, words)
            if quota > 0:
                quotas.append(quota / period)
    return min(quotas)


def free_memory() -> Iterator[int]:
    """The bytes left under each limit, with those that the kernel reclaims before it kills."""
    for level, (version, folder) in enumerate(_groups("memory")):
        with contextlib.suppress(OSError, ValueError, KeyError):  # absent, or "max"
            stat = read_counts(folder / "memory.stat")
            # The totals "file" and "cache" include tmpfs, which cannot be dropped.
            if version == 2:
                free = _count(folder / "memory.max") - _count(folder / "memory.current")
                cached = ["active_file", "inactive_file", "slab_reclaimable"]
            elif level and not _count(folder / "memory.use_hierarchy"):
                continue
            else:
                # This limit includes those of the ancestors that a container cannot see.
                free = stat["hierarchical_memory_limit"] - _count(folder / "memory.usage_in_bytes")
                cached = ["total_active_file", "total_inactive_file"]
            yield free + sum(stat.get(name, 0) for name in cached)


def read_counts(path: Path) -> dict[str, int]:
    """The numbers in one of the kernel's files of "name value" lines."""
    lines = re.findall(r"^([^\s:]+):?[ \t]+(\d+)", os.fsdecode(path.read_bytes()), re.MULTILINE)
    return {name: int(value) for name, value in lines}


def _count(path: Path) -> int:
    return int(path.read_text())


def _groups(controller: str) -> list[tuple[int, Path]]:
    """The version and folder of this process's group, then of each ancestor that is mounted."""
    try:
        groups, mounts = (os.fsdecode((_SELF / n).read_bytes()) for n in ("cgroup", "mountinfo"))
    except OSError:
        return []
    # A controller belongs to version 2, whose line names none, unless version 1 has taken it.
    lines = re.findall(r"^\d+:([^:]*):(.*)", groups, re.MULTILINE)
    paths = {name: path for names, path in lines for name in names.split(",")}
    version = 1 if controller in paths else 2
    own = PurePosixPath(paths.get(controller) or paths.get("", "/"))
    pattern = r"^\S+ \S+ \S+ (\S+) (\S+) .*- cgroup(2?) \S+ (\S+)"
    for root, point, two, options in reversed(re.findall(pattern, mounts, re.MULTILINE)):
        holds = bool(two) if version == 2 else controller in options.split(",")
        # A container mounts only its own part of the tree, which starts at `root`.
        if holds and own.is_relative_to(_unescape(root)):
            below = own.relative_to(_unescape(root))
            if ".." not in below.parts:
                return [(version, Path(_unescape(point), up)) for up in (below, *below.parents)]
    return []


def _unescape(path: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), path)
