"""The short way for few rows gives what the long way gives, and leaves it every fault."""

from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

import fastclust
from fastclust._agglomerate import plan
from fastclust._agglomerate.merges import sort_by_height
from fastclust._agglomerate.rules import METHODS
from fastclust._agglomerate.small import small_tree
from fastclust._distance.metrics import METRICS, Values
from fastclust.reference.strategies import AWKWARD, CONTINUOUS, make, observations
from tests.engines import traced

pytestmark = pytest.mark.filterwarnings("ignore::fastclust.ClusterWarning")


def the_long_way(function, *arguments):
    with mock.patch.object(plan, "SQUARE_BELOW", 0):
        return function(*arguments)


@pytest.mark.parametrize("method", METHODS)
@given(X=observations(CONTINUOUS + AWKWARD, max_rows=90))
def test_both_ways_give_the_same_bits(method, X):
    for function, y in (
        (fastclust.linkage, X),
        (fastclust.linkage, pdist(X)),
        (fastclust.linkage_vector, X),
        (fastclust.hclust, pdist(X)),
    ):
        np.testing.assert_array_equal(function(y, method), the_long_way(function, y, method))


@pytest.mark.parametrize("metric", [name for name, m in METRICS.items() if m.in_one_space])
@pytest.mark.parametrize("scale", [1, 1e-35, 1e35, 1e-200, 1e200])
def test_both_ways_agree_under_every_metric(metric, scale):
    X = np.abs(make("gaussian", 30, 12))
    X = X > 0.6 if METRICS[metric].values is Values.BINARY else X * (X > 0.3) * scale
    if metric == "sqeuclidean":
        X = X**0.5
    expected = the_long_way(fastclust.linkage, X, "average", metric)
    for rows in X, pd.DataFrame(X):
        np.testing.assert_array_equal(fastclust.linkage(rows, "average", metric), expected)
    assert scale != 1 or small_tree(X, metric, METHODS["average"], None, False) is not None


def test_columns_may_be_named_like_the_methods_of_other_tables():
    names = ["tocoo", "toarray", "recordmask", "column_names", "to_pylist"]
    X = make("gaussian", 9, len(names))
    Z = fastclust.linkage(pd.DataFrame(X, columns=names))
    np.testing.assert_array_equal(Z, fastclust.linkage(X))


@pytest.mark.parametrize("n", [2, 7, 8, 9, 16, 17, 64, 65, 399])
@pytest.mark.parametrize("method", ["single", "ward", "ward.D", "median"])
def test_every_layout_of_plain_input_takes_the_short_way(n, method):
    X = make("grid", n, 5)
    y, expected = pdist(X), the_long_way(fastclust.linkage, X, method)
    y.flags.writeable = False
    strided = np.asfortranarray(X), X.repeat(2, axis=1)[:, ::2], y.repeat(2)[::2]
    for plain in X, y, *strided, X.astype("i2"), X.astype(">f4"):
        np.testing.assert_array_equal(
            small_tree(plain, "euclidean", METHODS[method], None, False), expected
        )
    with traced() as trace:
        fastclust.linkage(X, method)
    assert trace.ran == ["matrix"]


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 1e200, 1e-200])
def test_an_unusual_value_anywhere_is_left_to_the_long_way(value):
    for y in make("gaussian", 7, 9), pdist(make("gaussian", 7, 9)):
        for at in range(y.size):
            changed = y.copy()
            changed.flat[at] = value
            assert small_tree(changed, "euclidean", METHODS["ward"], None, False) is None


@pytest.mark.parametrize("y", [[], [1.0, 2.0], [1.0, -2.0, 3.0], [[1.0, 2.0]], [[], []]], ids=str)
def test_faults_are_still_refused(y):
    with pytest.raises(ValueError):
        fastclust.linkage(np.array(y))


@pytest.mark.parametrize("option", [{"workers": 0}, {"workers": np.array([1])}, {"ties": "all"}])
def test_bad_options_are_still_refused(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        fastclust.linkage(make("gaussian", 7, 3), **option)


@given(seed=st.integers(0, 99), n=st.sampled_from([5, 1001, 5000]))
def test_sorting_is_stable_among_heights_that_tie_or_nearly(seed, n):
    rng = np.random.default_rng(seed)
    heights = rng.choice([-0.0, 0.0, 1.0, 7.0], n) * (1 + 2.0**-52 * rng.integers(3, size=n))
    merges = np.column_stack((np.arange(n), np.arange(n), heights))
    np.testing.assert_array_equal(sort_by_height(merges), merges[heights.argsort(kind="stable")])
