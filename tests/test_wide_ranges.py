"""Values that span many orders of magnitude: every result is right relative to itself."""

import math
from decimal import Decimal, localcontext

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import fastclust
from fastclust import reference
from fastclust._agglomerate.matrix.engine import matrix_merges
from fastclust._agglomerate.merges import sort_by_height, to_linkage
from fastclust._agglomerate.rules import METHODS
from fastclust._distance.metrics import prepare
from fastclust._runtime.arrays import read_only
from fastclust._runtime.job import Job
from fastclust.estimators import AgglomerativeClustering
from fastclust.reference.strategies import WIDE, make
from fastclust.reference.strategies import observations as tables
from tests import naive

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:.*symmetric")
each_method = pytest.mark.parametrize("method", naive.METHODS)
P_VALUES = 10 ** np.random.default_rng(0).uniform(-50, 0, (3000, 1))


def assert_close(values, expected):
    np.testing.assert_allclose(values, expected, rtol=1e-9, atol=0)


@each_method
def test_p_values(method):
    expected = hierarchy.linkage(P_VALUES, method)
    naive.assert_same_tree(fastclust.linkage_vector(P_VALUES, method), expected)
    naive.assert_same_tree(fastclust.linkage(P_VALUES, method), expected)


@pytest.mark.parametrize("method", ["ward", "centroid", "median"])
@pytest.mark.parametrize("d", [2, 30])
def test_a_tight_cluster_far_out_keeps_its_own_tree(method, d):
    """Above 20,000 rows, where no other engine stands in."""
    rng = np.random.default_rng(0)
    tight = 1e6 + 1e-6 * rng.normal(size=(300, d))
    Z = fastclust.linkage(np.vstack([tight, rng.normal(size=(20_000, d)) * 1e3]), method)
    assert_close(Z[:299, 2], hierarchy.linkage(tight, method)[:, 2])


@each_method
@given(X=tables(WIDE))
def test_the_matrix_engine(method, X):
    points = prepare(read_only(X), "euclidean")
    merges = matrix_merges(points, METHODS[method], Job())
    Z = to_linkage(sort_by_height(merges) if METHODS[method].reducible else merges)
    reference.check_linkage(Z * [1, 1, 2.0**points.exponent, 1], pdist(X), method, atol=0)


@each_method
@given(X=tables([*WIDE, "offset", "tight", "outlier"], max_rows=40))
def test_the_graph_engine(method, X):
    model = AgglomerativeClustering(1, linkage=method, connectivity=np.ones((len(X),) * 2))
    reference.check_linkage(model.fit(X).linkage_matrix_, pdist(X), method, atol=0)


def test_equal_rows_join_at_0_along_a_graph():
    X = np.repeat([[0.1], [0.7]], 9, axis=0)
    model = AgglomerativeClustering(connectivity=np.eye(18, k=1), compute_distances=True)
    assert not model.fit(X).distances_[:-1].any()


@pytest.mark.parametrize("huge", [1e200, 1e300])
@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "chebyshev"])
def test_one_huge_value(metric, huge):
    X = [[0], [10], [11], [huge]]
    assert_close(fastclust.linkage(X, metric=metric)[:, 2], [1, 10, huge])
    assert_close(fastclust.pdist(X, metric), [10, 11, huge, 1, huge, huge])
    assert_close(fastclust.diana(X, metric)[:, 2], [1, 11, huge])
    assert_close(fastclust.silhouette(X, [0, 1, 1, 2], metric).widths, [0, 0.9, 10 / 11, 0])


@each_method
@pytest.mark.parametrize("form", [np.array, squareform])
def test_a_huge_distance_for_never(method, form):
    Z = fastclust.linkage(form([10, 11, 1e300, 1, 1e300, 1e300]), method, "precomputed")
    assert Z[:, :2].tolist() == [[1, 2], [0, 4], [3, 5]]
    assert_close(Z[:2, 2], hierarchy.linkage([10.0, 11, 1], method)[:, 2])
    assert_close(Z[2, 2], 1e300 * hierarchy.linkage([0.0, 0, 1, 0, 1, 1], method)[2, 2])


@pytest.mark.parametrize("method", ["single", "complete", "average", "weighted"])
def test_methods_that_square_nothing_take_the_whole_range(method):
    most = np.finfo(float).max
    assert_close(fastclust.linkage([1e-300, most, most], method)[:, 2], [1e-300, most])
    X = [[0], [1e-300], [1e300]]
    assert_close(fastclust.linkage(X, method, "cityblock")[:, 2], [1e-300, 1e300])


@pytest.mark.parametrize(
    "call",
    [
        lambda: fastclust.linkage([1e-300, 1e300, 1e300], "ward"),
        lambda: fastclust.linkage([[0], [1e-300], [1e300]]),
        lambda: fastclust.pdist([[5, 0], [5, 1e-300], [1e300, 0]]),
        lambda: fastclust.kmeans([[0], [1e-300], [1e300]], 3),
    ],
)
def test_ends_that_no_scale_holds_are_named(call):
    with pytest.raises(ValueError, match=r"1e-300.*1e\+300"):
        call()


def test_a_tiny_value_between_distant_rows_is_no_reason_to_refuse():
    X = np.array([[1, 5e-324], [2, 0], [2, 0], [4, 1e-310]])
    assert_close(fastclust.pdist(X), pdist(X))


def test_squares_that_float64_cannot_hold_are_refused():
    with pytest.raises(ValueError, match="too small"):
        fastclust.pdist([[0], [1e-200], [1]], "sqeuclidean")


def test_a_huge_constant_column_changes_nothing():
    X = make("gaussian", 2100, 30)
    for method in "single", "complete", "ward":
        padded = np.column_stack([X, np.full(len(X), 1e250)])
        naive.assert_same_tree(fastclust.linkage(padded, method), fastclust.linkage(X, method))


def by_decimals(X, distance):
    with localcontext(prec=700):
        rows = [[Decimal(value) for value in row] for row in np.asarray(X).tolist()]
        return [float(distance(u, v)) for i, u in enumerate(rows) for v in rows[i + 1 :]]


@given(X=tables(WIDE, max_rows=4, columns=(1, 3)), p=st.sampled_from([3, 4, 20, 500]))
def test_minkowski(X, p):
    def distance(u, v):
        total = sum(abs(x - y) ** p for x, y in zip(u, v))
        with localcontext(prec=30):
            return (+total) ** (1 / Decimal(p))

    assert_close(fastclust.pdist(X, "minkowski", p=p), by_decimals(X, distance))


@pytest.mark.parametrize("metric", ["mahalanobis", "seuclidean"])
@pytest.mark.parametrize("kind", ["p-values", "tight", "offset"])
def test_metrics_that_scale_the_columns(kind, metric):
    X = make(kind, 200, 2)
    options = {"VI": np.linalg.inv(np.cov((X - X[0]).T))} if metric == "mahalanobis" else {}
    expected = pdist(X, metric, **options)
    assert_close(fastclust.pdist(X, metric, **options), expected)
    assert_close(fastclust.pdist(X, metric), expected)


def test_extreme_weights_and_variances():
    X = np.array([[0, 0], [1e100, 0], [0, 1e-100]])
    assert_close(fastclust.pdist(X, w=[1e200, 1e100]), [1e200, 1e-50, 1e200])
    assert_close(fastclust.pdist(X, w=[0, 1e-200]), [0, 1e-200, 1e-200])
    assert_close(fastclust.pdist(X, "seuclidean", V=[1e-200, 1e-200]), [1e200, 1, 1e200])
    assert_close(fastclust.pdist([[0], [1e20]], "minkowski", p=3, w=[1e270]), [1e110])


@pytest.mark.parametrize("scale", [5e-324, 2.0**1021])
@pytest.mark.parametrize("metric", ["canberra", "braycurtis"])
def test_ratios_are_the_same_at_any_scale(metric, scale):
    X = np.array([[7.0, 1, 0], [5, 6, 0], [0, 7, 3]])
    assert_close(fastclust.pdist(X * scale, metric), pdist(X, metric))


@pytest.mark.parametrize("gap", [2.0**-5, 2.0**-9, 2.0**-20])
def test_nearly_equal_distributions(gap):
    def distance(u, v):
        halves = (x * (2 * x / (x + y)).ln() + y * (2 * y / (x + y)).ln() for x, y in zip(u, v))
        return (sum(halves) / 2).sqrt()

    X = [[0.25, 0.75], [0.25 + gap, 0.75 - gap]]
    assert_close(fastclust.pdist(X, "jensenshannon"), by_decimals(X, distance))


def test_inconsistency_beside_a_huge_height():
    Z = fastclust.linkage([[0], [10], [11], [1e300]])
    assert_close(fastclust.inconsistent(Z)[1], [5.5, 9 / math.sqrt(2), 2, math.sqrt(0.5)])
    assert_close(fastclust.inconsistent(Z)[2, 1], 1e300 / math.sqrt(2))


def test_cophenetic_correlation_with_a_huge_distance():
    y = np.array([1, 2, 3, 4, 5, 1e300])
    Z = fastclust.linkage(y)
    expected = np.corrcoef(y / 1e300, hierarchy.cophenet(Z))[0, 1]
    assert_close(fastclust.cophenetic_correlation(Z, y), expected)


def test_kmeans_tells_tiny_values_apart():
    fit = fastclust.kmeans([[1e-40], [2e-40], [1e-30], [1], [1], [1], [1]], 3, rng=0)
    assert_close(fit.centers[:, 0], [1.5e-40, 1e-30, 1])


def test_kmeans_refines_beside_an_outlier():
    X = np.vstack([make("gaussian", 6000, 2), [-3.4e38, 0]])
    fit = fastclust.kmeans(X, 6, n_init=1, rng=0)
    nearest = ((X[:, None] - fit.centers) ** 2).sum(axis=2).argmin(axis=1)
    np.testing.assert_array_equal(fit.labels, nearest)


def test_one_far_row_makes_no_direction_null():
    X = make("gaussian", 100, 3)
    X[0] = 99_999
    np.testing.assert_allclose(fastclust.pdist(X, "mahal"), pdist(X, "mahal"), rtol=1e-6)
    assert fastclust.mahalanobis_outliers(np.column_stack([X, X[:, 0] - X[:, 1]])).rank == 3
    X[0] = 1e20
    with pytest.raises(ValueError, match="Row 0 is so far"):
        fastclust.pdist(X, "mahalanobis")


def test_probabilities_that_underflowed_harm_no_sum():
    X = [[1, 0], [1, 5e-324], [0, 1], [1e-320, 1]]
    labels = fastclust.kmeans(X, 2, rng=0).labels
    assert labels.tolist() == [0, 0, 1, 1]
    assert fastclust.silhouette(X, labels).mean == 1


def test_kmeans_sums_squares_far_from_the_origin():
    near, far = make("gaussian", 60, 1), 1e12 + make("gaussian", 40, 1) * 1e-3
    fit = fastclust.kmeans(np.vstack([near, far]), 2, rng=0)
    assert_close(fit.cluster_wss, [60 * near.var(), 40 * (far - 1e12).var()])
