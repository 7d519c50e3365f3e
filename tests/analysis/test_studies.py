from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

import fastclust as fc

X = np.random.default_rng(0).normal(size=(30, 5)) * [1, 2, 3, 4, 5]


def test_average_linkage_fits_the_ceramics_best():
    table = pd.read_csv(Path(__file__).parents[2] / "examples/ceramics.csv", index_col=0)
    found = fc.compare_linkages(np.log10(table.drop(columns="Site")))
    frame = found.to_frame()
    assert found.best == ("manhattan", "average")
    assert set(frame.idxmax(axis=1)) == {"average"}
    assert frame["average"].round(4).tolist() == [0.9458, 0.8916, 0.9614, 0.6709]


@pytest.mark.parametrize("metric", ["cosine", lambda u, v: np.abs(u - v).max()])
def test_one_method_and_one_metric(metric):
    found, d = fc.compare_linkages(X, "complete", metric), pdist(X, metric)
    assert_allclose(found.correlations, [[hierarchy.cophenet(hierarchy.complete(d), d)[0]]])
    assert found.best == (metric, "complete")


@pytest.mark.parametrize(("n", "included"), [(4, False), (6, False), (7, True)])
def test_mahalanobis_needs_enough_rows_to_tell_distances_apart(n, included):
    assert ("mahalanobis" in fc.compare_linkages(X[:n]).metrics) == included


def test_an_undefined_correlation_is_never_the_best():
    found = fc.compare_linkages([[0], [1], [2], [3]], ["single", "complete"], "euclidean")
    assert np.isnan(found.correlations[0, 0]) and found.best == ("euclidean", "complete")


@pytest.mark.parametrize("scale", [False, True])
def test_all_components_change_nothing(scale):
    found = fc.pca_effect(X, k=4, rule=5, scale=scale)
    assert list(found) == ["single", "complete", "average", "centroid", "median", "ward"]
    for method in found:
        effect, Z = found[method], hierarchy.linkage(X / X.std(axis=0, ddof=1) ** scale, method)
        assert_allclose(effect.full_tree, Z)
        assert_allclose(effect.pca_tree, Z)
        assert effect.sizes_full == effect.sizes_pca == tuple(np.bincount(fc.cutree(Z, 4))[1:])
    assert_allclose(found.to_frame().loc[:, "tree_correlation":"fowlkes_mallows"], 1)


def test_rules_choose_the_components():
    fit = fc.pca(X, scale=True)
    assert fc.pca_effect(X, rule="kaiser", methods="ward").n_components == fit.choose("kaiser")
    assert fc.pca_effect(X, threshold=0.01, methods="ward").n_components == 1


def test_sizes_show_that_only_outliers_were_split_off():
    effect = fc.pca_effect(np.vstack((X, [90] * 5, [-90] * 5)), methods=["average"])["average"]
    assert effect.fowlkes_mallows == 1
    assert effect.sizes_full == effect.sizes_pca == (30, 1, 1)


@pytest.mark.parametrize("n", range(9, 15))
def test_equal_rows_tie_in_both_trees(n):
    table = np.tile(np.random.default_rng(n).normal(size=(n, 23)), (3, 1))
    effect = fc.pca_effect(table, rule=n - 1, methods="average")["average"]
    assert (effect.pca_tree[:, 2] == 0).sum() == 2 * n


@pytest.mark.parametrize(
    ("function", "table", "options", "message"),
    [
        (fc.compare_linkages, X[:2], {}, "at least 3 rows"),
        (fc.compare_linkages, np.ones((9, 2)), {}, "equally far apart"),
        (fc.compare_linkages, X * np.nan, {}, "row 0, column 0"),
        (fc.compare_linkages, X, {"methods": []}, "methods is empty"),
        (fc.compare_linkages, X, {"metrics": []}, "metrics is empty"),
        (fc.compare_linkages, X, {"methods": ["pam"]}, "pam"),
        (fc.compare_linkages, X, {"metrics": ["taxi"]}, "taxi"),
        (fc.pca_effect, X * np.nan, {}, "row 0, column 0"),
        (fc.pca_effect, X * [1, 0, 1, 1, 1], {}, "Column 1 is constant"),
        (fc.pca_effect, X, {"k": 1}, "k must be between 2 and 29"),
        (fc.pca_effect, X, {"k": 30}, "k must be between 2 and 29"),
        (fc.pca_effect, X, {"rule": 6}, "components must be between 1 and 5"),
        (fc.pca_effect, X, {"rule": "best"}, "Unknown rule"),
    ],
)
def test_bad_input(function, table, options, message):
    with pytest.raises(ValueError, match=message):
        function(table, **options)


@pytest.mark.parametrize("metrics", [None, ["euclidean", "manhattan", "cosine"]])
def test_a_table_is_converted_once_for_all_metrics_of_numbers(metrics):
    class Counted:
        conversions = 0

        def __array__(self, dtype=None, copy=None):
            self.conversions += 1
            return np.random.default_rng(0).random((12, 3))

    fc.compare_linkages(table := Counted(), "average", metrics)
    assert table.conversions == 1


@pytest.mark.parametrize("method", ["centroid", "median"])
def test_stored_distances_are_compared_with_rs_centroid_and_median(method):
    y = pdist(np.random.default_rng(0).random((12, 3)))
    found = fc.compare_linkages(fc.squareform(y), method, "precomputed")
    assert_allclose(found.trees["precomputed", method], fc.hclust(y, method))
