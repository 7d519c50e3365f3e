"""What the page on moving to fastclust says of SciPy's other names, and of fastcluster."""

import fastcluster
import numpy as np
import pytest
from scipy.cluster import hierarchy

import fastclust

X = np.random.default_rng(0).normal(size=(8, 3))


def test_distance_holds_our_own_functions():
    from fastclust import distance

    assert distance is fastclust.distance
    assert (distance.pdist, distance.squareform) == (fastclust.pdist, fastclust.squareform)
    with pytest.raises(AttributeError, match=r"'cdist'.*scipy\.spatial\.distance"):
        distance.cdist(X, X)


def test_private_names_stay_in_a_patched_scipy():
    with pytest.raises(AttributeError, match="patch_scipy"):
        list(fastclust._LINKAGE_METHODS)
    private = {name: value for name, value in vars(hierarchy).items() if name.startswith("_")}
    with fastclust.patch_scipy():
        assert hierarchy.linkage is fastclust.linkage
        assert all(getattr(hierarchy, name) is value for name, value in private.items())


def test_the_fourth_argument_is_scipys():
    plain = fastclust.linkage(X, "average")
    np.testing.assert_allclose(fastcluster.linkage(X, "average", "euclidean", True), plain)
    ordered = fastclust.linkage(X, "average", "euclidean", True)
    np.testing.assert_array_equal(ordered, fastclust.optimal_leaf_ordering(plain, X))
    assert not np.array_equal(ordered, plain)


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda library: library.linkage(X=X), TypeError),
        (lambda library: library.ward(D=X), TypeError),
        (lambda library: library.linkage([1, 2, np.inf], "average"), ValueError),
        (lambda library: library.linkage(X, "ward", "cityblock"), ValueError),
        (lambda library: library.linkage(X, "median", "cityblock"), ValueError),
        (lambda library: library.linkage(X[:1]), ValueError),
    ],
)
def test_scipy_wins_over_fastcluster(call, error):
    call(fastcluster)
    for library in hierarchy, fastclust:
        with pytest.raises(error):
            call(library)
