"""Values, types, signatures and exceptions, side by side with SciPy."""

import inspect

import numpy as np
import pytest
import scipy
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.cluster import hierarchy

import fastclust
from fastclust.reference.strategies import trees
from tests.tree import naive
from tests.tree.strategies import METHODS, chain, seeds, thresholds


def assert_same(ours, theirs, tolerance=0.0):
    if isinstance(theirs, tuple):
        assert isinstance(ours, tuple)
        for a, b in zip(ours, theirs, strict=True):
            assert_same(a, b, tolerance)
        return
    # Whether a predicate gives bool or numpy.bool differs among SciPy's versions.
    assert type(ours) is type(theirs) or {type(ours), type(theirs)} == {bool, np.bool_}
    np.testing.assert_allclose(ours, theirs, tolerance, tolerance, strict=True)


def compare(name, *args, tolerance=0.0, **options):
    ours = getattr(fastclust, name)(*args, **options)
    assert_same(ours, getattr(hierarchy, name)(*args, **options), tolerance)
    return ours


def parameters(function):
    return [
        (p.name, p.kind, "a function" if inspect.isfunction(p.default) else p.default)
        for p in inspect.signature(function).parameters.values()
    ]


@pytest.mark.parametrize("name", sorted(set(hierarchy.__all__) - {"ClusterWarning"}))
def test_signature(name):
    ours, theirs = getattr(fastclust, name), getattr(hierarchy, name)
    expected = parameters(theirs)
    assert parameters(ours)[: len(expected)] == expected
    for _, kind, default in parameters(ours)[len(expected) :]:
        assert kind is inspect.Parameter.KEYWORD_ONLY and default is not inspect.Parameter.empty
    if inspect.isclass(theirs):
        for method in (m for m in vars(theirs) if not m.startswith("_")):
            assert parameters(getattr(ours, method)) == parameters(getattr(theirs, method))


@pytest.mark.parametrize(
    "name",
    ["cophenet", "is_monotonic", "is_valid_linkage", "leaves_list", "maxdists", "num_obs_linkage"],
)
@given(Z=trees())
def test_functions_of_the_tree_alone(name, Z):
    compare(name, Z)


@given(trees())
def test_matlab_round_trip(Z):
    assert_same(compare("from_mlab_linkage", compare("to_mlab_linkage", Z)), Z)


@given(trees(), seeds)
def test_cophenetic_correlation(Z, seed):
    assume(np.ptp(Z[:, 2]) > 1e-6)
    y = np.random.default_rng(seed).random(len(Z) * (len(Z) + 1) // 2)
    compare("cophenet", Z, y, tolerance=1e-10)


@given(trees(8), st.integers(2, 8))
def test_correspond(Z, n):
    compare("correspond", Z, np.ones(n * (n - 1) // 2))


@given(trees(), st.integers(1, 6))
def test_statistics(Z, depth):
    ours, R = fastclust.inconsistent(Z, depth), hierarchy.inconsistent(Z, depth)
    assert_same(ours[:, :3], R[:, :3], 1e-6)
    clear = R[:, 1] > 1e-4  # SciPy's smaller deviations are mostly rounding
    assert_same(ours[clear, 3], R[clear, 3], 1e-6)
    compare("is_valid_im", R)
    compare("maxinconsts", Z, R)
    for column in range(4):
        compare("maxRstat", Z, R, column)


@given(trees(), st.data())
def test_fcluster_at_a_threshold(Z, data):
    R = hierarchy.inconsistent(Z, 3)
    monocrit = hierarchy.maxRstat(Z, R, 1)
    compare("fcluster", Z, data.draw(thresholds(R[:, 3])), R=R)
    compare("fcluster", Z, data.draw(thresholds(monocrit)), "monocrit", monocrit=monocrit)
    labels = compare("fcluster", Z, data.draw(thresholds(Z[:, 2])), "distance")
    compare("leaders", Z, labels)
    compare("leaders", Z, 100 - 3 * labels)


@given(trees(), st.integers(1, 32))
def test_fcluster_into_a_number(Z, clusters):
    assume((np.diff(hierarchy.maxdists(Z)) >= 0).all())  # SciPy bisects, as if they were sorted
    compare("fcluster", Z, clusters, "maxclust")
    compare("fcluster", Z, clusters, "maxclust_monocrit", monocrit=hierarchy.maxdists(Z) ** 2)


@given(
    seeds,
    st.sampled_from([("inconsistent", 0.9), ("distance", 1.5), ("maxclust", 4)]),
    st.sampled_from(["euclidean", "cityblock", "cosine"]),
    st.integers(1, 4),
    st.sampled_from(METHODS),
)
def test_fclusterdata(seed, cut, metric, depth, method):
    X = np.random.default_rng(seed).normal(size=(20, 3))
    compare("fclusterdata", X, cut[1], cut[0], metric, depth, method)


@pytest.mark.parametrize("method", METHODS)
def test_shorthands_for_linkage(method):
    compare(method, np.random.default_rng(0).random(45), tolerance=1e-12)


@given(trees(15, reversals=False), st.data())
def test_cut_tree(Z, data):
    assume((hierarchy.maxdists(Z) == Z[:, 2]).all())  # rounding can reverse tied merges
    compare("cut_tree", Z)
    counts = st.integers(1, len(Z))
    compare("cut_tree", Z, data.draw(counts | st.lists(counts, min_size=1, max_size=3)))
    compare("cut_tree", Z, height=data.draw(thresholds(Z[:, 2])))


@given(trees(12), seeds)
def test_leaf_ordering_is_never_longer_than_scipys(Z, seed):
    y = np.random.default_rng(seed).random(len(Z) * (len(Z) + 1) // 2)
    ours, theirs = (m.optimal_leaf_ordering(Z, y) for m in (fastclust, hierarchy))
    assert_same(np.sort(ours[:, :2]), np.sort(theirs[:, :2]))
    assert_same(ours[:, 2:], theirs[:, 2:])
    square = scipy.spatial.distance.squareform(y)
    lengths = [naive.path_length(naive.members(tree)[-1], square) for tree in (ours, theirs)]
    assert lengths[0] <= lengths[1] + 1e-12


Z = chain(4)
R = hierarchy.inconsistent(Z)
BAD_CALLS = [
    ("fcluster", (Z, 1, "nonsense")),
    ("fcluster", (Z, 1, "inconsistent", 2, -R)),
    ("fclusterdata", (np.ones(3), 1)),
    ("cut_tree", (Z, 2, 1.0)),
    ("cophenet", (Z, np.ones((4, 4)))),
    ("cophenet", (Z, np.ones(3))),
    ("correspond", (Z, np.ones(4))),
    ("correspond", (Z, np.ones((2, 3)))),
    ("inconsistent", (Z, -1)),
    ("inconsistent", (Z, 1.5)),
    ("maxRstat", (Z, R, 4)),
    ("maxRstat", (Z, R, 0.5)),
    ("maxRstat", (Z, R[:2], 0)),
    ("maxinconsts", (Z, R[:, :3])),
    ("leaders", (Z, np.ones(4))),
    ("leaders", (Z, np.ones(3, np.int32))),
    ("leaders", (Z, np.array([1, 2, 1, 2], np.int32))),
    ("is_isomorphic", ([1, 2], [1])),
    ("is_isomorphic", ([[1, 2]], [[1, 2]])),
    ("is_valid_linkage", (Z.astype(int), False, True)),
    ("is_valid_im", (R.astype(int), False, True)),
    ("is_valid_im", (-R, False, True)),
    ("from_mlab_linkage", (np.ones(3),)),
    ("from_mlab_linkage", (Z[:, :3],)),
    ("optimal_leaf_ordering", (Z, np.full(6, np.nan))),
    ("optimal_leaf_ordering", (Z, np.ones((4, 2, 2)))),
    ("dendrogram", (Z, "p")),
    ("dendrogram", (Z, 2, "nonsense")),
    ("dendrogram", (Z, 2, None, None, True, "sideways")),
    ("dendrogram", (Z, 2, None, None, True, "top", ["one label"])),
]


@pytest.mark.parametrize(("name", "args"), BAD_CALLS)
def test_exception_type(name, args):
    with pytest.raises((TypeError, ValueError)) as theirs:
        getattr(hierarchy, name)(*args)
    with pytest.raises(theirs.type):
        getattr(fastclust, name)(*args)


@pytest.mark.parametrize("name", ["is_valid_linkage", "is_valid_im"])
def test_validators_can_warn(name):
    with pytest.warns(fastclust.ClusterWarning, match="'mine' must have 4 columns"):
        assert not getattr(fastclust, name)(Z[:, :3], warning=True, name="mine")
