"""A real cluster of worker processes, on loopback."""

import gc
import os
import signal
import threading
import time

import dask.array
import numpy as np
import pytest
from distributed import Client, LocalCluster
from sklearn.base import clone

import fastclust
from fastclust._neighbors import search
from fastclust._runtime.job import Job
from fastclust.estimators import AgglomerativeClustering
from tests.strategies import make


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=3, **options) as local,
        Client(local, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def client(cluster, monkeypatch):
    monkeypatch.setattr(search, "_WORTH_SENDING", 1e7)
    cluster.wait_for_workers(3)
    yield cluster
    gc.collect()
    wait_until(lambda: not any(cluster.run(lambda dask_worker: len(dask_worker.data)).values()))


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.02)
    raise AssertionError("This never came true.")


def on_workers(client, count):
    return sum(client.run(lambda dask_worker: getattr(dask_worker.state, count)).values())


@pytest.mark.parametrize(
    ("method", "metric"),
    [
        ("single", "euclidean"),
        ("ward", "euclidean"),
        ("average", "cosine"),
        ("average", "sqeuclidean"),
        ("complete", "euclidean"),
        ("weighted", "cityblock"),
    ],
)
def test_same_tree(client, method, metric):
    X, before = make("blobs", 2200, 40), on_workers(client, "executed_count")
    Z = fastclust.linkage(X, method, metric, client=client)
    np.testing.assert_array_equal(Z, fastclust.linkage(X, method, metric))
    assert on_workers(client, "executed_count") > before


def test_same_tree_with_ties_above_the_size_where_scipy_decides(client):
    X = make("grid", 20_500, 24)
    np.testing.assert_array_equal(fastclust.linkage(X, "ward", client=client), fastclust.ward(X))


def test_dask_array_and_estimator(client):
    X = make("blobs", 2200, 40)
    lazy, expected = dask.array.from_array(X, chunks=500), fastclust.ward(X)
    np.testing.assert_array_equal(fastclust.linkage(lazy, "ward", client=client), expected)
    fit = clone(AgglomerativeClustering(client=client)).fit(lazy)
    np.testing.assert_array_equal(fit.linkage_matrix_, expected)


def test_judging_functions(client):
    X = make("blobs", 1500, 3)
    Z = fastclust.ward(X)
    for call in (
        lambda **on: fastclust.cophenetic_correlation(Z, X, **on),
        lambda **on: fastclust.silhouette(X, fastclust.cutree(Z, 4), **on).widths,
        lambda **on: fastclust.choose_k(X[:99], "gap", n_refs=6, rng=0, **on).scores,
    ):
        before = on_workers(client, "executed_count")
        np.testing.assert_array_equal(call(client=client), call())
        assert on_workers(client, "executed_count") > before


def test_refusals(client):
    with pytest.raises(ValueError, match="cannot use a client"):
        fastclust.linkage(make("blobs", 9, 2), "centroid", client=client)
    with pytest.raises(TypeError, match="Client"):
        fastclust.linkage(make("blobs", 9, 2), client="scheduler")


def test_a_worker_dies_between_rounds(client, monkeypatch):
    X, divide, rounds = make("gaussian", 4000, 40), Job.divide, []
    expected = fastclust.ward(X)

    def fatal(*arguments):
        rounds.append(client.run(os.getpid) if len(rounds) < 2 else None)
        if len(rounds) == 2:
            os.kill(min(rounds[1].values()), signal.SIGKILL)
        return divide(*arguments)

    monkeypatch.setattr(Job, "divide", fatal)
    np.testing.assert_array_equal(fastclust.linkage(X, "ward", client=client), expected)
    assert len(rounds) > 2
    wait_until(lambda: len(client.nthreads()) == 3)


def when_busy(client, action):
    def watch():
        wait_until(lambda: on_workers(client, "executing_count") == 3)
        time.sleep(0.1)
        action()

    watcher = threading.Thread(target=watch)
    watcher.start()
    return watcher


def test_a_worker_dies_mid_task(client):
    X, victim = make("gaussian", 15_000, 256), min(client.run(os.getpid).values())
    watcher = when_busy(client, lambda: os.kill(victim, signal.SIGKILL))
    Z = fastclust.linkage(X, "ward", client=client)
    assert not watcher.is_alive()
    np.testing.assert_array_equal(Z, fastclust.ward(X))
    wait_until(lambda: len(client.nthreads()) == 3)


def test_ctrl_c_stops_the_workers(client):
    X = make("gaussian", 600_000, 32)  # far more work than `wait_until` waits for
    watcher = when_busy(client, lambda: os.kill(os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        fastclust.linkage(X, "ward", client=client)
    watcher.join()
    wait_until(lambda: on_workers(client, "executing_count") == 0)
