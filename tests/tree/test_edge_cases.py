"""Inputs on which SciPy is wrong or surprising, malformed trees, and very deep ones."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

import fastclust
from tests.tree.strategies import chain, points


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_leaf_ordering_is_optimal_at_any_scale(scale):
    X = np.array([[3, 0], [1, 6], [2, 4], [6, 6]])
    order = fastclust.leaves_list(fastclust.linkage(X * scale, "average", optimal_ordering=True))
    assert np.hypot(*np.diff(X[order], axis=0).T).sum() == pytest.approx(11.36, abs=0.005)


def test_cut_tree_with_a_reversal():
    Z = fastclust.centroid([[0, 0], [10, 0], [5, 9]])
    assert fastclust.cut_tree(Z, 2).T.tolist() == [[0, 0, 1]]
    assert fastclust.fcluster(Z, 2, "maxclust").tolist() == [1, 1, 1]


def test_cut_tree_into_singletons_in_any_column():
    labels = fastclust.cut_tree(fastclust.single(points(0, 1, 3, 7)), [2, 4])
    assert labels.T.tolist() == [[0, 0, 0, 1], [0, 1, 2, 3]]


def test_each_cut_keeps_its_own_rule_for_ties():
    Z = fastclust.single(points(0, 1, 10, 11, 13))
    assert fastclust.cut_tree(Z, 4)[:, 0].tolist() == [0, 1, 2, 2, 3]
    assert fastclust.cutree(Z, 4).tolist() == [1, 1, 2, 3, 4]
    assert fastclust.fcluster(Z, 4, "maxclust").max() == 3
    assert fastclust.fcluster(Z, 1, "distance").max() == fastclust.cutree(Z, h=1).max() == 3
    assert fastclust.cut_tree(Z, height=1).max() == 4


def test_a_finer_partition_is_not_isomorphic():
    assert not fastclust.is_isomorphic([0, 1, 2, 3], [0, 1, 0, 1])
    assert not fastclust.is_isomorphic([0, 1, 0, 1], [0, 1, 2, 3])


def test_monocrit_out_of_row_order():
    Z = fastclust.single(points(0, 1, 10, 12))
    labels = fastclust.fcluster(Z, 2, "maxclust_monocrit", monocrit=[5, 1, 9])
    assert labels.tolist() == [1, 1, 2, 2]


@pytest.mark.parametrize(
    ("t", "criterion"), [(0, "maxclust"), (np.nan, "maxclust"), (np.nan, "distance")]
)
def test_bad_threshold(t, criterion):
    with pytest.raises(ValueError, match=r"\bt\b"):
        fastclust.fcluster(chain(4), t, criterion)


@pytest.mark.parametrize(("shift", "scale"), [(1e9, 1), (0, 1e200), (0, 1e-200)])
def test_inconsistency_keeps_its_precision(shift, scale):
    Z = np.array([[0, 1, 1, 2], [2, 3, 2, 2], [4, 5, 4, 4]], float)
    Z[:, 2] = shift + Z[:, 2] * scale
    assert_allclose(fastclust.inconsistent(Z)[-1, 1] / scale, 1.528, atol=5e-4)


def test_leaders_of_int64_labels():
    nodes, labels = fastclust.leaders(chain(4), np.array([5, 5, 2**40, 7]))
    assert dict(zip(nodes.tolist(), labels.tolist())) == {4: 5, 2: 2**40, 3: 7}


R, Y = np.ones((3, 4)), np.arange(1.0, 7)
CALLS = {
    "cophenet": fastclust.cophenet,
    "cophenet with Y": lambda Z: fastclust.cophenet(Z, Y),
    "correspond": lambda Z: fastclust.correspond(Z, Y),
    "cut_tree": fastclust.cut_tree,
    "cutree": lambda Z: fastclust.cutree(Z, 2),
    "dendrogram": lambda Z: fastclust.dendrogram(Z, 2, "lastp", count_sort=True, no_plot=True),
    "fcluster": lambda Z: fastclust.fcluster(Z, 1),
    "inconsistent": fastclust.inconsistent,
    "is_monotonic": fastclust.is_monotonic,
    "leaders": lambda Z: fastclust.leaders(Z, [1, 1, 2, 3]),
    "leaves_list": fastclust.leaves_list,
    "maxRstat": lambda Z: fastclust.maxRstat(Z, R, 0),
    "maxdists": fastclust.maxdists,
    "maxinconsts": lambda Z: fastclust.maxinconsts(Z, R),
    "num_obs_linkage": fastclust.num_obs_linkage,
    "optimal_leaf_ordering": lambda Z: fastclust.optimal_leaf_ordering(Z, Y),
    "to_hclust": lambda Z: tuple(fastclust.to_hclust(Z)),
    "to_mlab_linkage": fastclust.to_mlab_linkage,
    "to_newick": fastclust.to_newick,
    "to_tree": lambda Z: fastclust.to_tree(Z).count,
}


def with_cell(row, column, value):
    Z = chain(4)
    Z[row, column] = value
    return Z


MALFORMED = [
    (with_cell(1, 0, -1), "negative indices"),
    (with_cell(1, 0, 5), "before it is formed"),
    (with_cell(2, 1, 1e18), "before it is formed"),
    (with_cell(0, 1, np.inf), "before it is formed"),
    (with_cell(0, 1, 0.5), "not a whole number"),
    (with_cell(0, 1, np.nan), "not a whole number"),
    (with_cell(0, 1, 0), "more than once"),
    (with_cell(2, 0, 4), "more than once"),
    (with_cell(1, 2, np.nan), "NaN"),
    (with_cell(1, 2, -1), "negative distances"),
    (with_cell(1, 3, -1), "negative counts"),
    (with_cell(1, 3, 5), "excessive observations"),
    (np.array([[0, 9, 1, 2.0]]), "before it is formed"),
    (chain(4)[:, :3], "4 columns"),
    (chain(4).ravel(), "two-dimensional"),
    (np.empty((0, 4)), "at least two observations"),
    (chain(4) + 0j, "complex"),
    (np.ma.masked_equal(chain(4), 3), "masked"),
]


@pytest.mark.parametrize("name", CALLS)
def test_malformed_trees_are_refused(name):
    for Z, cause in MALFORMED:
        with pytest.raises(ValueError, match=cause):
            CALLS[name](Z)


def test_malformed_trees_are_invalid():
    for Z, _ in MALFORMED:
        assert not fastclust.is_valid_linkage(Z)
    for Z, cause in MALFORMED[:10]:
        with pytest.raises(ValueError, match=cause):
            fastclust.from_mlab_linkage(Z[:, :3] + [1, 1, 0])


@pytest.mark.parametrize("name", CALLS)
def test_any_array_like_works_and_sizes_come_from_the_ids(name):
    Z = chain(4)
    frozen = np.asfortranarray(Z)
    frozen.flags.writeable = False
    expected = CALLS[name](Z)
    for form in (Z.tolist(), Z.astype(np.int8), Z.astype(">f4"), frozen, Z * [1, 1, 1, 0]):
        assert_equal(CALLS[name](form), expected)
    assert_array_equal(Z, chain(4))


def test_cophenet_with_dummy_sizes():
    assert fastclust.cophenet([[0, 1, 1, 1], [2, 3, 2, 1]]).tolist() == [1, 2, 2]


def test_a_million_leaf_chain_is_cut_ordered_and_exported():
    n = 1_000_000
    Z, leaves = chain(n), np.arange(n)
    three = np.maximum(leaves - (n - 3), 0)
    assert_array_equal(fastclust.cut_tree(Z, 3)[:, 0], three)
    assert_array_equal(fastclust.cutree(Z, 3), three + 1)
    assert_array_equal(fastclust.fcluster(Z, 3, "maxclust"), three + 1)
    assert fastclust.leaders(Z, three)[0].tolist() == [2 * n - 4, n - 2, n - 1]
    assert_array_equal(fastclust.leaves_list(Z), leaves)
    assert_array_equal(fastclust.to_hclust(Z).order, leaves + 1)
    assert_array_equal(fastclust.from_mlab_linkage(fastclust.to_mlab_linkage(Z)), Z)
    assert_array_equal(fastclust.dendrogram(Z, no_plot=True)["leaves"], leaves)
    text = fastclust.to_newick(Z)
    assert text.startswith("(" * (n - 1) + "0:1.0,1:1.0):1.0,2:2.0)")
    assert text.endswith("):1.0,999999:999999.0);")


@pytest.mark.parametrize("name", ["cophenet", "cut_tree"])
def test_a_result_that_cannot_fit_is_refused_at_once(name):
    with pytest.raises(MemoryError, match="1,000,000"):
        CALLS[name](chain(1_000_000))
