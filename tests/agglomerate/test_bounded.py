"""Complete, average and weighted linkage in few columns, where centres only bound distances."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from scipy.cluster import hierarchy

import fastclust
from fastclust import reference
from fastclust._agglomerate.neighbors import bounded, geometric
from fastclust.reference.strategies import AWKWARD, CONTINUOUS, WIDE, make, observations
from tests.engines import traced
from tests.naive import assert_same_tree
from tests.strategies import SAME_ROUNDING

pytestmark = [
    pytest.mark.filterwarnings("ignore::fastclust.ClusterWarning"),
    pytest.mark.parametrize("method", ["complete", "average", "weighted"]),
]
FEW = 1, 2, 3, 8


def run(X, method, may_fall_back=False, **options):
    """The last matrix is kept small, so that few rows still go through several rounds."""
    with (
        traced(small_inputs_too=True, bounded=True) as trace,
        mock.patch.multiple(bounded, _FEW_FARTHEST=4, _JOINED_SHARE=0.3),
    ):
        Z = fastclust.linkage(X, method, **options)
    assert trace.ran == ["bounded"] or (may_fall_back and trace.ran[0] == "bounded")
    return Z


@given(X=observations(CONTINUOUS, max_rows=300, columns=FEW[1:]))
def test_continuous_data_gives_scipys_tree(method, X):
    assert_same_tree(run(X, method), hierarchy.linkage(X, method))


@pytest.mark.skipif(not SAME_ROUNDING, reason="SciPy's ties depend on the processor")
@given(X=observations(AWKWARD + WIDE, max_rows=40, columns=FEW))
def test_no_tie_goes_unnoticed(method, X):
    assert_same_tree(run(X, method, may_fall_back=True), hierarchy.linkage(X, method))


@given(X=observations(AWKWARD + WIDE, max_rows=150, columns=FEW))
def test_every_merge_joins_a_closest_pair_at_its_own_precision(method, X):
    reference.check_linkage(run(X, method, ties="any"), X, method, atol=0)


@pytest.mark.parametrize("kind", ["blobs", "grid"])
def test_threads_change_nothing(method, kind):
    one, three = (run(make(kind, 3000, 3), method, ties="any", workers=w) for w in (1, 3))
    np.testing.assert_array_equal(one, three)


def test_weights_act_as_copies(method):
    X, weights = make("blobs", 400, 2), np.random.default_rng(0).integers(1, 5, 400)
    copies = hierarchy.linkage(X.repeat(weights, axis=0), method)
    np.testing.assert_allclose(run(X, method, sample_weight=weights)[:, 2], copies[-399:, 2])


@pytest.mark.parametrize("cut", [{"threshold": 0.3}, {"threshold": 9.0}, {"k": 7}])
def test_stopping_at_a_cut(method, cut):
    X = make("blobs", 7000, 2)
    with traced() as trace:
        labels = fastclust.cluster(X, method=method, **cut).labels
    criterion = "distance" if "threshold" in cut else "maxclust"
    expected = hierarchy.fcluster(hierarchy.linkage(X, method), *cut.values(), criterion)
    assert trace.ran == ["bounded"] and fastclust.adjusted_rand(labels, expected) == 1


def test_a_stalled_round_gives_way_to_single_searches(method, monkeypatch):
    spy = mock.Mock(wraps=geometric._merge_by_searches)
    monkeypatch.setattr(geometric, "_merge_by_searches", spy)
    X = make("gaussian", 600, 8) * np.geomspace(1, 1e30, 600)[:, None]
    reference.check_linkage(run(X, method, ties="any"), X, method, atol=0)
    assert spy.called


def test_squares_at_both_ends_of_the_range(method):
    """Near rows have subnormal squares, and a constant column is too large to be scaled up."""
    near, far = make("gaussian", 300, 2) * 2.0**-500, [[2.0**497, 0]]
    X = np.column_stack((np.vstack((near, far)), np.full(301, 1.7e308)))
    heights = hierarchy.linkage(near * 2.0**500, method)[:, 2] * 2.0**-500
    np.testing.assert_allclose(run(X, method, ties="any")[:-1, 2], heights, rtol=1e-12)


def test_a_matrix_takes_over_before_one_cluster_holds_most_rows(method, monkeypatch):
    spy = mock.Mock(wraps=bounded.matrix_merges)
    monkeypatch.setattr(bounded, "matrix_merges", spy)
    monkeypatch.setattr(bounded, "_FEW_MEANS", 2)
    X = make("gaussian", 4000, 4) * np.random.default_rng(0).lognormal(0, 2, (4000, 1))
    with traced(bounded=True):
        assert_same_tree(fastclust.linkage(X, method), hierarchy.linkage(X, method))
    sizes = spy.call_args.args[3]
    assert len(sizes) > 8 and (method == "complete" or sizes.max() < len(X) / 8)
