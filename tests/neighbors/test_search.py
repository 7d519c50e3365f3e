import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist

from fastclust._distance.inputs import as_source
from fastclust._neighbors.centres import Centres, Unit
from fastclust._neighbors.kdtree import build_kdtree, kd_order
from fastclust._neighbors.lists import combine
from fastclust._neighbors.pairs import visit_blocks
from fastclust._neighbors.scan import scan_part
from fastclust._neighbors.search import Search, list_part
from fastclust._runtime.errors import Fallback
from fastclust._runtime.job import Job, spans
from fastclust.reference.strategies import make
from fastclust.reference.strategies import observations as tables

pytestmark = pytest.mark.filterwarnings("ignore:.*symmetric non")


def weighted(X):
    rng = np.random.default_rng(0)
    return Centres(
        X.copy(), rng.random(len(X)) * X.var(), 0.5 / rng.integers(1, 9, len(X)), Unit(True)
    )


def naive_heights(centres, labels):
    position, variance, inverse_mass, *_ = centres
    squares = cdist(position, position, "sqeuclidean") + np.add.outer(variance, variance)
    return np.where(
        labels[:, None] == labels,
        np.inf,
        np.sqrt(squares / np.add.outer(inverse_mass, inverse_mass)),
    )


def assert_bounds(lists, scores, exact):
    """Listed values bound their pairs from below, and the limit bounds all other pairs."""
    n = len(scores)
    value, index = lists.value.reshape(n, -1), lists.neighbor.reshape(n, -1)
    for i, row in enumerate(scores):
        listed = index[i, value[i] < np.inf]
        assert len(set(listed)) == len(listed) == min(lists.k, np.isfinite(row).sum())
        assert (value[i, value[i] < np.inf] <= row[listed] * (1 + 1e-14)).all()
        assert (np.delete(row, listed) * (1 + 1e-14) >= lists.limit[i]).all()
        if exact:
            np.testing.assert_allclose(
                np.sort(value[i])[: n - 1], np.sort(row)[: min(lists.k, n - 1)]
            )


@given(X=tables(max_rows=200), k=st.sampled_from([8, 24]), groups=st.sampled_from([0, 3]))
def test_every_search_keeps_its_promise(X, k, groups):
    labels = np.arange(len(X)) % (groups or len(X))
    wanted = labels if groups else None
    centres = weighted(X)
    centres = centres.take(kd_order(centres.position, Job()))
    heights, search = naive_heights(centres, labels), Search(centres, Job())
    assert_bounds(search.all(k, wanted), heights, exact=True)
    search.tree, search.walks = build_kdtree(centres), True
    assert_bounds(search.all(k, wanted), heights, exact=True)
    distances = np.where(labels[:, None] == labels, np.inf, cdist(X, X, "cityblock"))
    for y in X, pdist(X, "cityblock"):
        lists = scan_part(as_source(y, "cityblock", Job()), (0, 1), Job(), k, wanted, np.inf)
        assert_bounds(lists, distances, exact=True)


def test_parts_combine_to_the_whole_even_with_ties():
    centres = weighted(make("grid", 1200, 4))._replace(variance=np.zeros(1200))
    whole = list_part(centres, (0, 1), Job(), 8, None, np.inf)
    joined = combine(*(list_part(centres, (part, 2), Job(), 8, None, np.inf) for part in range(2)))
    np.testing.assert_array_equal(*(np.sort(x.neighbor.reshape(-1, 8)) for x in (joined, whole)))
    np.testing.assert_array_equal(joined.limit, whole.limit)


def test_a_busy_block_holds_up_no_visit_to_others():
    blocks, seen, lock, other_ran = spans(6, 1), [], threading.Lock(), threading.Event()
    gaps = np.ones((6, 6)) - np.eye(6)
    gaps[0, 1:] = gaps[1:, 0] = 0.5  # so that the visits to block 0 come one after another

    def visit(rows, columns):
        pair = rows[0], columns[0]
        if pair == (0, 1):
            assert other_ran.wait(20)
        elif 0 < pair[0] < pair[1]:
            other_ran.set()
        with lock:
            seen.append(pair)

    visit_blocks(blocks, (0, 1), visit, Job(2), gaps)
    assert sorted(seen) == [(i, j) for i in range(6) for j in range(i, 6)]


@pytest.mark.parametrize("kind", ["gaussian", "grid", "equal"])
def test_kd_order_splits_at_every_power_of_two(kind):
    X = make(kind, 70_001, 1)
    order = kd_order(X, Job())
    assert sorted(order) == list(range(len(X)))
    leaves = X[order[:70_000], 0].reshape(-1, 8)
    assert (leaves.max(axis=1)[:-1] <= leaves.min(axis=1)[1:]).all()


def test_loose_bounds_give_way_to_an_exact_search():
    source = as_source(make("tight", 600, 40), "cosine", Job())
    search, _ = Search.of_source(source, 8, Job(), any_rounding=True)
    assert not search.exact
    lists, distances = search.all(8), search.source.whole_rows((0, 600))
    assert search.exact
    assert_bounds(lists, distances + np.diag(np.full(600, np.inf)), exact=True)
    with pytest.raises(Fallback, match="rounding"):
        Search.of_source(source, 8, Job(), any_rounding=False)[0].all(8)
