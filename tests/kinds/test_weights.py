"""A row of weight 3 acts as three equal rows."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist
from sklearn.neighbors import kneighbors_graph

import fastclust
from fastclust import reference
from fastclust.estimators import AgglomerativeClustering, FeatureAgglomeration
from fastclust.reference.strategies import CONTINUOUS, make, observations
from tests.embeddings import embeddings
from tests.engines import traced

pytestmark = pytest.mark.filterwarnings("ignore::fastclust.ClusterWarning", "ignore:the number of")
METHODS = ["single", "complete", "average", "weighted", "centroid", "median", "ward", "ward.D"]


@pytest.mark.parametrize("method", METHODS)
@given(X=observations(CONTINUOUS, 40), stored=st.booleans(), large=st.booleans())
def test_whole_weights_are_repeated_rows(method, X, stored, large):
    weights = np.random.default_rng(len(X)).integers(1, 5, len(X))
    with traced(small_inputs_too=large):
        Z = fastclust.linkage(pdist(X) if stored else X, method, sample_weight=weights)
    repeated = fastclust.linkage(X.repeat(weights, axis=0), method)
    np.testing.assert_allclose(Z[:, 2], repeated[-len(Z) :, 2], rtol=1e-10)
    assert hierarchy.is_valid_linkage(Z) and Z[-1, 3] == len(X)


@pytest.mark.parametrize(
    ("method", "metric"), [*((m, "euclidean") for m in METHODS), ("average", "cosine")]
)
@given(
    X=observations([*CONTINUOUS, "duplicates", "grid"], 60, columns=(2, 33)),
    scale=st.sampled_from([1e-9, 0.3, 1e6]),
    stored=st.booleans(),
    large=st.booleans(),
)
def test_any_weights(method, metric, X, scale, stored, large):
    weights, y = np.random.default_rng(len(X)).lognormal(0, 2, len(X)) * scale, pdist(X, metric)
    with traced(small_inputs_too=large):
        Z = fastclust.linkage(y if stored else X, method, metric, sample_weight=weights)
    rounding = {"atol": 1e-14} if metric == "cosine" else {}
    reference.check_linkage(Z, y, method, sample_weight=weights, **rounding)


@pytest.mark.parametrize("method", ["ward", "average", "centroid"])
def test_stored_distances_at_a_size_with_several_passes(method):
    y, weights = pdist(make("blobs", 2600, 4)), np.arange(2600) % 7 + 0.5
    Z = fastclust.linkage(y, method, sample_weight=weights)
    reference.check_linkage(Z, y, method, sample_weight=weights)


@pytest.mark.parametrize(
    ("n", "method", "metric", "threshold"),
    [
        (80, "ward", "euclidean", 1.5),
        (80, "average", "cityblock", 5),
        (2200, "ward", "euclidean", 0.8),
        (2200, "average", "cosine", 0.25),
    ],
)
def test_flat_clusters(n, method, metric, threshold):
    X, weights = embeddings(n, 48, copies=0).astype(float), np.arange(n) % 3 + 1
    options = {"threshold": threshold, "method": method, "metric": metric, "min_size": 3}
    found = fastclust.cluster(X, sample_weight=weights, **options)
    repeated = fastclust.cluster(X.repeat(weights, axis=0), **options)
    np.testing.assert_array_equal(found.labels.repeat(weights), repeated.labels)
    np.testing.assert_array_equal(found.sizes, repeated.sizes)
    np.testing.assert_array_equal(found.medoids, np.arange(n).repeat(weights)[repeated.medoids])
    new = X[:70] + make("gaussian", 70, 48) * 0.06
    np.testing.assert_array_equal(found.predict(new), repeated.predict(new))


def test_light_rows_merge_below_their_distance():
    X, weights = embeddings(2200, 48, copies=0), np.full(2200, 0.01)
    found = fastclust.cluster(X, threshold=0.07, sample_weight=weights)
    np.testing.assert_array_equal(found.labels, fastclust.cluster(X, threshold=0.7).labels)


@pytest.mark.parametrize("linkage", ["ward", "average"])
def test_the_estimator(linkage):
    X, weights = make("blobs", 40, 3), np.arange(40) % 4 + 1
    expected = fastclust.linkage(X, linkage, sample_weight=weights)
    for graph in None, np.ones((40, 40)):
        model = AgglomerativeClustering(3, linkage=linkage, connectivity=graph)
        np.testing.assert_allclose(model.fit(X, sample_weight=weights).linkage_matrix_, expected)
    model = AgglomerativeClustering(3, linkage=linkage, connectivity=kneighbors_graph(X, 3))
    assert len(set(model.fit_predict(X, sample_weight=weights))) == 3
    features = FeatureAgglomeration(linkage=linkage).fit(X.T, sample_weight=[3, 1, 2])
    repeated = FeatureAgglomeration(linkage=linkage).fit(X.T.repeat([3, 1, 2], axis=0))
    np.testing.assert_allclose(features.linkage_matrix_, repeated.linkage_matrix_)


def test_a_series_of_weights_is_matched_by_name():
    frame = pd.DataFrame({"x": [0, 1, 5]}, index=list("abc"))
    Z = fastclust.linkage(frame, "average", sample_weight=pd.Series({"c": 1, "b": 3, "a": 1}))
    assert Z[-1, 2] == 4.25


@pytest.mark.parametrize(
    ("weights", "method", "message"),
    [
        ([1, 0, 1], "ward", "positive and finite, but row 1 has 0"),
        ([1, 1, -2], "single", "row 2 has -2"),
        ([np.nan, 1, 1], "ward", "row 0 has nan"),
        ([1, np.inf, 1], "ward", "row 1 has inf"),
        ([1, 1], "ward", r"shape \(3,\)"),
        ([1e-20, 1, 1], "ward", "rounding would lose"),
        ([1, 2, 1], "flexible", "takes no sample_weight"),
    ],
)
def test_bad_weights(weights, method, message):
    with pytest.raises(ValueError, match=message):
        fastclust.linkage([[0], [1], [5]], method, sample_weight=weights)
