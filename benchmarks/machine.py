"""What a set of figures was measured on."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

from threadpoolctl import threadpool_info

_LIBRARIES = "numpy", "numba", "scipy", "fastcluster", "scikit-learn", "quitefastmst", "matplotlib"


def _processor():
    info = Path("/proc/cpuinfo")
    found = info.exists() and re.search(r"model name\s*: (.*)", info.read_text())
    return found[1] if found else platform.processor() or platform.machine()


def describe(threads):
    """Print the processor, what `threads` says, the versions and the BLAS kernels."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    versions = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    blas = {
        f"{pool['internal_api']} {pool['version']} with the {pool.get('architecture')} kernel"
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    }
    if forced := os.environ.get("OPENBLAS_CORETYPE"):
        blas.add(f"set by OPENBLAS_CORETYPE={forced}")
    print(f"Processor: {_processor()}, {cpus} CPUs available")
    print(f"Threads: {threads}")
    print(f"Versions: Python {platform.python_version()}, {versions}")
    print(f"BLAS: {'; '.join(sorted(blas))}\n", flush=True)
