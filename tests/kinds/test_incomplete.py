"""missing="pairwise", against R and against the definition."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import distance
from sklearn.metrics.pairwise import nan_euclidean_distances

import fastclust
from fastclust import reference
from fastclust._distance.metrics import METRICS
from fastclust.reference.strategies import make
from tests.engines import traced

R = json.loads((Path(__file__).parents[1] / "data/kinds.json").read_text())
pytestmark = pytest.mark.filterwarnings("ignore::fastclust.ClusterWarning")


def with_gaps(X, share=0.15, seed=0):
    return np.where(np.random.default_rng(seed).random(X.shape) < share, np.nan, X)


@pytest.mark.parametrize(
    "metric",
    [
        "euclidean",
        "cityblock",
        "chebyshev",
        "minkowski",
        "jaccard",
        "canberra",
        "correlation",
        "spearman",
    ],
)
def test_as_in_r(metric):
    X = np.array(R["counts" if metric in ("jaccard", "canberra") else "X"], float)
    options = {"p": 3} if metric == "minkowski" else {}
    found = fastclust.pdist(X + (metric == "canberra"), metric, missing="pairwise", **options)
    np.testing.assert_allclose(found, R[metric], rtol=1e-13, atol=1e-14)


@pytest.mark.parametrize(
    "metric",
    [
        "euclidean",
        "sqeuclidean",
        "cityblock",
        "chebyshev",
        "cosine",
        "correlation",
        "spearman",
        "hamming",
        "jaccard",
        "canberra",
        "braycurtis",
    ],
)
@given(
    kind=st.sampled_from(["gaussian", "grid", "offset", "magnitudes"]),
    n=st.integers(2, 30),
    d=st.sampled_from([2, 5, 19]),
    share=st.sampled_from([0.02, 0.2, 0.5]),
    seed=st.integers(0, 99),
)
def test_the_definition_or_an_error_that_names_two_rows(metric, kind, n, d, share, seed):
    X = with_gaps(np.abs(make(kind, n, d, seed)) - (kind == "grid"), share, seed)
    X[0, 0] = np.nan
    expected = reference.pairwise_distances(X, metric)
    if not np.isnan(expected).any():
        found = fastclust.pdist(X, metric, missing="pairwise")
        angular = metric in ("cosine", "correlation", "spearman")
        np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-14 * angular)
        return
    for call in (
        fastclust.pdist,
        lambda X, metric, **how: fastclust.linkage(X, "single", metric, **how),
    ):
        with pytest.raises(ValueError, match=r"too little in common|no values") as error:
            call(X, metric, missing="pairwise")
        rows = error.value.rows
        assert np.isnan(distance.squareform(expected, checks=False)[rows[0]]).any()
        assert len(rows) == 1 or np.isnan(reference.pairwise_distances(X[rows], metric))


@pytest.mark.parametrize("metric", ["dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule"])
def test_presence_is_counted_on_the_shared_columns(metric):
    X = with_gaps((make("gaussian", 15, 30) > 0) * 1.0)
    pairs = [X[[i, j]] for i in range(15) for j in range(i + 1, 15)]
    expected = [distance.pdist(two[:, ~np.isnan(two).any(axis=0)], metric)[0] for two in pairs]
    np.testing.assert_allclose(fastclust.pdist(X, metric, missing="pairwise"), expected, atol=1e-14)


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "hamming", "cosine", "correlation"])
def test_whole_weights_act_as_repeated_columns(metric):
    X, w = with_gaps(make("gaussian", 12, 9), 0.1), np.array([1, 2, 3, 0, 1, 1, 2, 1, 4])
    expected = reference.pairwise_distances(X.repeat(w, axis=1), metric)
    np.testing.assert_allclose(fastclust.pdist(X, metric, missing="pairwise", w=w), expected)


def test_scaled_metrics():
    X = with_gaps(make("gaussian", 20, 8) * np.arange(1, 9))
    expected = reference.pairwise_distances(X / np.nanstd(X, axis=0, ddof=1))
    np.testing.assert_allclose(fastclust.pdist(X, "seuclidean", missing="pairwise"), expected)
    ordinary = fastclust.pdist(X, "minkowski", p=7, missing="pairwise")
    extreme = fastclust.pdist(X * 2.0**400, "minkowski", p=7, missing="pairwise")
    np.testing.assert_allclose(extreme / 2.0**400, ordinary)


@pytest.mark.parametrize("metric", sorted(name for name, m in METRICS.items() if m.takes_gaps))
def test_rows_with_nothing_in_common(metric):
    X = np.array([[1, 0, 1, 0], [1, 0, np.nan, np.nan], [0, 1, 0, 1], [np.nan, np.nan, 0, 1]])
    with pytest.raises(ValueError, match="Rows 1 and 3 have too little in common"):
        fastclust.linkage(X, "average", metric, missing="pairwise")


@pytest.mark.parametrize("metric", ["euclidean", "correlation", "spearman"])
@pytest.mark.parametrize("method", ["single", "average", "complete"])
@pytest.mark.parametrize("ties", ["scipy", "any"])
def test_every_engine(method, metric, ties):
    X = with_gaps(make("blobs", 150, 14), 0.1)
    X[[7, 90]] = X[3]
    with traced(small_inputs_too=True):
        Z = fastclust.linkage(X, method, metric, missing="pairwise", ties=ties)
    reference.check_linkage(Z, reference.pairwise_distances(X, metric), method, atol=1e-14)


def test_ward_at_a_size_that_stores_no_matrix():
    X = with_gaps(make("blobs", 2100, 12), 0.05)
    with traced() as trace:
        Z = fastclust.linkage(X, "ward", missing="pairwise")
    assert trace.ran == ["survivors"]
    expected = distance.squareform(nan_euclidean_distances(X), checks=False)
    reference.check_linkage(Z, expected, "ward", rtol=1e-8)


def test_whatever_stands_for_a_gap():
    X = with_gaps(make("grid", 12, 9))
    expected, lists = reference.pairwise_distances(X), np.where(np.isnan(X), None, X).tolist()
    frames = pd.DataFrame(X).astype("Int64"), pl.DataFrame(lists, orient="row")
    for table in *frames, lists, np.ma.masked_invalid(X), X.astype(np.float32):
        np.testing.assert_allclose(fastclust.pdist(table, missing="pairwise"), expected)


def test_without_gaps_nothing_changes():
    X = make("blobs", 2100, 5)
    with traced() as trace:
        Z = fastclust.linkage(X, "ward", missing="pairwise")
    assert trace.ran == ["geometric"]
    np.testing.assert_array_equal(Z, fastclust.ward(X))


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([[1, 2], [np.nan, 1]], {}, "finite"),
        ([[1, 2], [np.nan, np.inf]], {"missing": "pairwise"}, "inf at row 1, column 1"),
        ([[1, 2], [np.nan, np.nan]], {"missing": "pairwise"}, "Row 1 has no values"),
        ([[1, 2], [3, 1]], {"missing": "drop"}, "missing must be"),
        ([[1, 2], [3, 1]], {"missing": "pairwise", "metric": "mahalanobis"}, "no meaning"),
        ([1, 2, 3], {"missing": "pairwise"}, "not for distances"),
    ],
)
def test_bad_input(X, options, message):
    with pytest.raises(ValueError, match=message):
        fastclust.linkage(X, **options)


@pytest.mark.parametrize("metric", ["cosine", "correlation"])
def test_a_huge_value_in_a_column_that_the_other_row_lacks(metric):
    X = np.array([[1e170, 1, 2, 4], [np.nan, 4, 1, 3]])
    expected = fastclust.pdist(X[:, 1:], metric)
    np.testing.assert_allclose(fastclust.pdist(X, metric, missing="pairwise"), expected)
    X[0, 0] = 1e300
    with pytest.raises(ValueError, match="of a row's greatest"):
        fastclust.linkage(X, "average", metric, missing="pairwise")
