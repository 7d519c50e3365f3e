import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import distance

import fastclust
from fastclust._distance.metrics import METRICS
from fastclust.reference.strategies import make
from fastclust.reference.strategies import observations as tables
from tests.strategies import SAME_ROUNDING

BOOLEAN = ["dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule"]
TO_ROUNDING = ["jensenshannon", "mahalanobis"]
SCIPYS = sorted(set(METRICS) - {"gower", "haversine", "spearman"})
WEIGHTED = sorted(set(SCIPYS) - {"jensenshannon", "mahalanobis", "seuclidean"})


def suited(X, metric):
    return np.median(X) < X if metric in BOOLEAN else np.abs(X)


def test_every_metric_is_there():
    assert len(SCIPYS) == 19


@pytest.mark.parametrize("metric", SCIPYS)
@given(X=tables(["gaussian", "blobs"], columns=(2, 3, 8, 11)))
def test_equals_scipy(metric, X):
    X = suited(np.vstack([X, make("gaussian", 20, X.shape[1], 1)]), metric)
    ours, theirs = fastclust.pdist(X, metric), distance.pdist(X, metric)
    if SAME_ROUNDING and metric not in TO_ROUNDING:
        np.testing.assert_array_equal(ours, theirs)
    elif metric == "jensenshannon":  # its square root magnifies both sides' rounding near 0
        np.testing.assert_allclose(ours**2, theirs**2, rtol=1e-10, atol=1e-15)
    else:
        np.testing.assert_allclose(ours, theirs, rtol=1e-10, atol=1e-10)


@pytest.mark.parametrize("metric", WEIGHTED)
def test_weights(metric):
    X, w = suited(make("gaussian", 21, 13), metric), np.arange(13) / 3
    # One pair at a time, since SciPy 1.15's pdist gets weighted yule wrong.
    expected = distance.pdist(X, getattr(distance, metric), w=w)
    np.testing.assert_allclose(fastclust.pdist(X, metric, w=w), expected, rtol=1e-12, atol=1e-15)


@given(
    X=tables(["gaussian", "grid", "duplicates"]), p=st.sampled_from([0.5, 1, 1.5, 3, 20, np.inf])
)
def test_minkowski(X, p):
    np.testing.assert_allclose(
        fastclust.pdist(X, "m", p=p), distance.pdist(X, "m", p=p), rtol=1e-13
    )


def test_given_variances_and_inverse_covariance():
    X = make("gaussian", 20, 4)
    V, VI = [1.0, 2, 3, 4], np.linalg.inv(np.cov(make("blobs", 50, 4).T))
    for metric, options in ("seuclidean", {"V": V}), ("mahalanobis", {"VI": VI}):
        expected = distance.pdist(X, metric, **options)
        np.testing.assert_allclose(fastclust.pdist(X, metric, **options), expected, rtol=1e-12)


def test_singular_covariance_drops_the_null_directions():
    X = make("gaussian", 30, 3)
    padded = np.column_stack([X, X[:, 0] - X[:, 1], np.ones(30)])
    expected = distance.pdist(X, "mahalanobis")
    np.testing.assert_allclose(fastclust.pdist(padded, "mahalanobis"), expected, rtol=1e-12)


@pytest.mark.parametrize("shape", [(700, 3), (150, 2500), (3000, 8)])
def test_threads_change_nothing(shape):
    X = make("gaussian", *shape)
    for workers in 1, 3:
        np.testing.assert_allclose(
            fastclust.pdist(X, workers=workers), distance.pdist(X), rtol=1e-14
        )


@pytest.mark.parametrize("scale", [1e-200, 1e200])
@pytest.mark.parametrize(
    ("metric", "degree"),
    [
        ("euclidean", 1),
        ("cityblock", 1),
        ("cosine", 0),
        ("correlation", 0),
        ("mahal", 0),
        ("se", 0),
    ],
)
def test_extreme_scales(metric, degree, scale):
    X = make("gaussian", 12, 3)
    expected = distance.pdist(X, metric) * scale**degree
    np.testing.assert_allclose(fastclust.pdist(X * scale, metric), expected, rtol=1e-9)


def test_callable_and_out():
    words, out = np.array([["ab"], ["abc"], ["abcde"]]), np.empty(3)
    result = fastclust.pdist(
        words, lambda a, b, unit: unit * (len(b[0]) - len(a[0])), unit=2, out=out
    )
    assert result is out
    assert out.tolist() == [2, 6, 4]


@pytest.mark.parametrize(
    ("X", "metric", "options", "cause"),
    [
        ([[1, 2], [np.nan, 1]], "chebyshev", {}, "row 1, column 0"),
        ([[1, np.inf], [0, 1]], "hamming", {}, "row 0, column 1"),
        ([[1, 2], [0, 0]], "cosine", {}, "Row 1 is all zero"),
        ([[1, 2, 3], [0.1, 0.1, 0.1]], "correlation", {}, "Row 1 is constant"),
        ([[1, 2], [1, 3]], "seuclidean", {}, "Column 0 is constant"),
        ([[1, 2], [-1, 3]], "jensenshannon", {}, "Row 1"),
        ([[1, 2], [1, 3]], "mahalanobis", {}, "too small"),
        ([[1, 2], [1, 3]], "mahalanobis", {"VI": -np.eye(2)}, "semi-definite"),
        ([[1, 2], [1, 3]], "euclidean", {"w": [1]}, "same size"),
        ([[1, 2], [1, 3]], "euclidean", {"w": [1, -1]}, "non-negative"),
        ([[1, 2], [1, 3]], "euclidean", {"out": np.empty(2)}, "incorrect shape"),
        ([[1, 2], [1, 3]], "minkowski", {"p": 0}, "greater than 0"),
        ([[1, 2], [1, 3]], "nearness", {}, "Unknown Distance Metric"),
        ([1, 2, 3], "euclidean", {}, "2-dimensional"),
        ([[1e308], [-1e308]], "euclidean", {}, "too large"),
    ],
)
def test_bad_input(X, metric, options, cause):
    with pytest.raises(ValueError, match=cause):
        fastclust.pdist(X, metric, **options)


@given(
    n=st.integers(1, 300), dtype=st.sampled_from([bool, np.int16, np.float32, float, np.longdouble])
)
def test_squareform(n, dtype):
    condensed = np.random.default_rng(n).integers(0, 9, n * (n - 1) // 2).astype(dtype)
    matrix = fastclust.squareform(condensed)
    np.testing.assert_array_equal(matrix, distance.squareform(condensed), strict=True)
    np.testing.assert_array_equal(fastclust.squareform(matrix), condensed, strict=True)


def test_squareform_on_threads():
    condensed = np.random.default_rng(0).random(1603 * 1602 // 2)
    matrix = fastclust.squareform(condensed, workers=3)
    np.testing.assert_array_equal(matrix, distance.squareform(condensed))
    np.testing.assert_array_equal(fastclust.squareform(matrix, workers=3), condensed)
    matrix[-1, -2] += 1
    with pytest.raises(ValueError, match="symmetric"):
        fastclust.squareform(matrix, workers=3)


@pytest.mark.parametrize("dtype", [">f8", "m8[s]", "U2", "S1", "S3", "f2"])
def test_squareform_moves_any_type(dtype):
    condensed = np.arange(1, 191).astype(dtype)
    expected = np.zeros((20, 20), dtype)
    expected[np.triu_indices(20, 1)] = expected.T[np.triu_indices(20, 1)] = condensed
    np.testing.assert_array_equal(fastclust.squareform(condensed), expected)


@pytest.mark.parametrize(
    ("X", "cause"), [([1, 2], "binomial"), ([[0, 1], [2, 0]], "symmetric"), (np.eye(2), "diagonal")]
)
def test_squareform_refuses(X, cause):
    with pytest.raises(ValueError, match=cause):
        fastclust.squareform(X)
