import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import fastclust as fc
from tests.analysis import naive


def check(X, k, **options):
    """The parts agree, no cluster is empty, and moving one row gains nothing."""
    fit = fc.kmeans(X, k, **options)
    labels, rows = fit.labels, np.arange(len(X))
    assert list(dict.fromkeys(labels.tolist())) == list(range(k))
    assert_allclose(fit.centers, [X[labels == c].mean(axis=0) for c in range(k)], atol=1e-12)
    squares, size = ((X[:, None] - fit.centers) ** 2).sum(axis=2), np.bincount(labels)
    assert_allclose(fit.cluster_wss, np.bincount(labels, squares[rows, labels]), atol=1e-12)
    assert fit.wss == pytest.approx(naive.wss(X, labels))
    assert fit.n_iter >= 1
    leaving = squares[rows, labels] * (size / np.maximum(size - 1, 1))[labels]
    squares[rows, labels] = np.inf
    assert ((squares * size / (size + 1)).min(axis=1) >= leaving - 1e-9).all()
    return fit


@pytest.mark.parametrize("grid", [False, True])
@given(n=st.integers(1, 60), d=st.integers(1, 10), k=st.integers(1, 20), seed=st.integers(0, 999))
def test_no_single_move_helps(grid, n, d, k, seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(3, size=(n, d)) / 10 if grid else rng.normal(size=(n, d))
    check(X, min(k, len(np.unique(X, axis=0))), n_init=2, rng=seed)


@pytest.mark.parametrize("seed", range(8))
def test_finds_the_optimum_of_small_tables(seed):
    X = np.random.default_rng(seed).normal(size=(7, 2))
    best = min(naive.wss(X, np.array((0, *rest))) for rest in itertools.product(range(3), repeat=6))
    assert fc.kmeans(X, 3, rng=seed).wss == pytest.approx(best)


def test_large_tables_settle_fully_whatever_the_workers():
    X = np.random.default_rng(0).random((6001, 3))
    one, three = (check(X, 9, n_init=3, rng=5, workers=workers) for workers in (1, 3))
    assert_array_equal(one.labels, three.labels)
    assert (one.wss, one.n_iter) == (three.wss, three.n_iter)


def test_finds_many_separate_clusters():
    X, labels = naive.blobs(20, 300)
    assert_array_equal(fc.kmeans(X, 20, rng=np.random.default_rng(0)).labels, labels)


def test_duplicates_stay_together():
    X = np.tile(np.random.default_rng(0).random((5, 2)), (40, 1))
    fit = fc.kmeans(X, 5, rng=0)
    assert fit.wss == 0
    assert_array_equal(fit.labels, np.arange(200) % 5)


@pytest.mark.parametrize(("scale", "offset"), [(2.0**-700, 0), (2.0**400, 0), (1, 1e12)])
def test_units_do_not_matter(scale, offset):
    X = np.random.default_rng(1).integers(1000, size=(80, 2)).astype(float)
    fit, plain = fc.kmeans(X * scale + offset, 4, rng=0), fc.kmeans(X, 4, rng=0)
    assert_array_equal(fit.labels, plain.labels)
    assert_allclose(fit.centers, plain.centers * scale + offset, rtol=1e-14)
    assert_allclose(fit.wss, plain.wss * scale**2, rtol=1e-12)


@pytest.mark.parametrize(
    ("X", "k", "options", "message"),
    [
        (np.eye(3), 0, {}, "k must be between 1 and 3"),
        (np.eye(3), 4, {}, "k must be between 1 and 3"),
        (np.eye(3), 1.5, {}, "k must be a whole number"),
        (np.eye(3), 2, {"n_init": 0}, "n_init must be at least 1"),
        (np.eye(3), 2, {"workers": 0}, "workers"),
        ([[1], [1], [2]], 3, {}, "only 2 distinct rows"),
        ([[1], [np.nan]], 1, {}, "row 1, column 0"),
        ([1, 2, 3], 2, {}, "2-dimensional"),
    ],
)
def test_bad_input(X, k, options, message):
    with pytest.raises(ValueError, match=message):
        fc.kmeans(X, k, **options)


def test_an_outlier_in_the_first_row_costs_no_digits():
    fit = fc.kmeans([[1e17], [0], [0.001], [0.005], [0.006]], 3, rng=0)
    np.testing.assert_allclose(fit.centers.ravel(), [1e17, 0.0005, 0.0055], rtol=1e-12)
