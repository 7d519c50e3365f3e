"""`check_linkage` accepts every legal tree, and names the first wrong row of any other."""

import itertools
import json
import subprocess
import sys
from pathlib import Path

import fastcluster
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

import fastclust
from fastclust.reference import _check, check_linkage, linkage
from fastclust.reference._linkage import Clusters
from fastclust.reference.strategies import CONTINUOUS, distances, make, observations
from tests.naive import METHODS

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:.*symmetric non")
each_method = pytest.mark.parametrize("method", METHODS)


def rejected(row, *arguments, **options):
    with pytest.raises(AssertionError, match=f"^Row {row} of Z "):
        check_linkage(*arguments, **options)


@each_method
@given(X=observations(max_rows=40))
def test_accepts_rivals_from_observations(method, X):
    check_linkage(hierarchy.linkage(X, method), X, method, atol=0)
    check_linkage(fastcluster.linkage(X, method)[:, [1, 0, 2, 3]], X, method)
    if method in ("single", "ward", "centroid", "median"):
        check_linkage(fastcluster.linkage_vector(X, method), X, method)


@each_method
@given(y=distances(max_rows=30))
def test_accepts_rivals_from_distances(method, y):
    for cluster in hierarchy.linkage, fastcluster.linkage, linkage:
        check_linkage(cluster(y, method), y, method, atol=0)


@pytest.mark.parametrize("metric", ["cosine", "correlation"])
@given(X=observations(["duplicates", "tight", "offset"], 30, (2, 3, 33)))
def test_accepts_the_absolute_rounding_of_angles(metric, X):
    assume(np.ptp(X, axis=1).all())
    for method in "complete", "average":
        check_linkage(hierarchy.linkage(X, method, metric), X, method, metric)
    check_linkage(fastcluster.linkage_vector(X, "single", metric), X, "single", metric)


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "manhattan"])
def test_accepts_the_trees_of_r(metric):
    table = pd.read_csv(ROOT / "examples/ceramics.csv", index_col=0).drop(columns="Site")
    y = pdist(np.log10(table), metric.replace("manhattan", "cityblock"))
    stored = json.loads((ROOT / "tests/data/ceramics.json").read_text("utf-8"))
    for name, tree in stored["hclust"][metric].items():
        merge, sizes = np.array(tree["merge"]), [1] * len(table)
        ids = np.where(merge < 0, -merge, merge + len(table)) - 1
        for a, b in ids:
            sizes.append(sizes[a] + sizes[b])
        power = 0.5 if name in ("centroid", "median") else 1
        Z = np.column_stack((ids, np.power(tree["height"], power), sizes[len(table) :]))
        check_linkage(Z, y**power, name.removesuffix(".geometric"), rtol=1e-12)


@pytest.mark.parametrize("method", [*METHODS, "ward.D", "flexible"])
@given(y=st.lists(st.integers(0, 3), min_size=6, max_size=6))
def test_of_all_trees_of_four_items_just_the_greedy_ones_pass(method, y):
    pairs = (itertools.combinations(range(left), 2) for left in (4, 3, 2))
    for choices in itertools.product(*pairs):
        clusters, Z, wrong = Clusters(y, method, "precomputed", -0.25), [], []
        for row, choice in enumerate(choices):
            a, b = pair = clusters.slots[list(choice)]
            least = min(clusters.D[p] for p in itertools.combinations(clusters.slots, 2))
            wrong += [row] * bool(clusters.D[a, b] > least + 1e-12)
            Z.append([*clusters.id[pair], clusters.D[a, b], clusters.size[pair].sum()])
            clusters.merge(a, b)
        rejected(wrong[0], Z, y, method) if wrong else check_linkage(Z, y, method)


@each_method
@given(
    X=observations([*CONTINUOUS, "outlier", "p-values", "magnitudes", "extreme cell"], 30),
    factor=st.sampled_from([1 - 1e-8, 1 + 1e-8, 0, -1, np.nan, np.inf]),
    data=st.data(),
)
def test_rejects_one_wrong_height_of_any_size(method, X, factor, data):
    Z = hierarchy.linkage(X, method)
    row = data.draw(st.integers(0, len(Z) - 1))
    Z[row, 2] *= factor
    rejected(row, Z, X, method)


@each_method
@given(X=observations(CONTINUOUS, 30, (2, 9)), data=st.data())
def test_rejects_rows_or_leaves_that_changed_places(method, X, data):
    assume(len(X) > 3)
    Z, n = hierarchy.linkage(X, method), len(X)
    row = data.draw(st.integers(0, n - 3))
    rows = Z[[*range(row), row + 1, row, *range(row + 2, n - 1)]]
    rejected(row, renumbered(rows, n + row, n + row + 1), X, method)
    other = data.draw(st.sampled_from(sorted(set(range(n)) - set(Z[0, :2]))))
    rejected(0, renumbered(Z, Z[0, 0], other), X, method)


def renumbered(Z, a, b):
    ids = Z[:, :2]
    return np.column_stack((np.select([ids == a, ids == b], [b, a], ids), Z[:, 2:]))


@pytest.mark.parametrize("kind", ["gaussian", "grid", "duplicates", "offset", "tight"])
def test_rejects_the_tree_of_another_method(kind):
    X = make(kind, 60, 3)
    for built, claimed in itertools.permutations(METHODS, 2):
        rejected(r"\d+", hierarchy.linkage(X, built), X, claimed)


@pytest.mark.parametrize(
    ("column", "value"), [(0, 0), (0, 3), (0, 2.5), (0, -1), (1, 4), (1, np.nan), (3, 2)]
)
def test_rejects_bad_ids_and_sizes(column, value):
    Z = np.array([[0, 1, 1, 2], [2, 3, 4, 3]], float)
    Z[1, column] = value
    rejected(1, Z, [[0], [1], [5]])


@each_method
@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_values_whose_squares_are_out_of_range(method, scale):
    X = make("duplicates", 30, 3)
    Z = hierarchy.linkage(X, method) * [1, 1, scale, 1]
    check_linkage(Z, X * scale, method)
    Z[-2, 2] *= 1 + 1e-8
    rejected(27, Z, X * scale, method)


@pytest.mark.parametrize("height", [1e-17, 1e-8])
def test_equal_rows_may_join_just_above_0_only_where_a_root_is_taken(height):
    Z, X = [[0, 1, height, 2], [2, 3, 1, 3]], np.array([[1.0], [1], [2]])
    for y in X, pdist(X):
        check_linkage(Z, y, "centroid")
        rejected(0, Z, y, "centroid", atol=0)
        rejected(0, Z, y, "single")
        rejected(0, [[0, 1, -height, 2], Z[1]], y, "centroid")
    rejected(0, [[0, 1, 1e-6, 2], Z[1]], X, "centroid")
    rejected(0, [[0, 1, 0.01, 2], Z[1]], X + 1e12, "centroid")


@each_method
def test_a_large_offset_excuses_nothing_about_equal_rows(method):
    X = np.array([[0], [0], [1000], [1000.5]]) + 2e7
    rejected(0, [[2, 3, 0.5, 2], [0, 1, 0, 2], [4, 5, 1000, 4]], X, method)
    rejected(0, [[0, 1, 50, 2], [2, 3, 50, 3]], np.full((3, 1), 1e9), method)


def test_flexible_linkage_at_both_ends_of_float64():
    y = [1e308] * 3
    check_linkage([[0, 1, 1e308, 2], [2, 3, 1e308, 3]], y, "flexible", beta=-1)
    rejected(1, [[0, 1, 1e308, 2], [2, 3, 7, 3]], y, "flexible", beta=-1)
    with pytest.raises(ValueError, match="too large"):
        linkage([1, 1e308, 1e308], "flexible", beta=-1)
    y = np.random.default_rng(0).random(7140) * 1e-310
    check_linkage(fastclust.linkage(y, "flexible", beta=0.999), y, "flexible", beta=0.999)


def test_tolerances_can_be_widened():
    Z, y = [[0, 1, 1.001, 2]], [1]
    check_linkage(Z, y, rtol=2e-3)
    check_linkage(Z, y, atol=2e-3)
    rejected(0, Z, y, rtol=4e-4, atol=4e-4)
    with pytest.raises(ValueError, match="rtol"):
        check_linkage(Z, y, atol=np.nan)


@pytest.mark.parametrize("method", ["single", "average", "centroid", "ward"])
@pytest.mark.parametrize("kind", ["gaussian", "grid", "equal"])
def test_each_cluster_searches_a_few_times(monkeypatch, method, kind):
    search, calls, X = _check._nearest_older, [], make(kind, 400, 6)
    monkeypatch.setattr(_check, "_nearest_older", lambda *a: calls.append(1) or search(*a))
    check_linkage(hierarchy.linkage(X, method), X, method)
    assert len(calls) < 6 * len(X)


def test_rejects_a_wrong_shape_even_under_optimisation():
    code = "from fastclust.reference import check_linkage; check_linkage([[0, 1, 1, 2]], [1, 2, 3])"
    done = subprocess.run([sys.executable, "-Oc", code], capture_output=True, text=True, cwd=ROOT)
    assert "AssertionError: Z has shape (1, 4)" in done.stderr
