"""SciPy's rows, in SciPy's order, for rows that repeat, and without a matrix."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy

import fastclust
from fastclust._neighbors.search import Search
from fastclust.reference.strategies import CONTINUOUS, make
from tests.embeddings import embeddings
from tests.engines import traced
from tests.naive import assert_same_tree
from tests.strategies import SAME_ROUNDING

pytestmark = [
    pytest.mark.filterwarnings("ignore::fastclust.ClusterWarning"),
    pytest.mark.skipif(not SAME_ROUNDING, reason="SciPy rounds otherwise on this processor."),
]

each_case = pytest.mark.parametrize(
    ("method", "metric", "engine"),
    [
        ("ward", "euclidean", "chain"),
        ("average", "cosine", "chain"),
        ("average", "sqeuclidean", "chain"),
        ("single", "euclidean", "spanning"),
        ("single", "cosine", "spanning"),
        ("single", "cityblock", "spanning"),
    ],
)


@each_case
@given(
    kind=st.sampled_from(CONTINUOUS),
    distinct=st.integers(20, 120),
    d=st.sampled_from([3, 9, 33]),
    copies=st.integers(2, 200),
    seed=st.integers(0, 999),
)
def test_any_pattern_of_copies(method, metric, engine, kind, distinct, d, copies, seed):
    rng = np.random.default_rng(seed)
    repeated = (distinct * rng.random(copies) ** 3).astype(int)
    X = make(kind, distinct, d, seed)[rng.permutation([*range(distinct), *repeated])]
    with traced(small_inputs_too=True) as trace:
        Z = fastclust.linkage(X, method, metric)
    assert trace.ran[-1] == engine
    assert_same_tree(Z, hierarchy.linkage(X, method, metric))


@each_case
def test_embeddings(method, metric, engine):
    X = embeddings(3500, 100, copies=0.1)
    with traced() as trace:
        Z = fastclust.linkage(X, method, metric)
    assert trace.ran[-1] == engine
    assert_same_tree(Z, hierarchy.linkage(X.astype(float), method, metric))


@each_case
def test_copies_that_differ_in_their_last_bits_give_scipys_tree_too(method, metric, engine):
    rng = np.random.default_rng(0)
    X = embeddings(2200, 40, copies=0.2).astype(float)
    X *= 1 + rng.normal(size=X.shape) * 1e-9 * (rng.random((2200, 1)) < 0.3)
    assert_same_tree(fastclust.linkage(X, method, metric), hierarchy.linkage(X, method, metric))


def test_multiples_of_a_few_rows_are_searched_as_those_few():
    rng = np.random.default_rng(0)
    few = rng.normal(size=(5, 384))
    X = few[np.arange(3000) % 5] * rng.lognormal(size=(3000, 1))
    with mock.patch.object(Search, "all", autospec=True, side_effect=Search.all) as spy:
        Z = fastclust.linkage(X, "single", "cosine", ties="any")
    assert spy.call_args[0][0].items.n == 5
    expected = np.append(np.zeros(2995), hierarchy.linkage(few, "single", "cosine")[:, 2])
    np.testing.assert_allclose(Z[:, 2], expected, atol=3e-15, rtol=0)
