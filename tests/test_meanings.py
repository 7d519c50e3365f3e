"""Input that would give a wrong answer if it were read only as an array of numbers."""

import io
import warnings

import fastcluster
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from Bio import Phylo
from matplotlib import pyplot
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import fastclust
from fastclust.estimators import AgglomerativeClustering, FeatureAgglomeration
from fastclust.reference.strategies import make
from tests import naive

CODES, SIZES = [1, 30, 2, 30], [0.5, 1.5, 4.0, 9.0]
CODED = pd.DataFrame({"size": SIZES, "site": pd.Categorical(CODES)})
TAKE_TABLES = {
    "linkage": fastclust.linkage,
    "linkage_vector": fastclust.linkage_vector,
    "fclusterdata": lambda X: fastclust.fclusterdata(X, 1),
    "pdist": fastclust.pdist,
    "diana": fastclust.diana,
    "pca": fastclust.pca,
    "standardize": fastclust.standardize,
    "kmeans": lambda X: fastclust.kmeans(X, 2),
    "silhouette": lambda X: fastclust.silhouette(X, [0, 0, 1, 1]),
    "choose_k": lambda X: fastclust.choose_k(X, "elbow"),
    "compare_linkages": fastclust.compare_linkages,
    "mahalanobis_outliers": fastclust.mahalanobis_outliers,
    "AgglomerativeClustering": AgglomerativeClustering().fit,
    "FeatureAgglomeration": FeatureAgglomeration(1).fit,
}


@pytest.mark.parametrize("name", TAKE_TABLES)
def test_category_codes_are_not_quantities(name):
    with pytest.raises(ValueError, match="'site'"):
        TAKE_TABLES[name](CODED)


@pytest.mark.parametrize(
    "frame",
    [
        CODED.assign(site=pd.Categorical(CODES, ordered=True)),
        CODED.assign(site=pd.Categorical(map(str, CODES))),
        CODED.assign(site=pd.to_datetime(CODES)),
        pl.DataFrame({"size": SIZES, "site": CODES}).cast({"site": pl.Date}),
        pl.DataFrame({"size": SIZES, "site": map(str, CODES)}).cast({"site": pl.Categorical}),
        pa.Table.from_pandas(CODED),
    ],
)
def test_nor_are_those_of_any_library_or_dates(frame):
    with pytest.raises(ValueError, match="'site'"):
        fastclust.linkage(frame)


def test_hamming_distance_only_compares_categories():
    expected = pdist(CODED.to_numpy(float), "hamming")
    np.testing.assert_array_equal(fastclust.pdist(CODED, "matching"), expected)
    naive.assert_same_tree(fastclust.linkage(CODED, metric="hamming"), hierarchy.linkage(expected))


FRAME = pd.DataFrame(make("blobs", 12, 3), list("abcdefghijkl"), list("xyz"))
LABELS = pd.Series([0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3], FRAME.index)
SHUFFLED = LABELS.iloc[np.random.default_rng(0).permutation(12)]


@pytest.mark.parametrize("name", ["adjusted_rand", "fowlkes_mallows", "is_isomorphic"])
def test_series_are_matched_by_name(name):
    compare = getattr(fastclust, name)
    assert compare(LABELS, SHUFFLED) == compare(SHUFFLED, LABELS) == 1
    by_position = compare(LABELS, SHUFFLED.to_numpy())
    assert by_position < 1
    assert compare(LABELS, SHUFFLED.reset_index(drop=True)) == by_position


def test_a_frame_and_a_series_are_matched_by_name():
    expected = fastclust.silhouette(FRAME, LABELS).to_frame()
    pd.testing.assert_frame_equal(fastclust.silhouette(FRAME, SHUFFLED).to_frame(), expected)
    w = pd.Series({"z": 3.0, "x": 1.0, "y": 2.0})
    np.testing.assert_allclose(fastclust.pdist(FRAME, w=w), pdist(FRAME, w=[1.0, 2, 3]))
    VI = pd.DataFrame(np.diag(w), w.index, w.index)
    np.testing.assert_allclose(fastclust.pdist(FRAME, "mahal", VI=VI), pdist(FRAME, w=[1.0, 2, 3]))


def test_the_columns_of_distances_are_matched_to_their_rows():
    matrix = pd.DataFrame(squareform(pdist(FRAME)), FRAME.index, FRAME.index)
    Z = fastclust.linkage(matrix[SHUFFLED.index], "average", "precomputed")
    naive.assert_same_tree(Z, hierarchy.linkage(FRAME, "average"))


def test_repeated_names_match_only_in_the_same_order():
    labels = pd.Series([0, 1, 1, 2], list("aabc"))
    assert fastclust.adjusted_rand(labels, labels.copy()) == 1
    with pytest.raises(ValueError, match="'a' is used twice"):
        fastclust.adjusted_rand(labels, labels[::-1])


@pytest.mark.parametrize(
    "call",
    [
        lambda G: fastclust.linkage(G, metric="precomputed"),
        lambda G: fastclust.linkage_vector(G, metric="precomputed"),
        AgglomerativeClustering(metric="precomputed", linkage="average").fit,
        fastclust.hclust,
        fastclust.linkage,
        fastclust.squareform,
    ],
)
def test_sparse_distances_get_no_advice_that_makes_absent_pairs_identical(call):
    with pytest.raises(ValueError, match="absent pair") as error:
        call(sparse.csr_array(np.eye(4, k=1)))
    assert "toarray" not in str(error.value)


def test_distances_from_vectors_once_stored_as_float16():
    E = make("gaussian", 60, 32)
    E = (E / np.linalg.norm(E, axis=1, keepdims=True)).astype(np.float16).astype(np.float32)
    matrix = 1 - E @ E.T
    assert matrix.diagonal().min() < -1e-5 < 1e-5 < matrix.diagonal().max()
    expected = hierarchy.linkage(squareform(matrix.astype(float), checks=False), "average")
    naive.assert_same_tree(fastclust.linkage(matrix, "average", "precomputed"), expected)
    with pytest.warns(fastclust.ClusterWarning, match="uncondensed distance matrix"):
        fastclust.linkage(matrix)


@pytest.mark.parametrize(
    ("cell", "value", "cause"),
    [((0, 1), -5, "negative"), ((0, 1), 7, "symmetric"), ((0, 0), 1, "zero diagonal")],
)
@pytest.mark.parametrize("never", [1e6, 1e300])
def test_a_huge_distance_excuses_no_error(never, cell, value, cause):
    matrix = squareform([10, 11, never, 1, never, never])
    matrix[cell] = value
    with pytest.raises(ValueError, match=cause):
        fastclust.linkage(matrix, metric="precomputed")


@pytest.mark.parametrize(
    "compare", [np.corrcoef, np.cov, lambda X: 100 / (1 + squareform(pdist(X)))]
)
@pytest.mark.parametrize("name", ["linkage", "linkage_vector", "fclusterdata", "diana"])
def test_similarities_given_as_observations_are_pointed_out(name, compare):
    with pytest.warns(fastclust.ClusterWarning, match="1 - r"):
        TAKE_TABLES[name](compare(make("gaussian", 9, 20)))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["gaussian", "grid", "equal", "offset", "outlier", "extreme cell"])
def test_square_observations_are_not(kind):
    assert len(fastclust.linkage(make(kind, 9, 9))) == len(fastclust.linkage(np.eye(9))) == 8
    assert len(fastclust.linkage([[1, 2, 3], [2, 3, 4], [3, 4, 5]])) == 2


def test_a_filter_for_scipys_warning_catches_ours_under_the_patch():
    with warnings.catch_warnings():
        warnings.simplefilter("error", hierarchy.ClusterWarning)
        with fastclust.patch_scipy(), pytest.raises(fastclust.ClusterWarning):
            hierarchy.linkage(squareform([1.0, 2, 3]))
    assert not issubclass(fastclust.ClusterWarning, hierarchy.ClusterWarning)


def test_one_row_gives_fastclusters_empty_tree():
    expected = fastcluster.linkage_vector([[1.0, 2]])
    np.testing.assert_array_equal(fastclust.linkage_vector([[1, 2]]), expected, strict=True)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "\t", "\u2028", "\x85"])
def test_newick_is_one_line(ending):
    text = fastclust.to_newick([[0, 1, 1, 2]], [f"two{ending}lines", "b"])
    assert len(text.splitlines()) == 1
    leaves = Phylo.read(io.StringIO(text), "newick").get_terminals()
    assert [leaf.name for leaf in leaves] == ["two lines", "b"]


def test_plots_match_a_series_to_a_frame_by_name():
    fit, (_, axes) = fastclust.pca(FRAME), pyplot.subplots(2, 2)
    for labels, (left, right) in zip((LABELS, SHUFFLED), axes):
        fastclust.plot.biplot(fit, labels, ax=left)
        fastclust.plot.distance_matrix(FRAME, labels=labels, ax=right)
    colours = [ax.collections[0].get_facecolors() for ax in axes[:, 0]]
    np.testing.assert_array_equal(*colours)
    first, second = ([text.get_text() for text in ax.get_yticklabels()] for ax in axes[:, 1])
    assert first == second != []
    pyplot.close("all")


def test_names_that_partly_agree_are_not_matched_by_position():
    with pytest.raises(ValueError, match="'z' has no match"):
        fastclust.adjusted_rand(LABELS, SHUFFLED.rename({"d": "z"}))
    assert fastclust.adjusted_rand(LABELS, LABELS.rename({"d": "z"})) == 1
    unnamed = (labels.rename({"d": np.nan}) for labels in (LABELS, SHUFFLED))
    assert fastclust.adjusted_rand(*unnamed) == 1


def test_row_numbers_that_could_follow_either_order_are_not_guessed():
    frame, labels = FRAME.reset_index(drop=True), LABELS.reset_index(drop=True)
    with pytest.raises(ValueError, match="either order"):
        fastclust.silhouette(frame[::-1], labels)
    expected = fastclust.silhouette(frame, labels).mean
    assert fastclust.silhouette(frame, labels[::-1]).mean == expected
    assert fastclust.silhouette(frame.set_axis(range(0, 24, 2)), labels).mean == expected


def test_distances_with_a_zero_diagonal_stay_as_they_are():
    matrix = pd.DataFrame(squareform(pdist(FRAME)), np.arange(12)[::-1])
    Z = fastclust.linkage(matrix, metric="precomputed")
    naive.assert_same_tree(Z, hierarchy.linkage(FRAME))


@pytest.mark.parametrize("y", [[-0.9, 0.1, 0.2, 999, 999, 0.3], [-50, 1, 2, 1e300, 2e300, 3]])
def test_outlying_distances_excuse_no_error(y):
    with pytest.raises(ValueError, match="negative"):
        fastclust.linkage(y)


def test_rounding_is_relative_to_the_distances():
    assert fastclust.linkage([-0.5, 700, 800, 900, 1000, 600])[0, 2] == 0


def test_categories_of_yes_and_no_are_presence():
    frame = pd.DataFrame(make("gaussian", 9, 5) > 0)
    Z = fastclust.linkage(frame.astype("category"), metric="jaccard")
    np.testing.assert_array_equal(Z, fastclust.linkage(frame, metric="jaccard"))
