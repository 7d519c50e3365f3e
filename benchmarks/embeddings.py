"""Embeddings against a pass: NumPy's float32 products over one triangle of all pairs.

python -m benchmarks.embeddings FILE.npy [COSINE_SCALE] [flat] [trees] [copies] [cliffs] [million]

FILE holds real embeddings, one in each row. Thresholds suit MiniLM; for a model whose distances
are smaller, give the factor as COSINE_SCALE. Flat clusters are checked against the whole tree, and
trees of 20,000 rows against scikit-learn or SciPy. The rest say that they are unchecked.
"""

import sys
import time
from functools import partial

import numpy as np
from scipy.cluster import hierarchy
from sklearn.cluster import AgglomerativeClustering as Theirs

import fastclust
from fastclust.estimators import AgglomerativeClustering as Ours

from .case import limited
from .machine import describe
from .processes import one_call

_BLOCK = 1024


def best_of(repeats, call):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - start)
    return answer, min(times)


def products(X, Y, triangle=False):
    out = np.empty(_BLOCK**2, np.float32)
    for i in range(0, len(X), _BLOCK):
        rows = X[i : i + _BLOCK].copy()
        for j in range(i * triangle, len(Y), _BLOCK):
            columns = Y[j : j + _BLOCK].T
            shape = len(rows), columns.shape[1]
            np.matmul(rows, columns, out=out[: shape[0] * shape[1]].reshape(shape))


def one_pass(X):
    return best_of(1, partial(products, X, X, triangle=True))[1]


def report(work, seconds, unit, what, target):
    verdict = "" if seconds / unit <= target else f"  MISS {target:.3g}"
    print(
        f"{work}: {seconds:.2f} s, {seconds / unit:.3f} of {what} ({unit:.2f} s){verdict}",
        flush=True,
    )


def assert_same_partition(first, second):
    assert len(set(zip(first, second))) == len(set(first)) == len(set(second))


def flat(X, scale):
    whole = {}
    for method in "average", "single", "complete":
        whole[method] = best_of(1, partial(fastclust.linkage, X, method, "cosine", ties="any"))
    unit = one_pass(X)
    for method, threshold, target in [
        ("average", 0.15, 0.125),
        ("single", 0.15, 0.125),
        ("complete", 0.15, 0.125),
        ("average", 0.6, None),
        ("average", 0.3, 0.2),
    ]:
        options = {"threshold": threshold * scale, "method": method, "metric": "cosine"}
        found, seconds = best_of(3, partial(fastclust.cluster, X, **options))
        assert_same_partition(found.labels, fastclust.cutree(whole[method][0], h=threshold * scale))
        against = (unit, "a pass", target) if target else (whole[method][1], "the whole tree", 1)
        report(f"cluster, {method}, {threshold * scale:g}", seconds, *against)
    new = near_copies(X, 10_000, np.random.default_rng(0))
    unit = best_of(2, partial(products, new, X))[1]
    report("predict, unchecked", best_of(3, partial(found.predict, new))[1], unit, "products", 1)


def trees(X, scale):
    noise, unit = np.random.default_rng(0).standard_normal(X.shape, np.float32), one_pass(X)
    for rows, method, metric, target in [
        (X, "average", "cosine", 0.6),
        (X, "ward", "euclidean", 0.6),
        (X, "single", "cosine", 0.6),
        (noise, "average", "cosine", 1.1),
    ]:
        seconds = best_of(1, partial(fastclust.linkage, rows, method, metric))[1]
        name = f"linkage, {method}, {'real' if rows is X else 'Gaussian'}, unchecked"
        report(name, seconds, unit, "a pass", target)


def copies(X, scale):
    rng = np.random.default_rng(0)
    distinct = rng.permutation(np.unique(X, axis=0))[:19_000]
    X = distinct[rng.permutation([*range(19_000), *rng.integers(19_000, size=1001)])]
    options = {"metric": "cosine", "linkage": "average", "distance_threshold": 0.3 * scale}
    theirs, unit = best_of(1, lambda: Theirs(None, **options).fit(X[1:]))
    for ties, target in ("scipy", 30), ("any", 100):
        ours, seconds = best_of(4, partial(Ours(None, ties=ties, **options).fit, X[1:]))
        assert_same_partition(ours.labels_, theirs.labels_)
        assert ties == "any" or np.array_equal(ours.children_, theirs.children_)
        report(f"the estimator, ties={ties}", seconds, unit, "scikit-learn", 1 / target)
    for method, metric in ("average", "cosine"), ("ward", "euclidean"), ("single", "cosine"):
        call = f"fastclust.linkage(X, {method!r}, {metric!r})"
        tree = partial(fastclust.linkage, method=method, metric=metric)
        (Z, seconds), (_, unit) = (best_of(4, partial(tree, rows)) for rows in (X[1:], X))
        if method != "average":  # which scikit-learn has just checked
            expected = hierarchy.linkage(X[1:].astype(float), method, metric)
            np.testing.assert_allclose(Z, expected, rtol=1e-9, atol=1e-14)
        report(f"linkage, {method}, 20,000 rows", seconds, unit, "20,001 rows", 1.5)
        peaks = [[*one_call(rows, call)][1] / 1e6 for rows in (X[1:], X)]
        print("  memory beyond the input: {:,.0f} MB against {:,.0f} MB".format(*peaks))


def cliffs(X, scale):
    rng, n = np.random.default_rng(0), 21_000
    clean = rng.normal(size=(n, 40))
    no_data = clean.copy()
    no_data[77, 3] = -3.4e38
    awkward = {
        "one cell of -3.4e38": no_data,
        "2% of cells -9999": np.where(rng.random(clean.shape) < 0.02, -9999, clean),
        "20 groups 100 apart": clean + rng.normal(0, 100 / 9, (20, 40))[np.arange(n) % 20],
        "3 groups 1,000 apart": clean + rng.normal(0, 1000 / 9, (3, 40))[np.arange(n) % 3],
        "log-normal lengths": clean * rng.lognormal(0, 2, (n, 1)),
        "multiples of 5 rows": clean[np.arange(n) % 5] * rng.random((n, 1)),
    }
    for case in (
        "ward euclidean",
        "single euclidean",
        "average euclidean",
        "average cosine",
        "single cosine",
    ):
        seconds = {
            name: best_of(3, partial(fastclust.linkage, rows, *case.split()))[1]
            for name, rows in {"clean": clean, **awkward}.items()
        }
        for name in awkward:
            report(f"{case}, {name}, unchecked", seconds[name], seconds["clean"], "clean", 2)


def near_copies(X, n, rng):
    """Real rows, each moved a little along the gap between two others, which keeps the spectrum."""
    out = np.empty((n, X.shape[1]), np.float32)
    for first in range(0, n, 10_000):
        own, one, other = X[rng.integers(len(X), size=(3, min(10_000, n - first)))]
        moved = own + (one - other) * 0.12 * (rng.random((len(own), 1), np.float32) > 0.1)
        out[first : first + len(own)] = moved / np.linalg.norm(moved, axis=1, keepdims=True)
    return out


def million(X, scale):
    many, threshold = near_copies(X, 10**6, np.random.default_rng(0)), 0.15 * scale
    for name, rows in ("real", X), ("generated", many):
        first, second = np.random.default_rng(1).choice(rows, (2, 10_000), replace=False)
        print(
            f"Pairs within the threshold, {name}: {(first @ second.T > 1 - threshold).mean():.4%}"
        )
    unit = 100 * one_pass(many[:100_000])
    call = f"fastclust.cluster(X, threshold={threshold}, metric='cosine')"
    seconds, memory, _ = one_call(many, call, warm=50_000)
    report("cluster, 1,000,000 rows, unchecked", seconds, unit, "100 passes of a tenth", 0.1)
    print(f"  memory beyond the input: {memory / 1e6:,.0f} MB")


if __name__ == "__main__":
    parts = flat, trees, copies, cliffs, million
    factor = next((float(word) for word in sys.argv[2:] if word[0].isdigit()), 1.0)
    real = np.load(sys.argv[1]).astype(np.float32)
    describe("2")
    print(f"{len(real):,} x {real.shape[1]}")
    with limited(2):
        for part in [part for part in parts if part.__name__ in sys.argv] or parts:
            part(real, factor)
