"""The engines that keep no full matrix, called directly at sizes where oracles are quick."""

import numpy as np
import pytest
from hypothesis import given
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist

import fastclust
from fastclust import reference
from fastclust._agglomerate.choose import sparse_merges
from fastclust._agglomerate.margin import IGNORE_TIES, ROUNDING, Tied
from fastclust._agglomerate.merges import to_linkage
from fastclust._agglomerate.rules import METHODS
from fastclust._agglomerate.sparse import survivors
from fastclust._distance.inputs import as_input, to_source
from fastclust._neighbors.centres import as_centres
from fastclust._neighbors.search import arrange
from fastclust._runtime.job import Job
from fastclust.reference.strategies import AWKWARD, CONTINUOUS, WIDE, make
from fastclust.reference.strategies import observations as tables
from tests import naive
from tests.strategies import SAME_ROUNDING

pytestmark = pytest.mark.filterwarnings("ignore:.*symmetric non")

CASES = [
    *((method, "euclidean") for method in [*naive.METHODS, "ward.D"]),
    *((method, "precomputed") for method in ["single", "complete", "average", "weighted", "ward"]),
    *((method, "cosine") for method in ["single", "complete", "average"]),
    ("average", "sqeuclidean"),
    ("single", "cityblock"),
    ("weighted", "cityblock"),
]
each_case = pytest.mark.parametrize(("method", "metric"), CASES)


def run(X, method, metric, margin, workers=1):
    """The tree, and the distances and rule under which SciPy should agree with it."""
    y = pdist(X, metric.replace("precomputed", "euclidean"))
    power = 2 if METHODS[method].geometric else 1
    source = to_source(*as_input(y if metric == "precomputed" else X, metric), Job(), power=power)
    Z = to_linkage(sparse_merges(source, METHODS[method], margin, Job(workers)))
    Z[:, 2] *= 2.0 ** (source.exponent / 2 if method == "ward.D" else source.exponent)
    return (Z, np.sqrt(y), "ward") if method == "ward.D" else (Z, y, method)


@each_case
@given(X=tables(CONTINUOUS, max_rows=300, columns=(3, 4, 9, 33)))
def test_continuous_data_never_gives_up(method, metric, X):
    Z, y, rule = run(X, method, metric, ROUNDING)
    naive.assert_same_tree(Z, hierarchy.linkage(y, rule))


@pytest.mark.skipif(not SAME_ROUNDING, reason="SciPy's ties depend on the processor")
@each_case
@given(X=tables(AWKWARD + WIDE, max_rows=40))
def test_awkward_data_gives_scipys_tree_or_gives_up(method, metric, X):
    try:
        Z, y, rule = run(X, method, metric, ROUNDING)
    except Tied:
        return
    naive.assert_same_tree(Z, hierarchy.linkage(y, rule), rounding=1e-14 * (metric == "cosine"))


@each_case
@given(X=tables(AWKWARD, max_rows=150))
def test_ignoring_ties_still_merges_a_closest_pair(method, metric, X):
    assert_legal_ignoring_ties(method, metric, X)


@each_case
@given(X=tables(WIDE, max_rows=150))
def test_every_height_is_accurate_relative_to_itself(method, metric, X):
    assert_legal_ignoring_ties(method, metric, X)


def assert_legal_ignoring_ties(method, metric, X):
    Z, y, rule = run(X, method, metric, IGNORE_TIES)
    if metric == "cosine":  # its rounding is absolute, so lift every distance clear of that
        Z[:, 2], y = Z[:, 2] + 1e-5, y + 1e-5
    reference.check_linkage(Z, y, rule, atol=0)


@each_case
@pytest.mark.parametrize(("kind", "d"), [("blobs", 8), ("grid", 8), ("gaussian", 40)])
def test_threads_change_nothing(method, metric, kind, d):
    X = make(kind, 1300, d)
    one, three = (run(X, method, metric, IGNORE_TIES, workers)[0] for workers in (1, 3))
    np.testing.assert_array_equal(one, three)


@pytest.mark.parametrize("method", ["single", "ward"])
def test_ties_in_single_linkage_and_one_duplicate_keep_the_fast_path(method):
    X = make("gaussian", 500, 3)
    X = np.vstack([X, X[:40]]).round(1) if method == "single" else np.vstack([X, X[77]])
    Z, y, _ = run(X, method, "euclidean", ROUNDING)
    naive.assert_same_tree(Z, hierarchy.linkage(y, method))


@pytest.mark.parametrize("limits", [{"_MOST_STORED": 20}, {"_DENSE_BELOW": 2}])
@pytest.mark.parametrize("method", ["complete", "average", "weighted", "ward.D", "ward"])
def test_passes_repeat_on_the_survivors(monkeypatch, method, limits):
    for name, value in limits.items():
        monkeypatch.setattr(survivors, name, value)
    X = make("gaussian", 1500, 12)
    for metric in "cityblock", "precomputed":
        Z, y, rule = run(X, method, metric, ROUNDING)
        naive.assert_same_tree(Z, hierarchy.linkage(y, rule))
    reference.check_linkage(*run(make("grid", 400, 5), method, "cityblock", IGNORE_TIES), atol=0)


def test_many_columns_with_few_dimensions_use_the_tree():
    rng = np.random.default_rng(0)
    flat, basis = rng.random((17_000, 2)), np.linalg.qr(rng.normal(size=(30, 2)))[0].T
    assert arrange(as_centres(flat @ basis), 8, Job()).prunes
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
