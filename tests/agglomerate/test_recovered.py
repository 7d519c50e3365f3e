"""Centroid and median linkage of stored distances, through the points behind them."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import fastclust
from fastclust import reference
from fastclust._agglomerate import plan
from fastclust.reference.strategies import AWKWARD, CONTINUOUS, WIDE, make, observations
from tests.engines import traced
from tests.naive import assert_same_tree
from tests.strategies import SAME_ROUNDING

pytestmark = pytest.mark.parametrize("method", ["centroid", "median"])


def run(y, method, **options):
    with traced(small_inputs_too=True) as trace, mock.patch.object(plan, "RECOVER_FROM", 0):
        Z = fastclust.linkage(y, method, "precomputed", **options)
    assert trace.ran[0] == "recovered"
    return Z, trace.reasons


@pytest.mark.parametrize(("kind", "d"), [("gaussian", 1), ("blobs", 10), ("gaussian", 32)])
def test_points_in_few_dimensions_need_no_matrix(method, kind, d):
    y = pdist(make(kind, 500, d) + 100)
    expected = hierarchy.linkage(y, method)
    for form in y, squareform(y):
        Z, reasons = run(form, method)
        assert not reasons
        assert_same_tree(Z, expected)
        np.testing.assert_array_equal(Z[Z[:, 3] == 2, 2], expected[Z[:, 3] == 2, 2])


@pytest.mark.skipif(not SAME_ROUNDING, reason="SciPy's ties depend on the processor")
@given(X=observations(CONTINUOUS + AWKWARD + WIDE, max_rows=80))
def test_any_points_give_scipys_tree(method, X):
    assert_same_tree(run(pdist(X), method)[0], hierarchy.linkage(pdist(X), method))


@given(X=observations(CONTINUOUS + AWKWARD + WIDE, max_rows=150))
def test_every_height_is_accurate_relative_to_itself(method, X):
    reference.check_linkage(run(pdist(X), method, ties="any")[0], pdist(X), method)


@pytest.mark.parametrize(("metric", "d"), [("euclidean", 33), ("cityblock", 3)])
def test_other_distances_go_to_the_matrix(method, metric, d):
    y = pdist(make("gaussian", 200, d), metric)
    Z, [reason] = run(y, method)
    assert "not those of points" in reason
    assert_same_tree(Z, hierarchy.linkage(y, method))


def test_one_distance_that_is_off_is_noticed_wherever_it_is(method):
    y = pdist(make("gaussian", 41, 3))
    for at in range(len(y)):
        changed = y.copy()
        changed[at] *= 1 + 1e-9
        assert run(changed, method)[1]


def test_weights_act_as_copies(method):
    X, weights = make("blobs", 200, 3), np.random.default_rng(0).integers(1, 5, 200)
    Z, reasons = run(pdist(X), method, sample_weight=weights)
    copies = hierarchy.linkage(X.repeat(weights, axis=0), method)
    assert not reasons
    np.testing.assert_allclose(Z[:, 2], copies[-199:, 2], rtol=1e-9)


@pytest.mark.parametrize("copies", [1, 2, 3])
def test_a_cut_at_a_given_distance_joins_its_rows_however_often_they_repeat(method, copies):
    grid = 10.0 * np.random.default_rng(0).permutation(np.argwhere(np.ones((12, 9))))
    y = pdist(np.concatenate([grid, np.add(grid, [1, 0])] * copies))
    with traced(small_inputs_too=True) as trace, mock.patch.object(plan, "RECOVER_FROM", 0):
        labels = fastclust.cluster(y, threshold=1, method=method).labels
    assert trace.ran == ["recovered"]
    assert (labels.reshape(-1, len(grid)) == labels[: len(grid)]).all()
    assert len(set(labels)) == len(grid)
