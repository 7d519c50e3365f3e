"""Every workload that has a rival. Those of `linkage` come first, then the rest of the library."""

from functools import partial

import fastcluster
import numpy as np
import pandas as pd
import quitefastmst
from scipy.cluster import hierarchy
from scipy.spatial import distance

import fastclust

from . import others
from .case import Case, Rival, Workload
from .checks import as_defined, as_linkage, same_heights, same_tree, same_values
from .data import condensed, table

METHODS = ["single", "complete", "average", "weighted", "ward", "centroid", "median"]
MATRIX_METHODS, SPACE_METHODS = METHODS[1:4], METHODS[:1] + METHODS[4:]
UNTIED = ["blobs", "gaussian", "uniform", "patches"]
BOOLEAN = ["dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule"]
OTHER_METRICS = [
    *("braycurtis", "canberra", "chebyshev", "correlation", "hamming", "jensenshannon"),
    *("mahalanobis", "minkowski", "seuclidean", "sqeuclidean", *BOOLEAN),
]

RIVALS = {
    "scipy": hierarchy.linkage,
    # This saves a copy of the distances. Version 1.3 makes another, so the input survives.
    "fastcluster": partial(fastcluster.linkage, preserve_input=False),
    "linkage_vector": fastcluster.linkage_vector,
    # It refuses integers, and returns only float32 heights for float32 rows.
    "quitefastmst": lambda X, *_: quitefastmst.mst_euclid(np.asarray(X, float)),
}
WIDE = 128  # From this many columns, computing distances is most of a rival's work.

SPANNING = "For single linkage quitefastmst returns a spanning tree. Our time includes making `Z`."
TIES = (
    "On tied data we return SciPy's tree, and are checked against it. The other rivals may break "
    "ties any way, which is less work, so only their heights are checked, where ties cannot "
    "change them."
)
NO_COPY = "fastcluster is given `preserve_input=False`, its faster setting. We keep the input."
SLOW_DISTANCES = (
    "Most of SciPy's and fastcluster's time is SciPy's `pdist`. `linkage_vector` is timed for "
    "single linkage only, since for other methods it computes distances more than once."
)
NO_SCIPY = "SciPy is not timed here: fastcluster does the same job, usually sooner."
DOUBLE = "Both sides compute in double precision, so quitefastmst is given float64."
NO_MATRIX = "Rivals that store all the distances would need 10 GB or more, and are not timed."
YARDSTICK = (
    "No rival reaches this size. The figure is against a different job, quitefastmst's spanning "
    "tree of 1,000,000 x 2 blobs. Only a sample of our heights is checked, by their definition."
)
NO_BLAS = (
    "scikit-learn's `pairwise_distances` is not timed. It uses BLAS for Euclidean and cosine "
    "distances, but returns a square matrix and loses digits between close rows."
)


def _can_run(rival, d, method, metric):
    if rival == "quitefastmst":
        return d > 0 and method == "single" and metric == "euclidean"
    if rival == "linkage_vector":
        return d > 0 and method in (SPACE_METHODS if d < WIDE else ["single"])
    return True


def _linkage_rival(name, kind, y, method, metric):
    if name == "scipy" or kind in UNTIED:
        agree = same_tree
    elif method == "single" or kind == "duplicates":
        agree = same_heights
    else:  # A tie that is broken another way changes the heights above it.
        agree = None
    call = partial(RIVALS[name], y, method, metric)
    if name == "quitefastmst":
        return Rival(call, lambda ours, theirs: agree(ours, as_linkage(*theirs)), threaded=True)
    return Rival(call, agree)


def linkage_case(kind, n, d, method, rivals, metric="euclidean", convert=np.asarray):
    """With d = 0 the input is the condensed distances of 10 columns."""
    assert kind in UNTIED or "scipy" in rivals, "Only SciPy's tree can check ours on tied data."
    y = convert(table(kind, n, d)) if d else condensed(kind, n)
    names = [name for name in rivals if _can_run(name, d, method, metric)]
    notes = {
        NO_COPY: "fastcluster" in names and d == 0,
        SPANNING: "quitefastmst" in names,
        DOUBLE: "quitefastmst" in names and convert is _float32,
        TIES: kind not in UNTIED and names != ["scipy"],
        SLOW_DISTANCES: d >= WIDE,
        NO_SCIPY: "fastcluster" in names and "scipy" not in names,
        NO_MATRIX: n >= 50_000,
    }
    return Case(
        partial(fastclust.linkage, y, method, metric),
        {name: _linkage_rival(name, kind, y, method, metric) for name in names},
        tuple(text for text, applies in notes.items() if applies),
    )


def linkages(group, target, kinds, n, d, methods, rivals, **options):
    for kind in kinds:
        for method in methods:
            build = partial(linkage_case, kind, n, d, method, rivals, **options)
            yield Workload(
                f"linkage, {group}", f"{kind} {method}", target, build, 4 * (n == 10_000)
            )


def many_small_case(d, method):
    """No two calls take the same branches, as in a bootstrap."""
    tables = table("gaussian", 50 * 200, 10).reshape(200, 50, 10)
    inputs = list(tables) if d else [distance.pdist(X) for X in tables]

    def each(function):
        return lambda: [function(y, method) for y in inputs]

    def agree(ours, theirs):
        for trees in zip(ours, theirs, strict=True):
            same_tree(*trees)

    names = [name for name in ("fastcluster", "linkage_vector") if _can_run(name, d, method, "")]
    return Case(each(fastclust.linkage), {n: Rival(each(RIVALS[n]), agree) for n in names})


def few_columns_case(n, d, method):
    X = table("blobs", n, d)
    yardstick = partial(quitefastmst.mst_euclid, table("blobs", 10**6, 2))
    rival = Rival(yardstick, lambda Z, _: as_defined(Z, X, method), threaded=True)
    return Case(partial(fastclust.linkage, X, method), {"quitefastmst": rival}, (YARDSTICK,))


def pdist_case(metric, n, d):
    X = table("binary" if metric in BOOLEAN else "uniform", n, d)
    options = {"p": 3} if metric == "minkowski" else {}
    rivals = {"scipy": Rival(partial(distance.pdist, X, metric, **options), same_values)}
    differs = (NO_BLAS,) if metric in ("euclidean", "cosine") else ()
    return Case(partial(fastclust.pdist, X, metric, **options), rivals, differs)


def _float32(X):
    return X.astype(np.float32)


def all_workloads():
    field, n = list(RIVALS), 10_000
    fast = ["fastcluster", "linkage_vector", "quitefastmst"]
    space, spanning = fast[1:], fast[2:]
    every = ["blobs", "gaussian", "uniform", "tied"]
    for d, form in (0, "condensed"), (10, "10 columns"):
        yield from linkages(f"50 rows, {form}, against SciPy", 2, every, 50, d, METHODS, ["scipy"])
        yield from linkages(f"50 rows, {form}", 1, every, 50, d, METHODS, field)
        for method in METHODS:
            group = f"linkage, 200 inputs of 50 rows, {form}"
            yield Workload(group, method, 1, partial(many_small_case, d, method))
        yield from linkages(f"1,000 rows, {form}", 2, every, 1000, d, METHODS, field)
    yield from linkages("10,000 condensed, tied", 2.5, ["tied"], n, 0, METHODS, field)
    yield from linkages("10,000 x 10, tied", 3, ["tied"], n, 10, METHODS, field)
    yield from linkages("10,000 x 128, tied", 3, ["tied"], n, 128, METHODS, field)
    yield from linkages("10,000 condensed, single to Ward", 6, UNTIED, n, 0, METHODS[:5], fast)
    yield from linkages("10,000 condensed, centroid and median", 3, UNTIED, n, 0, METHODS[5:], fast)
    yield from linkages("10,000 x 10, complete to weighted", 8, UNTIED, n, 10, MATRIX_METHODS, fast)
    yield from linkages("10,000 x 10, the other four", 4, UNTIED, n, 10, SPACE_METHODS, fast)
    yield from linkages("10,000 x 128", 6, UNTIED, n, 128, METHODS, fast)
    cosine = {"metric": "cosine", "convert": _float32}
    yield from linkages("10,000 x 384, cosine", 15, UNTIED, n, 384, ["average"], fast, **cosine)
    yield from linkages("50,000 x 2, Ward", 80, UNTIED, 50_000, 2, ["ward"], space)
    yield from linkages(
        "50,000 x 2, centroid and median", 30, UNTIED, 50_000, 2, METHODS[5:], space
    )
    yield from linkages("50,000 x 10, Ward", 15, UNTIED, 50_000, 10, ["ward"], space)
    yield from linkages("1,000,000 x 2, single", 2, UNTIED[:3], 10**6, 2, ["single"], spanning)
    yield from linkages("100,000 x 10, single", 2, UNTIED, 10**5, 10, ["single"], spanning)
    for rows, d, method, times in (
        (10**5, 2, "complete", 0.45),
        (10**5, 2, "average", 2),
        (10**6, 2, "complete", 10),
        (10**6, 3, "complete", 20),
    ):
        build = partial(few_columns_case, rows, d, method)
        yield Workload(f"linkage, {rows:,} x {d}, {method}", "blobs", 1 / times, build)

    few, one = ["single", "average", "ward"], ["gaussian"]
    yield from linkages("200 x 20,000", 1, one, 200, 20_000, few, field)
    yield from linkages(
        "5,000 x 30, counts or duplicates", 1, ["counts", "duplicates"], 5000, 30, few, field
    )
    yield from linkages("10,000 x 4, rounded", 2, ["rounded"], n, 4, few, field)
    for metric in "cityblock", "cosine", "correlation", "mahalanobis":
        group = "50 rows, other metrics"
        for workload in linkages(group, 1, one, 50, 10, ["average"], field, metric=metric):
            yield workload._replace(name=metric)
    yield from linkages("50 rows, frame", 1, one, 50, 10, few, field, convert=pd.DataFrame)
    yield from linkages(
        "5,000 x 200, Jaccard", 1, ["binary"], 5000, 200, few[:2], field, metric="jaccard"
    )
    yield from linkages(
        "5,000 x 30, Manhattan", 1, one, 5000, 30, few[:2], field, metric="cityblock"
    )
    yield from linkages("5,000 x 30", 1, one, 5000, 30, METHODS, field)
    for form, convert in (
        ("float32", _float32),
        ("Fortran", np.asfortranarray),
        ("frame", pd.DataFrame),
    ):
        yield from linkages(f"3,000 x 6, {form}", 1, one, 3000, 6, few, field, convert=convert)

    for d, rows in (10, 10_000), (128, 5000), (768, 2000):
        for metric in "euclidean", "cityblock", "cosine":
            build = partial(pdist_case, metric, rows, d)
            yield Workload(f"pdist, {rows:,} x {d}, the three common metrics", metric, 5, build)
    for d, rows in (10, 5000), (128, 1000), (768, 800):
        for metric in OTHER_METRICS:
            if (metric, d) != ("mahalanobis", 768):  # SciPy needs minutes
                yield Workload(
                    "pdist, other metrics", f"{metric} {d}", 2, partial(pdist_case, metric, rows, d)
                )
    yield from others.workloads()
