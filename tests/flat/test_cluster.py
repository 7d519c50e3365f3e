"""`cluster` gives the cut of the tree, by each way that it has of getting there."""

import pickle
import tracemalloc
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

import fastclust
from fastclust import reference
from fastclust._neighbors.search import Search
from fastclust.reference.strategies import AWKWARD, CONTINUOUS, make, observations
from tests.embeddings import embeddings
from tests.engines import traced

pytestmark = pytest.mark.filterwarnings("ignore::fastclust.ClusterWarning")

CASES = [
    *((m, "euclidean") for m in ["single", "complete", "average", "weighted", "ward", "ward.D"]),
    *((m, "euclidean") for m in ["centroid", "median", "flexible"]),
    *((m, "cosine") for m in ["single", "complete", "average"]),
    *((m, "precomputed") for m in ["single", "average", "ward"]),
    ("average", "sqeuclidean"),
    ("complete", "cityblock"),
]


def assert_same_partition(labels, expected):
    assert len(set(zip(labels, expected))) == len(set(labels)) == len(set(expected))


@pytest.mark.parametrize(("method", "metric"), CASES)
@given(X=observations(CONTINUOUS, columns=(2, 9, 33)), share=st.floats(0, 1), power=st.booleans())
def test_the_cut_of_the_textbook_tree(method, metric, X, share, power):
    scale = 2.0**-300 if power and metric != "cosine" else 1.0
    y = pdist(X) if metric == "precomputed" else X
    Z = reference.linkage(y, method, metric)
    heights = np.concatenate(([0], np.sort(Z[:, 2]), [2 * Z[:, 2].max()]))
    at = int(share * (len(X) - 1))
    between = (heights[at] + heights[at + 1]) / 2
    options = {"method": method, "metric": metric}
    with traced(small_inputs_too=True):
        threshold = between * scale ** (2 if metric == "sqeuclidean" else 1)
        by_height = fastclust.cluster(y * scale, threshold=threshold, **options)
        by_count = fastclust.cluster(y * scale, k=len(X) - at, **options)
    assert_same_partition(by_height.labels, fastclust.cutree(Z, h=between))
    assert_same_partition(by_count.labels, fastclust.cutree(Z, len(X) - at))


@pytest.mark.parametrize("method", ["single", "complete", "average", "ward", "centroid"])
@given(X=observations(AWKWARD), share=st.floats(0, 1))
def test_with_ties_the_merges_begin_some_exact_tree(method, X, share):
    threshold, k = np.quantile(pdist(X), share**3) * (1 + 1e-7), int(share * (len(X) - 1)) + 1
    with traced(small_inputs_too=True):
        cuts = [
            fastclust.cluster(X, method=method, **cut)
            for cut in ({"threshold": threshold}, {"k": k})
        ]
    assert len(cuts[1].sizes) == k
    for cut in cuts:
        # The oracle's means are rounded, which hides gaps in the last bits.
        between = heights_between(X, cut.labels, method)
        between += 1e-14 * np.median(np.abs(X - X[0])) * (method in ("ward", "centroid"))
        made = cut._merges[:, 2].max(initial=0)
        if cut.threshold is not None:
            assert made <= threshold * (1 + 1e-9) and (between > threshold * (1 - 1e-9)).all()
        elif method != "centroid":
            assert (between >= made * (1 - 1e-6)).all()


def heights_between(X, labels, method):
    """By the definitions, for every two clusters."""
    sizes, first, second = np.bincount(labels), *np.triu_indices(labels.max() + 1, 1)
    if method in ("ward", "centroid"):
        gaps = pdist([(X[labels == label] - X[0]).mean(axis=0) for label in range(len(sizes))])
        weight = 2 / (1 / sizes[first] + 1 / sizes[second])
        return gaps * (weight**0.5 if method == "ward" else 1)
    pool, square = {"single": np.min, "complete": np.max}.get(method, np.mean), pdist(X)
    square = fastclust.squareform(square)
    return np.array([pool(square[np.ix_(labels == a, labels == b)]) for a, b in zip(first, second)])


@pytest.fixture(scope="module")
def X():
    return embeddings(2600, 96)


@pytest.mark.parametrize(
    ("method", "metric", "threshold", "engines"),
    [
        ("average", "cosine", 0.0, {"split", "matrix"}),
        ("average", "cosine", 0.25, {"split", "matrix"}),
        ("single", "cosine", 0.25, {"split", "matrix"}),
        ("complete", "correlation", 0.25, {"split", "matrix"}),
        ("ward", "euclidean", 0.7, {"split", "matrix"}),
        ("average", "cosine", 0.85, {"split", "geometric"}),
        ("complete", "cosine", 0.85, {"split", "survivors"}),
        ("average", "seuclidean", 8.0, {"survivors"}),
        ("centroid", "euclidean", 0.7, {"geometric"}),
    ],
)
def test_embeddings(X, method, metric, threshold, engines):
    with traced() as trace:
        found = fastclust.cluster(X, threshold=threshold, method=method, metric=metric)
    assert set(trace.ran) == engines
    Z = hierarchy.linkage(X.astype(float), method, metric)
    assert 1 < len(found.sizes) < len(X)
    assert_same_partition(found.labels, hierarchy.fcluster(Z, threshold + 1e-12, "distance"))


def test_a_large_set_gets_the_ordinary_plan():
    X = np.concatenate((make("gaussian", 2100, 30), make("gaussian", 5000, 30, 1) * 40))
    with traced() as trace:
        found = fastclust.cluster(X, threshold=9)
    assert trace.ran == ["split", "geometric"] and not trace.reasons
    assert_same_partition(found.labels, fastclust.cutree(fastclust.ward(X), h=9))


def test_a_threshold_that_is_a_height_admits_that_merge(X):
    Z = fastclust.linkage(X, "average", "cosine", ties="any")
    for row in range(300, 1500, 97):
        found = fastclust.cluster(X, threshold=Z[row, 2], metric="cosine")
        assert len(found.sizes) == len(X) - row - 1


@pytest.mark.parametrize("method", ["single", "complete"])
def test_a_height_that_is_a_distance_counts_to_its_last_bit(method):
    X = np.random.default_rng(0).integers(50, size=(2500, 30))
    X[1] = X[0] + np.eye(30)[0]
    for threshold, clusters in (1, 2499), (np.nextafter(1, 0), 2500):
        assert len(fastclust.cluster(X, threshold=threshold, method=method).sizes) == clusters


def test_single_linkage_of_tags_has_scipys_heights():
    X = np.random.default_rng(0).random((3000, 200)).argsort() < 4
    expected = hierarchy.linkage(X, "single", "cosine")
    Z = fastclust.linkage(X, "single", "cosine", ties="any")
    np.testing.assert_array_equal(Z[:, 2], expected[:, 2])
    found = fastclust.cluster(X, threshold=0.5, method="single", metric="cosine")
    assert_same_partition(found.labels, fastclust.cutree(expected, h=0.5))


@pytest.mark.parametrize("cut", [{"threshold": 0.05}, {"k": 2500}])
def test_the_search_stops_at_the_cut(cut):
    X = make("gaussian", 3000, 3)

    def searched(call):
        with mock.patch.object(Search, "all", autospec=True, side_effect=Search.all) as spy:
            call()
        return spy.call_count

    assert searched(lambda: fastclust.cluster(X, **cut)) <= 2
    assert searched(lambda: fastclust.linkage(X, "ward", ties="any")) > 3


@pytest.mark.parametrize("kind", [np.float16, np.float32])
@pytest.mark.parametrize("d", [64, 3072])
def test_mapped_rows_of_any_length(kind, d, tmp_path):
    X = (embeddings(2000, d) * np.random.default_rng(0).lognormal(2, 1, (2000, 1))).astype(kind)
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    found = fastclust.cluster(mapped, threshold=0.2, metric="cosine")
    Z = fastclust.linkage(X.astype(float), "average", "cosine", ties="any")
    assert_same_partition(found.labels, fastclust.cutree(Z, h=0.2))
    np.testing.assert_array_equal(fastclust.linkage(mapped, "average", "cosine", ties="any"), Z)


def test_no_copy_in_float64_is_made():
    X = embeddings(30_000, 256)
    fastclust.cluster(X[:15_000], threshold=0.1, metric="cosine")
    tracemalloc.start()
    fastclust.cluster(X, threshold=0.1, metric="cosine", workers=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * X.size


def test_threads_change_nothing():
    X = make("grid", 2500, 40)
    one, two = (fastclust.cluster(X, threshold=7.5, workers=w).labels for w in (1, 2))
    np.testing.assert_array_equal(one, two)


def test_scipys_ties_on_request():
    X = make("grid", 2100, 30)
    found = fastclust.cluster(X, threshold=7, method="complete", ties="scipy")
    assert_same_partition(found.labels, fastclust.cutree(fastclust.complete(X), h=7))


def test_labels_go_by_size_and_small_clusters_get_none():
    X = np.array([50, 20, 21, 0, 1, 2, 70, 71])[:, None]
    found = fastclust.cluster(X, threshold=5, min_size=2)
    assert found.labels.tolist() == [-1, 1, 1, 0, 0, 0, 2, 2]
    assert found.sizes.tolist() == [3, 2, 2] and found.medoids.tolist() == [4, 1, 6]
    assert repr(found).startswith("3 clusters of 8 rows, of which 1 are in none")
    none = fastclust.cluster(X, k=8, min_size=2)
    assert (none.labels == -1).all() and len(none.sizes) == len(none.medoids) == 0
    assert none.predict([[1]]).tolist() == [-1]
    assert pickle.loads(pickle.dumps(found)).predict([[69]]).tolist() == [2]


def test_the_default_method():
    X = make("gaussian", 60, 3)
    for y, metric, method in (X, "e", "ward"), (X, "cos", "average"), (pdist(X), "e", "average"):
        expected = fastclust.cutree(fastclust.linkage(y, method, metric), 7)
        assert_same_partition(fastclust.cluster(y, k=7, metric=metric).labels, expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either k or threshold"),
        ({"k": 2, "threshold": 1}, "either k or threshold"),
        ({"k": 0}, "k must be between 1 and 3"),
        ({"k": 4}, "k must be between 1 and 3"),
        ({"threshold": -1}, "threshold must be"),
        ({"threshold": np.nan}, "threshold must be"),
        ({"threshold": "1"}, "threshold must be"),
        ({"k": 2, "min_size": 0}, "min_size must be at least 1"),
        ({"k": 2, "method": "ward", "metric": "cosine"}, "Euclidean"),
        ({"k": 2, "ties": "first"}, "ties must be"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        fastclust.cluster([[1, 2], [3, 4], [5, 7]], **options)


@pytest.mark.parametrize("row", [0, 1777, 2599])
def test_a_bad_row_is_named_whichever_part_holds_it(X, row):
    for value, message in (0, f"Row {row} is all zero"), (np.nan, f"at row {row}, column 0"):
        bad = X.copy()
        bad[row] = value
        with pytest.raises(ValueError, match=message):
            fastclust.cluster(bad, threshold=0.1, metric="cosine")


def test_frames_keep_their_names():
    frame = pd.DataFrame({"a": [0, 1, 9], "b": [0, 0, 50]}, index=list("xyz"))
    found = fastclust.cluster(frame, k=2)
    assert found.row_names == ("x", "y", "z")
    assert found.predict(pd.DataFrame({"b": [0, 45], "a": [45, 0]})).tolist() == [0, 1]
    with pytest.raises(ValueError, match="lacks the column 'a'"):
        found.predict(pd.DataFrame({"b": [0], "c": [1]}))


def test_progress(X, capsys):
    fastclust.cluster(X, threshold=0.2, metric="cosine", progress=True)
    shown = capsys.readouterr().err
    assert all(stage in shown for stage in ("coding", "neighbours", "small sets"))


def test_fclusterdata_stops_at_the_cut_where_scipys_rows_are_not_promised():
    X = embeddings(20_001, 32)
    with traced() as trace:
        labels = fastclust.fclusterdata(X, 0.05, "distance", "cosine", method="average")
    assert trace.ran[0] == "split" and labels.dtype == np.int32
    Z = fastclust.linkage(X, "average", "cosine")
    np.testing.assert_array_equal(labels, fastclust.cutree(Z, h=0.05))
