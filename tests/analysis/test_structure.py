"""Over many seeds, tables without groups are seldom said to have them, and real groups are."""

import numpy as np
import pytest

import fastclust as fc
from fastclust._analysis.structure import Structure, judge_structure

SEEDS = 20


def cloud(rng, n, p, r):
    return np.sqrt(r) * rng.normal(size=(n, 1)) + np.sqrt(1 - r) * rng.normal(size=(n, p))


def around(rng, n, centres):
    centres = np.array(centres, float)
    return centres[np.arange(n) % len(centres)] + rng.normal(size=(n, centres.shape[1]))


NOISE = {
    "uniform": lambda rng: rng.random((50, 2)),
    "normal": lambda rng: rng.normal(size=(30, 100)),
    "skewed": lambda rng: rng.lognormal(size=(60, 4)),
    "counts": lambda rng: rng.poisson(2, (60, 6)),
    "one column": lambda rng: rng.random((60, 1)),
    "one column of counts": lambda rng: rng.poisson(4, (100, 1)),
    "few rows": lambda rng: rng.random((8, 3)),
}
CLOUD = {
    "two columns": lambda rng: cloud(rng, 60, 2, 0.9),
    "many columns": lambda rng: cloud(rng, 60, 20, 0.5),
    "yes or no": lambda rng: cloud(rng, 100, 15, 0.5) > 0,
}
GROUPS = {
    "weak": lambda rng: around(rng, 100, [[0] * 50, [0.6] * 50]),
    "one column": lambda rng: around(rng, 40, [[0], [7]]),
    "one column of three": lambda rng: around(rng, 80, [[0, 0, 0], [8, 0, 0]]),
    "grid": lambda rng: around(rng, 90, 8 * np.array(list(np.ndindex(3, 3)))),
    "more than are searched for": lambda rng: around(rng, 300, 200 * rng.random((30, 2))),
}
CASES = [
    pytest.param(make, expected, id=f"{expected.name} {name}")
    for expected, cases in zip(Structure, (GROUPS, CLOUD, NOISE))
    for name, make in cases.items()
]


def judged(X, method="ward", metric="euclidean"):
    labels = fc.choose_k(X, "silhouette", method=method, metric=metric).labels
    return judge_structure(np.asarray(X, float), labels, method, metric)


@pytest.mark.parametrize(("make", "expected"), CASES)
def test_calibration(make, expected):
    tables = (fc.standardize(make(np.random.default_rng(seed)) * 1.0) for seed in range(SEEDS))
    assert [judged(X) for X in tables].count(expected) >= 0.85 * SEEDS


@pytest.mark.parametrize("metric", ["braycurtis", "jensenshannon", "cosine"])
def test_sparse_counts_whose_shuffles_have_empty_rows(metric):
    X = np.random.default_rng(0).poisson(0.3, (80, 5))
    assert judged(X[X.any(axis=1)], "average", metric) is not None


@pytest.mark.parametrize("factor", [1e-200, 1e150])
def test_units_do_not_matter(factor):
    rng = np.random.default_rng(0)
    assert judged(GROUPS["weak"](rng) * factor) is Structure.GROUPS
    assert judged(NOISE["uniform"](rng) * factor) is Structure.NOISE


def test_a_sample_says_nothing_against_groups_of_two():
    X = np.repeat(np.random.default_rng(0).random((5000, 8)), 2, axis=0)
    assert judge_structure(X, np.arange(10_000) // 2 + 1, "ward", "euclidean") is None
