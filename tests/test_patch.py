import sys

import matplotlib.pyplot as plt
import numpy as np
import pytest
import seaborn
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from sklearn.cluster import AgglomerativeClustering

import fastclust

X = np.random.default_rng(0).normal(size=(30, 6))


@pytest.fixture
def calls(monkeypatch):
    """The names of the fastclust functions that were called."""
    names = []

    def spy(function):
        def recorded(*args, **options):
            names.append(function.__name__)
            return function(*args, **options)

        return recorded

    for name in ("linkage", "ward", "dendrogram"):
        monkeypatch.setattr(fastclust, name, spy(getattr(fastclust, name)))
    return names


def test_every_name_is_replaced_and_then_restored_even_after_an_error():
    before = dict(vars(hierarchy))
    with pytest.raises(KeyError), fastclust.patch_scipy():
        for name in [*hierarchy.__all__, "ClusterWarning"]:
            assert getattr(hierarchy, name) is getattr(fastclust, name)
        raise KeyError
    assert vars(hierarchy) == before


def test_a_plain_call_lasts_and_outlives_an_inner_patch():
    original, patch = hierarchy.linkage, fastclust.patch_scipy()
    try:
        with fastclust.patch_scipy():
            pass
        assert hierarchy.linkage is fastclust.linkage
    finally:
        patch.close()
    assert hierarchy.linkage is original


def test_seaborn_clustermap(calls, monkeypatch):
    monkeypatch.setitem(sys.modules, "fastcluster", None)  # seaborn would prefer it to SciPy
    expected = seaborn.clustermap(X)
    assert not calls
    with fastclust.patch_scipy():
        grid = seaborn.clustermap(X)
    plt.close("all")
    assert calls == ["linkage", "dendrogram"] * 2
    assert grid.data2d.equals(expected.data2d)
    assert_allclose(grid.dendrogram_row.linkage, expected.dendrogram_row.linkage, rtol=1e-12)
    assert grid.dendrogram_col.independent_coord == expected.dendrogram_col.independent_coord


@pytest.mark.parametrize(
    ("linkage", "metric"), [("ward", "euclidean"), ("average", "cosine"), ("complete", "l1")]
)
def test_scikit_learn(calls, linkage, metric):
    options = {"linkage": linkage, "metric": metric, "compute_distances": True}
    expected = AgglomerativeClustering(4, **options).fit(X)
    assert not calls
    with fastclust.patch_scipy():
        model = AgglomerativeClustering(4, **options).fit(X)
    assert calls == ["ward" if linkage == "ward" else "linkage"]
    assert_array_equal(model.labels_, expected.labels_)
    assert_array_equal(model.children_, expected.children_)
    assert_allclose(model.distances_, expected.distances_, rtol=1e-12)
