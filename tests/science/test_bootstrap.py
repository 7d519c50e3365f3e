import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import fastclust
from fastclust._analysis.bootstrap import replicates, support
from fastclust._analysis.bootstrap.sums import as_sums, replicate_distances
from fastclust._runtime.job import Job
from fastclust._tree.tree import as_tree
from fastclust.reference.strategies import make, random_tree
from tests.kinds.test_incomplete import with_gaps
from tests.science.values import R

pytestmark = pytest.mark.filterwarnings("ignore::fastclust.ClusterWarning")
PVCLUST = R["support"]
SUMS = ["euclidean", "sqeuclidean", "cityblock", "cosine", "correlation"]


def leaves(Z):
    sets = [frozenset([leaf]) for leaf in range(len(Z) + 1)]
    for a, b in Z[:, :2].astype(int):
        sets.append(sets[a] | sets[b])
    return sets[len(Z) + 1 :]


def test_the_fit_of_pvclusts_counts_is_pvclusts():
    counts, scales = np.array(PVCLUST["counts"]), np.array(PVCLUST["scales"])
    bp, au = support.fit_scales(counts, np.full(10, 5000), scales)
    np.testing.assert_allclose([bp, au], [PVCLUST["bp"], PVCLUST["au"]], atol=1e-9)


def test_support_is_pvclusts_within_sampling_error():
    X = np.array([[np.nan if v == "NA" else v for v in row] for row in PVCLUST["x"]])
    found = fastclust.bootstrap(X, "average", "correlation", missing="pairwise", n_boot=5000, rng=0)
    np.testing.assert_allclose(found.tree[:, 2], PVCLUST["height"], rtol=1e-12)
    np.testing.assert_allclose(found.scales, PVCLUST["scales"])
    np.testing.assert_allclose(found.bp, PVCLUST["bp"], atol=0.012)
    assert (np.abs(found.au - PVCLUST["au"]) <= 5 * np.array(PVCLUST["se_au"])).all()
    same = type(found)(**vars(found) | {"au": np.array(PVCLUST["au"])})
    expected = [leaves(found.tree)[row - 1] for row in np.atleast_1d(PVCLUST["clusters"])]
    assert list(map(set, same.clusters(0.8))) == expected


@given(n=st.integers(2, 7), seed=st.integers(0, 999))
def test_a_cluster_counts_where_another_tree_has_the_same_leaves(n, seed):
    rng = np.random.default_rng(seed)
    Z, other = random_tree(rng, n), random_tree(rng, n)
    node = [*range(n), *map(min, leaves(other))]
    merges = np.array([[node[int(a)], node[int(b)], 0.0] for a, b in other[:, :2]])
    counts = np.zeros(n - 1, np.int64)
    replicates._count(replicates.clades_of(as_tree(Z)), merges, np.empty((4, n), np.int64), counts)
    assert counts.tolist() == [cluster in leaves(other) for cluster in leaves(Z)]


@pytest.mark.parametrize("metric", SUMS)
@given(n=st.integers(3, 9), count=st.integers(1, 20), gaps=st.sampled_from([0, 0.1]))
def test_sums_give_the_distances_of_the_drawn_columns(metric, n, count, gaps):
    X, rng = with_gaps(make("blobs", n, 40, count), gaps), np.random.default_rng(n)
    draws = rng.integers(40, size=(count, 50))
    times = np.array([np.bincount(drawn, minlength=40) for drawn in draws], float)
    expected = [fastclust.pdist(X[:, drawn], metric, missing="pairwise") for drawn in draws]
    found = replicate_distances(as_sums(X, metric), times, Job())
    np.testing.assert_allclose(found, expected, rtol=1e-11, atol=1e-13)


@pytest.mark.parametrize(
    ("method", "metric"),
    [("ward", "euclidean"), ("median", "euclidean"), ("single", "correlation")],
)
def test_sums_count_what_trees_of_the_drawn_columns_do(monkeypatch, method, metric):
    X = with_gaps(make("gaussian", 9, 30), 0.05)
    X[0, 0], X[1, 0] = 1e12, np.nan  # no correction for this gap would leave a digit
    options = {"n_boot": 70, "rng": 3, "missing": "pairwise"}
    quick = fastclust.bootstrap(X, method, metric, workers=1, **options)
    monkeypatch.setattr(support, "as_sums", lambda *_: None)
    plain = fastclust.bootstrap(X, method, metric, workers=3, **options)
    np.testing.assert_array_equal(quick.counts, plain.counts)
    assert 0 < quick.counts[0].sum() < 700 == quick.counts[-1].sum()


def test_other_kinds_of_rows():
    X, options = make("gaussian", 8, 20), {"n_boot": 20, "rng": 0}
    w, scaled = (
        np.arange(1.0, 21),
        fastclust.bootstrap(X / np.ptp(X, 0), metric="cityblock", **options),
    )
    for table, metric, params in [
        (sparse.coo_array(X / np.ptp(X, 0)), "cityblock", None),
        (X / np.ptp(X, 0) / w, "cityblock", {"w": w}),
        (pd.DataFrame(X), "gower", None),
    ]:
        found = fastclust.bootstrap(table, metric=metric, metric_params=params, **options)
        np.testing.assert_array_equal(found.counts, scaled.counts)


def test_replicates_without_a_tree_do_not_count():
    X = make("gaussian", 5, 20)
    X[0, 4:] = 0
    found = fastclust.bootstrap(X, metric="correlation", n_boot=100, rng=0)
    assert found.replicates[0] < 100 and (found.counts[-1] == found.replicates).all()
    X[0, 1:] = 0
    with pytest.raises(ValueError, match=r"% of the replicates.* Row 0 is constant"):
        fastclust.bootstrap(X, metric="correlation", n_boot=100, rng=0)


def test_a_middling_cluster_with_too_few_scales_is_not_called_certain():
    counts = np.array([[0, 50, 70, 100], [99, 99, 100, 100]])
    for found in support.fit_scales(counts, np.full(4, 100), np.arange(1, 5) / 3):
        assert found.tolist() == [0.55, 1]


@pytest.mark.parametrize(
    ("X", "options", "cause"),
    [
        ([1.0, 2, 3], {}, "cannot take distances"),
        (np.eye(5, 2), {}, "3 columns"),
        (np.eye(5, 4), {"n_boot": 0}, "n_boot"),
        (np.eye(5, 4), {"metric": "mahalanobis"}, "mahalanobis"),
    ],
)
def test_bad_input(X, options, cause):
    with pytest.raises(ValueError, match=cause):
        fastclust.bootstrap(X, **options)


def test_support_in_newick():
    Z = [[1, 2, 1, 2], [0, 3, 4, 3]]
    assert fastclust.to_newick(Z, support=[0.9876, 1]) == "(0:4.0,(1:1.0,2:1.0)0.988:3.0);"
    with pytest.raises(ValueError, match="2 values from 0 to 1"):
        fastclust.to_newick(Z, support=[98, 100])
