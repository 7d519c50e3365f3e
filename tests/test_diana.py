import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import fastclust as fc
from tests.analysis import naive

KINDS = {
    "plain": lambda X, rng: X,
    "duplicates": lambda X, rng: X[rng.integers(len(X) // 2, size=len(X))],
    "outliers": lambda X, rng: X * np.where(rng.random((len(X), 1)) < 0.15, 1e12, 1),
    "geometric": lambda X, rng: X * 3.0 ** rng.permutation(len(X))[:, None],
}


def check(X, metric="euclidean"):
    Z = fc.diana(X, metric)
    assert hierarchy.is_valid_linkage(Z, throw=True) and (np.diff(Z[:, 2]) >= 0).all()
    expected = naive.diana(squareform(pdist(X, metric)))
    assert_allclose(squareform(hierarchy.cophenet(Z)), expected, rtol=1e-10)


@pytest.mark.parametrize("kind", KINDS)
@given(n=st.integers(2, 35), d=st.integers(2, 4), seed=st.integers(0, 9999))
def test_matches_the_textbook(kind, n, d, seed):
    rng = np.random.default_rng(seed)
    check(KINDS[kind](rng.normal(size=(n, d)), rng))


@pytest.mark.parametrize("ratio", [1.3, 2.5, 10])
def test_geometric_spacing_on_a_line(ratio):
    check(ratio ** np.arange(80.0)[:, None])


@pytest.mark.parametrize("metric", ["cityblock", "sqeuclidean", "cosine", "canberra"])
def test_other_metrics(metric):
    check(np.random.default_rng(0).normal(size=(60, 5)), metric)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=3, max_size=30))
def test_with_ties_heights_are_diameters(rows):
    X = np.array(rows, float)
    Z, D = fc.diana(X, "cityblock"), squareform(pdist(X, "cityblock"))
    for node in hierarchy.to_tree(Z, rd=True)[1][len(X) :]:
        leaves = node.pre_order()
        assert node.dist == D[np.ix_(leaves, leaves)].max()


def test_equal_rows():
    Z = fc.diana(np.full((1100, 2), 0.1))
    assert hierarchy.is_valid_linkage(Z) and not Z[:, 2].any()
    assert np.isnan(fc.divisive_coefficient(Z))


def test_all_kinds_of_input_agree_and_stay_unchanged():
    X = np.random.default_rng(1).normal(size=(300, 3))
    d = pdist(X)
    square, Z = squareform(d), fc.diana(X, workers=1)
    assert_array_equal(fc.diana(X, workers=3), Z)
    assert_allclose(fc.diana(d), Z)
    assert_allclose(fc.diana(square, "precomputed"), Z)
    assert_array_equal(d, pdist(X))
    assert_array_equal(square, squareform(d))


@pytest.mark.parametrize("factor", [1e-200, 1e200])
def test_extreme_scales(factor):
    X = np.random.default_rng(2).normal(size=(20, 2))
    assert_allclose(fc.diana(X * factor) / [1, 1, factor, 1], fc.diana(X))


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([[1, 2]], "at least 2 rows"),
        ([[1], [np.nan]], "row 1, column 0"),
        ([1, np.nan, 2], "rows 0 and 2"),
        ([1, -1, 2], "negative"),
    ],
)
def test_bad_input(y, message):
    with pytest.raises(ValueError, match=message):
        fc.diana(y)
