import itertools
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastclust as fc
from fastclust import reference
from tests.compare import naive

INDICES = "fowlkes_mallows", "adjusted_rand"


@pytest.mark.parametrize("name", INDICES)
@given(st.lists(st.tuples(st.integers(-2, 2), st.sampled_from("abc")), min_size=2, max_size=30))
def test_indices_match_counting_all_pairs(name, rows):
    a, b = zip(*rows)
    expected = pytest.approx(naive.definition(name)(a, b), abs=1e-12, nan_ok=True)
    assert getattr(fc, name)(a, b) == expected
    names = np.arange(len(a))
    assert getattr(fc, name)(a, np.roll(b, 1), labels=(names, np.roll(names, 1))) == expected


@pytest.mark.parametrize(
    "labels",
    [
        [1, "1", 1, "1"],
        [0.0, 0.5, -0.0, 0.5],
        [True, False, True, False],
        np.array([2**64 - 1, 2**64 - 2] * 2, np.uint64),
        np.array(["2020-01-01", "2020-01-02"] * 2, "datetime64[D]"),
        pd.Series(list("xyxy"), index=[3, 2, 1, 0], dtype="category"),
        pl.Series(list("xyxy")),
    ],
)
def test_labels_can_be_of_any_type(labels):
    assert fc.adjusted_rand(labels, [0, 1, 0, 1]) == 1


@given(naive.tree_pairs())
def test_bk_curve_matches_each_cut(trees):
    curve = fc.bk_curve(*trees)
    assert curve.k.tolist() == list(range(2, len(trees[0]) + 1))
    for k, *found in zip(curve.k, curve.index, curve.expected, curve.variance):
        cuts = [naive.cut(Z, k) for Z in trees]
        moments = naive.fowlkes_mallows_moments(*(Counter(c).values() for c in cuts))
        assert found == pytest.approx([reference.fowlkes_mallows(*cuts), *moments], abs=1e-12)


@pytest.mark.parametrize("n", [3, 4, 6])
def test_bk_moments_are_those_of_all_relabellings(n):
    rng = np.random.default_rng(n)
    first, second = (naive.make_tree(n, shape, range(n), rng) for shape in ("chain", "balanced"))
    orders = itertools.permutations(range(n))
    indices = [fc.bk_curve(first, second, labels=(range(n), order)).index for order in orders]
    curve = fc.bk_curve(first, second)
    np.testing.assert_allclose(curve.expected, np.mean(indices, axis=0))
    np.testing.assert_allclose(curve.variance, np.var(indices, axis=0), atol=1e-15)


@pytest.mark.parametrize("name", INDICES)
@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        ([0, 1], [0, 1, 2], "differ in size: 2 labels and 3 labels"),
        ([], [], "empty"),
        ([[0, 1]], [0, 1], "a must be one-dimensional"),
        ([0, 1], [0, np.nan], "b has a missing value at position 1"),
        ([0, 1], ["x", np.nan], "b has a missing value at position 1"),
        ([0, 1], ["x", None], "b has a missing value at position 1"),
        ([0, 1], np.ma.array([0, 1], mask=[0, 1]), "b has a missing value at position 1"),
        ([0, 1], pd.array(["x", None], "string"), "b has a missing value"),
    ],
)
def test_bad_labels(name, a, b, message):
    with pytest.raises(ValueError, match=message):
        getattr(fc, name)(a, b)
