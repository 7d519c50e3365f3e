"""Ward on a local Dask cluster, and what limits a larger one: python -m benchmarks.cluster"""

import pickle
import time
from functools import partial
from unittest import mock

import numpy as np
from distributed import Client, LocalCluster

import fastclust
from fastclust._runtime import cluster

from .case import timed
from .data import table
from .machine import describe


def on_cluster(X, workers):
    """The tree, the time, and for each round sent out: its time, bytes out and bytes back."""
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    divide, follow, rounds, sent = cluster.divide, cluster.Shared.follow, [], [0]

    def watched_divide(*arguments):
        start = time.perf_counter()
        lists = divide(*arguments)
        rounds.append((time.perf_counter() - start, sent[-1], len(pickle.dumps(lists))))
        return lists

    def watched_follow(shared, value, change, *arguments):
        sent.append(len(pickle.dumps(arguments)))
        follow(shared, value, change, *arguments)

    with LocalCluster(n_workers=workers, **options) as local, Client(local) as client:
        call = partial(fastclust.linkage, method="ward", client=client, workers=1)
        call(X[:12_000])  # loads the kernels
        with (
            mock.patch.object(cluster, "divide", watched_divide),
            mock.patch.object(cluster.Shared, "follow", watched_follow),
        ):
            return *timed(partial(call, X)), rounds


def main():
    describe("two in the local run; one in the driver and in each worker")
    print("Each cluster's tree is checked against the local one, which is itself unchecked.")
    X = table("gaussian", 50_000, 256)
    fastclust.ward(X[:12_000])
    expected, threads = timed(partial(fastclust.linkage, X, "ward", workers=2))
    print(f"two threads: {threads:.2f} s")
    for workers in 1, 2:
        Z, seconds, rounds = on_cluster(X, workers)
        np.testing.assert_array_equal(Z, expected)
        serial = seconds - sum(elapsed for elapsed, _, _ in rounds)
        print(f"{workers} workers: {seconds:.2f} s, of which {serial:.2f} s on the driver")
    for elapsed, out, back in rounds:
        print(f"  round of {elapsed:.2f} s: {out / 1e6:.2f} MB to each, {back / 1e6:.1f} MB back")


if __name__ == "__main__":
    main()
