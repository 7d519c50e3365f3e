"""The engines that merge from neighbour lists, made to run at sizes where oracles are quick."""

import itertools
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist

import fastclust
from fastclust import reference
from fastclust._agglomerate.margin import TIED
from fastclust._agglomerate.neighbors import geometric, survivors
from fastclust._distance.inputs import as_source
from fastclust._neighbors.search import Search
from fastclust._runtime.jit import kernel
from fastclust._runtime.job import Job
from fastclust._runtime.simd import load, total
from fastclust.reference.strategies import AWKWARD, CONTINUOUS, WIDE, make
from fastclust.reference.strategies import observations as tables
from tests import naive
from tests.engines import traced
from tests.strategies import SAME_ROUNDING

pytestmark = pytest.mark.filterwarnings("ignore::fastclust.ClusterWarning")

ENGINES = {
    **{("single", m): "spanning" for m in ["euclidean", "precomputed", "cosine", "cityblock"]},
    **{(method, "euclidean"): "geometric" for method in ["ward", "centroid", "median"]},
    **{("average", metric): "geometric" for metric in ["cosine", "sqeuclidean"]},
    **{(m, "euclidean"): "survivors" for m in ["complete", "average", "weighted", "ward.D"]},
    **{(m, "precomputed"): "survivors" for m in ["complete", "average", "weighted", "ward"]},
    ("complete", "cosine"): "survivors",
    ("weighted", "cityblock"): "survivors",
}
each_case = pytest.mark.parametrize(("method", "metric"), ENGINES)


def run(X, method, metric, ties, workers=1, may_fall_back=False):
    """The tree, and the distances and method under which SciPy should agree with it."""
    y, engine = pdist(X, metric.replace("precomputed", "euclidean")), ENGINES[method, metric]
    with traced(small_inputs_too=True) as trace:
        given = y if metric == "precomputed" else X
        Z = fastclust.linkage(given, method, metric, ties=ties, workers=workers)
    assert trace.ran == [engine] or (may_fall_back and trace.ran[0] == engine)
    if method != "ward.D":
        return Z, y, method
    Z[:, 2] **= 0.5
    return Z, np.sqrt(y), "ward"


def assert_as_scipy(Z, y, method, **tolerances):
    naive.assert_same_tree(Z, hierarchy.linkage(y, method), **tolerances)


def assert_legal(X, method, metric):
    Z, y, rule = run(X, method, metric, "any")
    if metric == "cosine":  # its rounding is absolute, so lift every distance clear of that
        Z[:, 2], y = Z[:, 2] + 1e-5, y + 1e-5
    reference.check_linkage(Z, y, rule, atol=0)


@each_case
@given(X=tables(CONTINUOUS, max_rows=300, columns=(3, 4, 9, 33)))
def test_continuous_data_gives_scipys_tree_with_no_fallback(method, metric, X):
    assert_as_scipy(*run(X, method, metric, "scipy"))


@pytest.mark.skipif(not SAME_ROUNDING, reason="SciPy's ties depend on the processor")
@each_case
@given(X=tables(AWKWARD + WIDE, max_rows=40))
def test_no_tie_goes_unnoticed(method, metric, X):
    """This checks the watch for ties. The next two check the engines themselves on such data."""
    tree = run(X, method, metric, "scipy", may_fall_back=True)
    assert_as_scipy(*tree, rounding=1e-14 * (metric == "cosine"))


@each_case
@given(X=tables(AWKWARD, max_rows=150))
def test_any_ties_still_merge_a_closest_pair(method, metric, X):
    assert_legal(X, method, metric)


@each_case
@given(X=tables(WIDE, max_rows=150))
def test_every_height_is_accurate_relative_to_itself(method, metric, X):
    assert_legal(X, method, metric)


@each_case
@pytest.mark.parametrize(("kind", "d"), [("blobs", 8), ("grid", 8), ("gaussian", 40)])
def test_threads_change_nothing(method, metric, kind, d):
    X = make(kind, 1300, d)
    one, three = (run(X, method, metric, "any", workers)[0] for workers in (1, 3))
    np.testing.assert_array_equal(one, three)


@each_case
@pytest.mark.parametrize("kind", ["gaussian", "duplicates", "tight", "islands"])
def test_many_columns_where_lists_hold_only_bounds(method, metric, kind):
    assert_legal(make(kind, 700, 40), method, metric)


@pytest.mark.skipif(not SAME_ROUNDING, reason="SciPy's ties depend on the processor")
@pytest.mark.parametrize("metric", ["euclidean", "precomputed", "cityblock"])
@pytest.mark.parametrize("seed", range(5))
def test_single_linkage_follows_scipy_through_ties(seed, metric):
    X = make("gaussian", 500, 3, seed)
    assert_as_scipy(*run(np.vstack([X, X[:40]]).round(1), "single", metric, "scipy"))


@pytest.mark.skipif(not SAME_ROUNDING, reason="SciPy's ties depend on the processor")
@pytest.mark.parametrize(
    ("metric", "reason"),
    [
        ("euclidean", "rounding hides which neighbours are nearest"),
        ("precomputed", "more distances tie than a list holds"),
    ],
)
def test_single_linkage_gives_up_where_ties_overflow_a_list(metric, reason):
    simplex = np.eye(90) + 50
    X = np.vstack([make("gaussian", 1500, 90), simplex])
    with traced(small_inputs_too=True) as trace:
        Z = fastclust.linkage(X if metric == "euclidean" else pdist(X))
    assert trace.reasons == [reason]
    assert_as_scipy(Z, pdist(X), "single")


@pytest.mark.skipif(not SAME_ROUNDING, reason="SciPy's ties depend on the processor")
@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize(("sides", "d"), [(4, 5), (3, 7), (2, 40)])
def test_single_linkage_lengthens_lists_that_ties_fill(sides, d, stored):
    X = np.eye(d) if sides == 2 else np.argwhere(np.ones([sides] * d))
    X = np.random.default_rng(0).permutation(np.vstack([X, make("gaussian", 99, d) + 50]))
    with traced(small_inputs_too=True) as trace:
        Z = fastclust.linkage(pdist(X) if stored else X)
    assert trace.ran == ["spanning"]
    assert_as_scipy(Z, pdist(X), "single")


@pytest.mark.parametrize("method", ["ward", "average", "complete", "centroid"])
@pytest.mark.parametrize("line", list(itertools.permutations([50, 51, 52])), ids=str)
def test_one_tie_that_leaves_no_equal_heights_is_noticed(method, line):
    X = np.vstack([make("gaussian", 200, 3), np.outer(line, [1, 0, 0])])
    with traced(small_inputs_too=True) as trace:
        Z = fastclust.linkage(X, method)
    assert set(trace.reasons) == {TIED}
    assert trace.ran[-1] == ("chain" if method == "ward" else "matrix")
    assert_as_scipy(Z, pdist(X), method)


@pytest.mark.parametrize("method", ["ward", "average", "centroid"])
def test_one_duplicate_or_a_wide_range_needs_no_fallback(method):
    X = make("gaussian", 500, 3)
    assert_as_scipy(*run(np.vstack([X, X[77]]), method, "euclidean", "scipy"))
    assert_as_scipy(*run(X * np.geomspace(1, 1e-30, 500)[:, None], method, "euclidean", "scipy"))


@pytest.mark.parametrize(
    ("limit", "value", "repeated"),
    [("MOST_STORED", 20, "cluster_lists"), ("_MATRIX_BELOW", 2, "cluster_matrix")],
)
@pytest.mark.parametrize("method", ["complete", "average", "weighted", "ward.D"])
def test_passes_repeat_on_the_survivors(monkeypatch, method, limit, value, repeated):
    monkeypatch.setattr(survivors, limit, value)
    monkeypatch.setattr(survivors, repeated, spy := mock.Mock(wraps=getattr(survivors, repeated)))
    assert_as_scipy(*run(make("gaussian", 1500, 12), method, "euclidean", "scipy"))
    assert spy.call_count >= 2
    assert_legal(make("grid", 400, 5), method, "euclidean")


@pytest.mark.parametrize("method", ["complete", "average", "weighted", "ward"])
def test_passes_repeat_on_stored_survivors(monkeypatch, method):
    monkeypatch.setattr(survivors, "_MATRIX_BELOW", 2)
    monkeypatch.setattr(
        survivors, "cluster_matrix", spy := mock.Mock(wraps=survivors.cluster_matrix)
    )
    assert_as_scipy(*run(make("gaussian", 1500, 12), method, "precomputed", "scipy"))
    assert spy.call_count >= 2


@pytest.mark.parametrize("rows", [1000, 15_000, 40_000])
@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_each_length_of_list(monkeypatch, metric, rows):
    k = survivors._list_length(SimpleNamespace(n=rows, dear_pairs=False))
    assert k == {1000: 24, 15_000: 32, 40_000: 64}[rows]
    monkeypatch.setattr(survivors, "_list_length", lambda source: k)
    for method in "complete", "average":
        assert_as_scipy(*run(make("blobs", 900, 30), method, metric, "scipy"))
        assert_legal(make("grid", 500, 6), method, metric)


def test_a_stalled_round_gives_way_to_single_searches(monkeypatch):
    spy = mock.Mock(wraps=geometric._merge_by_searches)
    monkeypatch.setattr(geometric, "_merge_by_searches", spy)
    X = make("gaussian", 600, 40) * np.geomspace(1, 1e4, 600)[:, None]
    assert_legal(X, "average", "sqeuclidean")
    assert spy.called


def test_many_columns_with_few_dimensions_use_the_tree():
    rng = np.random.default_rng(0)
    flat, basis = rng.random((17_000, 2)), np.linalg.qr(rng.normal(size=(30, 2)))[0].T
    assert Search.of_source(as_source(flat @ basis, "euclidean", Job()), 8, Job(), True)[0].walks
    naive.assert_same_tree(fastclust.ward(flat @ basis), fastclust.ward(flat))


def test_ward_is_exact_on_duplicates_and_offsets():
    X = make("duplicates", 3000, 3).round(3) + 1e12
    Z = fastclust.linkage_vector(X, "ward")
    assert np.count_nonzero(Z[:, 2] == 0) == len(X) - len(np.unique(X, axis=0))
    np.testing.assert_allclose(Z[:, 2], hierarchy.ward(X)[:, 2], rtol=1e-10)


def by_definition(method, A, B):
    if method in ("ward", "centroid"):
        factor = 2 * len(A) * len(B) / (len(A) + len(B)) if method == "ward" else 1
        return factor**0.5 * np.linalg.norm((A - A[0]).mean(axis=0) - (B - A[0]).mean(axis=0))
    return {"single": np.min, "complete": np.max, "average": np.mean}[method](cdist(A, B))


@pytest.mark.parametrize("kind", ["blobs", *AWKWARD])
@pytest.mark.parametrize("method", ["single", "ward", "centroid", "average", "complete"])
def test_sampled_merges_of_large_trees(method, kind):
    """Each is as high as the definition says, and no third cluster was closer to either part."""
    n = 70_000 if method in ("single", "ward", "centroid") else 21_000
    X = make(kind, n, 2)
    Z = fastclust.linkage(X, method)
    assert hierarchy.is_valid_linkage(Z)
    assert Z[-1, 3] == n
    rng = np.random.default_rng(0)
    order = fastclust.leaves_list(Z)
    size, first = np.concatenate([np.ones(n, int), Z[:, 3].astype(int)]), np.zeros(2 * n - 1, int)
    for node, (a, b) in zip(range(2 * n - 2, 0, -1), Z[::-1, :2].astype(int).tolist()):
        first[a], first[b] = first[node], first[node] + size[a]
    merged_at = np.full(2 * n - 1, n)
    merged_at[Z[:, :2].astype(int)] = np.arange(n - 1)[:, None]

    def members(node):
        return X[order[first[node] : first[node] + size[node]]]

    slack = 1e-12 * Z[:, 2].max()
    for row in rng.choice(np.flatnonzero(Z[:, 3] <= 1000)[-n // 2 :], 12):
        A, B = (members(int(node)) for node in Z[row, :2])
        assert by_definition(method, A, B) == pytest.approx(Z[row, 2], abs=slack)
        live = np.flatnonzero(merged_at[: n + row] > row)
        for other in live[cdist(A[:1], X[order[first[live]]])[0].argsort()[:5]]:
            assert by_definition(method, A, members(other)) >= Z[row, 2] - slack


def test_ward_heights_add_up_to_the_sum_of_squares():
    X = make("gaussian", 200_000, 2)
    Z = fastclust.ward(X)
    assert (Z[:, 2] ** 2).sum() / 2 == pytest.approx(((X - X.mean(axis=0)) ** 2).sum(), rel=1e-12)


@pytest.mark.parametrize("method", ["single", "average"])
def test_mahalanobis_in_many_columns(method):
    """Its whitened rows come from NumPy in Fortran order."""
    X = make("gaussian", 2100, 30)
    Z = fastclust.linkage(X, method, "mahalanobis", ties="any")
    naive.assert_same_tree(Z, hierarchy.linkage(pdist(X, "mahalanobis"), method), 1e-10)


def test_a_kernel_refuses_to_load_vectors_across_strides():
    @kernel
    def first_vector(rows):
        return total(load(rows[0], 0))

    with pytest.raises(TypeError, match="C-contiguous"):
        first_vector(np.asfortranarray(np.ones((8, 8))))
