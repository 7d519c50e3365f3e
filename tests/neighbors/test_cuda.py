"""These need CuPy and a GPU."""

import numpy as np
import pytest

import fastclust
from fastclust._neighbors.search import sweep_all
from fastclust._runtime.cluster import Shared
from fastclust._runtime.job import Job
from tests.neighbors.test_search import naive_scores, weighted
from tests.strategies import make

pytest.importorskip("cupy")


@pytest.mark.parametrize("groups", [0, 3])
@pytest.mark.parametrize("kind", ["blobs", "grid", "tight", "outlier"])
def test_lists_are_lower_bounds(kind, groups):
    n, centres = 2500, weighted(make(kind, 2500, 40))
    labels = np.arange(n) % (groups or n)
    lists = sweep_all(Shared(centres), 16, Job(device="cuda"), labels if groups else None)
    scores, index = naive_scores(centres, labels), lists.neighbor.reshape(n, -1)
    assert (lists.value.reshape(n, -1) <= np.take_along_axis(scores, index, 1)).all()
    np.put_along_axis(scores, index, np.inf, 1)
    assert (scores.min(axis=1) >= lists.limit[:n]).all()


@pytest.mark.parametrize(
    ("method", "metric"),
    [
        ("single", "euclidean"),
        ("ward", "euclidean"),
        ("median", "euclidean"),
        ("average", "cosine"),
    ],
)
def test_same_tree(method, metric):
    X = make("blobs", 6000, 64)
    Z = fastclust.linkage(X, method, metric, device="cuda")
    np.testing.assert_array_equal(Z, fastclust.linkage(X, method, metric))
