"""SciPy's tree of tied rows without a matrix, by working out its last bits where they decide."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy

import fastclust
from fastclust._agglomerate.neighbors import history
from fastclust.reference.strategies import KINDS, make, observations
from tests.engines import traced
from tests.naive import assert_same_tree
from tests.strategies import SAME_ROUNDING

pytestmark = [
    pytest.mark.filterwarnings("ignore::fastclust.ClusterWarning"),
    pytest.mark.skipif(not SAME_ROUNDING, reason="SciPy rounds otherwise on this processor."),
]
squares = pytest.mark.parametrize("how", [("ward",), ("average", "sqeuclidean")], ids=str)


def run(X, *how):
    with traced(small_inputs_too=True) as trace:
        Z = fastclust.linkage(X, *how)
    assert_same_tree(Z, hierarchy.linkage(X, *how))
    return trace


@squares
@given(X=observations(KINDS, max_rows=90).filter(lambda X: np.abs(X).max() < 1e70))
def test_any_rows_give_scipys_tree(how, X):
    run(X, *how)


@squares
@given(
    n=st.integers(20, 250),
    shape=st.sampled_from([(1, 60), (2, 12), (3, 5), (6, 3), (30, 3)]),
    step=st.sampled_from([1, 0.1, 1 / 3]),
    offset=st.sampled_from([0, 1e7]),
    seed=st.integers(0, 999),
)
def test_rows_on_a_lattice(how, n, shape, step, offset, seed):
    d, values = shape
    X = np.random.default_rng(seed).integers(values, size=(n, d)) * step + offset
    run(X, *how)


@pytest.mark.parametrize(
    ("X", "how"),
    [
        (make("gaussian", 2500, 4).round(1), ("ward",)),
        (make("blobs", 2500, 30).round(), ("ward",)),
        (make("gaussian", 2500, 3).round(1), ("average", "sqeuclidean")),
        (np.random.default_rng(0).poisson(2, (2500, 14)), ("average", "cosine")),
        (np.random.default_rng(0).poisson(2, (2500, 14)), ("average", "correlation")),
        (np.random.default_rng(0).integers(1, 6, (2500, 3)), ("ward",)),
        (np.argwhere(np.ones((40, 50))), ("ward",)),  # large clusters tie too
        (np.random.default_rng(0).integers(5, size=(2500, 5)) / 3 + 1e7, ("ward",)),
    ],
)
def test_rounded_rows_and_counts_need_no_matrix(X, how):
    assert run(X, *how).ran == ["geometric", "chain"]


@pytest.mark.parametrize(
    ("seed", "values", "shape", "how"),
    [(2, 12, (2000, 3), ("average", "sqeuclidean")), (0, 6, (3000, 4), ("ward",))],
)
def test_cuts_at_round_thresholds_are_scipys(seed, values, shape, how):
    X = np.random.default_rng(seed).integers(1, values, size=shape)
    with traced() as trace:
        ours, theirs = fastclust.linkage(X, *how)[:, 2], hierarchy.linkage(X, *how)[:, 2]
    assert trace.ran[-1] == "chain"
    cuts = np.append(np.arange(5000) / 100, np.sqrt(np.arange(99)) if how == ("ward",) else [])
    np.testing.assert_array_equal(
        *(heights.searchsorted(cuts, "right") for heights in (ours, theirs))
    )


def test_lists_grow_until_they_hold_the_ties():
    X = np.vstack([np.eye(40), make("gaussian", 500, 40)])
    assert run(X, "ward").ran == ["geometric", "chain"]


def test_more_ties_than_any_list_holds_go_to_the_matrix():
    trace = run(np.vstack([np.eye(70), make("gaussian", 50, 70)]), "ward")
    assert trace.ran[-1] == "matrix" and "than a list holds" in trace.reasons[-1]


def test_ties_that_cost_too_much_to_break_go_to_the_matrix(monkeypatch):
    monkeypatch.setattr(history, "_MOST_PAIRS", 5)
    trace = run(np.argwhere(np.ones((70, 70))), "ward")
    assert trace.ran[-1] == "matrix" and "too large" in trace.reasons[-1]


def test_multiples_beside_copies_go_to_the_matrix():
    X = make("gaussian", 99, 5)
    trace = run(np.vstack([X, X[:9], 3 * X[:9]]), "average", "cosine")
    assert trace.ran[-1] == "matrix" and "nearer to another than to its copy" in trace.reasons[-1]
