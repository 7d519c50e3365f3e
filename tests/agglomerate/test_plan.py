"""Which engine runs and why, at the real thresholds."""

import json
import pickle
from pathlib import Path
from types import SimpleNamespace
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

import fastclust
from fastclust import reference
from fastclust._agglomerate.plan import plan
from fastclust._agglomerate.rules import METHODS, MethodName
from fastclust._distance.source import Geometry
from fastclust.estimators import AgglomerativeClustering
from fastclust.reference.strategies import make, observations
from tests.engines import traced
from tests.naive import assert_same_tree
from tests.strategies import SAME_ROUNDING

pytestmark = pytest.mark.filterwarnings("ignore::fastclust.ClusterWarning")


@pytest.mark.parametrize(
    ("n", "geometry", "method", "ties", "engines"),
    [
        (1999, Geometry.GAPS, "ward", "any", "matrix"),
        (2000, Geometry.GAPS, "ward", "any", "geometric"),
        (2000, Geometry.GAPS, "ward", "scipy", "geometric chain matrix"),
        (20_000, Geometry.GAPS, "median", "scipy", "geometric matrix"),
        (20_001, Geometry.GAPS, "median", "scipy", "geometric"),
        (5000, None, "single", "scipy", "spanning matrix"),
        (5000, None, "ward", "any", "survivors"),
        (5000, Geometry.GAPS, "ward.D", "any", "survivors"),
        (5000, Geometry.GAPS, "average", "any", "survivors"),
        (5000, Geometry.SQUARED_GAPS, "average", "any", "geometric"),
        (5000, Geometry.SQUARED_GAPS, "weighted", "any", "survivors"),
        (3999, None, "centroid", "any", "matrix"),
        (4000, None, "centroid", "any", "recovered matrix"),
        (50_000, Geometry.GAPS, "flexible", "any", "matrix"),
    ],
)
def test_the_plan(n, geometry, method, ties, engines):
    assert planned(n, 10, geometry, method, ties) == engines


def planned(n, d, geometry, method, ties):
    source = SimpleNamespace(n=n, features=d, geometry=geometry, absent=None, discrete=False)
    source.computed = geometry is not None
    return " ".join(step.engine for step in plan(source, METHODS[method], ties))


@pytest.mark.parametrize(
    ("n", "d", "method"), [(3000, 2, "complete"), (12_000, 3, "average"), (3000, 1, "weighted")]
)
def test_bounds_take_over_with_enough_rows_for_the_columns(n, d, method):
    assert planned(n, d, Geometry.GAPS, method, "scipy") == "bounded matrix"
    assert planned(n - 1, d, Geometry.GAPS, method, "any") == "survivors"
    assert planned(n, d, None, method, "any") == "survivors"
    assert planned(10**7, 9, Geometry.GAPS, method, "any") == "survivors"


def test_every_method_has_its_name_in_the_type():
    assert set(get_args(MethodName)) == set(METHODS)


def ran(X, method, **options):
    with traced() as trace:
        return fastclust.linkage(X, method, **options), trace


@pytest.mark.parametrize(
    ("method", "engine"), [("single", "spanning"), ("ward", "geometric"), ("average", "survivors")]
)
def test_crossing_2000_rows(method, engine):
    X = make("blobs", 2000, 5)
    for rows, expected in (X[1:], "matrix"), (X, engine):
        Z, trace = ran(rows, method)
        assert trace.ran == [expected]
        assert_same_tree(Z, hierarchy.linkage(rows, method))


def test_crossing_20000_rows():
    X = make("grid", 20_001, 12)
    assert ran(X[1:], "ward")[1].ran == ["geometric", "chain"]
    Z, trace = ran(X, "ward")
    assert trace.ran == ["geometric"]
    assert (Z[:, 2] ** 2).sum() / 2 == pytest.approx(len(X) * X.var(axis=0).sum(), rel=1e-12)


def with_tie(X, *more):
    """Two far pairs that are equally far apart, among rows that are not the first."""
    return np.vstack([X, *(np.full(X.shape[1], value) for value in (64, 64.5, -64, -64.5, *more))])


@pytest.mark.parametrize(
    ("X", "method", "reason"),
    [
        (make("grid", 2100, 16), "ward", "the first rows have tied neighbours"),
        (make("gaussian", 2100, 6)[[*range(2100), 900, 1000]], "average", "several rows repeat"),
        (with_tie(make("gaussian", 2100, 6), 65), "ward", "two distances tie"),
        (with_tie(make("gaussian", 2100, 6)), "median", "two distances tie"),
        (with_tie(make("gaussian", 2100, 6)), "complete", "two distances tie"),
        (
            np.tile(np.eye(70), (30, 1)) + np.arange(2100)[:, None] // 70,
            "single",
            "rounding hides",
        ),
    ],
)
def test_each_fallback_says_why_and_any_ties_need_none(X, method, reason):
    Z, trace = ran(X, method)
    assert trace.ran[-1] == ("chain" if method == "ward" else "matrix")
    assert reason in trace.reasons[0]
    if SAME_ROUNDING:
        assert_same_tree(Z, hierarchy.linkage(X, method))
    Z, trace = ran(X, method, ties="any")
    assert "matrix" not in trace.ran
    reference.check_linkage(Z, X, method)


def test_the_chain_orders_equal_merges_of_two_rows():
    X = with_tie(make("gaussian", 2100, 6))
    Z, trace = ran(X, "ward")
    assert trace.ran == ["geometric", "chain"]
    if SAME_ROUNDING:
        assert_same_tree(Z, hierarchy.ward(X))


def test_the_other_ways_in_follow_the_plan():
    X = make("grid", 2100, 6)
    with traced() as trace:
        fastclust.linkage_vector(X, "ward")
        AgglomerativeClustering(ties="any").fit(X)
        AgglomerativeClustering().fit(X)
        AgglomerativeClustering(connectivity=np.eye(9, k=1)).fit(X[:9])
    assert trace.ran == ["geometric", "geometric", "geometric", "chain", "graph"]


def test_a_model_saved_before_ties_and_beta_still_fits():
    model = AgglomerativeClustering()
    del model.ties, model.beta
    assert pickle.loads(pickle.dumps(model)).fit_predict([[0], [1], [9]]).tolist() == [0, 0, 1]


AGNES = json.loads((Path(__file__).parents[1] / "data/flexible.json").read_text())


@pytest.mark.parametrize("tree", AGNES["trees"], ids=lambda tree: str(tree["beta"]))
def test_flexible_linkage_is_that_of_rs_agnes(tree):
    X, beta = np.array(AGNES["X"]), tree["beta"]
    model = AgglomerativeClustering(linkage="flexible", metric="l1", beta=beta).fit(X)
    for Z in fastclust.linkage(pdist(X, "cityblock"), "flexible", beta=beta), model.linkage_matrix_:
        np.testing.assert_allclose(hierarchy.cophenet(Z), tree["cophenetic"], rtol=1e-12)


@given(X=observations(), beta=st.sampled_from([-1, -0.25, 0, 0.6]))
def test_flexible_linkage_merges_closest_pairs_and_never_reverses(X, beta):
    Z = fastclust.linkage(X, "flexible", beta=beta)
    reference.check_linkage(Z, pdist(X), "flexible", beta=beta, atol=0)
    assert fastclust.is_monotonic(Z)


def test_flexible_linkage_of_many_rows():
    X = make("blobs", 3100, 4)
    reference.check_linkage(fastclust.linkage(X, "flexible"), X, "flexible")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"ties": "first"}, '"scipy" or "any"'),
        ({"method": "flexible", "beta": 1}, "below 1"),
        ({"method": "flexible", "beta": np.nan}, "below 1"),
        ({"method": "flexible", "beta": np.ones(2)}, "one number"),
        ({"method": "ward", "beta": 0.1}, "takes no beta"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(ValueError, match=cause):
        fastclust.linkage([1, 2, 3], **options)


def test_errors_carry_their_places():
    with pytest.raises(ValueError) as error:
        fastclust.linkage([[1, 2, 3], [4, 5, np.inf]])
    copy = pickle.loads(pickle.dumps(error.value))
    assert (copy.rows, copy.columns, str(copy)) == ([1], [2], str(error.value))
