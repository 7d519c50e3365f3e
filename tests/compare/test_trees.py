import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastclust as fc
from fastclust import reference
from tests.compare import naive

SCORES = "tree_correlation", "bakers_gamma", "goodman_kruskal_gamma", "entanglement"
COMPARISONS = *SCORES, "bk_curve", "untangle"
THREE = np.array([[0, 1, 1, 2], [2, 3, 2, 3]], float)


def same(value):
    return pytest.approx(value, abs=1e-11, nan_ok=True)


@pytest.mark.parametrize("name", SCORES)
@given(trees=naive.tree_pairs())
def test_scores_match_counting_all_pairs(name, trees):
    expected = naive.definition(name)(*trees)
    assert getattr(fc, name)(*trees) == same(expected)
    assert getattr(fc, name)(*trees[::-1]) == same(expected)


@pytest.mark.parametrize("name", SCORES)
@given(trees=naive.tree_pairs(), seed=st.integers(0, 99))
def test_labels_match_leaves_by_name(name, trees, seed):
    first, second = trees
    new = np.random.default_rng(seed).permutation(len(first) + 1)
    names = pd.Series([f"leaf {i}" for i in range(len(new))])
    labels = names, names[new.argsort()]
    found = getattr(fc, name)(first, naive.rename(second, new), labels=labels)
    assert found == same(naive.definition(name)(first, second))


@pytest.mark.parametrize("first", naive.SHAPES)
@pytest.mark.parametrize("second", naive.SHAPES)
def test_deeper_trees(first, second):
    rng = np.random.default_rng(0)
    trees = [naive.make_tree(300, shape, rng.random(299), rng) for shape in (first, second)]
    assert fc.tree_correlation(*trees) == same(naive.tree_correlation(*trees))


def test_reversals_do_not_disturb_the_gammas():
    X = [(0, 0), (2, 0), (1, 1.8), (10, 0), (30, 0)]
    trees = fc.linkage(X, "centroid"), fc.linkage(X, "average")
    assert not fc.is_monotonic(trees[0])
    assert fc.bakers_gamma(*trees) == same(1)
    assert fc.goodman_kruskal_gamma(*trees) == 1


@pytest.mark.parametrize("name", SCORES[:3])
def test_the_order_of_ties_does_not_matter(name):
    first = [[0, 1, 1, 2], [2, 3, 1, 2], [4, 5, 2, 4]]
    second = [[2, 3, 1, 2], [0, 1, 1, 2], [4, 5, 2, 4]]
    assert getattr(fc, name)(first, second) == same(1)


@pytest.mark.parametrize("name", SCORES[:3])
def test_undefined_is_nan(name):
    flat = [[0, 1, 0.1, 2], [2, 3, 0.1, 3]]
    assert np.isnan(getattr(fc, name)(flat, flat))
    assert np.isnan(getattr(fc, name)(THREE, flat))


@pytest.mark.parametrize(("scale", "offset"), [(1e-300, 0), (1e300, 0), (1, 1e14)])
def test_correlations_ignore_the_heights_units(scale, offset):
    rng = np.random.default_rng(1)
    first, second = (naive.make_tree(30, "random", rng.integers(1, 50, 29), rng) for _ in "ab")
    moved, d = first * [1, 1, scale, 1] + [0, 0, offset, 0], naive.cophenetic(second)
    expected = naive.tree_correlation(first, second)
    assert fc.tree_correlation(moved, second) == same(expected)
    assert fc.cophenetic_correlation(moved, d * scale + offset) == same(expected)


@given(naive.tree_pairs(), st.sampled_from(["euclidean", "cityblock", "cosine", "braycurtis"]))
def test_cophenetic_correlation_from_any_kind_of_input(trees, metric):
    Z = trees[0]
    X = np.random.default_rng(len(Z)).random((len(Z) + 1, 3))
    d = fc.pdist(X, metric)
    expected = same(reference.cophenetic_correlation(Z, d))
    assert fc.cophenetic_correlation(Z, X, metric) == expected
    assert fc.cophenetic_correlation(Z, d) == expected
    assert fc.cophenetic_correlation(Z, fc.squareform(d), "precomputed") == expected


@given(naive.tree_pairs())
def test_coefficients(trees):
    Z = trees[0]
    Z[:, 2] = np.sort(Z[:, 2]) + 1
    first = [Z[(Z[:, :2] == leaf).any(axis=1), 2].item() for leaf in range(len(Z) + 1)]
    expected = same(np.mean(1 - np.array(first) / Z[-1, 2]))
    assert fc.agglomerative_coefficient(Z) == expected
    assert fc.divisive_coefficient(Z) == expected


def test_the_coefficient_of_equal_rows_is_nan():
    assert np.isnan(fc.agglomerative_coefficient(THREE * [1, 1, 0, 1]))


@given(naive.tree_pairs(), st.sampled_from([0, 0.5, 1, 2, 30]))
def test_entanglement_at_any_power(trees, L):
    assert fc.entanglement(*trees, L) == same(naive.entanglement(*trees, L))
    assert fc.entanglement(trees[0], trees[0], L) == 0
    assert fc.entanglement(trees[0], trees[0][:, [1, 0, 2, 3]], L) == same(1)


@given(naive.tree_pairs(most=14), st.sampled_from([1, 1.5, 2]))
def test_untangling_only_flips_and_no_further_flip_helps(trees, L):
    found = fc.untangle(*trees, L=L)
    cost = naive.entanglement(*found, L)
    assert cost <= naive.entanglement(*trees, L) + 1e-12
    for before, after, other in zip(trees, found, found[::-1]):
        np.testing.assert_array_equal(np.sort(after[:, :2]), np.sort(before[:, :2]))
        np.testing.assert_array_equal(after[:, 2:], before[:, 2:])
        for row in range(len(after)):
            flipped = after.copy()
            flipped[row, :2] = after[row, 1::-1]
            assert naive.entanglement(flipped, other, L) >= cost - 1e-9


@given(naive.tree_pairs(), st.integers(0, 99))
def test_untangling_aligns_a_shuffled_copy_and_keeps_its_leaf_numbers(trees, seed):
    Z, rng = trees[0], np.random.default_rng(seed)
    new = rng.permutation(len(Z) + 1)
    copy = naive.rename(np.where(rng.random((len(Z), 1)) < 0.5, Z, Z[:, [1, 0, 2, 3]]), new)
    first, second = fc.untangle(Z, copy, labels=(range(len(new)), new.argsort()))
    assert new[naive.members(first)[-1]].tolist() == naive.members(second)[-1]


@pytest.mark.parametrize("name", COMPARISONS)
@pytest.mark.parametrize(
    ("second", "labels", "message"),
    [
        ([[0, 1, 1, 2]], None, "differ in size: 3 leaves and 2 leaves"),
        ([[0, 1, np.nan, 2], [2, 3, 2, 3]], None, "Z2.*NaN"),
        (THREE, ("abc", "abd"), "only the second has 'd'"),
        (THREE, ("aba", "abc"), "'a' is used twice"),
        (THREE, ("abc", "ab"), "pair of lists of 3 names"),
        (THREE, [0, 1], "pair of lists of 3 names"),
        (THREE, ["a", "b", "c"], "pair of lists of 3 names"),
        (THREE, (np.array([0, np.nan, 1]), [0, 1, 2]), "missing name at position 1"),
    ],
)
def test_bad_pairs(name, second, labels, message):
    with pytest.raises(ValueError, match=message):
        getattr(fc, name)(THREE, second, labels=labels)


@pytest.mark.parametrize("function", [fc.entanglement, fc.untangle])
@pytest.mark.parametrize("L", [-1, np.nan, np.inf])
def test_bad_power(function, L):
    with pytest.raises(ValueError, match="L must be"):
        function(THREE, THREE, L=L)


@pytest.mark.parametrize(
    ("y", "message"),
    [(np.eye(4), "3 leaves, but the data has 4 rows"), ([[0], [np.nan], [1]], "row 1, column 0")],
)
def test_bad_data_for_a_tree(y, message):
    with pytest.raises(ValueError, match=message):
        fc.cophenetic_correlation(THREE, y)
