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
from .case import Case, Workload, same_heights, same_tree, same_values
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
    "fastcluster": fastcluster.linkage,
    "linkage_vector": fastcluster.linkage_vector,
    "quitefastmst": lambda X, *_: quitefastmst.mst_euclid(X)[0],
}


def linkage_case(kind, n, d, method, rivals, metric="euclidean", convert=np.asarray, **options):
    """With d = 0 the input is the condensed distances of 10 columns."""
    y = convert(table(kind, n, d)) if d else condensed(kind, n)
    rivals = [name for name in rivals if name != "quitefastmst" or method == "single"]
    if "linkage_vector" in rivals and method not in SPACE_METHODS:
        rivals = [name.replace("linkage_vector", "fastcluster") for name in rivals]

    def agree(ours, theirs):
        if rivals[0] == "quitefastmst":
            same_heights(ours, theirs)
        else:  # on ties, only SciPy has SciPy's tree
            exact = rivals[0] == "scipy" or kind in UNTIED
            same_tree(ours, theirs if exact else hierarchy.linkage(y, method, metric))

    calls = {name: partial(RIVALS[name], y, method, metric) for name in rivals}
    return Case(partial(fastclust.linkage, y, method, metric, **options), calls, agree)


def linkages(group, target, kinds, n, d, methods, rivals, **options):
    for kind in kinds:
        for method in methods:
            build = partial(linkage_case, kind, n, d, method, rivals, **options)
            yield Workload(f"linkage, {group}", f"{kind} {method}", target, build)


def pdist_case(metric, n, d):
    X = table("binary" if metric in BOOLEAN else "uniform", n, d)
    options = {"p": 3} if metric == "minkowski" else {}
    theirs = partial(distance.pdist, X, metric, **options)
    return Case(partial(fastclust.pdist, X, metric, **options), {"scipy": theirs}, same_values)


def _float32(X):
    return X.astype(np.float32)


def all_workloads():
    both, fast = ["scipy", "fastcluster"], ["fastcluster"]
    space, n = ["quitefastmst", "linkage_vector"], 10_000
    every = ["blobs", "gaussian", "uniform", "tied"]
    for d, form in (0, "condensed"), (10, "10 columns"):
        yield from linkages(f"50 rows, {form}, against SciPy", 2, every, 50, d, METHODS, ["scipy"])
        yield from linkages(f"50 rows, {form}", 1, every, 50, d, METHODS, both)
        yield from linkages(f"1,000 rows, {form}", 2, every, 1000, d, METHODS, both)
    yield from linkages("10,000 condensed, tied", 2.5, ["tied"], n, 0, METHODS, both)
    yield from linkages("10,000 x 10, tied", 3, ["tied"], n, 10, METHODS, both)
    yield from linkages("10,000 x 128, tied", 3, ["tied"], n, 128, METHODS, fast)
    yield from linkages("10,000 condensed, single to Ward", 6, UNTIED, n, 0, METHODS[:5], fast)
    yield from linkages("10,000 condensed, centroid and median", 3, UNTIED, n, 0, METHODS[5:], fast)
    yield from linkages("10,000 x 10, complete to weighted", 8, UNTIED, n, 10, MATRIX_METHODS, fast)
    yield from linkages("10,000 x 10, the other four", 4, UNTIED, n, 10, SPACE_METHODS, space)
    yield from linkages("10,000 x 128", 6, UNTIED, n, 128, METHODS, [*fast, "quitefastmst"])
    cosine = {"metric": "cosine", "convert": _float32}
    yield from linkages("10,000 x 384, cosine", 15, UNTIED, n, 384, ["average"], fast, **cosine)
    yield from linkages("50,000 x 2, Ward", 80, UNTIED, 50_000, 2, ["ward"], space)
    yield from linkages(
        "50,000 x 2, centroid and median", 30, UNTIED, 50_000, 2, METHODS[5:], space
    )
    yield from linkages("50,000 x 10, Ward", 15, UNTIED, 50_000, 10, ["ward"], space)
    yield from linkages("1,000,000 x 2, single", 2, UNTIED[:3], 10**6, 2, ["single"], space[:1])
    yield from linkages("100,000 x 10, single", 2, UNTIED, 10**5, 10, ["single"], space[:1])

    few, one = ["single", "average", "ward"], ["gaussian"]
    yield from linkages("200 x 20,000", 1, one, 200, 20_000, few, both)
    yield from linkages(
        "5,000 x 30, counts or duplicates", 1, ["counts", "duplicates"], 5000, 30, few, both
    )
    yield from linkages(
        "5,000 x 200, Jaccard", 1, ["binary"], 5000, 200, few[:2], both, metric="jaccard"
    )
    yield from linkages(
        "5,000 x 30, Manhattan", 1, one, 5000, 30, few[:2], both, metric="cityblock"
    )
    yield from linkages("5,000 x 30, one thread", 1, one, 5000, 30, METHODS, both, workers=1)
    for form, convert in (
        ("float32", _float32),
        ("Fortran", np.asfortranarray),
        ("frame", pd.DataFrame),
    ):
        yield from linkages(f"3,000 x 6, {form}", 1, one, 3000, 6, few, both, convert=convert)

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
