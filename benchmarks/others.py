"""Workloads of everything but `linkage` and `pdist`."""

import warnings
from functools import partial

import numpy as np
from matplotlib.figure import Figure
from scipy import stats
from scipy.cluster import hierarchy
from scipy.spatial import distance
from sklearn import cluster, decomposition, metrics, preprocessing
from sklearn.neighbors import kneighbors_graph

import fastclust
from fastclust import estimators

from .case import Case, Rival, Workload
from .checks import same_partition, same_values
from .data import condensed, table

FCLUSTER = "SciPy's `fcluster` gives the same cut much sooner than its `cut_tree`. Both are timed."
ORDERING = (
    "SciPy's leaf order is not always the shortest, so ours is checked to be an order of the same "
    "tree, and no longer."
)
LABELS = "SciPy draws every leaf's label, which is most of its time. We draw only those that fit."
GRAPH = (
    "Only Ward and single linkage are timed along a graph. The graph of blobs is disconnected, "
    "and both times include joining its parts."
)
COMPOSED = (
    "No rival has this function. It is timed against a few lines of SciPy, NumPy or scikit-learn "
    "that store a value for every pair, or for every cut."
)
PEARSON = (
    "A different job, given for scale: the rival is Pearson's correlation of SciPy's cophenetic "
    "distances. The 2,000-leaf rows time the same job, and check it."
)
KMEANS = (
    "Both keep the best of 10 starts. scikit-learn runs its default, Lloyd's algorithm, and we run "
    "Hartigan's, so the clusters can differ. Our sum of squares is checked to be no greater."
)
PCA_SOLVERS = (
    "scikit-learn's default solver decomposes the covariance matrix of a tall table, and otherwise "
    "takes a full SVD, as its exact solver does. We decompose the smaller Gram matrix, and refine "
    "the result only if it is ill-conditioned."
)
DIVISOR = "`standardize` divides the variance by n - 1, and scikit-learn's `scale` by n."


def tree(n, method="average", d=10):
    return fastclust.linkage(table("blobs", n, d), method)


def drop_in(name, arguments, agree=same_values, theirs=hierarchy, differs=(), **options):
    ours, rival = (
        partial(getattr(module, name), *arguments, **options) for module in (fastclust, theirs)
    )
    return Case(ours, {"scipy": Rival(rival, agree)}, differs)


def _same_layout(ours, theirs):
    for key in "leaves", "ivl", "color_list":
        assert ours[key] == theirs[key], key
    for key in "icoord", "dcoord":
        same_values(ours[key], theirs[key])


def _same_nodes(ours, theirs):
    pairs = [(ours, theirs)]
    for a, b in pairs:
        assert (a.id, a.dist, a.count) == (b.id, b.dist, b.count)
        if not b.is_leaf():
            pairs += (a.left, b.left), (a.right, b.right)


def _same_parts(ours, theirs):
    for a, b in zip(ours, theirs, strict=True):
        same_values(a, b)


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
    agree = {
        "dendrogram": _same_layout,
        "to_tree": _same_nodes,
        "inconsistent": partial(same_values, atol=1e-3),  # SciPy's deviations lose digits.
    }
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
    return drop_in("cophenet", (tree(n), condensed("blobs", n)), _same_parts)


def cut_tree(n, k=5):
    Z = tree(n)
    case = drop_in("cut_tree", (Z, k), differs=(FCLUSTER,))
    case.rivals["fcluster"] = Rival(partial(hierarchy.fcluster, Z, k, "maxclust"), same_partition)
    return case


def ordering(n):
    X, Z = table("blobs", n, 10), tree(n)

    def no_longer(*trees):
        for flipped in trees:
            same_values(hierarchy.cophenet(flipped), hierarchy.cophenet(Z))
        steps = (np.diff(X[hierarchy.leaves_list(flipped)], axis=0) for flipped in trees)
        ours, theirs = (np.linalg.norm(step, axis=1).sum() for step in steps)
        assert ours <= theirs * (1 + 1e-12), (ours, theirs)

    arguments = Z, condensed("blobs", n)
    return drop_in("optimal_leaf_ordering", arguments, no_longer, differs=(ORDERING,))


def drawn(n, labelled):
    Z = tree(n)

    def draw(module):
        axes = Figure().subplots()
        result = module.dendrogram(Z, ax=axes, no_labels=not labelled)
        axes.figure.draw_without_rendering()
        return result

    rivals = {"scipy": Rival(partial(draw, hierarchy), _same_layout)}
    return Case(partial(draw, fastclust), rivals, (LABELS,) if labelled else ())


def estimator(n, linkage, neighbors=0, kind="blobs", name="AgglomerativeClustering"):
    X = table(kind, n, 10)
    graph = kneighbors_graph(X, neighbors) if neighbors else None

    def fit(module):
        with warnings.catch_warnings(action="ignore"):
            model = getattr(module, name)(7, linkage=linkage, connectivity=graph)
            return model.fit(X.T if name == "FeatureAgglomeration" else X)

    def agree(ours, theirs):
        same_values(ours.labels_, theirs.labels_)
        same_values(np.sort(ours.children_), np.sort(theirs.children_))

    # scikit-learn uses BLAS only to join the parts of a disconnected graph.
    rival = Rival(partial(fit, cluster), agree, threaded=bool(neighbors) and kind == "blobs")
    return Case(partial(fit, estimators), {"sklearn": rival}, (GRAPH,) if neighbors else ())


def _pearson(x, y):
    return np.corrcoef(x, y)[0, 1]


def cophenetic_correlation(n):
    Z, X = tree(n), table("blobs", n, 10)
    rivals = {
        "scipy": Rival(lambda: hierarchy.cophenet(Z, distance.pdist(X))[0], same_values),
        "scipy with corrcoef": Rival(
            lambda: _pearson(hierarchy.cophenet(Z), distance.pdist(X)), same_values, threaded=True
        ),
    }
    return Case(partial(fastclust.cophenetic_correlation, Z, X), rivals)


def _levels(Z):
    """For each pair of leaves, the number of the merge that joins them."""
    numbered = Z.copy()
    numbered[:, 2] = np.arange(1, len(Z) + 1)
    return hierarchy.cophenet(numbered).astype(np.int64)


def _tree_correlation(*trees):
    return _pearson(*map(hierarchy.cophenet, trees))


def _bakers_gamma(*trees):
    return stats.spearmanr(*map(_levels, trees)).statistic


def _goodman_kruskal_gamma(*trees):
    """Kendall's tau-b has the same numerator, so only the allowance for ties is changed."""

    def untied(values):
        counts = np.unique(values, return_counts=True)[1].astype(float)
        return (counts.sum() ** 2 - (counts**2).sum()) / 2

    x, y = map(_levels, trees)
    in_x, in_y, in_either = untied(x), untied(y), untied(x * (y.max() + 1) + y)
    return stats.kendalltau(x, y).statistic * (in_x * in_y) ** 0.5 / (in_x + in_y - in_either)


def _bk_curve(*trees):
    cuts = (hierarchy.cut_tree(Z).T[-2:0:-1] for Z in trees)  # These are k = 2 to n - 1.
    return list(map(metrics.fowlkes_mallows_score, *cuts))


_COMPARISONS = {
    "tree_correlation": Rival(_tree_correlation, same_values, threaded=True),
    "bakers_gamma": Rival(_bakers_gamma, same_values),
    "goodman_kruskal_gamma": Rival(_goodman_kruskal_gamma, same_values),
    "bk_curve": Rival(_bk_curve, lambda ours, theirs: same_values(ours.index, theirs)),
}


def two_trees(name, n, same_job=True):
    trees = tree(n), tree(n, "ward")
    rival = _COMPARISONS[name] if same_job else Rival(_tree_correlation, None, threaded=True)
    rivals = {"scipy": rival._replace(call=partial(rival.call, *trees))}
    ours = partial(getattr(fastclust, name), *trees)
    return Case(ours, rivals, (COMPOSED if same_job else PEARSON,))


def silhouette(n):
    X, labels = table("blobs", n, 10), fastclust.cutree(tree(n), 8)
    rival = Rival(partial(metrics.silhouette_samples, X, labels), same_values, threaded=True)
    return Case(lambda: fastclust.silhouette(X, labels).widths, {"sklearn": rival})


def partitions(name, theirs, n):
    labels = np.random.default_rng(0).integers(9, size=(2, n))
    rivals = {"sklearn": Rival(partial(theirs, *labels), same_values)}
    return Case(partial(getattr(fastclust, name), *labels), rivals)


def kmeans(kind, n, d=32, k=20):
    X = table(kind, n, d)

    def squares(centers, labels):
        assert len(centers) == k
        return ((X - centers[labels]) ** 2).sum()

    def no_worse(ours, theirs):
        same_values(ours.wss, squares(ours.centers, ours.labels))
        same_values(theirs.inertia_, squares(theirs.cluster_centers_, theirs.labels_))
        assert ours.wss <= theirs.inertia_ * (1 + 1e-9), (ours.wss, theirs.inertia_)

    def fit():
        return cluster.KMeans(k, n_init=10, random_state=0).fit(X)

    rivals = {"sklearn": Rival(fit, no_worse, threaded=True)}
    return Case(partial(fastclust.kmeans, X, k, n_init=10, rng=0), rivals, (KMEANS,))


def _same_scores(ours, theirs):
    signs = np.sign(np.einsum("ij,ij->j", ours, theirs))  # A component's sign is arbitrary.
    same_values(ours * signs, theirs, atol=1e-7 * np.abs(theirs).max())


def pca(n, d, solver):
    X = table("blobs", n, d)
    fit = partial(decomposition.PCA(svd_solver=solver).fit_transform, X)
    rivals = {"sklearn": Rival(fit, _same_scores, threaded=True)}
    return Case(lambda: fastclust.pca(X).scores, rivals, (PCA_SOLVERS,))


def standardize(n):
    X = table("blobs", n, 10)

    def agree(ours, theirs):
        same_values(ours * (n / (n - 1)) ** 0.5, theirs)

    rivals = {"sklearn": Rival(partial(preprocessing.scale, X), agree)}
    return Case(partial(fastclust.standardize, X), rivals, (DIVISOR,))


def squareform(n, back):
    y = distance.squareform(condensed("blobs", n)) if back else condensed("blobs", n)
    return drop_in("squareform", (y,), np.testing.assert_array_equal, distance)


def _at_any_size(n):
    """What must only be no slower than its peer."""
    X = partial(table, "blobs", n, 10)
    return {
        "cophenet": partial(cophenet, n, True),
        "cut_tree": partial(cut_tree, n),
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
        ("cut_tree at one k, 10,000", 100, partial(cut_tree, n)),
        ("optimal_leaf_ordering, 1,000", 20, partial(ordering, 1000)),
        ("dendrogram, drawn, 10,000", 2, partial(drawn, n, True)),
        ("dendrogram, drawn without labels, 10,000", 1, partial(drawn, n, False)),
        ("cophenetic_correlation, 10,000 x 10", 20, partial(cophenetic_correlation, n)),
        ("tree_correlation, 10,000", 50, partial(two_trees, "tree_correlation", n)),
        ("silhouette, 10,000 x 10", 4, partial(silhouette, n)),
        ("pca, 200,000 x 100, default solver", 1, partial(pca, 200_000, 100, "auto")),
        ("pca, 200,000 x 100, exact solver", 5, partial(pca, 200_000, 100, "full")),
        ("pca, 100 x 50,000", 1, partial(pca, 100, 50_000, "auto")),
        ("squareform, 10,000", 1, partial(squareform, n, False)),
    ]:
        yield Workload(group, "blobs", target, build)
    targets = {"bakers_gamma": 50, "bk_curve": 50, "goodman_kruskal_gamma": 1}
    for name, target in targets.items():
        yield Workload(f"{name}, 2,000", "blobs", target, partial(two_trees, name, 2000))
    for name, target in targets.items():
        build = partial(two_trees, name, n, same_job=False)
        yield Workload("comparing trees by rank or by cut, 10,000", name, target, build)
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
