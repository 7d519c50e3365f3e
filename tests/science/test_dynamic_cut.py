import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import fastclust
from fastclust._flat.dynamic import assign
from fastclust.reference.strategies import make, observations
from tests.science.values import R

pytestmark = pytest.mark.filterwarnings("ignore::fastclust.ClusterWarning")


def from_r(tree):
    """Tied tables have many trees, so the cut is given R's."""
    merge, n = np.array(tree["merge"]), len(tree["height"]) + 1
    nodes = np.where(merge < 0, -merge - 1, merge + n - 1)
    return np.column_stack((nodes, tree["height"], np.zeros(n - 1)))


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize("shape", R["cuts"])
def test_labels_are_rs(shape, stored):
    X, trees = np.array(R["cuts"][shape]["x"]), R["cuts"][shape]["trees"]
    y = fastclust.pdist(X) if stored else X
    for case in R["cuts"][shape]["cases"]:
        Z = from_r(trees[case["method"]]) if trees else fastclust.linkage(X, case["method"])
        options = {key: case[key] for key in ("min_size", "deep_split")}
        assert fastclust.dynamic_cut(Z, y, **options).tolist() == case["pam"]
        assert fastclust.dynamic_cut(Z, y, pam=False, **options).tolist() == case["no_pam"]


@given(X=observations(), min_size=st.integers(1, 12), deep_split=st.floats(0, 4))
def test_the_second_stage_only_adds_to_clusters_that_are_large_enough(X, min_size, deep_split):
    Z, options = fastclust.linkage(X, "average"), {"min_size": min_size, "deep_split": deep_split}
    cores, labels = (fastclust.dynamic_cut(Z, X, pam=pam, **options) for pam in (False, True))
    assert (np.bincount(cores)[1:] >= min_size).all()
    assert (np.diff(np.bincount(labels)[1:]) <= 0).all()
    assert len(set(zip(cores[cores > 0], labels[cores > 0]))) == cores.max() == labels.max()


def test_blocks_threads_scale_flips_and_sparse_rows_change_nothing(monkeypatch):
    X = make("gaussian", 900, 3)
    Z = fastclust.linkage(X, "average")
    expected = fastclust.dynamic_cut(Z, X, workers=1)
    assert (expected != fastclust.dynamic_cut(Z, X, pam=False)).any()
    monkeypatch.setattr(assign, "_STRAYS", 3)
    monkeypatch.setattr(assign, "_CELLS", 1)
    for tree, y in [
        (Z, sparse.csr_array(X)),
        (Z[:, [1, 0, 2, 3]], X),
        (Z * [1, 1, 2.0**700, 1], X * 2.0**700),
    ]:
        np.testing.assert_array_equal(fastclust.dynamic_cut(tree, y, workers=3), expected)


@pytest.mark.parametrize(
    ("method", "rows", "options", "cause"),
    [
        ("centroid", 60, {}, "never fall"),
        ("average", 59, {}, "60 leaves, but the data has 59"),
        ("average", 60, {"deep_split": 5}, "from 0 to 4"),
        ("average", 60, {"min_size": 0}, "at least 1"),
    ],
)
def test_bad_input(method, rows, options, cause):
    X = make("gaussian", 60, 9)
    with pytest.raises(ValueError, match=cause):
        fastclust.dynamic_cut(fastclust.linkage(X, method), X[:rows], **options)


def test_the_trees_metric_must_be_repeated():
    X = make("blobs", 60, 9)
    with pytest.raises(ValueError, match="same y and metric"):
        fastclust.dynamic_cut(fastclust.linkage(X, "average", "correlation"), X)
