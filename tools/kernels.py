"""Compile the kernels that the wheel ships: python -m tools.kernels FOLDER

This machine may not be able to run a level's code. So it first runs `fastclust.precompile` as it
is, to learn which signatures are used, and then one process for each level only compiles those.
"""

import importlib
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from numba.core.dispatcher import Dispatcher

from fastclust import precompile
from fastclust._runtime.processors import SHIPPED

ROOT = Path(__file__).parent.parent
# Their large trees are shipped, as well as those of Euclidean and cosine distance. Each adds about
# 10 s to the build for each level.
METRICS = "braycurtis", "cityblock", "correlation", "jaccard", "sqeuclidean"


def signatures_in_use():
    """(module, kernel, signature) for all that this process has called."""
    return [
        (module.__name__, name, signature)
        for module in list(sys.modules.values())
        if getattr(module, "__name__", "").startswith("fastclust.")
        for name, kernel in vars(module).items()
        if isinstance(kernel, Dispatcher) and kernel.__module__ == module.__name__
        for signature in kernel.signatures
    ]


def compile_given():
    for module, name, signature in pickle.load(sys.stdin.buffer):
        getattr(importlib.import_module(module), name).compile(signature)


def ship(signatures, folder):
    def compile_for(level):
        # Any other setting of Numba's would give files that users' processes do not look for.
        variables = {key: value for key, value in os.environ.items() if "NUMBA_" not in key} | {
            "NUMBA_CPU_NAME": level.name,
            "NUMBA_CPU_FEATURES": level.features,
            "FASTCLUST_CACHE_DIR": str(folder.resolve()),
        }
        command = [sys.executable, "-c", "import tools.kernels as k; k.compile_given()"]
        subprocess.run(command, input=pickle.dumps(signatures), env=variables, cwd=ROOT, check=True)

    with ThreadPoolExecutor() as pool:
        list(pool.map(compile_for, SHIPPED))
    for claim in folder.glob("*-claim-*"):
        claim.unlink()
    if (found := len(list(folder.iterdir()))) != len(signatures) * len(SHIPPED):
        sys.exit(f"{folder} has {found} files, not {len(signatures)} for each level.")
    for file in folder.iterdir():
        if any(os.fsencode(path) in file.read_bytes() for path in (sys.prefix, ROOT)):
            sys.exit(f"{file} holds a path of this machine, as a kernel does that can raise.")


if __name__ == "__main__":
    precompile.main(METRICS)
    print("Compiling for", ", ".join("".join(level) for level in SHIPPED), flush=True)
    ship(signatures_in_use(), Path(sys.argv[1]))
