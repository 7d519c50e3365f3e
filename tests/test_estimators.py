import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import pdist, squareform
from sklearn import cluster
from sklearn.feature_extraction.image import grid_to_graph
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fastclust._agglomerate.graph import connect, engine
from fastclust.estimators import AgglomerativeClustering, FeatureAgglomeration
from fastclust.reference.strategies import CONTINUOUS, make
from fastclust.reference.strategies import observations as tables
from tests import naive
from tests.engines import traced
from tests.strategies import SAME_ROUNDING

pytestmark = pytest.mark.filterwarnings("ignore:the number of connected", "ignore:.*symmetric non")
LINKAGES = ["ward", "single", "complete", "average"]


def assert_as_sklearn(X, **parameters):
    ours = AgglomerativeClustering(compute_distances=True, **parameters).fit(X)
    theirs = cluster.AgglomerativeClustering(compute_distances=True, **parameters).fit(X)
    for name in "children_", "labels_", "n_clusters_", "n_leaves_", "n_connected_components_":
        np.testing.assert_array_equal(getattr(ours, name), getattr(theirs, name), name)
    np.testing.assert_allclose(ours.distances_, theirs.distances_, atol=1e-12)
    assert hierarchy.is_valid_linkage(ours.linkage_matrix_)


@pytest.mark.parametrize("linkage", LINKAGES)
@given(X=tables([*CONTINUOUS, *["grid"] * SAME_ROUNDING]), k=st.integers(1, 9))
def test_unconstrained(linkage, X, k):
    assert_as_sklearn(X, linkage=linkage, n_clusters=min(k, len(X)))
    assert_as_sklearn(X, linkage=linkage, n_clusters=None, distance_threshold=k / 2)


@pytest.mark.parametrize("linkage", LINKAGES)
@given(X=tables(CONTINUOUS), neighbors=st.integers(1, 5), whole=st.booleans())
def test_neighbor_graphs_connected_or_not(linkage, X, neighbors, whole):
    graph = kneighbors_graph(X, min(neighbors, len(X) - 1))
    k = max(len(X) // 3, 1)
    assert_as_sklearn(X, linkage=linkage, connectivity=graph, n_clusters=k, compute_full_tree=whole)


@pytest.mark.parametrize("linkage", LINKAGES)
def test_image_with_ties(linkage):
    pixels = make("grid", 600, 3 if SAME_ROUNDING else 1)
    assert_as_sklearn(pixels, linkage=linkage, connectivity=grid_to_graph(20, 30), n_clusters=7)


@pytest.mark.parametrize("metric", ["l1", "l2", "manhattan", "cosine", "precomputed"])
@pytest.mark.parametrize("linkage", LINKAGES[1:])
def test_metrics(linkage, metric):
    X = make("blobs", 70, 4)
    graph = kneighbors_graph(X, 3)
    X = squareform(pdist(X)) if metric == "precomputed" else X
    for connectivity in None, graph, graph.toarray(), lambda _: graph:
        assert_as_sklearn(X, linkage=linkage, metric=metric, connectivity=connectivity)


def test_callable_and_haversine():
    X = make("gaussian", 40, 2) / 3
    assert_as_sklearn(X, linkage="average", metric=pairwise_distances)
    assert_as_sklearn(X, linkage="single", metric="haversine")


@pytest.mark.parametrize("n", [2500, 20_100])
def test_single_keeps_prims_sides_at_any_size(n):
    assert_as_sklearn(make("gaussian", n, 2), linkage="single", n_clusters=30)


def test_clearing_a_full_heap_changes_nothing(monkeypatch):
    monkeypatch.setattr(engine, "_LEAST_HEAP", 0)
    X = make("gaussian", 400, 20)
    X[1:3] = X[0] + [[1e-3], [-1e-3]]  # a tie, which only this engine follows
    with traced() as trace:
        assert_as_sklearn(X, linkage="average", connectivity=kneighbors_graph(X, 4))
    assert trace.ran == ["sparse", "graph"]


@pytest.mark.parametrize("linkage", ["complete", "average"])
def test_without_ties_a_graph_takes_the_sparse_engine(linkage):
    X = make("gaussian", 3000, 10)
    with traced() as trace:
        assert_as_sklearn(X, linkage=linkage, connectivity=kneighbors_graph(X, 6), n_clusters=9)
    assert trace.ran == ["sparse"]


@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.parametrize("columns", [2, 40])
def test_very_many_components_are_joined_by_their_spanning_tree(monkeypatch, linkage, columns):
    X, pairs = make("gaussian", 120, columns), np.kron(np.eye(60), np.ones((2, 2)))
    between = squareform(pdist(X))
    spanning = minimum_spanning_tree(np.where(pairs, 1e-4, between)).toarray()
    expected = cluster.AgglomerativeClustering(5, linkage=linkage, connectivity=spanning).fit(X)
    monkeypatch.setattr(connect, "MOST_JOINED", 10)
    found = AgglomerativeClustering(5, linkage=linkage, connectivity=pairs).fit(X)
    np.testing.assert_array_equal(found.children_, expected.children_)
    assert found.n_connected_components_ == 60


@pytest.mark.parametrize("method", ["centroid", "median", "weighted"])
def test_further_linkages(method):
    X = make("gaussian", 25, 3)
    expected = hierarchy.linkage(X, method)
    for graph in None, np.ones((25, 25)):
        fit = AgglomerativeClustering(linkage=method, connectivity=graph).fit(X)
        naive.assert_same_tree(fit.linkage_matrix_, expected)
    if method != "weighted":
        graph = grid_to_graph(5, 5).toarray()
        fit = AgglomerativeClustering(linkage=method, connectivity=graph).fit(X)
        naive.assert_same_tree(fit.linkage_matrix_, naive.graph_linkage(X, graph, method))


def test_ward_takes_precomputed_distances():
    X = make("blobs", 30, 3)
    fit = AgglomerativeClustering(3, metric="precomputed").fit(pairwise_distances(X))
    np.testing.assert_array_equal(fit.labels_, cluster.AgglomerativeClustering(3).fit(X).labels_)


@pytest.mark.parametrize("pooling", [np.mean, np.median])
def test_features_in_a_pipeline(pooling):
    X = make("blobs", 30, 12)
    ours, theirs = (
        make_pipeline(StandardScaler(), kind(4, pooling_func=pooling)).fit(X)
        for kind in (FeatureAgglomeration, cluster.FeatureAgglomeration)
    )
    pooled = theirs.transform(X)
    np.testing.assert_allclose(ours.transform(X), pooled, atol=1e-14)
    np.testing.assert_allclose(ours.inverse_transform(pooled), theirs.inverse_transform(pooled))
    assert list(ours.get_feature_names_out()) == list(theirs.get_feature_names_out())


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"n_clusters": 99}, "more clusters than samples"),
        ({"n_clusters": None}, "Exactly one"),
        ({"n_clusters": None, "distance_threshold": -1}, "at least 0"),
        ({"metric": "l1"}, "euclidean"),
        ({"linkage": "nearest"}, "Invalid method"),
        ({"connectivity": np.ones((3, 3))}, "Wrong shape"),
        ({"connectivity": np.ones((9, 9)), "linkage": "ward.D"}, "ward.D"),
    ],
)
def test_bad_parameters(parameters, cause):
    with pytest.raises(ValueError, match=cause):
        AgglomerativeClustering(**parameters).fit(make("gaussian", 9, 2))


def test_scikit_learns_own_checks_none_skipped():
    # One check runs only if this variable was set before SciPy was imported.
    script = """
from sklearn.utils.estimator_checks import check_estimator
from fastclust.estimators import AgglomerativeClustering, FeatureAgglomeration
for estimator in AgglomerativeClustering(), FeatureAgglomeration():
    results = check_estimator(estimator, on_fail=None)
    assert len(results) > 30
    for result in results:
        if "sample_weight_equivalence" in result["check_name"]:  # these give weights of zero
            assert "must be positive" in str(result["exception"]), result
        else:
            assert result["status"] == "passed", result
"""
    subprocess.run(
        [sys.executable, "-c", script], check=True, env=os.environ | {"SCIPY_ARRAY_API": "1"}
    )
