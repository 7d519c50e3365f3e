import gc
import multiprocessing
import os
import re
import signal
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fastclust
from fastclust._runtime import job, memory
from fastclust._runtime.elementary import exp, log
from fastclust._runtime.extras import require
from fastclust._runtime.jit import kernel
from fastclust._runtime.simd import load, store
from fastclust.reference.strategies import make
from tests.runtime.processes import python, wait_until


def test_import_is_light():
    script = (
        "import fastclust, sys; print({'numba', 'scipy', 'pandas', 'matplotlib'} & {*sys.modules})"
    )
    assert python(script) == "set()"


def test_every_public_name_resolves():
    assert all(getattr(fastclust, name).__doc__ for name in fastclust.__all__)


def test_threads_and_forks():
    tables = [make("blobs", 2100, 4, seed) for seed in range(4)]
    expected = [fastclust.ward(X) for X in tables]
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(fastclust.ward, tables)), expected)
    if "fork" in multiprocessing.get_all_start_methods():
        with multiprocessing.get_context("fork").Pool(2) as pool:
            np.testing.assert_array_equal(pool.map(fastclust.ward, tables), expected)


def test_ctrl_c_ends_every_thread_before_the_work_is_done(hears_ctrl_c):
    started, threads = [], set(threading.enumerate())

    def task(index):
        started.append(index)
        if index == 5:
            os.kill(os.getpid(), signal.SIGINT)
        return fastclust.pdist(np.ones((300, 30)))

    with pytest.raises(KeyboardInterrupt):
        job.Job(3).map("test", task, range(100_000))
    # Ctrl-C may come while a thread is starting, and such a thread cannot be joined yet.
    wait_until(lambda: set(threading.enumerate()) <= threads)
    assert len(started) < 50_000


def test_an_error_on_any_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        job.Job(3).map("test", lambda index: 1 / (index - 70), range(100))


def test_omp_num_threads(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert job.Job().workers == 1
    assert job.Job(4).workers == 4


@pytest.mark.parametrize("allowed", [0, 1])
def test_work_finishes_on_the_threads_that_could_start(monkeypatch, allowed):
    start, tries = threading.Thread.start, []

    def rationed(thread):
        tries.append(thread)
        if len(tries) > allowed:
            refused.set()
            raise RuntimeError("can't start new thread")
        start(thread)

    def task(index):
        refused.wait(60)  # a thread that is done would be used again, and no other started
        return -index

    refused = threading.Event()
    monkeypatch.setattr(threading.Thread, "start", rationed)
    assert job.Job(4).map("test", task, range(50)) == [-index for index in range(50)]
    assert len(tries) == allowed + 1


def test_progress(capsys):
    fastclust.linkage(make("gaussian", 50, 2), "average", progress=True)
    assert "merging" in capsys.readouterr().err


def test_missing_extra_names_the_install_command():
    with pytest.raises(ImportError, match=r'pip install ".\[plot\]"'):
        require("no_such_module", "plot")


@pytest.mark.parametrize(
    "call",
    [
        fastclust.pdist,
        fastclust.diana,
        lambda X: fastclust.linkage(X, "complete"),
        lambda X: fastclust.linkage(X, "average", "cityblock"),
    ],
)
def test_a_job_that_cannot_fit_is_refused(monkeypatch, call):
    monkeypatch.setattr(memory, "_system", lambda: [1 << 30])
    with pytest.raises(MemoryError, match=r"needs [\d.,]+ GiB.*1.0 GiB is available.*would fit"):
        call(make("gaussian", 300_000, 12))


@pytest.mark.parametrize(
    "call",
    [
        fastclust.pdist,
        fastclust.diana,
        lambda X: fastclust.cophenet(fastclust.single(X)),
        lambda X: fastclust.linkage(X.round(), "complete"),
        lambda X: fastclust.linkage(X, "ward", optimal_ordering=True),
    ],
)
def test_the_advised_rows_fit(monkeypatch, call):
    X, budget = make("gaussian", 9000, 12), 48 << 20
    call(X[:2600])  # compiling would count against the budget
    monkeypatch.setattr(memory, "_ALWAYS_FITS", 0)
    monkeypatch.setattr(memory, "_system", lambda: [budget - tracemalloc.get_traced_memory()[0]])
    tracemalloc.start()
    try:
        with pytest.raises(MemoryError) as refusal:
            call(X)
        rows = int(re.search(r"About ([\d,]+) rows", str(refusal.value))[1].replace(",", ""))
        del refusal
        gc.collect()
        tracemalloc.reset_peak()
        call(X[:rows])
        assert budget / 8 < tracemalloc.get_traced_memory()[1] < budget
    finally:
        tracemalloc.stop()


def test_vector_log_and_exp():
    def apply(x, logs, exps):
        for at in range(0, len(x), 8):
            store(logs, at, log(load(x, at)))
            store(exps, at, exp(load(logs, at)))

    x = np.concatenate([np.geomspace(1e-290, 1e290, 4000), np.linspace(0.5, 2, 4000)])
    logs, exps = np.empty((2, len(x)))
    kernel(apply)(x, logs, exps)
    np.testing.assert_allclose(logs, np.log(x), rtol=1e-15)
    np.testing.assert_allclose(exps, np.exp(logs), rtol=1e-15)
