"""Each kernel against its definition, including where SciPy is no oracle."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import fastclust
from fastclust._runtime.job import Job
from fastclust.reference._agreement import cophenetic
from fastclust.reference.strategies import random_tree, trees
from tests.tree import naive
from tests.tree.strategies import chain, seeds, thresholds


@given(trees())
def test_leaves_distances_and_maxima(Z):
    assert fastclust.leaves_list(Z).tolist() == naive.members(Z)[-1]
    assert_array_equal(fastclust.cophenet(Z), cophenetic(Z))
    assert_array_equal(fastclust.maxdists(Z), naive.subtree_max(Z, Z[:, 2]))


def test_cophenet_across_threads():
    rng = np.random.default_rng(0)
    Z, y = random_tree(rng, 2500), rng.random(2500 * 2499 // 2)
    r, distances = fastclust.cophenet(Z, y, workers=2)
    assert_array_equal(distances, cophenetic(Z))
    assert r == pytest.approx(np.corrcoef(distances, y)[0, 1], abs=1e-12)


@given(trees(), st.integers(0, 6), st.floats(-1, 2))
def test_inconsistency(Z, depth, t):
    R = fastclust.inconsistent(Z, depth)
    assert_allclose(R, naive.inconsistent(Z, depth), atol=1e-10)
    kept = np.flatnonzero(naive.subtree_max(Z, R[:, 3]) <= t)
    assert naive.by_first_appearance(fastclust.fcluster(Z, t, depth=depth)) == naive.cut(Z, kept)


@given(trees(), seeds, st.integers(1, 30))
def test_any_monocrit(Z, seed, clusters):
    values = np.random.default_rng(seed).integers(0, 10, len(Z))
    labels = fastclust.fcluster(Z, 4, "monocrit", monocrit=values)
    assert naive.by_first_appearance(labels) == naive.cut(Z, np.flatnonzero(values <= 4))
    labels = fastclust.fcluster(Z, clusters, "maxclust_monocrit", monocrit=values)
    assert naive.by_first_appearance(labels) == naive.cut_to_at_most(Z, values, clusters)


@given(trees(), st.integers(1, 30))
def test_maxclust(Z, clusters):
    expected = naive.cut_to_at_most(Z, naive.subtree_max(Z, Z[:, 2]), clusters)
    assert naive.by_first_appearance(fastclust.fcluster(Z, clusters, "maxclust")) == expected


@given(trees(), st.data())
def test_cuts_at_a_height(Z, data):
    h, reached = data.draw(thresholds(Z[:, 2])), naive.subtree_max(Z, Z[:, 2])
    assert (fastclust.cutree(Z, h=h) - 1).tolist() == naive.cut(Z, np.flatnonzero(reached <= h))
    below = naive.cut(Z, np.flatnonzero(reached < h))
    assert fastclust.cut_tree(Z, height=h)[:, 0].tolist() == below


@given(trees())
def test_cuts_into_exactly_k(Z):
    n = len(Z) + 1
    counts = np.arange(1, n + 1)
    expected = np.transpose([naive.cut(Z, range(n - k)) for k in counts])
    assert_array_equal(fastclust.cutree(Z, counts), expected + 1)
    assert_array_equal(fastclust.cutree(Z, 2), expected[:, 1] + 1, strict=True)
    labels = fastclust.cut_tree(Z, counts)
    assert_array_equal(labels.max(axis=0) + 1, counts)
    if (naive.subtree_max(Z, Z[:, 2]) > Z[:, 2]).any():
        assert_array_equal(labels, expected)


@pytest.mark.parametrize(
    "options", [{}, {"k": 2, "h": 1}, {"k": 0}, {"k": 5}, {"k": 1.5}, {"h": np.nan}]
)
def test_bad_cutree(options):
    with pytest.raises(ValueError, match=r"\b[kh]\b"):
        fastclust.cutree(chain(4), **options)


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=1, max_size=6))
def test_is_isomorphic(pairs):
    a, b = np.transpose(pairs)
    assert fastclust.is_isomorphic(a, b) == ((a[:, None] == a) == (b[:, None] == b)).all()
    assert fastclust.is_isomorphic(a, 7 - 2 * a)


def ordered_length(Z, y, square, **options):
    ordered = fastclust.optimal_leaf_ordering(Z, y, **options)
    assert_array_equal(np.sort(ordered[:, :2]), np.sort(Z[:, :2]))
    assert_array_equal(ordered[:, 2:], Z[:, 2:])
    assert_array_equal(ordered[-1], Z[-1])
    return naive.path_length(naive.members(ordered)[-1], square)


@given(trees(10), seeds, st.booleans())
def test_leaf_ordering_by_brute_force(Z, seed, tied):
    rng, pairs = np.random.default_rng(seed), len(Z) * (len(Z) + 1) // 2
    y = rng.integers(0, 4, pairs) if tied else rng.random(pairs)
    best = naive.shortest_path_by_brute_force(Z, squareform(y))
    assert ordered_length(Z, y, squareform(y)) == pytest.approx(best)
    assert naive.shortest_path_by_min_plus(Z, squareform(y)) == pytest.approx(best)


@given(trees(80), seeds)
def test_leaf_ordering_of_middling_trees(Z, seed):
    X = np.random.default_rng(seed).normal(size=(len(Z) + 1, 3))
    square = squareform(pdist(X, "cityblock"))
    best = naive.shortest_path_by_min_plus(Z, square)
    assert ordered_length(Z, X, square, metric="cityblock") == pytest.approx(best)


@pytest.mark.parametrize("method", ["ward", "complete"])
def test_leaf_ordering_across_threads(method, monkeypatch):
    tasks, run = [], Job.map

    def spy(job, title, function, items, *args, **options):
        tasks.extend(items if title == "ordering leaves" else [])
        return run(job, title, function, items, *args, **options)

    monkeypatch.setattr(Job, "map", spy)
    X = np.random.default_rng(0).normal(size=(1000, 2))
    Z, square = hierarchy.linkage(X, method), squareform(pdist(X))
    best = naive.shortest_path_by_min_plus(Z, square)
    assert ordered_length(Z, X, square, workers=2) == pytest.approx(best, rel=1e-12)
    assert len(tasks) > 1
