"""Fill the cache of compiled code: python -m fastclust.precompile [METRIC ...]

Small tables are covered under every metric. Large ones are covered under Euclidean and cosine
distance, and under the metrics named.
"""

import importlib.util
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

import fastclust

from ._agglomerate.rules import MethodName
from ._distance.metrics import METRICS, canonical
from ._runtime.store import directories, holds_current_code

_METHODS: tuple[MethodName, ...] = "single", "complete", "average", "ward", "centroid"


def _tree_functions(X: Any) -> None:
    Z, W = fastclust.ward(X), fastclust.average(X)
    labels = fastclust.fcluster(Z, 3, "maxclust")
    fastclust.fcluster(Z, 1.0, R=fastclust.inconsistent(Z))
    fastclust.leaders(Z, labels)
    fastclust.cut_tree(fastclust.single(X.round()), 3)
    fastclust.cophenet(Z, fastclust.squareform(fastclust.squareform(fastclust.pdist(X))))
    fastclust.optimal_leaf_ordering(Z, X)
    fastclust.silhouette(fastclust.pdist(X), labels)
    fastclust.bk_curve(*fastclust.untangle(Z, W))
    fastclust.pca_effect(X)
    fastclust.diana(X)
    fastclust.choose_k(X, "elbow", method="kmeans", k_max=3)


def _large(metric: str, rng: np.random.Generator) -> None:
    """Few and many columns, ties, offsets, a stalling line and a wide range reach other kernels."""
    n = 3000
    lines = [np.column_stack((np.geomspace(top, 1, n), np.ones((n, 29)))) for top in (9, 1e30)]
    tied = [rng.integers(1, 4, (n, d)) for d in (4, 30)]
    far_out = [X + 1e6 for X in tied] if metric == "euclidean" else []
    for X in rng.random((n, 3)), rng.random((n, 30)), *tied, *far_out, *lines:
        if metric in ("correlation", "mahalanobis", "seuclidean"):
            X = X + np.arange(X.shape[1]) / 8 + (X[0, -1] == 1) * rng.random(X.shape)
        y = fastclust.pdist(X) if metric == "precomputed" else X
        for method in _METHODS if metric in ("euclidean", "precomputed") else _METHODS[:3]:
            fastclust.linkage(y, method, metric)


def _flat(rng: np.random.Generator) -> None:
    """Embeddings with repeated rows, few columns with them, and the ways to use flat clusters."""
    for X in (rng.normal(size=(3000, d)).astype(np.float32) for d in (3, 48)):
        X = X[rng.integers(len(X), size=len(X))]
        for metric in "euclidean", "cosine":
            for method in "single", "complete", None:
                groups = fastclust.cluster(X, threshold=0.1, method=method, metric=metric)
                groups.predict(X[groups.medoids][:300])
            fastclust.linkage(X, "single", metric)
            fastclust.linkage(X, "average" if metric == "cosine" else "ward", metric)
    fastclust.single(rng.normal(size=(3200, 64)))  # wide enough to be screened on principal axes


def _single_precision(rng: np.random.Generator) -> None:
    """Only so many distances are left in float32."""
    y = fastclust.pdist(rng.random((5800, 3))).astype(np.float32)
    for method in "single", "average", "centroid":
        fastclust.linkage(y, method)


def _graphs(X: Any) -> None:
    from .estimators import AgglomerativeClustering

    for linkage in "ward", "average":
        AgglomerativeClustering(linkage=linkage, connectivity=np.eye(len(X), k=1)).fit(X)


def _few_columns(rng: np.random.Generator) -> None:
    """Rows that merge in rounds, that stall, and that are far from the origin."""
    even = rng.random((6000, 2))
    stalling = rng.normal(size=(6000, 2)) * np.geomspace(1, 1e30, 6000)[:, None]
    for X in even, even + 1e9, stalling, np.sort(even[:, :1], axis=0) ** 8:
        for method in "complete", "average", "ward":
            fastclust.linkage(X, method, ties="any")
    fastclust.centroid(fastclust.pdist(rng.random((4000, 3))))


def _other_kinds(rng: np.random.Generator) -> None:
    """Gaps, sparse rows and sparse distances, and the analyses that have kernels of their own."""
    X = rng.random((2500, 12))
    few, gaps = X[:40], np.where(rng.random(X.shape) < 0.02, np.nan, X)[:40]
    for metric in "euclidean", "cityblock", "correlation", "cosine":
        fastclust.linkage(gaps, "average", metric, missing="pairwise")
    fastclust.dynamic_cut(fastclust.average(few), few)
    fastclust.bootstrap(few, n_boot=10)
    fastclust.pcoa(few)
    if importlib.util.find_spec("scipy"):
        sparse = importlib.import_module("scipy.sparse")
        others = np.arange(1, len(X))
        star = sparse.coo_array((X[1:, 0], (0 * others, others)), shape=(len(X), len(X)))
        for method in "single", "average":
            fastclust.linkage(sparse.csr_array(X * (X > 0.3)), method, "cosine", ties="any")
            fastclust.linkage(star, method, "precomputed", absent=1.0)


def _steps(metrics: Sequence[str]) -> Iterator[tuple[str, Callable[[], object]]]:
    rng = np.random.default_rng(0)
    X, more = rng.random((40, 4)), rng.random((500, 4))
    yield "small trees", lambda: [fastclust.linkage(y, m) for y in (X, more) for m in _METHODS]
    yield (
        "every metric",
        lambda: [
            fastclust.pdist(X[:, :2] if metric == "haversine" else X, metric) for metric in METRICS
        ],
    )
    yield "cutting, judging and comparing", partial(_tree_functions, X)
    for metric in dict.fromkeys(["euclidean", "precomputed", "cosine", *map(canonical, metrics)]):
        yield f"large trees, {metric}", partial(_large, metric, rng)
    yield "few columns", partial(_few_columns, rng)
    yield "other kinds of data", partial(_other_kinds, rng)
    yield "flat clusters and repeated rows", partial(_flat, rng)
    yield "distances in float32", partial(_single_precision, rng)
    yield "tied trees on two threads", lambda: fastclust.average(rng.integers(1, 4, (5000, 4)))
    yield "very large trees", lambda: fastclust.single(rng.random((100_001, 2)))
    if importlib.util.find_spec("sklearn"):
        yield "connectivity graphs", partial(_graphs, X)


def main(metrics: Sequence[str] = ()) -> None:
    for name, step in list(_steps(metrics)):
        start = time.perf_counter()
        step()
        print(f"{time.perf_counter() - start:5.1f} s  {name}", flush=True)
    filled = list(map(str, holds_current_code()))
    if not filled:
        raise ValueError("Nothing could be saved. Set NUMBA_CACHE_DIR to a writable folder.")
    print("Compiled code is in", " and ".join(filled))


if __name__ == "__main__":
    if {"-h", "--help"} & set(sys.argv):
        print(__doc__)
    else:
        if os.environ.get("NUMBA_CACHE_DIR"):
            # That folder may be copied elsewhere, so it must get the code that others hold too.
            os.environ["FASTCLUST_CACHE_DIR"] = str(directories()[0])
        try:
            main(sys.argv[1:])
        except ValueError as error:
            sys.exit(f"Error: {error}")
