"""The 8-bit bounds hold at every level, for rows chosen to break them."""

import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba.core.codegen import get_host_cpu_features
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

import fastclust
from fastclust._neighbors import cells, screen
from fastclust._neighbors.centres import Centres, Unit, as_centres
from fastclust._neighbors.components import separate
from fastclust._neighbors.lists import new_lists
from fastclust._neighbors.lookup import follow, look_up, new_lookup
from fastclust._neighbors.products import PAIR_LIMIT, RUN, RUN_LIMIT
from fastclust._neighbors.search import Search
from fastclust._runtime.jit import kernel
from fastclust._runtime.job import Job
from fastclust.reference.strategies import KINDS, make
from tests.embeddings import embeddings

ADVERSARIES = {
    "one-hot": lambda X, rng: np.eye(X.shape[1])[rng.integers(X.shape[1], size=len(X))],
    "all equal": lambda X, rng: np.full(X.shape, 0.1),
    "one huge column": lambda X, rng: X * np.append(1e9, np.ones(X.shape[1] - 1)),
    "one huge constant column": lambda X, rng: X + np.append(1e14, np.zeros(X.shape[1] - 1)),
    "no spectrum": lambda X, rng: X,
    "every code at its greatest": lambda X, rng: np.sign(X),
    "every code rounded the same way": lambda X, rng: (
        np.column_stack((np.full(len(X), 127), np.full(X.shape, 0.499)[:, 1:]))
        * rng.integers(-1, 2, (len(X), 1))
    ),
    "rank one": lambda X, rng: np.outer(X[:, 0], X[0]),
    "no-data codes": lambda X, rng: np.where(rng.random(X.shape) < 0.01, -3.4e38, X),
    "log-normal lengths": lambda X, rng: X * rng.lognormal(0, 9, (len(X), 1)),
    "embeddings": lambda X, rng: embeddings(*X.shape).astype(float),
}


def rows(kind, n, d, seed):
    if kind in KINDS:
        return make(kind, n, d, seed)
    rng = np.random.default_rng(seed)
    return ADVERSARIES[kind](rng.normal(size=(n, d)), rng)


@pytest.fixture(autouse=True, scope="module")
def small_inputs_get_cells_and_axes():
    with (
        mock.patch.object(cells, "_LEAST_ROWS", 40),
        mock.patch.object(screen, "_ROWS_PER_COLUMN", 0),
    ):
        yield


def clusters_at(X, seed):
    if seed % 2:
        return as_centres(X, Unit(False))
    rng = np.random.default_rng(seed)
    variance = rng.random(len(X)) * np.median(np.abs(X - X[0])) ** 2
    return Centres(X, variance, 0.5 / rng.integers(1, 99, len(X)), Unit(False))


def numerators(centres):
    gaps = cdist(centres.position, centres.position, "sqeuclidean")
    return gaps + np.add.outer(centres.variance, centres.variance)


def scores(centres):
    heights = numerators(centres) / np.add.outer(centres.inverse_mass, centres.inverse_mass)
    return heights + np.diag(np.full(centres.n, np.inf))


def bounds(s, level):
    n, (first, end) = len(s.item), s.levels[level]
    codes = s.words[:n, first:end].copy().view(np.uint8) - 128.0
    base, step, slack = (x.astype(float) for x in (s.base[s.cell, :n], s.step, s.slack))
    step, slack = step[level, :n], slack[level, :n]
    with np.errstate(invalid="ignore"):
        return base + base.T - np.outer(slack, slack) - np.outer(step, step) * (codes @ codes.T)


each_kind = pytest.mark.parametrize("kind", [*ADVERSARIES, *KINDS])


@each_kind
@pytest.mark.parametrize("d", [1, 7, 70, 400])
def test_no_level_bounds_a_pair_from_above(kind, d):
    centres = clusters_at(rows(kind, 230, d, d), d)
    s = screen.build_screen(centres, Job())
    truth = numerators(centres.take(s.item)) / s.unit
    halves = (s.words.view(np.uint8) - 128.0).reshape(-1, RUN, 2, 2)
    assert np.abs(halves).sum(axis=3).max() <= PAIR_LIMIT
    assert (halves**2).sum(axis=(1, 3)).max() <= RUN_LIMIT**2
    assert len(s.levels) == {1: 1, 7: 1, 70: 2, 400: 6}[d]
    for level in range(len(s.levels)):
        assert not (bounds(s, level) > truth).any()


@pytest.mark.parametrize("d", [64, 384, 3072])
def test_bounds_are_tight(d):
    centres = as_centres(embeddings(300, d) * np.sqrt(np.float64(0.5)), Unit(False))
    with mock.patch.object(screen, "_ROWS_PER_COLUMN", 48):
        s = screen.build_screen(centres, Job())
    assert (numerators(centres.take(s.item)) - bounds(s, -1) * s.unit).max() < 0.07


@given(
    kind=st.sampled_from([*ADVERSARIES, *KINDS]),
    n=st.integers(2, 300),
    d=st.sampled_from([30, 65, 130, 200]),
    seed=st.integers(0, 99),
)
def test_lists_and_sets_miss_no_pair(kind, n, d, seed):
    centres = clusters_at(rows(kind, n, d, seed), seed)
    truth = scores(centres)
    lists = Search(centres, Job()).all(8)
    found = lists.value.reshape(n, 8)[:, :n]
    np.testing.assert_allclose(found, np.sort(truth)[:, :8], rtol=1e-12)
    within = np.median(truth.min(axis=1))
    label = separate(centres, within, Job())
    first, second = np.nonzero(truth <= within)
    np.testing.assert_array_equal(label[first], label[second])


def test_sets_are_little_larger_than_they_must_be():
    centres = as_centres(embeddings(900, 128) * np.sqrt(np.float64(0.5)), Unit(False))
    loose = connected_components(scores(centres) < 0.26)[0]
    assert separate(centres, 0.2, Job()).max() + 1 >= loose > 100


def test_only_the_items_that_ask_get_lists():
    centres = as_centres(make("blobs", 500, 70), Unit(False))
    asks, labels = np.arange(500) % 7 == 0, np.arange(500) % 3
    lists = Search(centres, Job()).all(8, labels, np.where(asks, np.inf, 0.0))
    truth = np.sort(np.where(labels[:, None] == labels, np.inf, scores(centres)))[:, :8]
    np.testing.assert_allclose(lists.value.reshape(-1, 8)[asks], truth[asks], rtol=1e-12)
    assert not lists.limit[:500][~asks].any()


def test_residuals_count():
    X = np.full((200, 70), 2.0**40)
    centres = as_centres(X + make("grid", 200, 70) * 2.0**-12, Unit(False))
    residual = make("gaussian", 200, 70) * 2.0**-14
    lists = Search(centres._replace(residual=residual), Job()).all(8)
    truth = scores(centres._replace(position=centres.position - X + residual))
    np.testing.assert_allclose(lists.value.reshape(-1, 8), np.sort(truth)[:, :8], rtol=1e-12)


@kernel
def move_and_look(lookup, centres, lists, exact):
    for item in range(0, 60, 2):
        follow(lookup, centres, item, item + 1)
    for item in range(0, 60, 2):
        look_up(lookup, centres, item, lists, exact)


@each_kind
def test_one_centre_is_looked_up_after_merges(kind):
    centres = clusters_at(rows(kind, 250, 70, 0), 0)
    lookup, lists = new_lookup(centres, None, Job(), np.arange(240)), new_lists(250, 8)
    centres.position[:60:2] = (centres.position[:60:2] + centres.position[1:60:2]) / 2
    truth = scores(centres)[:60:2]
    truth[:, 1:60:2] = truth[:, 240:] = np.inf
    move_and_look(lookup, centres, lists, False)
    listed = lists.neighbor.reshape(-1, 8)[:60:2]
    assert (lists.value.reshape(-1, 8)[:60:2] <= np.take_along_axis(truth, listed, 1)).all()
    assert (lists.limit[:60:2] <= np.sort(truth)[:, 7]).all()
    move_and_look(lookup, centres, lists, True)
    found = lists.value.reshape(-1, 8)[:60:2]
    np.testing.assert_allclose(found, np.sort(truth)[:, :8], rtol=1e-12)


PRODUCTS = """
import numpy as np
from fastclust._neighbors.products import multiply, pack_panel, panel_shape, product
from fastclust._runtime.jit import kernel

@kernel
def tile(words, panel, out):
    pack_panel(words, 6, 8, 104, panel)
    multiply(words, 0, 8, 104, panel, out)
    return product(words, 1, 7, 8)

codes = np.random.default_rng(0).integers(-45, 46, (70, 416))
codes[[0, 6]], codes[[1, 7]] = 45, -45  # the longest runs
codes[[2, 8]], codes[[3, 9]] = ([64, 64] * 2 + [0] * 28) * 13, ([127, 1] * 2 + [0] * 28) * 13
used, out = codes[:, 32:], np.empty(6 * 64, np.float32)
one = tile((codes + 128).astype(np.uint8).view(np.int32), np.empty(panel_shape(96), np.int32), out)
assert (out.reshape(6, 64) == used[:6] @ used[6:].T).all() and one == 384 * 45**2
"""


@pytest.mark.parametrize("features", [None, "+avx2", ""], ids=["own", "avx2", "portable"])
def test_every_processor_multiplies_exactly(features, tmp_path):
    if features and features not in get_host_cpu_features().split(","):
        pytest.skip("This processor lacks those instructions.")
    chosen = {} if features is None else {"NUMBA_CPU_NAME": "generic"}
    chosen |= {"NUMBA_CPU_FEATURES": features} if features else {}
    chosen |= {"FASTCLUST_CACHE_DIR": str(tmp_path)}
    root = Path(fastclust.__file__).parent.parent
    subprocess.run([sys.executable, "-c", PRODUCTS], env=os.environ | chosen, cwd=root, check=True)
