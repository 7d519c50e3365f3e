import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import hadamard

import fastclust as fc
from fastclust import reference
from tests.pca import naive

pytestmark = pytest.mark.filterwarnings("error")


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def with_variances(*variances):
    """Sixteen rows, whose uncorrelated columns have these variances."""
    return hadamard(16)[:, 1 : len(variances) + 1] * np.sqrt(np.array(variances) * 15 / 16)


def check(X, scale=False):
    fit, centred = fc.pca(X, scale=scale), naive.prepare(X, scale)
    sdev = reference.pca(X, scale=scale).sdev
    noise, k = 1e-13 * sdev[0], min(X.shape)
    assert_allclose(fit.sdev, sdev, rtol=1e-9, atol=noise)
    assert (fit.sdev >= 0).all() and (np.diff(fit.sdev) <= 0).all()
    assert_allclose(fit.loadings.T @ fit.loadings, np.eye(k), atol=1e-9)
    assert_allclose(fit.scores @ fit.loadings.T, centred, atol=1e4 * noise)
    assert_allclose(np.atleast_2d(np.cov(fit.scores.T)), np.diag(sdev**2), atol=1e-9 * sdev[0] ** 2)
    assert (fit.loadings.max(axis=0) >= -fit.loadings.min(axis=0) - 1e-8).all()
    assert fit.cumulative_ratio[-1] == pytest.approx(1)
    return fit


@given(
    n=st.integers(2, 20),
    p=st.integers(1, 20),
    rank=st.integers(1, 20),
    decades=st.sampled_from([0, 2, 6, 12, 40]),
    scale=st.booleans(),
    seed=st.integers(0, 999),
)
def test_matches_an_svd(n, p, rank, decades, scale, seed):
    X = normal(n, rank, seed=seed) @ normal(rank, p, seed=seed + 1)
    check(X * 10 ** np.random.default_rng(seed).uniform(-decades / 2, decades / 2, p), scale)


@pytest.mark.parametrize("shape", [(20_000, 30), (30, 20_000)])
@pytest.mark.parametrize("scale", [False, True])
def test_tables_of_several_blocks(shape, scale):
    X = normal(*shape) + 3
    X[-5:], X[:, -5:] = X[:5], X[:, :5]
    check(X, scale)


@pytest.mark.parametrize("shape", [(60, 10), (11, 60)])
def test_small_components_stay_accurate(shape):
    left = np.linalg.qr(naive.prepare(normal(shape[0], 10)))[0]
    right, singular = np.linalg.qr(normal(shape[1], 10, seed=1))[0], np.logspace(0, -9, 10)
    fit = check(left * singular @ right.T)
    assert_allclose(fit.sdev[:10] * np.sqrt(shape[0] - 1), singular, rtol=1e-6)
    assert_allclose(np.abs((fit.loadings[:, :10] * right).sum(axis=0)), 1, rtol=1e-9)


def test_badly_scaled_columns_keep_their_relative_accuracy():
    X = normal(50, 5) * np.logspace(8, -8, 5)
    assert_allclose(fc.pca(X).sdev, reference.pca(X).sdev, rtol=1e-9)


def test_offset_float32():
    X = (normal(500, 4) * [3, 2, 1, 0.5] + 1e4).astype(np.float32)
    fit = fc.pca(X)
    assert fit.scores.dtype == np.float64
    assert_allclose(fit.sdev, reference.pca(X).sdev, rtol=1e-12)


@pytest.mark.parametrize("shape", [(30, 4), (5, 12)])
@pytest.mark.parametrize("factor", [1e-310, 1e-200, 1e200, 1e305])
@pytest.mark.parametrize("scale", [False, True])
def test_extreme_scales(shape, factor, scale):
    X, unit = normal(*shape), 1 if scale else factor
    fit, plain = (fc.pca(table, scale=scale, n_components=4) for table in (X * factor, X))
    assert_allclose(fit.sdev / unit, plain.sdev)
    assert_allclose(fit.scores / unit, plain.scores, atol=1e-9)
    assert_allclose(fit.explained_ratio, plain.explained_ratio)


def test_a_few_huge_values_that_cancel():
    X = np.column_stack((np.zeros(1000), normal(1000)))
    X[1:3, 0] = 1e200, -1e200
    assert fc.pca(X).sdev[0] == pytest.approx(1e200 * np.sqrt(2 / 999))


def test_a_value_near_the_largest_float():
    assert fc.pca([[0], [1.7e308], [0], [0]]).sdev[0] == pytest.approx(0.85e308)


def test_signs_survive_row_order_and_negation():
    X = normal(30, 2) @ [[1, -1], [0, 1]]  # standardised, both loadings have equal magnitude
    for table in (X, X[::-1], -X, X * 3 + 7):
        assert_allclose(fc.pca(table, scale=True).loadings * np.sqrt(2), [[1, 1], [-1, 1]])


@pytest.mark.parametrize("shape", [(20, 5), (6, 15)])
def test_fewer_components_are_the_first_ones(shape):
    whole, part = fc.pca(normal(*shape)), fc.pca(normal(*shape), n_components=2)
    assert_allclose(part.scores, whole.scores[:, :2])
    assert_allclose(part.explained_ratio, whole.explained_ratio[:2])
    assert part.choose() == whole.choose()


@pytest.mark.parametrize("scale", [False, True])
def test_new_rows_go_there_and_back(scale):
    X, new = normal(20, 3) * [1, 10, 100] + 5, normal(4, 3, seed=1)
    fit = fc.pca(X, scale=scale)
    assert_allclose(fit.transform(X), fit.scores)
    assert_allclose(fit.inverse_transform(fit.transform(new)), new)
    assert_allclose(fit.inverse_transform([[2]]), fit.inverse_transform([[2, 0, 0]]))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_new_columns_are_matched_by_name(frame):
    X = frame(dict(zip("abc", normal(3, 10))))
    fit = fc.pca(X)
    assert_allclose(fit.transform(X[["c", "a", "b"]]), fit.scores)
    with pytest.raises(ValueError, match="lacks the column 'b'"):
        fit.transform(X[["c", "a"]])


def test_rules():
    fit = fc.pca(with_variances(40, 30, 20, 4, 3, 2, 0.6, 0.4))
    assert [fit.choose(rule) for rule in ("variance", "mean", "kaiser", "elbow")] == [3, 3, 6, 4]
    assert [fit.choose(threshold=share) for share in (0.1, 0.69, 0.95, 1)] == [1, 2, 5, 8]


@pytest.mark.parametrize("seed", range(5))
def test_rounding_does_not_decide_a_rule(seed):
    fit = fc.pca(with_variances(*[1] * 10) @ np.linalg.qr(normal(10, 10, seed=seed))[0])
    assert [fit.choose(rule) for rule in ("variance", "mean", "kaiser")] == [9, 1, 1]


def test_the_mean_rule_on_a_wide_table():
    fit = fc.pca(normal(12, 2) @ normal(2, 500, seed=1) + normal(12, 500, seed=2))
    assert fit.choose("mean") == (fit.variances > fit.variances.mean()).sum() == 2


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([1, 2, 3], {}, "2-dimensional"),
        ([[1, 2]], {}, "at least 2 rows"),
        (np.empty((3, 0)), {}, "no columns"),
        ([[1, 2], [3, np.nan]], {}, "nan at row 1, column 1"),
        ([[np.inf, 2], [3, 4]], {}, "inf at row 0, column 0"),
        ([["a", 2], [3, 4]], {}, "only numbers"),
        ([[1e308], [-1e308]], {}, "too large"),
        ([[0.1, 2]] * 3, {}, "Every column of X is constant"),
        ([[1, 0.1], [2, 0.1], [4, 0.1]], {"scale": True}, "Column 1 is constant"),
        (pd.DataFrame({"a": [1, 2], "b": 7}), {"scale": True}, "Column 'b' is constant"),
        (np.eye(3), {"n_components": 0}, "n_components must be between 1 and 3"),
        (np.eye(3), {"n_components": 4}, "n_components must be between 1 and 3"),
        (np.eye(3), {"n_components": 0.8}, "whole number"),
    ],
)
def test_bad_tables(X, options, message):
    with pytest.raises(ValueError, match=message):
        fc.pca(X, **options)


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("transform", [np.eye(2)], "2 columns, but the PCA has 3"),
        ("transform", [[[0, np.nan, 0]]], "row 0, column 1"),
        ("inverse_transform", [np.eye(3)], "3 columns, for 2 components"),
        ("choose", ["best"], "Unknown rule 'best'"),
        ("choose", ["variance", 80], "threshold"),
        ("choose", ["variance", np.nan], "threshold"),
        ("to_frame", ["axes"], "part must be"),
    ],
)
def test_bad_requests(method, arguments, message):
    with pytest.raises(ValueError, match=message):
        getattr(fc.pca(normal(5, 3), n_components=2), method)(*arguments)
