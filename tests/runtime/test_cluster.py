"""A real cluster of worker processes, on loopback."""

import asyncio
import contextlib
import copy
import gc
import itertools
import os
import pickle
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import dask.array
import numpy as np
import pytest
from distributed import Client, Event, LocalCluster, get_worker
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import fastclust
from fastclust._runtime.cluster import Shared
from fastclust._runtime.job import Job
from fastclust.estimators import AgglomerativeClustering, FeatureAgglomeration
from fastclust.reference.strategies import make
from tests.embeddings import embeddings
from tests.runtime.processes import wait_until

LOCAL = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}


@contextlib.contextmanager
def connected(workers, **options):
    with (
        LocalCluster(n_workers=workers, **LOCAL | options) as local,
        Client(local, set_as_default=False) as client,
    ):
        yield client


def in_process(workers):
    """Workers that start at once, and that no nanny restarts."""
    return connected(workers, processes=False, protocol="tcp://")


@pytest.fixture(scope="module")
def cluster():
    with connected(3) as client:
        yield client


@pytest.fixture(autouse=True)
def send_small_passes(monkeypatch):
    monkeypatch.setattr("fastclust._runtime.job._WORTH_SENDING", 1e7)


@pytest.fixture
def client(cluster):
    cluster.wait_for_workers(3)
    yield cluster
    gc.collect()
    wait_until(lambda: not any(cluster.run(lambda dask_worker: len(dask_worker.data)).values()))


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


def test_flat_clusters(client):
    X, before = embeddings(4000, 64), on_workers(client, "executed_count")
    found = fastclust.cluster(X, threshold=0.2, metric="cosine", client=client)
    local = fastclust.cluster(X, threshold=0.2, metric="cosine")
    np.testing.assert_array_equal(found.labels, local.labels)
    assert on_workers(client, "executed_count") > before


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


@pytest.mark.parametrize("estimator", [AgglomerativeClustering, FeatureAgglomeration])
def test_copies_of_an_estimator_share_its_client_and_pickles_drop_it(client, estimator, tmp_path):
    model = estimator(3, client=client, memory=str(tmp_path)).fit(make("blobs", 60, 8))
    assert all(make_copy(model).client is client for make_copy in (copy.copy, copy.deepcopy, clone))
    loaded = pickle.loads(pickle.dumps(model))
    assert loaded.client is None and model.client is client
    np.testing.assert_array_equal(loaded.labels_, model.labels_)


def test_a_search_in_other_processes_refits_on_the_cluster(client):
    X, before = make("blobs", 2200, 40), on_workers(client, "executed_count")
    found = GridSearchCV(
        AgglomerativeClustering(client=client),
        {"n_clusters": [2, 3]},
        scoring=lambda model, X: model.n_clusters_,
        cv=2,
        n_jobs=2,
        error_score="raise",
    ).fit(X)
    assert found.best_params_ == {"n_clusters": 3}
    assert on_workers(client, "executed_count") > before


def test_refusals(client):
    with pytest.raises(ValueError, match="cannot use a client"):
        fastclust.linkage(make("blobs", 9, 2), "centroid", client=client)
    with pytest.raises(TypeError, match="Client"):
        fastclust.linkage(make("blobs", 9, 2), client="scheduler")


def test_a_worker_dies_between_rounds(client, monkeypatch):
    X, divide, rounds = make("gaussian", 4000, 40), Shared.reduce, []
    expected = fastclust.ward(X)

    def fatal(*arguments):
        rounds.append(client.run(os.getpid) if len(rounds) < 2 else None)
        if len(rounds) == 2:
            os.kill(min(rounds[1].values()), signal.SIGKILL)
        return divide(*arguments)

    monkeypatch.setattr(Shared, "reduce", fatal)
    np.testing.assert_array_equal(fastclust.linkage(X, "ward", client=client), expected)
    assert len(rounds) > 2
    wait_until(lambda: len(client.nthreads()) == 3)


def before_second_round(monkeypatch, action):
    divide, rounds = Shared.reduce, itertools.count(1)

    def interrupted(*arguments):
        if next(rounds) == 2:
            action()
        return divide(*arguments)

    monkeypatch.setattr(Shared, "reduce", interrupted)
    return rounds


def holders(client):
    """The workers that hold data which Dask cannot compute again."""
    tasks = list(client.cluster.scheduler.tasks.values())
    return {w.address for task in tasks if not task.run_spec for w in list(task.who_has or ())}


def remove(client, workers):
    """End workers with no chance to hand their data on."""
    for worker in workers:
        client.sync(client.cluster.scheduler.remove_worker, worker, stimulus_id="test")


def test_the_only_holder_of_the_points_dies(client, monkeypatch):
    X = make("gaussian", 4000, 40)
    expected, pids = fastclust.ward(X), client.run(os.getpid)

    def kill_holder():
        wait_until(lambda: client.amm.run_once() or len(holders(client)) == 1)
        os.kill(pids[holders(client).pop()], signal.SIGKILL)

    rounds = before_second_round(monkeypatch, kill_holder)
    np.testing.assert_array_equal(fastclust.linkage(X, "ward", client=client), expected)
    assert next(rounds) > 3
    wait_until(lambda: len(client.nthreads()) == 3)


def test_a_pass_that_loses_its_data_keeps_each_result_once():
    kept = []

    def keep(index, result):
        if not kept:
            remove(client, client.nthreads())
            client.cluster.scale(2)
        kept.append((index, result))

    def task(shared, index, job):
        worker = get_worker()
        if next(vars(worker).setdefault("turns", itertools.count())) and worker.name == 0:
            while worker.status.name == "running":  # it finishes one task and no more
                time.sleep(0.01)
        return shared + index

    with in_process(1) as client:
        Job(client=client).fan_out("test", task, 100, range(20), keep=keep)
    assert sorted(kept) == [(index, 100 + index) for index in range(20)]


def test_every_worker_goes(monkeypatch):
    def end_all():
        remove(client, client.nthreads())
        dask.config.set({"distributed.comm.timeouts.connect": "1s"})

    before_second_round(monkeypatch, end_all)
    brief = {"distributed.deploy.lost-worker-timeout": "0.1s"}
    brief["distributed.comm.timeouts.connect"] = "30s"  # so that leaving the block restores it
    with dask.config.set(brief), in_process(2) as client:  # noqa: SIM117
        with pytest.raises(RuntimeError, match="has no workers"):
            fastclust.linkage(make("gaussian", 4000, 40), "ward", client=client)


def test_an_adaptive_cluster_starts_from_no_workers():
    X = make("blobs", 2200, 40)
    with in_process(0) as client:
        client.cluster.adapt(minimum=0, maximum=2)
        Z = fastclust.linkage(X, "ward", client=client)
    np.testing.assert_array_equal(Z, fastclust.ward(X))


def test_late_workers_join_the_next_round(monkeypatch):
    X = make("gaussian", 4000, 40)
    expected = fastclust.ward(X)

    def grow():
        client.cluster.scale(7)  # more than the five that some of Dask's listings stop at
        client.wait_for_workers(7)

    before_second_round(monkeypatch, grow)
    with in_process(1) as client:
        np.testing.assert_array_equal(fastclust.linkage(X, "ward", client=client), expected)
        assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_a_late_worker_takes_tasks_from_a_running_pass():
    def task(shared, index, job):
        worker = get_worker()
        # The first worker is held up until another has done something.
        if worker.name != 0:
            Event("helped").set()
        Event("begun").set()
        assert Event("helped").wait(60)
        return worker.name

    with in_process(1) as client, ThreadPoolExecutor(1) as pool:
        names = pool.submit(Job(client=client).fan_out, "test", task, None, range(20))
        assert Event("begun", client).wait(60)
        client.cluster.scale(2)
        assert set(names.result()) == {0, 1}


def test_workers_that_share_the_drivers_memory():
    X = make("gaussian", 4000, 40)
    with connected(2, processes=False, host=None, protocol="inproc://") as client:
        Z = fastclust.linkage(X, "ward", client=client)
    np.testing.assert_array_equal(Z, fastclust.ward(X))


def test_asynchronous_and_closed_clients():
    X = make("blobs", 2200, 40)

    async def use():
        async with (
            LocalCluster(n_workers=1, asynchronous=True, **LOCAL) as local,
            Client(local, asynchronous=True, set_as_default=False) as client,
        ):
            with pytest.raises(TypeError, match=r"asynchronous client.*to_thread"):
                fastclust.linkage(X, "ward", client=client)
            Z = await asyncio.to_thread(fastclust.linkage, X, "ward", client=client)
        return Z, client

    Z, closed = asyncio.run(use())
    np.testing.assert_array_equal(Z, fastclust.ward(X))
    with pytest.raises(ValueError, match="closed"):
        fastclust.linkage(X, "ward", client=closed)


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


def test_ctrl_c_stops_the_workers(client, hears_ctrl_c):
    X = make("gaussian", 600_000, 32)  # far more work than `wait_until` waits for
    watcher = when_busy(client, lambda: os.kill(os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        fastclust.linkage(X, "ward", client=client)
    watcher.join()
    wait_until(lambda: on_workers(client, "executing_count") == 0)


def test_the_bootstrap_is_the_same_on_a_cluster(client):
    X = make("blobs", 40, 300)
    local, sent = (fastclust.bootstrap(X, rng=1, n_boot=500, client=c) for c in (None, client))
    np.testing.assert_array_equal(sent.counts, local.counts)
