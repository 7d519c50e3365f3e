"""Each kind of data gives, in every function that takes a metric, what its distances give."""

import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

import fastclust
from fastclust import reference
from fastclust.estimators import AgglomerativeClustering
from fastclust.reference.strategies import make
from tests.kinds.test_incomplete import with_gaps
from tests.kinds.test_metrics import places

N = 45
X = make("blobs", N, 8)
GAPS, THIN = with_gaps(X, 0.1), X * (make("gaussian", N, 8, 1) > -0.3)
MIXED = pd.DataFrame({"x": GAPS[:, 0], "y": X[:, 1], "kind": np.where(X[:, 2] > 0, "a", "b")})
NEAR = np.minimum(squareform(pdist(X)), 21)
KINDS = {
    "sparse rows": (sparse.csr_array(THIN), {"metric": "cosine"}, pdist(THIN, "cosine")),
    "sparse Euclidean": (sparse.csr_array(THIN), {"metric": "euclidean"}, pdist(THIN)),
    "sparse distances": (
        sparse.csr_array(NEAR * (NEAR < 21)),
        {"metric": "precomputed", "absent": 21},
        squareform(NEAR),
    ),
    "gaps": (
        GAPS,
        {"metric": "euclidean", "missing": "pairwise"},
        reference.pairwise_distances(GAPS),
    ),
    "ranks with gaps": (
        with_gaps(wide := make("blobs", N, 60), 0.1),
        {"metric": "spearman", "missing": "pairwise"},
        reference.pairwise_distances(with_gaps(wide, 0.1), "spearman"),
    ),
    "mixed": (
        MIXED,
        {"metric": "gower"},
        reference.gower_distances(np.c_[GAPS[:, 0], X[:, 1], X[:, 2] > 0]),
    ),
    "places": (
        places(N),
        {"metric": "haversine"},
        reference.pairwise_distances(places(N), "haversine"),
    ),
    "arguments": (
        X,
        {"metric": "minkowski", "metric_params": {"p": 3}},
        pdist(X, "minkowski", p=3),
    ),
    "vectors": (pd.Series(X.tolist()), {"metric": "cityblock"}, pdist(X, "cityblock")),
}
each_kind = pytest.mark.parametrize(("data", "how", "y"), KINDS.values(), ids=KINDS)


@each_kind
def test_trees_and_their_scores(data, how, y):
    Z = fastclust.linkage(data, "average", **how)
    reference.check_linkage(Z, y, "average")
    labels = fastclust.cutree(Z, 4)
    found = fastclust.silhouette(data, labels, **how).widths
    np.testing.assert_allclose(found, fastclust.silhouette(y, labels).widths, atol=1e-12)
    r = fastclust.cophenetic_correlation(Z, data, **how)
    assert r == pytest.approx(fastclust.cophenetic_correlation(Z, y))
    np.testing.assert_allclose(fastclust.diana(data, **how)[:, 2], fastclust.diana(y)[:, 2])

    def length(tree):
        leaves = fastclust.leaves_list(tree)
        return squareform(y)[leaves[:-1], leaves[1:]].sum()

    ordered = fastclust.optimal_leaf_ordering(Z, data, **how)
    assert length(ordered) == pytest.approx(length(fastclust.optimal_leaf_ordering(Z, y)))
    for criterion in "silhouette", "elbow":
        scores = fastclust.choose_k(data, criterion, Z=Z, **how).scores
        np.testing.assert_allclose(scores, fastclust.choose_k(y, criterion, Z=Z).scores)


@each_kind
def test_flat_clusters(data, how, y):
    options = {"threshold": np.quantile(y, 0.1) * 1.001, "method": "average"}
    found = pickle.loads(pickle.dumps(fastclust.cluster(data, **options, **how)))
    expected = fastclust.cluster(y, **options)
    np.testing.assert_array_equal(found.labels, expected.labels)
    np.testing.assert_array_equal(found.medoids, expected.medoids)
    new = squareform(y)
    if "absent" in how:  # its diagonal is not stored
        np.fill_diagonal(new, 21)
    np.testing.assert_array_equal(found.predict(data), expected.predict(new))


@each_kind
def test_the_estimator(data, how, y):
    for graph in None, np.eye(N, k=1) + np.eye(N, k=4):
        options = {"n_clusters": 12, "linkage": "average", "connectivity": graph}
        found = AgglomerativeClustering(**options, **how).fit(data)
        expected = AgglomerativeClustering(**options, metric="precomputed").fit(squareform(y))
        np.testing.assert_allclose(found.linkage_matrix_[:, 2], expected.linkage_matrix_[:, 2])


@each_kind
def test_the_picture_of_the_distances(data, how, y):
    Z = fastclust.average(y)
    for tree in None, Z:
        ax = fastclust.plot.distance_matrix(data, tree, **how)
        pyplot.close(ax.figure)
    leaves = fastclust.leaves_list(Z)
    np.testing.assert_allclose(
        ax.images[0].get_array(), squareform(y)[np.ix_(leaves, leaves)], atol=1e-14
    )


def test_a_heat_map_leaves_gaps_unshaded():
    ax = fastclust.plot.heatmap(GAPS, missing="pairwise")
    pyplot.close(ax.figure)
    assert ax.images[0].get_array().mask.sum() == np.isnan(GAPS).sum()


def test_comparing_linkages():
    for kind in "gaps", "sparse rows", "mixed":
        data, how, y = KINDS[kind]
        found = fastclust.compare_linkages(
            data, "average", how["metric"], missing=how.get("missing", "raise")
        )
        expected = fastclust.cophenetic_correlation(fastclust.average(y), y)
        assert found.correlations[0, 0] == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["sparse Euclidean", "gaps", "mixed", "places"])
def test_what_needs_a_full_table_says_so(kind):
    data, how, _ = KINDS[kind]
    for criterion, method in ("gap", "average"), ("elbow", "kmeans"):
        with pytest.raises(ValueError, match="need a full table of measurements"):
            fastclust.choose_k(data, criterion, method=method, **how)


def test_dense_new_rows_for_sparse_fitted_ones():
    found = fastclust.cluster(sparse.csr_array(THIN), k=4)
    np.testing.assert_array_equal(found.predict(THIN), fastclust.cluster(THIN, k=4).predict(THIN))
