"""The reference agrees with SciPy, and stands alone."""

import dataclasses
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import find, given
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import fastclust
from fastclust import reference
from fastclust.reference._distances import METRICS, distance_matrix
from fastclust.reference.strategies import CONTINUOUS, WIDE, distances, make, observations, trees
from tests.naive import METHODS, assert_same_tree


@pytest.mark.parametrize("method", METHODS)
@given(X=observations(CONTINUOUS, 20))
def test_linkage_is_scipys_from_every_form_of_input(method, X):
    y = pdist(X)
    for data, metric in (X, "euclidean"), (y, "euclidean"), (squareform(y), "precomputed"):
        assert_same_tree(reference.linkage(data, method, metric), hierarchy.linkage(y, method))


def test_the_other_methods_reduce_to_scipys():
    y = pdist(make("blobs", 30, 3))
    ward, weighted = hierarchy.ward(y), hierarchy.weighted(y)
    assert_same_tree(reference.linkage(y, "ward.D2"), ward)
    assert_same_tree(reference.linkage(y**2, "ward.D"), ward ** [1, 1, 2, 1])
    assert_same_tree(reference.linkage(y, "mcquitty"), weighted)
    assert_same_tree(reference.linkage(y, "flexible", beta=0), weighted)


def test_flexible_is_that_of_agnes():
    """R's cluster::agnes gave these heights, with method="flexible" and par.method=0.625."""
    Z = reference.linkage(np.c_[[0, 1, 3, 7, 15, 16.5, 40]], "flexible")
    assert_allclose(
        Z[:, 2], [1, 1.5, 2.875, 6.703125, 19.594970703125, 46.4013061523438], rtol=1e-13
    )


@pytest.mark.parametrize(
    "metric", [*sorted(set(METRICS) - {"haversine", "spearman"}), lambda u, v: abs(u - v).min()]
)
def test_metrics_are_scipys(metric):
    X = make("grid", 20, 9) - 2
    expected = pdist(X, "cityblock" if metric == "manhattan" else metric)
    assert_allclose(distance_matrix(X, metric), squareform(expected), rtol=1e-13, atol=1e-15)


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([[0], [1]], {"metric": "yule"}, "Pass the distances"),
        ([[0, 0], [1, 1]], {"metric": "cosine"}, "must be finite"),
        ([[0], [np.nan]], {"metric": "hamming"}, "must be finite"),
        ([[0, 1], [2, 0]], {"metric": "precomputed"}, "symmetric"),
        ([[0, 1]], {}, "n >= 2"),
        ([1, 2], {}, "condensed"),
        ([-1], {}, "negative"),
        ([1], {"method": "wards"}, "Unknown method"),
        ([1], {"method": "flexible", "beta": 1}, "beta"),
        ([1], {"method": "ward", "beta": 0.5}, "takes no beta"),
    ],
)
def test_bad_input(y, options, message):
    with pytest.raises(ValueError, match=message):
        reference.linkage(y, **options)


@pytest.mark.parametrize("scale", [False, True])
def test_pca_has_the_attributes_of_the_main_one(scale):
    X = make("blobs", 30, 5)
    ours, main = (m.pca(X, scale=scale, n_components=3) for m in (reference, fastclust))
    assert (ours.scale is not None) == scale
    for name, value in dataclasses.asdict(ours).items():
        if value is not None:
            assert_allclose(value, getattr(main, name), atol=1e-10)


@given(trees(reversals=False))
def test_trees_are_valid_and_rise_if_asked(Z):
    assert hierarchy.is_valid_linkage(Z)
    assert_array_equal(hierarchy.maxdists(Z), Z[:, 2])


def test_strategies_reach_the_hard_cases():
    """`find` raises if no draw meets the condition."""
    find(trees(8), lambda Z: (hierarchy.maxdists(Z) > Z[:, 2]).any())
    find(trees(8, kinds=WIDE), lambda Z: 0 < Z[0, 2] < 1e-30 * Z[-1, 2])
    find(distances(max_rows=3), lambda y: len(y) == 3 and y.max() > 0.6 * y.sum())
    find(distances(max_rows=8), lambda y: y.min() == 0 < y.max())


def test_only_the_strategies_need_more_than_numpy():
    code = (
        "import sys; sys.modules.update(numba=None, scipy=None, hypothesis=None)\n"
        "from fastclust import reference\n"
        "print(reference.linkage([3])[0, 2]); reference.strategies"
    )
    root = Path(__file__).parents[2]
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=root)
    assert done.stdout.strip() == "3.0"
    assert "ImportError: fastclust.reference.strategies needs Hypothesis" in done.stderr
