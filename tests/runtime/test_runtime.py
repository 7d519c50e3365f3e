import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import fastclust
from fastclust._runtime import job, memory
from fastclust._runtime.elementary import exp, log
from fastclust._runtime.extras import require
from fastclust._runtime.jit import kernel
from fastclust._runtime.simd import load, store
from tests.strategies import make

COUNT_COMPILES = """
import fastclust
from fastclust._runtime import cache
compiled = []
cache.on_compile.append(compiled.append)
assert fastclust.leaves_list([[1, 2, 1, 2], [0, 3, 2, 3]]).tolist() == [0, 1, 2]
print(len(compiled))
"""


def python(script, folder=None, **variables):
    inherited = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR" or not folder}
    command, env = [sys.executable, "-c", script], inherited | variables
    return subprocess.check_output(command, cwd=folder, env=env, text=True).strip()


@pytest.fixture
def install(tmp_path):
    source = Path(fastclust.__file__).parent
    shutil.copytree(source, tmp_path / "fastclust", ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path


def test_import_is_light():
    script = (
        "import fastclust, sys; print({'numba', 'scipy', 'pandas', 'matplotlib'} & {*sys.modules})"
    )
    assert python(script) == "set()"


def test_every_public_name_resolves():
    assert all(getattr(fastclust, name).__doc__ for name in fastclust.__all__)


def test_cache_survives_damage_and_notices_edited_helpers(install):
    def compiles():
        return int(python(COUNT_COMPILES, install, XDG_CACHE_HOME=str(install)))

    assert (compiles(), compiles()) == (2, 0)
    first, second = (install / "fastclust/__pycache__/kernels").iterdir()
    first.write_bytes(b"")
    second.write_bytes(second.read_bytes()[:-900] + bytes(900))
    assert compiles() == 2
    with (install / "fastclust/_runtime/jit.py").open("a") as helper:
        helper.write("# edited\n")
    assert compiles() == 2


def test_unwritable_install(install):
    # A file where the folder belongs stops even root from writing.
    (install / "fastclust/__pycache__").touch()
    assert python(COUNT_COMPILES, install, XDG_CACHE_HOME=os.devnull) == "2"
    counts = [python(COUNT_COMPILES, install, XDG_CACHE_HOME=str(install / "c")) for _ in range(2)]
    assert counts == ["2", "0"]


def test_threads_and_forks():
    tables = [make("blobs", 2100, 4, seed) for seed in range(4)]
    expected = [fastclust.ward(X) for X in tables]
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(fastclust.ward, tables)), expected)
    if "fork" in multiprocessing.get_all_start_methods():
        with multiprocessing.get_context("fork").Pool(2) as pool:
            np.testing.assert_array_equal(pool.map(fastclust.ward, tables), expected)


def test_ctrl_c_ends_every_thread_before_the_work_is_done():
    started, threads = [], set(threading.enumerate())

    def task(index):
        started.append(index)
        if index == 5:
            os.kill(os.getpid(), signal.SIGINT)
        return fastclust.pdist(np.ones((300, 30)))

    with pytest.raises(KeyboardInterrupt):
        job.Job(3).map("test", task, range(100_000))
    for thread in set(threading.enumerate()) - threads:
        thread.join()
    assert len(started) < 50_000


def test_an_error_on_any_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        job.Job(3).map("test", lambda index: 1 / (index - 70), range(100))


def test_omp_num_threads(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert job.Job().workers == 1
    assert job.Job(4).workers == 4


@pytest.mark.parametrize(("text", "cpus"), [("50000 100000", 0.5), ("max 100000", np.inf)])
def test_a_containers_cpu_quota_counts(tmp_path, monkeypatch, text, cpus):
    (tmp_path / "cpu.max").write_text(text)
    monkeypatch.setattr(job, "_CPU_QUOTA", tmp_path / "cpu.max")
    monkeypatch.setattr(job, "_container_cpus", job._container_cpus.__wrapped__)
    assert job._container_cpus() == cpus
    assert 1 <= job.default_workers() <= np.ceil(cpus)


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
    ("line", "version"), [("0::/a/b", memory._V2), ("4:memory:/a/b", memory._V1)]
)
def test_container_limits_count(tmp_path, monkeypatch, line, version):
    mount, limit, usage, cache = version
    parent = tmp_path / mount / "a"
    for folder, value in (parent, "9000"), (parent / "b", "max"):
        folder.mkdir(parents=True)
        (folder / limit).write_text(value)
        (folder / usage).write_text("5000")
        (folder / "memory.stat").write_text(f"{cache} 700\n")
    (tmp_path / "self").mkdir()
    (tmp_path / "self/cgroup").write_text(line)
    monkeypatch.setattr(memory, "_PROC", tmp_path)
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    assert memory.available() == 4700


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
