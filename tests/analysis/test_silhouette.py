import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import silhouette_samples

import fastclust as fc
from tests.analysis import naive


@given(st.integers(2, 30), st.integers(2, 12), st.booleans(), st.integers(0, 999))
def test_matches_the_definition(n, k, grid, seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(1, 3, (n, 2)) * 1.0 if grid else rng.normal(size=(n, 2))
    labels, D = rng.permutation(np.append([7, -1], rng.integers(k, size=n - 2))), naive.distances(X)
    widths, means = naive.silhouette(D, labels)
    for y, metric in ((X, "euclidean"), (squareform(D), "euclidean"), (D, "precomputed")):
        found = fc.silhouette(y, labels, metric)
        assert_allclose(found.widths, widths, atol=1e-12)
        assert found.mean == pytest.approx(widths.mean())
        nearest = [mean[neighbor] for mean, neighbor in zip(means, found.neighbors)]
        assert_allclose(nearest, [min(mean.values()) for mean in means])


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine", "braycurtis"])
def test_matches_scikit_learn_whatever_the_workers(metric):
    rng = np.random.default_rng(0)
    X, labels = rng.random((1500, 4)), rng.integers(9, size=1500)
    expected = silhouette_samples(squareform(pdist(X, metric)), labels, metric="precomputed")
    one, three = (fc.silhouette(X, labels, metric, workers=w).widths for w in (1, 3))
    assert_allclose(one, expected, atol=1e-12)
    assert_array_equal(one, three)


@pytest.mark.parametrize(("scale", "offset"), [(1e-300, 0), (1e300, 0), (1, 1e12)])
def test_units_do_not_matter(scale, offset):
    X, labels = np.array([[0], [1], [5], [9]]), [0, 0, 1, 1]
    widths = fc.silhouette(X * scale + offset, labels).widths
    assert_allclose(widths, [6 / 7, 5 / 6, 1 / 9, 9 / 17])


@pytest.mark.parametrize("labels", [["b", "b", "a", "c"], [1, 1, "1", 2.5]])
def test_neighbors_are_the_users_labels(labels):
    found = fc.silhouette([[0], [1], [5], [20]], labels, lambda u, v: abs(u - v).sum())
    assert found.neighbors.tolist() == [labels[i] for i in (2, 2, 0, 2)]
    assert found.widths.tolist() == [0.8, 0.75, 0, 0]


@pytest.mark.parametrize(
    ("y", "labels", "metric", "message"),
    [
        (np.eye(3), [0, 1], "euclidean", "2 labels for 3 rows"),
        (np.eye(3), [4, 4, 4], "euclidean", "at least 2 clusters"),
        (np.eye(3), [0, 1, np.nan], "euclidean", "missing value at position 2"),
        ([[0], [1], [np.nan]], [0, 1, 1], "euclidean", "row 2, column 0"),
        ([[0], [0], [1], [2]], [0, 1, 0, 0], "braycurtis", "rows 0 and 1"),
    ],
)
def test_bad_input(y, labels, metric, message):
    with pytest.raises(ValueError, match=message):
        fc.silhouette(y, labels, metric)
