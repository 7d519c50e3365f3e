"""Running a script in a new process, and waiting for other threads and processes."""

import os
import subprocess
import sys
import time

COUNT_COMPILES = """
import fastclust
from fastclust._runtime import cache
compiled = []
cache.on_compile.append(compiled.append)
assert fastclust.leaves_list([[1, 2, 1, 2], [0, 3, 2, 3]]).tolist() == [0, 1, 2]
print(len(compiled))
"""


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.02)
    raise AssertionError("This never came true.")


def python(script, folder=None, **variables):
    """What the script prints. In a folder of its own, it inherits no cache directory."""
    inherited = {k: v for k, v in os.environ.items() if not (folder and k.endswith("_CACHE_DIR"))}
    command, env = [sys.executable, "-c", script], inherited | variables
    return subprocess.check_output(command, cwd=folder, env=env, text=True).strip()
