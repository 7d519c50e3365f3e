"""Medoids and predictions, against their definitions."""

import tracemalloc
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist

import fastclust
from fastclust._flat import predict
from fastclust.reference.strategies import CONTINUOUS, make, observations
from tests.embeddings import embeddings
from tests.engines import traced

pytestmark = pytest.mark.filterwarnings("ignore::fastclust.ClusterWarning")


def cityblock(a, b):
    return np.abs(a - b).sum()


def across(new, X, metric):
    """The distances from new rows to fitted ones, which alone decide a metric's scale."""
    options = {}
    if metric == "seuclidean":
        options = {"V": X.var(axis=0, ddof=1)}
    elif metric == "mahalanobis":
        options = {"VI": np.linalg.inv(np.cov(X.T))}
    return cdist(new, X, "euclidean" if metric == "precomputed" else metric, **options)


@pytest.mark.parametrize(
    "metric",
    ["euclidean", "cosine", "sqeuclidean", "seuclidean", "mahalanobis", "precomputed", cityblock],
)
@pytest.mark.parametrize(("n", "k"), [(40, 1), (300, 2), (300, 70)])
def test_medoids(metric, n, k):
    X = make("gaussian", n, 4) * [1, 2, 3, 40]
    y = pdist(X) if metric == "precomputed" else X
    found, square = fastclust.cluster(y, k=k, metric=metric, min_size=2), across(X, X, metric)
    for label, medoid in enumerate(found.medoids):
        members = np.flatnonzero(found.labels == label)
        sums = square[np.ix_(members, members)].sum(axis=1)
        assert medoid == members[sums <= sums.min() * (1 + 1e-9)][0]


def test_the_medoid_of_a_large_cluster_and_of_copies():
    X = make("gaussian", 2200, 3)
    assert fastclust.cluster(X, k=1).medoids == cdist(X, X).sum(axis=1).argmin()
    copies = np.repeat(X[:3], [5, 4, 3], axis=0)
    assert fastclust.cluster(copies, k=3, metric="cosine").medoids.tolist() == [0, 5, 9]


def linkage_distances(new, X, labels, method, metric):
    distances, columns = across(new, X, metric), []
    for members in (labels == label for label in range(labels.max() + 1)):
        if method in ("ward", "centroid"):
            gaps, size = np.linalg.norm(new - X[members].mean(axis=0), axis=1), members.sum()
            columns.append(gaps * ((2 * size / (size + 1)) ** 0.5 if method == "ward" else 1))
        else:
            pool = {"single": np.min, "complete": np.max, "average": np.mean}[method]
            columns.append(pool(distances[:, members], axis=1))
    return np.column_stack([*columns, np.full(len(new), np.inf)])


CASES = [
    *((m, "euclidean") for m in ["single", "complete", "average", "ward", "centroid"]),
    *((m, "cosine") for m in ["single", "complete", "average"]),
    *(("average", m) for m in ["sqeuclidean", "seuclidean", "precomputed", cityblock]),
    ("ward", "precomputed"),
]


@pytest.mark.parametrize(("method", "metric"), CASES)
@given(
    X=observations(CONTINUOUS, 60, columns=(2, 33)),
    share=st.floats(0.2, 1),
    min_size=st.integers(1, 2),
    large=st.booleans(),
)
def test_predict(method, metric, X, share, min_size, large):
    new = X[::2] + make("gaussian", *X[::2].shape, 1) * 0.7
    y, given = (pdist(X), cdist(new, X)) if metric == "precomputed" else (X, new)
    heights = fastclust.linkage(y, method, metric)[:, 2]
    threshold = np.quantile(heights, share) * 1.001
    found = fastclust.cluster(
        y, threshold=threshold, method=method, metric=metric, min_size=min_size
    )
    with traced(small_inputs_too=large), mock.patch.object(predict, "_BATCH", 8):
        labels = found.predict(given)
    between = linkage_distances(new, X, found.labels, method, metric)
    expected = np.where(between.min(axis=1) <= threshold, between.argmin(axis=1), -1)
    np.testing.assert_array_equal(labels, expected)


@pytest.mark.parametrize(
    ("method", "expected"),
    [("weighted", 7.75), ("median", 7.75), ("flexible", 9.984375), ("ward.D", 67 / 6)],
)
def test_predict_follows_the_merges_where_the_method_does(method, expected):
    def label(threshold):
        return fastclust.cluster([[0], [1], [4]], threshold=threshold, method=method).predict(
            [[10]]
        )

    assert label(expected * 1.00001) == 0 and label(expected * 0.99999) == -1


def test_many_new_embeddings_are_searched_for():
    X = embeddings(4000, 64).astype(float)
    X, new = X[:3000], X[3000:]
    found = fastclust.cluster(X, threshold=0.3, metric="cosine")
    with mock.patch.object(predict, "_by_recurrence", side_effect=AssertionError):
        labels = found.predict(new)
    between = linkage_distances(new, X, found.labels, "average", "cosine")
    expected = np.where(between.min(axis=1) <= 0.3, between.argmin(axis=1), -1)
    assert 100 < (expected < 0).sum() < 900
    np.testing.assert_array_equal(labels, expected)


@pytest.mark.parametrize("scale", [1e-200, 1.0, 1e200])
def test_without_a_threshold_every_row_gets_a_cluster(scale):
    found = fastclust.cluster(np.array([[0], [1], [2], [9]]) * scale, k=2)
    new = np.tile([[-50], [70]], (150, 1)) * scale
    for large in False, True:
        with traced(small_inputs_too=large):
            assert found.predict(new).tolist() == [1, 1] * 150
            assert found.predict(new / 50).tolist() == [0, 0] * 150


def test_bad_new_rows():
    found = fastclust.cluster(make("gaussian", 30, 2), k=3, metric="cosine")
    assert found.predict(np.empty((0, 2))).shape == (0,)
    for new, message in [
        ([[1, 2, 3]], "must have 2 columns"),
        ([1, 2], "2-dimensional"),
        ([[1, 2], [0, 0]], "Row 1 is all zero"),
        ([[1, 2], [0, np.inf]], "row 1, column 1"),
    ]:
        with pytest.raises(ValueError, match=message):
            found.predict(new)
    stored = fastclust.cluster([1, 5, 5], k=2)
    assert stored.predict([[-1e-9, 1, 5]]).tolist() == [0]
    with pytest.raises(ValueError, match=r"new row 0 to fitted row 1 is -2\.0"):
        stored.predict([[1, -2, 3]])


@pytest.mark.parametrize("method", ["single", "complete", "average"])
@pytest.mark.parametrize("distinct", [300, 1000])
def test_at_threshold_0_copies_merge_and_are_recognised(method, distinct):
    X = make("gaussian", distinct, 64)
    found = fastclust.cluster(X.repeat(2, axis=0), threshold=0, method=method, metric="cosine")
    np.testing.assert_array_equal(found.labels, np.arange(distinct).repeat(2))
    np.testing.assert_array_equal(found.predict(X[:250]), np.arange(250))


def test_predicting_makes_no_copy_of_all_the_fitted_rows():
    X = embeddings(12_000, 256)
    found = fastclust.cluster(X, threshold=0.1, method="complete", metric="cosine", workers=2)
    found.predict(X[:1])
    tracemalloc.start()
    assert found.predict(X[:1]) == found.labels[0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * X.size
