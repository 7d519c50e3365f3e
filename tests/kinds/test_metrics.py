"""Gower's distance, haversine, Spearman, a metric's arguments, and columns of vectors."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from scipy.stats import spearmanr
from sklearn.metrics.pairwise import haversine_distances

import fastclust
from fastclust import reference
from fastclust.estimators import AgglomerativeClustering
from fastclust.reference.strategies import make, observations
from tests.engines import traced
from tests.kinds.test_incomplete import R, with_gaps
from tests.naive import assert_same_tree

pytestmark = pytest.mark.filterwarnings("ignore::fastclust.ClusterWarning")


def mixed_frames():
    columns = R["mixed"]
    grade = pd.Categorical(columns["grade"], R["grades"], ordered=True)
    plain = pd.DataFrame(columns).assign(grade=grade)
    typed = plain.astype({"age": "Int64", "smoker": "boolean", "site": "category"})
    polar = pl.DataFrame(columns).with_columns(pl.col("grade").cast(pl.Enum(R["grades"])))
    return plain, typed, polar, polar.with_columns(pl.col("site").cast(pl.Categorical))


@pytest.mark.parametrize("frame", mixed_frames())
def test_gower_is_daisys(frame):
    np.testing.assert_allclose(fastclust.pdist(frame, "gower"), R["gower"], atol=1e-14)
    found = fastclust.pdist(frame, "gower", w=R["weights"])
    np.testing.assert_allclose(found, R["weighted_gower"], atol=1e-14)


@given(X=observations(max_rows=30), seed=st.integers(0, 99))
def test_gower_by_its_definition(X, seed):
    rng = np.random.default_rng(seed)
    others = with_gaps(rng.integers([4, 2], size=(len(X), 2)) * 1.0, seed=seed)
    table = np.column_stack((others, X[:, :1], with_gaps(X[:, 1:], seed=seed)))
    frame = pd.DataFrame(table)
    frame[0], frame[1] = frame[0].astype("category"), frame[1].astype("boolean")
    expected = reference.gower_distances(table, categories=[0], asymmetric=[1])
    np.testing.assert_allclose(fastclust.pdist(frame, "gower"), expected, rtol=1e-12)
    with traced(small_inputs_too=True):
        Z = fastclust.linkage(frame, "average", "gower", ties="any")
    reference.check_linkage(Z, expected, "average")


def test_gower_of_lists_and_what_it_refuses():
    rows = [[0, "a", True], [2, "b", None], [4, "a", False]]
    assert fastclust.pdist(rows, "gower").tolist() == pytest.approx([0.75, 2 / 3, 0.75])
    for frame, message in [
        ({"when": pd.date_range("2020", periods=2)}, "Column 'when' has the type datetime"),
        ({"dose": [1, "high"]}, "Column 'dose' holds both numbers and others, such as 'high'"),
        ({"tags": [["a"], ["b"]], "x": [1, 2]}, "Column 'tags' holds lists"),
        ({"x": [1, np.inf]}, "finite"),
        ({"a": [False, False], "b": [1, None]}, "Rows 0 and 1 have too little in common"),
    ]:
        with pytest.raises(ValueError, match=message):
            fastclust.linkage(pd.DataFrame(frame), "average", "gower")


def test_new_mixed_rows_are_read_as_the_fitted_ones_were():
    frame = pd.DataFrame({"x": [0, 1, 9, 10], "kind": list("aabb")})
    found = fastclust.cluster(frame, threshold=0.3, metric="gower")
    new = pd.DataFrame({"kind": ["b", "a", "c", None], "x": [8, 2, 0, 1]})
    assert found.predict(new).tolist() == [1, 0, -1, 0]


def places(n, spread=1.0, seed=0):
    rng = np.random.default_rng(seed)
    return rng.uniform(-1, 1, (n, 2)) * [np.pi / 2, np.pi] * spread + (spread < 0.1) * 0.9


@pytest.mark.parametrize("spread", [1, 1e-3, 1e-10])
def test_haversine_is_accurate_at_any_distance(spread):
    X = np.vstack((places(80, spread), [[np.pi / 2, 0], [0.3, 6.2], [0.3, -6.2], [-0.3, 3]]))
    expected = squareform(haversine_distances(X), checks=False)
    np.testing.assert_allclose(fastclust.pdist(X, "haversine"), expected, rtol=1e-11)


@pytest.mark.parametrize("ties", ["scipy", "any"])
@pytest.mark.parametrize("method", ["single", "complete", "average"])
def test_trees_of_places(method, ties):
    X = places(2100)
    Z = fastclust.linkage(X, method, "haversine", ties=ties)
    assert_same_tree(Z, hierarchy.linkage(squareform(haversine_distances(X), checks=False), method))
    found = fastclust.cluster(X, threshold=Z[1500, 2], method=method, metric="haversine")
    assert len(found.sizes) == 2100 - 1501


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([[0.9, 0.1], [52.2, 0.1]], "Row 1 has the latitude 52.2, which is not in radians"),
        ([[0.9, 0.1], [0.2, -120]], "longitude -120"),
        ([[0, 0, 0], [0, 0, 1]], "2 columns"),
    ],
)
def test_places_that_cannot_be(X, message):
    with pytest.raises(ValueError, match=message):
        fastclust.linkage(X, metric="haversine")


@pytest.mark.parametrize("kind", ["gaussian", "grid"])
def test_spearman(kind):
    X = make(kind, 40, 17)
    expected = squareform(1 - spearmanr(X, axis=1).statistic, checks=False)
    np.testing.assert_allclose(fastclust.pdist(X, "spearman"), expected, atol=1e-14)
    reference.check_linkage(fastclust.linkage(X, "average", "spearman"), X, "average", "spearman")


@pytest.mark.parametrize(
    ("metric", "params"),
    [
        ("minkowski", {"p": 3}),
        ("euclidean", {"w": [1, 2, 0.5]}),
        ("seuclidean", {"V": [1, 2, 3]}),
        ("mahalanobis", {"VI": np.diag([1, 2, 3.0])}),
        (lambda u, v, scale: scale * np.abs(u - v).max(), {"scale": 2}),
    ],
)
def test_metric_params(metric, params):
    X = make("blobs", 60, 3)
    Z = fastclust.linkage(X, "average", metric, metric_params=params)
    assert_same_tree(Z, hierarchy.linkage(pdist(X, metric, **params), "average"))


def test_bad_metric_params():
    with pytest.raises(TypeError, match="takes no argument 'p'"):
        fastclust.linkage([[0], [1]], metric_params={"p": 3})
    with pytest.raises(TypeError, match="must be a dict"):
        fastclust.linkage([[0], [1]], metric_params=3)
    with pytest.raises(ValueError, match="not for distances"):
        fastclust.linkage([1, 2, 3], metric_params={"p": 3})


def test_columns_of_vectors():
    X = make("blobs", 30, 4)
    lists, expected = X.tolist(), fastclust.ward(X)
    arrow = pa.array(lists)
    for column in (
        pd.Series(lists),
        pd.Series(list(X)),
        pd.Series(lists, dtype=pd.ArrowDtype(arrow.type)),
        pd.DataFrame({"v": lists}),
        pl.Series(lists),
        pl.Series(X),
        pl.DataFrame({"v": lists}),
        arrow,
        pa.chunked_array([arrow]),
    ):
        np.testing.assert_array_equal(fastclust.linkage(column, "ward"), expected)
        np.testing.assert_array_equal(fastclust.pdist(column), pdist(X))
        found = fastclust.cluster(column, k=3)
        np.testing.assert_array_equal(found.predict(column), found.predict(X))


@pytest.mark.parametrize("series", [pd.Series, pl.Series])
def test_vectors_that_are_short_or_missing(series):
    for last, count in ([1.0], 1), (None, "no"):
        with pytest.raises(ValueError, match=f"row 2 has {count} values, and row 0 has 2"):
            fastclust.linkage(series([[1.0, 2.0], [3.0, 4.0], last]))


@pytest.mark.parametrize(("ties", "engine"), [("scipy", "matrix"), ("any", "geometric")])
def test_ranks_make_no_attempt_that_their_ties_would_end(ties, engine):
    X = make("gaussian", 2100, 60)
    with traced() as trace:
        Z = fastclust.linkage(X, "average", "spearman", ties=ties)
    assert trace.ran == [engine]
    reference.check_linkage(Z, fastclust.pdist(X, "spearman"), "average", atol=1e-14)


def dictionary(levels, ordered):
    return pa.table({"x": pa.DictionaryArray.from_arrays([0, 2, 1], levels, ordered=ordered)})


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (pd.DataFrame({"x": map(Decimal, (1, 2, 101))}), [0.01, 1, 0.99]),
        (dictionary(["lo", "mid", "hi"], True), [1, 0.5, 0.5]),
        (
            dictionary(["lo", "mid", "hi"], True).to_pandas(types_mapper=pd.ArrowDtype),
            [1, 0.5, 0.5],
        ),
        (dictionary([1, 2, 100], False), [1, 1, 1]),
        (dictionary([1, 2, 100], False).to_pandas(types_mapper=pd.ArrowDtype), [1, 1, 1]),
        (np.ma.masked_equal([[1.0, 2], [-99, 3], [2, 5]], -99), [1 / 3, 1, 2 / 3]),
        ([[1, "a"], [pd.NA, "b"], [3, "a"]], [1, 0.5, 1]),
        (pd.Series([[0, 0], [1, 2], [2, 2]]), [0.75, 1, 0.25]),
    ],
)
def test_gower_sees_what_a_column_is(table, expected):
    np.testing.assert_allclose(fastclust.pdist(table, "gower"), expected)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (pd.DataFrame({"x": [datetime.date(2020, 1, day) for day in (1, 2)]}), "type date"),
        (pd.Series([1.0, 2.0]), "rows and columns"),
        ([[False], [False], [True]], "both rows are false"),
        ([[np.inf], [1.0]], "finite"),
    ],
)
def test_what_gower_cannot_measure(table, cause):
    with pytest.raises(ValueError, match=cause):
        fastclust.pdist(table, "gower")


@pytest.mark.parametrize("names", [["lon", "lat"], ["decimalLongitude", "y"], ["x", "start_lat"]])
def test_longitude_before_latitude(names):
    frame = pd.DataFrame(make("gaussian", 5, 2) / 9, columns=names)
    model = AgglomerativeClustering(metric="haversine", linkage="single")
    for call in model.fit, lambda X: fastclust.linkage(X, metric="haversine"):
        with pytest.raises(ValueError, match="latitude and then longitude"):
            call(frame)
        call(frame[names[::-1]])
