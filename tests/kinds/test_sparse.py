"""Sparse rows equal their dense copy, and sparse distances the filled matrix."""

import tracemalloc
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import fastclust
from fastclust import reference
from fastclust._agglomerate.graph import rounds
from fastclust.reference.strategies import make, sparse_distances
from tests.engines import traced
from tests.naive import assert_same_tree
from tests.strategies import SAME_ROUNDING

pytestmark = pytest.mark.filterwarnings("ignore::fastclust.ClusterWarning")
METRICS = ["cosine", "euclidean", "sqeuclidean", "cityblock", "jaccard"]


@st.composite
def sparse_tables(draw):
    kind = draw(st.sampled_from(["gaussian", "grid", "duplicates", "tight", "magnitudes"]))
    n, d, seed = (
        draw(st.integers(2, 60)),
        draw(st.sampled_from([1, 6, 31])),
        draw(st.integers(0, 99)),
    )
    X = make(kind, n, d, seed)
    kept = np.sin(X.round(3) * 1e4 + np.arange(d)) > draw(st.sampled_from([-0.5, 0.7]))
    kept[~kept.any(axis=1), 0] = True
    kept[0, 0] |= n == d  # a square with an empty diagonal would be taken for distances
    return X * kept


@pytest.mark.parametrize("metric", METRICS)
@given(X=sparse_tables())
def test_distances_are_those_of_the_dense_copy_to_the_last_bit(metric, X):
    found = fastclust.pdist(sparse.csr_array(X), metric)
    np.testing.assert_array_equal(found, fastclust.pdist(X, metric))


@pytest.mark.parametrize(
    ("method", "metric"),
    [
        ("ward", "euclidean"),
        ("median", "euclidean"),
        *((m, k) for m in ("single", "average") for k in METRICS),
    ],
)
@given(X=sparse_tables())
def test_trees(method, metric, X):
    with traced(small_inputs_too=True):
        some = fastclust.linkage(sparse.csr_array(X), method, metric, ties="any")
        scipys = fastclust.linkage(sparse.csr_array(X), method, metric)
    y = fastclust.pdist(X, metric)
    reference.check_linkage(some, y, method, atol=1e-14 if metric == "cosine" else None)
    assert_same_tree(scipys, fastclust.linkage(y, method))


def documents(n, words=3000, seed=0):
    rng = np.random.default_rng(seed)
    used = (words * rng.random((n, 5)) ** 2).astype(int)
    entries = np.ones(used.size), (np.arange(n).repeat(5), used.ravel())
    counts = sparse.coo_array(entries, (n, words))
    return sparse.csr_array(counts * np.log(2 + np.arange(words)))


@pytest.mark.skipif(not SAME_ROUNDING, reason="SciPy's ties depend on the processor")
@pytest.mark.parametrize(
    ("method", "metric"), [("average", "cosine"), ("single", "cosine"), ("ward", "euclidean")]
)
def test_documents_that_mostly_share_no_word(method, metric):
    X = documents(2600, 400)
    y = pdist(X.toarray(), metric)
    assert_same_tree(fastclust.linkage(X, method, metric), hierarchy.linkage(y, method))
    with traced() as trace:
        Z = fastclust.linkage(X, method, metric, ties="any")
    assert "matrix" not in trace.ran
    reference.check_linkage(Z, y, method, atol=1e-14)


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil", "dok", "bsr", "dia"])
@pytest.mark.parametrize("kind", [np.float32, np.uint8, bool])
@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
def test_any_format_and_type(form, kind):
    X = np.maximum(make("grid", 20, 9) - 2, 0).astype(kind)
    for matrix in sparse.csr_array(X).asformat(form), sparse.csr_matrix(X).asformat(form):
        np.testing.assert_array_equal(fastclust.linkage(matrix, "ward"), fastclust.ward(X))


def test_repeated_entries_add_up_stored_zeros_go_and_the_input_stays():
    X = sparse.csr_array(([1.0, 2, 0, 3, 4], [1, 1, 0, 1, 0], [0, 3, 5]), shape=(2, 2))
    assert fastclust.pdist(X, "cityblock") == 4 and fastclust.pdist(X, "jaccard") == 0.5
    assert X.data.tolist() == [1, 2, 0, 3, 4]


def test_many_columns_cost_nothing():
    X = documents(300, 10**9 // 10**6)
    wide = sparse.csr_array((X.data, X.indices.astype(np.int64) * 10**6, X.indptr), (300, 10**9))
    fastclust.linkage(X, "ward")
    tracemalloc.start()
    Z = fastclust.linkage(wide, "ward")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e7
    np.testing.assert_array_equal(Z, fastclust.linkage(X, "ward"))


@pytest.mark.parametrize("scale", [2.0**-600, 2.0**600])
def test_extreme_scales(scale):
    X = documents(40, 30)
    for metric, degree in ("euclidean", 1), ("cosine", 0):
        found = fastclust.pdist(X * scale, metric)
        np.testing.assert_array_equal(found, fastclust.pdist(X, metric) * scale**degree)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "correlation"}, "correlation metric does not take sparse rows"),
        ({"metric": "cosine"}, "Row 1 is all zero"),
        ({"metric_params": {"w": [1, 1]}}, "no argument 'w'"),
        ({"missing": "pairwise"}, "does not go with sparse rows"),
        ({"metric": lambda u, v: 1.0}, "does not go with sparse rows"),
        ({"absent": 1}, 'absent is for a sparse matrix of distances, with metric="precomputed"'),
    ],
)
def test_what_sparse_rows_refuse(options, message):
    with pytest.raises(ValueError, match=message):
        fastclust.linkage(sparse.csr_array([[1, 0], [0, 0], [0, 2]]), **options)


def test_sparse_rows_must_be_finite_and_distances_get_a_warning():
    with pytest.raises(ValueError, match="nan at row 1, column 0"):
        fastclust.linkage(sparse.csr_array([[1, 0], [np.nan, 0]]))
    with pytest.warns(fastclust.ClusterWarning, match="absent"):
        fastclust.linkage(sparse.csr_array(np.eye(4, k=1)), metric="jaccard")


def matrix_of(n, pairs, values):
    return sparse.coo_array((values, tuple(np.reshape(pairs, (-1, 2)).T)), (n, n))


@pytest.mark.parametrize("method", ["single", "complete", "average", "weighted"])
@given(graph=sparse_distances(), weighted=st.booleans(), fair_share=st.sampled_from([0.03, 0.3, 1]))
def test_sparse_distances(method, graph, weighted, fair_share):
    n, pairs, values, absent = graph
    weights = {"sample_weight": np.arange(n) % 3 + 1 if weighted else None}
    with traced() as trace, mock.patch.multiple(rounds, _FAIR_SHARE=fair_share, _OVERHEAD=0):
        Z = fastclust.linkage(
            matrix_of(n, pairs, values), method, "precomputed", absent=absent, **weights
        )
    assert trace.ran == ["sparse"]
    reference.check_linkage(Z, reference.filled_distances(*graph), method, **weights)


@pytest.mark.parametrize("method", ["ward", "centroid", "flexible"])
@pytest.mark.parametrize("n", [40, 2600])
def test_other_methods_read_the_filled_matrix(method, n):
    pairs = np.column_stack((np.arange(n - 3), np.arange(3, n)))
    values = np.random.default_rng(0).random(n - 3)
    Z = fastclust.linkage(matrix_of(n, pairs, values), method, "precomputed", absent=2, ties="any")
    reference.check_linkage(Z, reference.filled_distances(n, pairs, values, 2), method)


@pytest.mark.parametrize("method", ["average", "weighted", "complete"])
def test_hubs_that_take_in_more_leaves_than_a_mass_could_double_for(method):
    n, rng = 1500, np.random.default_rng(0)
    pairs = np.array(
        [(hub, leaf) for hub in range(2) for leaf in range(2, n)]
        + [(i, i + 1) for i in range(2, n - 1)]
    )
    values = np.concatenate((rng.random(2 * n - 4) * 0.9, np.linspace(0.1, 0.2, n - 3)))
    Z = fastclust.linkage(matrix_of(n, pairs, values), method, "precomputed", absent=1)
    reference.check_linkage(Z, reference.filled_distances(n, pairs, values, 1), method)


def test_a_band_that_one_cluster_eats_along_under_weighted_linkage():
    n = 700
    pairs = np.array([(i, j) for j in range(n) for i in range(j) if j - i < 150 or i == 0])
    values = 1 + pairs[:, 1] / n + np.random.default_rng(0).random(len(pairs)) * 1e-5
    values = np.where(pairs[:, 0] < pairs[:, 1] - 1, values, values + 1e-3)
    Z = fastclust.linkage(matrix_of(n, pairs, values), "weighted", "precomputed", absent=2.01)
    reference.check_linkage(Z, reference.filled_distances(n, pairs, values, 2.01), "weighted")
    depth = np.zeros(2 * n - 1)
    for row, (a, b) in enumerate(Z[:, :2].astype(int)):
        depth[n + row] = max(depth[a], depth[b]) + 1
    assert depth[-1] > 210


def test_one_triangle_or_both_and_a_stored_zero():
    y = pdist(make("gaussian", 12, 2))
    y[5] = 0
    expected, (i, j) = fastclust.average(y), np.triu_indices(12, 1)
    both = sparse.coo_array((np.r_[y, y * (1 + 1e-12), 0], (np.r_[i, j, 3], np.r_[j, i, 3])))
    for G in both, both.tocsr(), sparse.coo_array((y, (j, i)), (12, 12)).tocsc():
        assert_same_tree(fastclust.linkage(G, "average", "precomputed", absent=9), expected)


@pytest.mark.parametrize(
    ("entries", "absent", "message"),
    [
        ([(0, 1, 1)], None, "absent="),
        ([(0, 1, 1)], np.inf, "absent must be a finite"),
        ([(0, 1, 1), (1, 2, 3)], 2, r"rows 1 and 2 is 3\.0, which is more than absent=2"),
        ([(0, 1, 1), (0, 1, 1)], 2, "row 0 to row 1 is stored twice"),
        ([(0, 1, 1), (1, 0, 1.5)], 2, r"rows 0 and 1 is stored as both 1\.0 and 1\.5"),
        ([(0, 1, -1)], 2, "must not be negative"),
        ([(0, 1, np.nan)], 2, "finite"),
        ([(0, 1, 1), (2, 2, 1)], 2, "zero diagonal, but row 2"),
    ],
)
def test_bad_sparse_distances(entries, absent, message):
    table = np.array(entries, float)
    G = matrix_of(3, table[:, :2].astype(int), table[:, 2])
    with pytest.raises(ValueError, match=message):
        fastclust.linkage(G, "average", "precomputed", absent=absent)


def test_formats_that_pad_with_zeros_and_oblongs_are_refused():
    G = sparse.csr_array(squareform([1.0, 0, 2]))
    for matrix, message in (G.tobsr(), "padded"), (G.todia(), "padded"), (G[:2], "square"):
        with pytest.raises(ValueError, match=message):
            fastclust.linkage(matrix, "average", "precomputed", absent=3)


def test_a_float32_copy_of_absent_is_absent():
    G = sparse.coo_array((np.float32([0.25, 0.3]), ([0, 1], [1, 2])), (3, 3))
    assert fastclust.linkage(G, "single", "precomputed", absent=0.3)[:, 2].tolist() == [0.25, 0.3]
