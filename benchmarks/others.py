"""Workloads of everything but `linkage` and `pdist`."""

import warnings
from functools import partial

import numpy as np
from matplotlib.figure import Figure
from scipy.cluster import hierarchy
from scipy.spatial import distance
from sklearn import cluster, decomposition, metrics, preprocessing
from sklearn.neighbors import kneighbors_graph

import fastclust
from fastclust import estimators

from .case import Case, Workload, same_values
from .data import condensed, table


def tree(n, method="average", d=10):
    return fastclust.linkage(table("blobs", n, d), method)


def drop_in(name, arguments, agree=same_values, theirs=hierarchy, **options):
    calls = (
        partial(getattr(module, name), *arguments, **options) for module in (fastclust, theirs)
    )
    return Case(next(calls), {"scipy": next(calls)}, agree)


def _same_keys(ours, theirs):
    assert ours["leaves"] == theirs["leaves"]
    same_values(ours["dcoord"], theirs["dcoord"])


def _same_walk(ours, theirs):
    assert ours.pre_order() == theirs.pre_order()


def _close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, atol=1e-3)  # SciPy's deviations lose digits


def hierarchy_case(name, n):
    Z = tree(n, "ward", 3)
    R, labels = fastclust.inconsistent(Z), fastclust.fcluster(Z, 7, "maxclust")
    function, _, criterion = name.partition(" ")
    if criterion:
        limit = 7 if "maxclust" in criterion else 1.0
        return drop_in(function, (Z, limit, criterion), monocrit=fastclust.maxdists(Z))
    arguments = {
        "correspond": (Z, np.broadcast_to(1.0, n * (n - 1) // 2)),
        "from_mlab_linkage": (fastclust.to_mlab_linkage(Z),),
        "is_isomorphic": (labels, labels + 1),
        "is_valid_im": (R,),
        "leaders": (Z, labels),
        "maxinconsts": (Z, R),
        "maxRstat": (Z, R, 1),
    }.get(name, (Z,))
    agree = {"dendrogram": _same_keys, "to_tree": _same_walk, "inconsistent": _close}
    options = {"no_plot": True} if name == "dendrogram" else {}
    return drop_in(name, arguments, agree.get(name, same_values), **options)


HIERARCHY = [
    *("correspond", "dendrogram", "from_mlab_linkage", "inconsistent", "is_isomorphic"),
    *("is_monotonic", "is_valid_im", "is_valid_linkage", "leaders", "leaves_list", "maxdists"),
    *("maxinconsts", "maxRstat", "num_obs_linkage", "to_mlab_linkage", "to_tree"),
    *(f"fcluster {c}" for c in ("inconsistent", "distance", "maxclust", "monocrit")),
    "fcluster maxclust_monocrit",
]


def cophenet(n, with_distances):
    if not with_distances:
        return drop_in("cophenet", (tree(n),))
    return drop_in(
        "cophenet", (tree(n), condensed("blobs", n)), lambda a, b: same_values(a[0], b[0])
    )


def ordering(n):
    X = table("blobs", n, 10)

    def no_longer(*trees):
        steps = (np.diff(X[hierarchy.leaves_list(Z)], axis=0) for Z in trees)
        ours, theirs = (np.linalg.norm(step, axis=1).sum() for step in steps)
        assert ours <= theirs

    return drop_in("optimal_leaf_ordering", (tree(n), condensed("blobs", n)), no_longer)


def drawn(n):
    def draw(module, Z):
        axes = Figure().subplots()
        result = module.dendrogram(Z, ax=axes)
        axes.figure.draw_without_rendering()
        return result

    Z = tree(n)
    return Case(partial(draw, fastclust, Z), {"scipy": partial(draw, hierarchy, Z)}, _same_keys)


def estimator(n, linkage, neighbors=0, kind="blobs", name="AgglomerativeClustering"):
    X = table(kind, n, 10)
    graph = kneighbors_graph(X, neighbors) if neighbors else None

    def fit(module):
        with warnings.catch_warnings(action="ignore"):
            model = getattr(module, name)(7, linkage=linkage, connectivity=graph)
            return model.fit(X.T if name == "FeatureAgglomeration" else X).labels_

    return Case(partial(fit, estimators), {"sklearn": partial(fit, cluster)}, same_values)


def cophenetic_correlation(n):
    Z, X = tree(n), table("blobs", n, 10)
    rivals = {"scipy": lambda: hierarchy.cophenet(Z, distance.pdist(X))[0]}
    return Case(partial(fastclust.cophenetic_correlation, Z, X), rivals, same_values)


def two_trees(name, n):
    """The rival computes the tree correlation, so that is what the answer is checked by."""
    trees = tree(n), tree(n, "ward")
    rivals = {"scipy": lambda: np.corrcoef(*map(hierarchy.cophenet, trees))[0, 1]}

    def agree(_, theirs):
        same_values(fastclust.tree_correlation(*trees), theirs)

    return Case(partial(getattr(fastclust, name), *trees), rivals, agree)


def silhouette(n):
    X, labels = table("blobs", n, 10), fastclust.cutree(tree(n), 8)
    rivals = {"sklearn": partial(metrics.silhouette_samples, X, labels)}
    return Case(lambda: fastclust.silhouette(X, labels).widths, rivals, same_values)


def partitions(name, theirs, n):
    labels = np.random.default_rng(0).integers(9, size=(2, n))
    return Case(
        partial(getattr(fastclust, name), *labels),
        {"sklearn": partial(theirs, *labels)},
        same_values,
    )


def kmeans(kind, n, d=32, k=20):
    X = table(kind, n, d)

    def no_worse(ours, theirs):
        assert ours.wss <= theirs.inertia_ * (1 + 1e-9), (ours.wss, theirs.inertia_)

    rivals = {"sklearn": partial(cluster.KMeans(k, n_init=10, random_state=0).fit, X)}
    return Case(partial(fastclust.kmeans, X, k, rng=0), rivals, no_worse)


def pca(n, d, solver):
    X = table("blobs", n, d)
    rivals = {"sklearn": partial(decomposition.PCA(svd_solver=solver).fit_transform, X)}
    return Case(
        lambda: fastclust.pca(X).scores,
        rivals,
        lambda ours, theirs: same_values(np.abs(ours[:, :5]), np.abs(theirs[:, :5])),
    )


def standardize(n):
    X = table("blobs", n, 10)
    rivals = {"sklearn": partial(preprocessing.scale, X)}
    return Case(
        partial(fastclust.standardize, X),
        rivals,
        lambda ours, theirs: same_values(ours * (n / (n - 1)) ** 0.5, theirs),
    )


def squareform(n, back):
    y = distance.squareform(condensed("blobs", n)) if back else condensed("blobs", n)
    return drop_in("squareform", (y,), np.testing.assert_array_equal, distance)


def _at_any_size(n):
    """What must only be no slower than its peer."""
    X = partial(table, "blobs", n, 10)
    return {
        "cophenet": partial(cophenet, n, True),
        "cut_tree": lambda: drop_in("cut_tree", (tree(n), 5)),
        "fclusterdata": lambda: drop_in("fclusterdata", (X(), 5, "maxclust")),
        "optimal_leaf_ordering": partial(ordering, min(n, 200)),
        "AgglomerativeClustering": partial(estimator, n, "ward"),
        "AgglomerativeClustering with a graph": partial(estimator, n, "ward", 5),
        "FeatureAgglomeration": partial(estimator, n, "ward", name="FeatureAgglomeration"),
        "cophenetic_correlation": partial(cophenetic_correlation, n),
        "tree_correlation": partial(two_trees, "tree_correlation", n),
        "silhouette": partial(silhouette, n),
        "adjusted_rand": partial(partitions, "adjusted_rand", metrics.adjusted_rand_score, n),
        "fowlkes_mallows": partial(partitions, "fowlkes_mallows", metrics.fowlkes_mallows_score, n),
        "kmeans": partial(kmeans, "blobs", n, 10, 5),
        "pca": partial(pca, n, 10, "auto"),
        "standardize": partial(standardize, n),
        "squareform to a matrix": partial(squareform, n, False),
        "squareform to a vector": partial(squareform, n, True),
    }


def workloads():
    n = 10_000
    for group, target, build in [
        ("cophenet(Z, y), 10,000", 10, partial(cophenet, n, True)),
        ("cophenet(Z), 10,000", 3, partial(cophenet, n, False)),
        ("cut_tree at one k, 10,000", 100, lambda: drop_in("cut_tree", (tree(n), 5))),
        ("optimal_leaf_ordering, 1,000", 20, partial(ordering, 1000)),
        ("dendrogram, drawn, 10,000", 2, partial(drawn, n)),
        ("cophenetic_correlation, 10,000 x 10", 20, partial(cophenetic_correlation, n)),
        ("goodman_kruskal_gamma, 10,000", 1, partial(two_trees, "goodman_kruskal_gamma", n)),
        ("silhouette, 10,000 x 10", 4, partial(silhouette, n)),
        ("pca, 200,000 x 100, default solver", 1, partial(pca, 200_000, 100, "auto")),
        ("pca, 200,000 x 100, exact solver", 5, partial(pca, 200_000, 100, "full")),
        ("pca, 100 x 50,000", 1, partial(pca, 100, 50_000, "auto")),
        ("squareform, 10,000", 1, partial(squareform, n, False)),
    ]:
        yield Workload(group, "blobs", target, build)
    for name in "tree_correlation", "bakers_gamma", "bk_curve":
        yield Workload("comparing two trees, 10,000", name, 50, partial(two_trees, name, n))
    for kind in "blobs", "gaussian", "patches":
        yield Workload("kmeans, 200,000 x 32, k = 20", kind, 2, partial(kmeans, kind, 200_000))
    for linkage in "ward", "single", "complete", "average":
        yield Workload("estimator, 10,000 x 10", linkage, 4, partial(estimator, n, linkage))
    # Along such a graph, scikit-learn's complete and average linkage take minutes or more.
    for kind, linkage in (
        ("blobs", "ward"),
        ("uniform", "ward"),
        ("uniform", "single"),
    ):
        build = partial(estimator, 50_000, linkage, 10, kind)
        yield Workload("estimator, 50,000 x 10, 10 neighbours", f"{kind} {linkage}", 4, build)
    for size in 50, 1000, 100_000:
        for name in HIERARCHY:
            yield Workload(
                f"other SciPy functions, {size:,}", name, 1, partial(hierarchy_case, name, size)
            )
    for size in 50, 1000:
        for name, build in _at_any_size(size).items():
            yield Workload(f"everything else, {size:,}", name, 1, build)
