import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import fastclust as fc
from tests.pca import naive

X = np.random.default_rng(0).integers(-50, 50, (32, 3)).astype(float)
X.setflags(write=False)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1, 1e12), ([1e-300, 1, 1e300], 0)])
def test_results_do_not_depend_on_units(scale, offset):
    table = X * scale + offset
    assert_allclose(fc.standardize(table), naive.prepare(X, scale=True), atol=1e-12)
    assert_allclose(fc.mahalanobis_outliers(table).squared_distances, naive.wilks(X, 0.05)[0])


def test_frames_stay_frames():
    frame = pd.DataFrame(X[:3], index=list("xyz"), columns=list("abc"))
    pd.testing.assert_frame_equal(fc.standardize(frame), (frame - frame.mean()) / frame.std())
    scaled = fc.standardize(pl.DataFrame(frame.to_dict("list")))
    assert scaled.columns == list("abc")
    assert_allclose(scaled.to_numpy(), naive.prepare(frame, scale=True))


@given(st.integers(1, 5), st.integers(3, 30), st.sampled_from([0.01, 0.05, 0.9]))
def test_outliers_match_the_textbook(p, extra, alpha):
    table = np.random.default_rng(extra).standard_t(2, (p + extra, p))
    found, (squares, bound) = fc.mahalanobis_outliers(table, alpha), naive.wilks(table, alpha)
    assert_allclose(found.squared_distances, squares)
    assert found.critical == pytest.approx(bound, rel=1e-9)
    assert found.outliers.tolist() == [i for i, square in enumerate(squares) if square > bound]


def test_redundant_columns_are_left_out():
    table = np.vstack((X, [300, -300, 0]))
    found = fc.mahalanobis_outliers(np.column_stack((table, table.sum(axis=1), [0.1] * 33)))
    assert (found.rank, found.outliers.tolist()) == (3, [32])
    assert_allclose(found.squared_distances, naive.wilks(table, 0.05)[0])


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (fc.standardize, [[[1, 2]]], "at least 2 rows"),
        (fc.standardize, [[[1], [np.nan]]], "row 1, column 0"),
        (fc.standardize, [[[0.1]] * 3], "Column 0 is constant"),
        (fc.standardize, [pl.DataFrame({"a": [1, 2], "b": [3, 3]})], "Column 'b' is constant"),
        (fc.mahalanobis_outliers, [X, 0], "alpha"),
        (fc.mahalanobis_outliers, [X, 1], "alpha"),
        (fc.mahalanobis_outliers, [X[:4]], "4 rows and 3 columns"),
        (fc.mahalanobis_outliers, [np.ones((9, 2))], "constant"),
        (fc.mahalanobis_outliers, [[[1], [2], [np.nan]]], "row 2, column 0"),
    ],
)
def test_bad_input(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)
