"""What needs a process of its own: peak memory, start-up, compiling and the command line.

python -m benchmarks.processes [memory] [large] [start] [commands] [wheel]
Memory is read from Linux's /proc. The last part needs the wheel from `make wheel`.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from .data import table
from .machine import describe
from .workloads import METHODS

CERAMICS = Path(__file__).parent.parent / "examples/ceramics.csv"

# Prints the call's seconds, its peak beyond what the process held before, and the process's peak.
ONE_CALL = """
import re, sys, time, numpy as np, fastclust
def resident(field):
    return 1024 * int(re.search(field + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
X = np.load(sys.argv[1])
call = lambda X: {call}
{before}
call(X[: {warm}])
open("/proc/self/clear_refs", "w").write("5")
held, start = resident("VmRSS"), time.perf_counter()
call(X)
print(time.perf_counter() - start, resident("VmHWM") - held, resident("VmHWM"))
"""


def one_call(X, call, before="", warm=6000):
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "X.npy"), X)
        script = ONE_CALL.format(call=call, before=before, warm=warm)
        return map(float, subprocess.check_output([sys.executable, "-c", script, path]).split())


def memory():
    n, matrix = 10_000, 4 * 10_000**2
    for form, before, warm in (
        ("10 columns", "", 3000),
        ("condensed", "X = fastclust.pdist(X)", 4498500),
    ):
        peaks = {}
        for kind in "gaussian", "tied":
            for method in METHODS:
                call = f"fastclust.linkage(X, {method!r})"
                peaks[f"{kind} {method}"] = [*one_call(table(kind, n, 10), call, before, warm)][1]
        worst = max(peaks, key=peaks.get)
        print(
            f"10,000 rows, {form}: at most {peaks[worst] / matrix:.2f} condensed matrices ({worst})"
        )


def large():
    print("quitefastmst is here for scale: it finds a spanning tree, a different job from Ward's.")
    tree = "Z = fastclust.ward(X); W = fastclust.single(X)"
    for kind, n, d, call, before in [
        ("uniform", 10**6, 2, "fastclust.ward(X)", ""),
        ("blobs", 10**6, 2, "fastclust.ward(X)", ""),
        ("uniform", 10**6, 2, "quitefastmst.mst_euclid(X)", "import quitefastmst"),
        ("blobs", 10**6, 2, "quitefastmst.mst_euclid(X)", "import quitefastmst"),
        ("uniform", 10**6, 2, "fastclust.centroid(X)", ""),
        *(("blobs", 10**6, d, "fastclust.complete(X)", "") for d in (2, 3)),
        *(("blobs", n, 10, f"fastclust.{m}(X)", "") for m in METHODS[1:3] for n in (10**4, 10**5)),
        ("blobs", 10**4, 10, "fastclust.optimal_leaf_ordering(fastclust.average(X), X)", ""),
        ("blobs", 2000, 10, "fastclust.diana(X)", ""),
        ("blobs", 1000, 10, "fastclust.untangle(fastclust.ward(X), fastclust.average(X))", ""),
        *(
            ("uniform", 10**6, 2, f"fastclust.{f}(Z, W)", tree)
            for f in ("bakers_gamma", "bk_curve")
        ),
    ]:
        X = table(kind, n, d)
        seconds, _, peak = one_call(X, call, before, 6000 if n > 10**5 else 2500)
        print(
            f"{n:,} x {d} {kind}, {call}: {seconds:.3f} s, process peak {peak / 1e6:,.0f} MB",
            flush=True,
        )


def run(*arguments, repeats=3, cold=False, cwd=None):
    times = []
    for _ in range(1 if cold else repeats):
        with tempfile.TemporaryDirectory() as folder:
            env = os.environ | ({"FASTCLUST_CACHE_DIR": folder} if cold else {})
            start = time.perf_counter()
            command = [sys.executable, *map(str, arguments)]
            subprocess.run(command, env=env, cwd=cwd, check=True, capture_output=True)
            times.append(time.perf_counter() - start)
    return min(times)


SCRIPT = "import numpy as np, {} as h; X = np.random.default_rng(0).random(({}, 4)); {}"


def start():
    for module in "fastclust", "scipy.cluster.hierarchy":
        seconds = run("-c", SCRIPT.format(module, 50, "h.ward(X)"), repeats=6)
        print(f"A new process, 50 rows, {module}: {seconds:.2f} s")
    calls = [
        (n, f"h.{m}(X)") for n in (50, 10_000) for m in ("single", "average", "ward", "centroid")
    ]
    for n, call in [
        *calls,
        *((50, c) for c in ("h.pdist(X)", "h.diana(X)", "h.kmeans(X, 3)", "h.pca(X)")),
    ]:
        seconds = run("-c", SCRIPT.format("fastclust", n, call), cold=True)
        print(f"First ever {call}, {n:,} rows: {seconds:.1f} s", flush=True)


def commands():
    with tempfile.TemporaryDirectory() as folder:
        page, labels = Path(folder, "report.html"), Path(folder, "labels.csv")
        medium, big = Path(folder, "medium.csv"), Path(folder, "big.csv")
        for path, n, d in (medium, 10_000, 20), (big, 10**6, 3):
            header = ",".join(f"v{k}" for k in range(d))
            np.savetxt(path, table("blobs", n, d), "%.7f", ",", header=header, comments="")
        library = next(one_call(table("blobs", 10**6, 3), "fastclust.ward(X)"))
        print(f"ward on 1,000,000 x 3, in the library: {library:.2f} s")
        for name, arguments, options in [
            ("--help", ["--help"], {}),
            ("cluster, 45 rows", ["cluster", CERAMICS], {}),
            (
                "cluster -k 5, 1,000,000 x 3",
                ["cluster", big, "-k", 5, "-o", labels],
                {"repeats": 2},
            ),
            ("cluster, 1,000,000 x 3", ["cluster", big, "-o", labels], {"repeats": 2}),
            ("compare, 45 rows", ["compare", CERAMICS], {}),
            ("pca, 45 rows", ["pca", CERAMICS], {}),
            ("report, 45 rows", ["report", CERAMICS, "-o", page], {"repeats": 2}),
            ("report, 10,000 x 20", ["report", medium, "-o", page], {"repeats": 2}),
            ("first ever report", ["report", CERAMICS, "-o", page], {"cold": True}),
        ]:
            print(f"{name}: {run('-m', 'fastclust', *arguments, **options):.2f} s", flush=True)


# Prints the least time of some workloads that between them use every kind of hot loop.
KERNELS = """
import timeit, numpy as np, fastclust
normal = np.random.default_rng(0).normal
X, wide, flat = normal(size=(10_000, 10)), normal(size=(5000, 128)), normal(size=(100_000, 2))
for y, method in [
    (X[:50], "ward"), (X[:1000], "centroid"), (fastclust.pdist(X[:4000]), "average"),
    (X, "average"), (X, "ward"), (wide, "ward"), (flat, "single"), (flat, "complete"),
]:
    repeats = 5 if len(y) > 1000 else 200
    print(min(timeit.repeat(lambda: fastclust.linkage(y, method), number=1, repeat=repeats)))
"""


def wheel():
    if not (built := sorted((CERAMICS.parent.parent / "dist").glob("*manylinux*.whl"))):
        print("There is no wheel to time. Run `make wheel` first.")
        return
    with tempfile.TemporaryDirectory() as folder:
        install = "-m", "pip", "install", "--no-deps", "--no-index", "--target", folder, built[-1]
        run(*install, repeats=1)
        jobs = {
            f"{m}, {n:,} rows": ("-c", SCRIPT.format("fastclust", n, f"h.{m}(X)"))
            for n in (50, 10_000)
            for m in METHODS
        } | {"report": ("-m", "fastclust", "report", CERAMICS, "-o", Path(folder, "page.html"))}
        for name, arguments in jobs.items():
            first, warm = run(*arguments, cold=True, cwd=folder), run(*arguments, repeats=2)
            print(f"{name}: {first:.2f} s at first from the wheel; {warm:.2f} s with a warm cache")
        times = [
            subprocess.check_output([sys.executable, "-c", KERNELS], cwd=cwd).split()
            for cwd in (folder, None) * 3
        ]
        shipped, local = np.array(times, float).reshape(3, 2, -1).min(axis=0)
        print("Time of shipped kernels over local ones:", (shipped / local).round(2))


if __name__ == "__main__":
    describe(f"each library's default; OMP_NUM_THREADS is {os.getenv('OMP_NUM_THREADS', 'unset')}")
    print("Every answer below is unchecked: a process need only end without an error.", flush=True)
    for part in memory, large, start, commands, wheel:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
