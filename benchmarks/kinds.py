"""Sparse, weighted, incomplete and mixed data, against the tools that people use for each.

python -m benchmarks.kinds [documents] [graphs] [connectivity] [weights] [gaps] [mixed] [others]

`mixed` needs R's Rscript and its package cluster. Answers are checked unless a line says otherwise.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import fastcluster
import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse
from scipy.spatial.distance import squareform
from sklearn import cluster, metrics
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.neighbors import kneighbors_graph

import fastclust
from fastclust.estimators import AgglomerativeClustering

from .case import limited
from .data import table
from .embeddings import best_of, report
from .machine import describe
from .processes import one_call

IMPORTS = "from benchmarks.kinds import *"


def peak(work, before, call, most):
    """In a process of its own, which first runs the call on the small X that it is given."""
    script = (
        f"{IMPORTS}; small = {before.format(n='6000')}; X = [small, {before.format(n='int(X[0])')}]"
    )
    seconds, _, memory = one_call(np.array([most[0]]), f"(lambda X: {call})(X[-1])", script, warm=1)
    verdict = "" if memory <= most[1] * 1e9 else f"  MISS {most[1]} GB"
    print(
        f"{work}, unchecked: {seconds:.1f} s, process peak {memory / 1e9:.2f} GB{verdict}",
        flush=True,
    )
    return seconds


def tf_idf(n, words=50_000, length=40):
    """Words by Zipf's law, without the 100 commonest."""
    rng = np.random.default_rng(0)
    used = (100 * (words / 100 + 1) ** rng.random((n, length)) - 100).astype(int)
    topic = rng.integers(n // 20, size=(n, 1)) * 97
    used[:, :8] = (topic + rng.integers(30, size=(n, 8))) % words
    entries = np.ones(used.size), (np.arange(n).repeat(length), used.ravel())
    return TfidfTransformer().fit_transform(sparse.csr_array(entries, (n, words)))


def documents():
    X = tf_idf(20_000)

    def rival():
        y = squareform(metrics.pairwise_distances(X, metric="cosine"), checks=False)
        return fastcluster.linkage(y, "average", preserve_input=False)

    theirs, unit = best_of(1, rival)
    print(f"Pairs at distance 1: {(fastclust.pdist(X[:3000], 'cosine') == 1).mean():.0%}")
    for ties, target in ("scipy", 5), ("any", 10):
        Z, seconds = best_of(3, partial(fastclust.linkage, X, "average", "cosine", ties=ties))
        np.testing.assert_allclose(Z[:10_000, 2], theirs[:10_000, 2], atol=1e-12)
        report(f"TF-IDF, ties={ties}", seconds, unit, "scikit-learn and fastcluster", 1 / target)
    peak(
        "TF-IDF, 100,000 rows",
        "tf_idf({n})",
        "fastclust.linkage(X, 'average', 'cosine')",
        (10**5, 4),
    )


def graph(kind, n, degree=10):
    """About degree * n random distances, among items near in number, anywhere, or around hubs."""
    rng, first = np.random.default_rng(0), np.arange(n).repeat(degree)
    second = {
        "local": lambda: (first + rng.integers(1, 200, len(first))) % n,
        "random": lambda: rng.integers(n, size=len(first)),
        "hubs": lambda: (n * rng.random(len(first)) ** 6).astype(int),
        "stars": lambda: np.tile(np.arange(degree), n),
    }[kind]()
    keys = np.unique((np.minimum(first, second) * n + np.maximum(first, second))[first != second])
    return sparse.coo_array((rng.random(len(keys)), np.divmod(keys, n)), (n, n)).tocsr()


def graphs():
    for kind in "local", "random", "hubs", "stars":
        G, small = graph(kind, 10**6), graph(kind, 10**5)
        for method in "single", "complete", "average", "weighted":
            tree = partial(fastclust.linkage, method=method, metric="precomputed", absent=1)
            unit, seconds = best_of(2, partial(tree, small))[1], best_of(1, partial(tree, G))[1]
            report(f"{G.nnz:,} pairs, {kind}, {method}, unchecked", seconds, unit, "a tenth", 15)
            if seconds > 20:
                print("  MISS 20 s")
    call = "fastclust.linkage(X, 'average', 'precomputed', absent=1)"
    peak("10,000,000 random pairs", "graph('random', {n})", call, (10**6, 3))


def in_pairs(n):
    return table("uniform", n, 10), sparse.kron(sparse.eye_array(n // 2), np.ones((2, 2)))


def connectivity():
    X = table("uniform", 50_000, 10)
    near, few = kneighbors_graph(X, 10), kneighbors_graph(X[:4000], 10)
    for linkage in "complete", "average":
        ours = AgglomerativeClustering(linkage=linkage, connectivity=few).fit(X[:4000])
        theirs = cluster.AgglomerativeClustering(linkage=linkage, connectivity=few).fit(X[:4000])
        np.testing.assert_array_equal(ours.children_, theirs.children_)
        seconds = best_of(3, partial(ours.set_params(connectivity=near).fit, X))[1]
        report(f"10 neighbours, {linkage}, checked at 4,000 rows", seconds, 2, "the target", 1)
    for linkage in "ward", "average":
        call = f"AgglomerativeClustering(linkage={linkage!r}, connectivity=X[1]).fit(X[0])"
        peak(
            f"25,000 components, {linkage}",
            "in_pairs({n} if {n} > 6000 else 9000)",
            call,
            (50_000, 1),
        )


def weights():
    for n, d, method in (
        (1000, 10, "ward"),
        (10**4, 10, "average"),
        (10**5, 3, "ward"),
        (10**4, 128, "ward"),
    ):
        tree, w = partial(fastclust.linkage, table("blobs", n, d), method), np.arange(n) % 5 + 1
        (_, unit), (_, seconds) = (best_of(7, partial(tree, sample_weight=x)) for x in (None, w))
        report(f"{method}, {n:,} x {d}, weighted, unchecked", seconds, unit, "unweighted", 1.2)
    for sigma in 1, 2:
        w = np.random.default_rng(0).lognormal(0, sigma, n)
        seconds = best_of(3, partial(tree, sample_weight=w))[1]
        report(f"the last, log-normal weights, sigma {sigma}", seconds, unit, "unweighted", 1.2)


def gaps():
    X = table("blobs", 5000, 100)
    X = np.where(np.random.default_rng(0).random(X.shape) < 0.05, np.nan, X)
    for metric, name, rival, target in [
        ("correlation", "pandas", lambda: 1 - pd.DataFrame(X.T).corr().to_numpy(), 15),
        ("euclidean", "scikit-learn", lambda: metrics.nan_euclidean_distances(X), 8),
    ]:
        theirs, unit = best_of(2, rival)
        y, seconds = best_of(6, partial(fastclust.pdist, X, metric, missing="pairwise"))
        np.testing.assert_allclose(y, squareform(theirs, checks=False), rtol=1e-9)
        report(f"{metric} with gaps", seconds, unit, name, 1 / target)


def survey(n):
    """12 numbers, 2 of them with gaps, 6 categories and 2 truth values."""
    rng, frame = np.random.default_rng(0), pd.DataFrame(table("blobs", n, 12)).add_prefix("x")
    frame.iloc[:, :2] = frame.iloc[:, :2].mask(rng.random((n, 2)) < 0.05)
    columns = {f"c{j}": rng.choice(list("abcde"), n) for j in range(6)}
    return frame.assign(**columns, **{f"b{j}": rng.random(n) < 0.3 for j in range(2)})


def mixed():
    frame = survey(10_000)
    with tempfile.TemporaryDirectory() as folder:
        frame.replace({True: "TRUE", False: "FALSE"}).to_csv(
            file := Path(folder, "x.csv"), index=False
        )
        script = (
            f"x <- read.csv('{file}', stringsAsFactors = TRUE); "
            "t <- system.time(d <- suppressWarnings(cluster::daisy(x, 'gower'))); "
            "cat(format(c(t[['elapsed']], d[1:20000]), digits = 15))"
        )
        unit, *theirs = map(float, subprocess.check_output(["Rscript", "-e", script]).split())
    y, seconds = best_of(5, partial(fastclust.pdist, frame, "gower"))
    np.testing.assert_allclose(y[:20_000], theirs, rtol=1e-9)
    report("gower", seconds, unit, "daisy", 1 / 50)
    peak(
        "gower, 100,000 rows", "survey({n})", "fastclust.linkage(X, 'average', 'gower')", (10**5, 4)
    )


def others():
    space = table("gaussian", 10**6, 3)
    space = space / np.linalg.norm(space, axis=1, keepdims=True)
    places = np.column_stack((np.arcsin(space[:, 2]), np.arctan2(space[:, 1], space[:, 0])))
    chords, unit = best_of(2, partial(fastclust.single, space))
    Z, seconds = best_of(2, partial(fastclust.linkage, places, "single", "haversine"))
    np.testing.assert_allclose(Z[:, 2], 2 * np.arcsin(chords[:, 2] / 2), atol=1e-12)
    report("haversine, 1,000,000 places", seconds, unit, "3 Euclidean columns", 2)
    X = table("blobs", 10_000, 100)
    tree = partial(fastclust.linkage, method="average", metric="correlation")
    Z, unit = best_of(5, partial(tree, X))
    for ties in "scipy", "any":
        seconds = best_of(5, partial(tree, X, metric="spearman", ties=ties))[1]
        report(f"spearman, ties={ties}, unchecked", seconds, unit, "correlation", 1.2)
    for name, column in ("pandas", pd.Series(list(X))), ("polars", pl.Series(X.tolist())):
        found, seconds = best_of(5, partial(tree, column))
        np.testing.assert_array_equal(found, Z)
        report(f"vectors in {name}", seconds, unit, "the array", 1.2)
    (Z, unit), (found, seconds) = (
        best_of(3, partial(tree, X, metric=metric, metric_params=params))
        for metric, params in (("cityblock", None), ("minkowski", {"p": 1}))
    )
    np.testing.assert_array_equal(found, Z)
    report("metric_params", seconds, unit, "none", 1.2)


if __name__ == "__main__":
    parts = documents, graphs, connectivity, weights, gaps, mixed, others
    describe("2")
    with limited(2):
        for part in [part for part in parts if part.__name__ in sys.argv] or parts:
            part()
