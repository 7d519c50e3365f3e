"""Malformed arguments end in a clear error or a sound result. `make boundscheck` sharpens this."""

import inspect

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import fastclust
from fastclust._agglomerate.rules import METHODS
from fastclust._distance.metrics import METRICS
from fastclust.reference.strategies import make

pytestmark = pytest.mark.filterwarnings("ignore")

N = 6
ODD = st.sampled_from([np.nan, np.inf, -np.inf, -1.0, 0.0, -0.0, 0.5, 1e308, 5e-324, 11.0, 2.0**63])
SHAPES = arrays.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=N)
RUBBISH = st.one_of(
    arrays.arrays(float, SHAPES, elements=ODD),
    arrays.arrays(st.sampled_from(["i1", "?", "c8", "U1", "M8[s]"]), SHAPES),
    st.sampled_from([None, "text", [[1, 2], [3]], [[None, 1], [2, 3]], {}]),
)
NUMBERS = st.one_of(st.integers(-1, N + 1), ODD)


@st.composite
def damaged(draw, sound):
    value = np.array(draw(sound), float)
    for _ in range(draw(st.integers(0, 2))):
        value.flat[draw(st.integers(0, value.size - 1))] = draw(NUMBERS)
    return draw(st.sampled_from([value] * 6 + [value[:-1], value.T, draw(RUBBISH)]))


TABLES = st.builds(
    make, st.sampled_from(["gaussian", "grid", "equal"]), st.just(N), st.integers(1, 3)
)
SOUND_TREES = st.builds(fastclust.linkage, TABLES, st.sampled_from(["single", "median"]))
TREES, LABELS = damaged(SOUND_TREES), damaged(st.permutations([1, 1, 2, 2, 3, 3]))
DISTANCES = damaged(TABLES.map(fastclust.pdist))
ARGUMENTS = {
    **dict.fromkeys(["Z", "Z1", "Z2"], TREES),
    **dict.fromkeys(["T", "T1", "T2", "a", "b", "labels", "groups"], LABELS),
    **dict.fromkeys(["t", "k", "i"], NUMBERS),
    "X": damaged(TABLES),
    "y": damaged(TABLES) | DISTANCES,
    "Y": DISTANCES,
    "d": DISTANCES,
    "R": damaged(SOUND_TREES.map(fastclust.inconsistent)),
    "criterion": st.sampled_from(["elbow", "silhouette", "gap"]),
}
OPTIONS = {
    "method": st.sampled_from(list(METHODS)),
    "metric": st.sampled_from(["euclidean"] * 9 + [*METRICS, "precomputed"]),
    "criterion": st.sampled_from(["distance", "maxclust", "maxclust_monocrit", "inconsistent"]),
    "monocrit": damaged(st.just(range(N - 1))),
    "no_plot": st.just(True),
    "n_refs": st.just(2),
    "n_boot": st.just(3),
    "min_size": st.integers(0, 3),
    "Y": DISTANCES,
    **dict.fromkeys(["k", "n_clusters", "d", "L", "n_components", "k_max"], NUMBERS),
}
NOT_FOR_ARRAYS = {
    "ClusterNode",
    "ClusterWarning",
    "DisjointSet",
    "patch_scipy",
    "set_link_color_palette",
}
GIVE_TREES = {"linkage", "linkage_vector", "hclust", "diana", "optimal_leaf_ordering", *METHODS}


@pytest.mark.parametrize("name", sorted(set(fastclust.__all__) - NOT_FOR_ARRAYS))
@settings(max_examples=2 * settings().max_examples)
@given(data=st.data())
def test_error_or_sound_result(name, data):
    function, arguments = getattr(fastclust, name), {}
    for parameter in inspect.signature(function).parameters.values():
        required = parameter.default is parameter.empty and parameter.name != "kwargs"
        if required or parameter.name in OPTIONS:
            arguments[parameter.name] = data.draw(
                (ARGUMENTS if required else OPTIONS)[parameter.name]
            )
    try:
        result = function(**arguments)
    except (ValueError, TypeError) as error:
        assert not isinstance(error, np.linalg.LinAlgError)
        assert "numba" not in type(error).__module__
        return
    if name == "linkage_vector" and len(arguments["X"]) == 1:
        assert result.shape == (0, 4)
    elif name in GIVE_TREES:
        assert fastclust.is_valid_linkage(result, throw=True)
        assert name == "optimal_leaf_ordering" or np.isfinite(result).all()
    elif name == "kmeans":
        assert np.isfinite(result.centers).all() and np.bincount(result.labels).all()
    elif name == "pca":
        assert np.isfinite(result.loadings).all() and np.isfinite(result.scores).all()
    elif name == "pcoa":
        assert np.isfinite(result.scores).all() and np.isfinite(result.eigenvalues).all()
    elif name == "bootstrap":
        assert ((result.au >= 0) & (result.au <= 1)).all()
    elif name == "standardize":
        assert np.isfinite(result).all()
    elif name == "silhouette":
        assert (np.abs(result.widths) <= 1).all()
