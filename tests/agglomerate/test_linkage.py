import re
import threading
import tracemalloc
from types import SimpleNamespace
from unittest import mock

import fastcluster
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn import datasets

import fastclust
from fastclust import reference
from fastclust._agglomerate import plan
from fastclust._agglomerate.matrix import engine, scout
from fastclust._agglomerate.matrix.table import new_memory
from fastclust._agglomerate.neighbors import bounded
from fastclust._runtime import memory
from fastclust.reference.strategies import CONTINUOUS, make
from fastclust.reference.strategies import observations as tables
from tests.naive import METHODS, assert_same_tree
from tests.strategies import SAME_ROUNDING

pytestmark = pytest.mark.filterwarnings("ignore:.*symmetric non")
each_method = pytest.mark.parametrize("method", METHODS)


def assert_as_scipy(Z, y, method):
    if SAME_ROUNDING:
        assert_same_tree(Z, hierarchy.linkage(y, method))
    elif len(Z) < 500:
        reference.check_linkage(Z, y, method, atol=0)


@each_method
@given(X=tables())
def test_scipys_tree_from_every_form_of_input(method, X):
    y = pdist(X)
    Z = fastclust.linkage(X, method)
    assert_as_scipy(Z, y, method)
    reference.check_linkage(Z, y, method, atol=0)
    assert_as_scipy(fastclust.linkage(y, method), y, method)
    assert_as_scipy(fastclust.linkage(squareform(y), method, "precomputed"), y, method)
    with mock.patch.object(plan, "SQUARE_BELOW", 0):
        np.testing.assert_array_equal(fastclust.linkage(X, method), Z)


@each_method
@given(X=tables(CONTINUOUS, max_rows=40))
def test_equals_the_definition(method, X):
    assert_same_tree(getattr(fastclust, method)(X), reference.linkage(pdist(X), method), 1e-10)


@each_method
@pytest.mark.parametrize("name", ["iris", "wine", "digits"])
def test_real_data(name, method):
    X = getattr(datasets, f"load_{name}")().data
    assert_as_scipy(fastclust.linkage(X, method), pdist(X), method)


@each_method
@pytest.mark.parametrize("kind", ["blobs", "grid", "duplicates", "geometric"])
def test_sizes_where_the_engine_is_chosen(kind, method):
    X = make(kind, 2600, 5)
    y = pdist(X)
    for given_as in X, y:
        assert_as_scipy(fastclust.linkage(given_as, method), y, method)


@pytest.mark.parametrize("method", ["average", "ward", "centroid"])
def test_the_matrix_engines_second_thread_changes_nothing(method):
    X = make("grid", 5000, 8)
    for y in X, pdist(X):
        alone, helped = (fastclust.linkage(y, method, workers=workers) for workers in (1, 2))
        np.testing.assert_array_equal(alone, helped)


@pytest.mark.parametrize("metric", ["cityblock", "cosine", "correlation", "hamming", "jaccard"])
@pytest.mark.parametrize("method", METHODS[:4])
def test_metrics(method, metric):
    X = make("gaussian", 80, 9).round(1)
    assert_as_scipy(fastclust.linkage(X, method, metric), pdist(X, metric), method)


@given(X=tables())
def test_r_names(X):
    y = pdist(X)
    for name, same in ("ward.D2", "ward"), ("mcquitty", "weighted"):
        np.testing.assert_array_equal(fastclust.linkage(y, name), fastclust.linkage(y, same))
    for name, rule in ("ward.D", "ward"), ("centroid", "centroid"), ("median", "median"):
        Z = fastclust.hclust(y, name)
        Z[:, 2] **= 0.5
        assert_as_scipy(Z, np.sqrt(y), rule)


def _read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


@pytest.mark.parametrize(
    "convert",
    [
        *(lambda X, t=t: X.astype(t) for t in ("i1", "u2", "i8", "f2", "f4", ">f8", "g", "O")),
        np.asfortranarray,
        np.ndarray.tolist,
        np.ma.masked_invalid,
        lambda X: np.repeat(X, 2, axis=1)[:, ::2],
        _read_only,
        pd.DataFrame,
        pl.DataFrame,
    ],
)
def test_dtypes_and_layouts(convert):
    X = make("grid", 30, 3)
    np.testing.assert_array_equal(fastclust.ward(convert(X)), fastclust.ward(X))


@each_method
def test_input_is_left_alone(method):
    for y in make("grid", 2600, 3), pdist(make("gaussian", 50, 3)):
        before = y.copy()
        fastclust.linkage(y, method, preserve_input=False)
        np.testing.assert_array_equal(y, before)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_memory_mapped_distances(tmp_path, dtype):
    y = pdist(make("blobs", 6000, 3)).astype(dtype)
    np.save(tmp_path / "y.npy", y)
    Z = fastclust.linkage(np.load(tmp_path / "y.npy", mmap_mode="r"), "average")
    assert_as_scipy(Z, y, "average")


@each_method
@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_extreme_scales(method, scale):
    X = np.array([[0.0], [7], [1], [3]])
    expected = hierarchy.linkage(X, method) * [1, 1, scale, 1]
    assert_same_tree(fastclust.linkage(X * scale, method), expected)
    assert_same_tree(fastclust.linkage(pdist(X) * scale, method), expected)
    assert_same_tree(fastclust.linkage(np.hstack([X * scale, X * 0 + 1e250]), method), expected)


def test_rounding_noise_is_tolerated():
    assert fastclust.linkage([-1e-16, 1, 1])[0, 2] == 0
    assert fastclust.linkage([-2e-16])[0, 2] == 0
    assert fastclust.linkage_vector([[1, 2, 0.3], [3, 6, 0.9]], metric="cosine")[0, 2] >= 0
    X = make("gaussian", 20, 9)
    Z = fastclust.linkage(1 - np.corrcoef(X), "average", "precomputed")
    assert_same_tree(Z, hierarchy.linkage(X, "average", "correlation"))


def test_a_matrix_given_as_observations_is_pointed_out():
    with pytest.warns(fastclust.ClusterWarning, match='metric="precomputed"'):
        fastclust.linkage(squareform([1.0, 2, 3]))


@pytest.mark.parametrize(
    ("y", "options", "cause"),
    [
        ([1, -0.5, 1], {}, "negative.*rows 0 and 2"),
        ([1, 1, np.nan], {}, "finite.*rows 1 and 2"),
        ([1, np.inf, 1], {}, "finite.*rows 0 and 2"),
        ([1, 2], {}, "binomial"),
        ([], {}, "empty"),
        ([[1, 2]], {}, "at least 2 rows"),
        (np.empty((3, 0)), {}, "no columns"),
        (np.ones((2, 2, 2)), {}, "1 or 2 dimensional"),
        (3.0, {}, "1 or 2 dimensional"),
        ([[1, 2], [3, np.nan]], {"metric": "jaccard"}, "row 1, column 1"),
        (np.ma.masked_equal([[1, 2], [3, 4]], 3), {}, "masked value at row 1, column 0"),
        ([[1j], [2]], {}, "complex"),
        ([["a"], ["b"]], {}, "only numbers"),
        ([[0, 0], [1, 2], [0, 0]], {"metric": "braycurtis"}, "rows 0 and 2"),
        ([[0, 1], [2, 0]], {"metric": "precomputed"}, "symmetric.*row 0, column 1"),
        ([[1, 1], [1, 1]], {"metric": "precomputed"}, "zero diagonal"),
        ([[0, 1, 2], [1, 0, 2]], {"metric": "precomputed"}, "square"),
        ([[0], [1]], {"method": "ward", "metric": "cosine"}, "Euclidean"),
        ([[0], [1]], {"method": "nearest"}, "Invalid method"),
        ([[0], [1]], {"workers": 0}, "workers"),
    ],
)
def test_bad_input(y, options, cause):
    with pytest.raises(ValueError, match=cause):
        fastclust.linkage(y, **options)


@pytest.mark.parametrize(
    ("method", "metric", "extraarg"),
    [
        ("ward", "euclidean", None),
        ("median", "euclidean", None),
        ("single", "minkowski", 3),
        ("single", "seuclidean", np.array([1.0, 2, 3])),
        ("single", "mahalanobis", np.diag([1.0, 2, 3])),
    ],
)
def test_linkage_vector_takes_fastclusters_arguments(method, metric, extraarg):
    X = make("gaussian", 60, 3)
    expected = fastcluster.linkage_vector(X, method, metric, extraarg)
    assert_same_tree(fastclust.linkage_vector(X, method, metric, extraarg), expected)


def test_an_undefined_distance_is_named_by_its_rows_whatever_the_leaf_order():
    Z = [[0, 2, 1, 2], [3, 4, 2, 3], [5, 1, 3, 4]]
    with pytest.raises(ValueError, match="rows 0 and 1"):
        fastclust.cophenetic_correlation(Z, [[0], [0], [1], [2]], "braycurtis")


@pytest.fixture
def scouts(monkeypatch):
    """The scout threads that the matrix engine made, as it would on two cores."""
    made, Thread = [], threading.Thread

    def thread(**options):
        made.append(Thread(**options))
        return made[-1]

    monkeypatch.setattr(scout, "threading", SimpleNamespace(Thread=thread))
    monkeypatch.setattr(engine, "default_workers", lambda: 2)
    return made


@pytest.mark.parametrize(("share", "stays"), [(1.0, True), (0.5, False)])
def test_the_scout_leaves_when_the_first_thread_waits_for_a_core(monkeypatch, scouts, share, stays):
    now = [0]
    clocks = SimpleNamespace(perf_counter=lambda: now[0], thread_time=lambda: share * now[0])
    monkeypatch.setattr(scout, "time", clocks)
    with scout.scouting(new_memory(9, 9, None), lambda: now.insert(0, 1)) as advance:
        advance()
        scouts[0].join(0.05 if stays else 60)
        assert scouts[0].is_alive() == stays


def test_one_core_gets_no_scout(monkeypatch, scouts):
    X = make("grid", 5000, 8)
    for cores in 1, 2:
        monkeypatch.setattr(engine, "default_workers", lambda cores=cores: cores)
        fastclust.linkage(X, "average", workers=2)
        assert len(scouts) == cores - 1


def test_the_matrix_engine_finishes_if_no_thread_can_start(monkeypatch, scouts):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    X = make("grid", 5000, 8)
    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert_as_scipy(fastclust.linkage(X, "average", workers=2), pdist(X), "average")
    assert scouts


@pytest.mark.parametrize(
    ("kind", "d", "options"),
    [
        ("gaussian", 12, {}),
        ("gaussian", 40, {"metric": "cityblock"}),
        ("grid", 40, {}),
        ("gaussian", 3, {"optimal_ordering": True}),
    ],
)
def test_the_rows_that_would_fit_do(monkeypatch, kind, d, options):
    X, free = make(kind, 19_000, d), 60 << 20
    monkeypatch.setattr(memory, "available", lambda: free)
    with pytest.raises(MemoryError, match="19,000") as error:
        fastclust.linkage(X, "complete", **options)
    rows = int(re.search(r"([\d,]+) rows would fit", str(error.value))[1].replace(",", ""))
    fastclust.linkage(X[:rows], "complete", **options)  # compiles
    tracemalloc.start()
    fastclust.linkage(X[:rows], "complete", **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rows > 1500 and peak < free


def test_the_last_clusters_matrix_is_refused_before_the_pass_that_fills_it(monkeypatch):
    monkeypatch.setattr(memory, "available", lambda: 40 << 20)
    monkeypatch.setattr(bounded, "_JOINED_SHARE", 0)
    monkeypatch.delattr(bounded, "mean_matrix")
    with pytest.raises(MemoryError, match="6,000 rows, with a matrix of about"):
        fastclust.linkage(make("gaussian", 6000, 2), "average")
