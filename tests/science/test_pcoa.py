import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import fastclust
from fastclust._pca import coordinates
from fastclust.reference.strategies import make
from tests.science.values import R


def assert_same_axes(found, expected, atol):
    np.testing.assert_allclose(found * np.sign((found * expected).sum(axis=0)), expected, atol=atol)


def test_equals_cmdscale():
    found, eig = fastclust.pcoa(R["axes"]["x"], "braycurtis", n_components=3), R["axes"]["eig"]
    assert_same_axes(found.scores, np.array(R["axes"]["points"]), 1e-12)
    np.testing.assert_allclose(found.spectrum, eig, atol=1e-12)
    np.testing.assert_allclose(found.explained_ratio, np.divide(eig[:3], sum(eig)))
    assert found.least_eigenvalue == pytest.approx(eig[-1])
    assert found.negative_ratio == pytest.approx(-sum(np.minimum(eig, 0)) / sum(np.abs(eig)))
    assert "most negative" in repr(found)


@pytest.mark.parametrize("stored_below", [0, 10_000])
@pytest.mark.parametrize(
    ("kind", "d", "metric"),
    [
        ("blobs", 20, "cityblock"),
        ("gaussian", 300, "euclidean"),
        ("gaussian", 3, "euclidean"),
        ("gaussian", 9, "sqeuclidean"),
    ],
)
def test_iterating_gives_the_leading_eigenvectors(monkeypatch, stored_below, kind, d, metric):
    monkeypatch.setattr(coordinates, "_STORED_BELOW", stored_below)
    y, centring = pdist(make(kind, 450, d), metric), np.eye(450) - 1 / 450
    values, vectors = np.linalg.eigh(-0.5 * centring @ squareform(y) ** 2 @ centring)
    found = fastclust.pcoa(y, n_components=3)
    np.testing.assert_allclose(found.eigenvalues, values[:-4:-1], rtol=1e-11)
    assert_same_axes(found.scores, vectors[:, :-4:-1] * np.sqrt(values[:-4:-1]), 1e-8 * y.max())
    assert found.least_eigenvalue == pytest.approx(values[0], abs=2e-3 * values[-1])
    assert (found.least_eigenvalue == 0) == (metric == "euclidean")


def test_equal_eigenvalues():
    found = fastclust.pcoa(np.ones(500 * 499 // 2), n_components=3)
    np.testing.assert_allclose(found.scores.T @ found.scores, np.eye(3) / 2, atol=1e-12)


@pytest.mark.parametrize("scale", [1, 1e-140, 1e140])
def test_observations_give_what_their_distances_do(scale):
    X = make("blobs", 30, 2) * scale
    rows, stored = (fastclust.pcoa(y, n_components=3) for y in (X, pdist(X)))
    np.testing.assert_allclose(rows.scores, stored.scores, atol=1e-11 * scale)
    for name in "eigenvalues", "explained_ratio", "spectrum":
        np.testing.assert_allclose(getattr(rows, name), getattr(stored, name))
    assert rows.scores_frame().columns.tolist() == ["PCo1", "PCo2", "PCo3"]


@pytest.mark.parametrize(
    ("y", "cause"), [([1.0], "between 1 and 1"), ([0, 0, 0], "is 0"), ([1e200] * 3, "beyond")]
)
def test_bad_input(y, cause):
    with pytest.raises(ValueError, match=cause):
        fastclust.pcoa(y)


def test_the_spectrum_is_not_that_of_a_changed_input():
    found = fastclust.pcoa(y := pdist(make("blobs", 20, 4), "cityblock"))
    y **= 0.5
    with pytest.raises(ValueError, match="has changed"):
        _ = found.spectrum


def test_float32_distances_are_still_euclidean():
    assert fastclust.pcoa(pdist(make("blobs", 50, 2)).astype(np.float32)).least_eigenvalue == 0
