"""Trees whose counts of pairs of pairs pass 2 ** 63, with answers in exact arithmetic."""

import math
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest

import fastclust as fc
from tests.compare import naive

DEPTH = 17
N = 1 << DEPTH


def chain(order, heights):
    """Each row adds the next leaf of `order`."""
    n = len(order)
    left = np.concatenate((order[:1], np.arange(n, 2 * n - 2)))
    return np.column_stack((left, order[1:], heights, np.arange(2, n + 1))).astype(float)


def balanced(order):
    """Leaves at positions i and j join at the number of bits in i ^ j."""
    heights = np.repeat(np.arange(1, DEPTH + 1), N >> np.arange(1, DEPTH + 1))
    children = np.concatenate((order, np.arange(N, 2 * N - 2))).reshape(-1, 2)
    return np.column_stack((children, heights, 2.0**heights))


def exact_pearson(pairs, x, y, xx, yy, xy):
    covariance = pairs * xy - x * y
    square = Fraction(covariance**2, (pairs * xx - x * x) * (pairs * yy - y * y))
    return math.copysign(math.sqrt(square), covariance)


def opposite_chains(f):
    """Pearson's r of f[j] and f[N - 1 - i] over all pairs i < j."""
    x = xx = xy = before = 0
    for j in range(1, N):
        before += f[N - j]
        x, xx, xy = x + j * f[j], xx + j * f[j] ** 2, xy + f[j] * before
    return exact_pearson(N * (N - 1) // 2, x, x, xx, xx, xy)


@pytest.mark.parametrize("offset", [0, 1e15])
def test_correlations_of_opposite_chains(offset):
    heights = np.arange(1, N) + offset
    trees = chain(np.arange(N), heights), chain(np.arange(N)[::-1], heights)
    assert fc.tree_correlation(*trees) == pytest.approx(opposite_chains(range(N)), abs=1e-11)
    # Twice the mid-rank of the j pairs that leaf j makes is j * j + 1.
    ranks = [j * j for j in range(N)]
    assert fc.bakers_gamma(*trees) == pytest.approx(opposite_chains(ranks), abs=1e-11)


def test_nearly_independent_balanced_trees():
    """With bits reversed, one height tells the top bit of i ^ j and the other its bottom bit."""
    leaves = np.arange(N)
    mirrored = sum((leaves >> bit & 1) << (DEPTH - 1 - bit) for bit in range(DEPTH))
    x = np.frexp(leaves[1:])[1].astype(object)
    y = np.frexp(mirrored[1:])[1].astype(object)
    expected = exact_pearson(N - 1, x.sum(), y.sum(), x @ x, y @ y, x @ y)
    assert 0 < abs(expected) < 1e-2
    found = fc.tree_correlation(balanced(leaves), balanced(mirrored))
    assert found == pytest.approx(expected, abs=1e-12)


def test_bk_curve_of_opposite_chains():
    curve = fc.bk_curve(*(chain(np.arange(N)[::step], np.arange(1, N)) for step in (1, -1)))
    size = N - curve.k + 1
    shared = np.maximum(2 * size - N, 0)
    np.testing.assert_allclose(curve.index, shared * (shared - 1) / (size * (size - 1)), rtol=1e-12)
    for k in (2, 3, 100, N // 2, N - 1):
        sizes = [N - k + 1] + [1] * (k - 1)
        expected = pytest.approx(naive.fowlkes_mallows_moments(sizes, sizes), rel=1e-11, abs=0)
        assert (curve.expected[k - 2], curve.variance[k - 2]) == expected


def test_bk_curve_of_equal_clusters():
    Z = balanced(np.random.default_rng(0).permutation(N))
    curve = fc.bk_curve(Z, Z)
    np.testing.assert_allclose(curve.index, 1, rtol=1e-14)
    for k in (2, 4, 1024):
        expected = naive.fowlkes_mallows_moments([N // k] * k, [N // k] * k)[1]
        assert curve.variance[k - 2] == pytest.approx(expected, rel=1e-11, abs=0)


def test_crossed_halves():
    n = 1_000_000
    a, b = np.arange(n) % 2, np.arange(n) < n // 2
    assert fc.adjusted_rand(a, b) == pytest.approx(-1 / (n - 2), rel=1e-13, abs=0)
    assert fc.fowlkes_mallows(a, b) == pytest.approx((n - 4) / (2 * n - 4), rel=1e-13)


def test_untangling_a_mirror_image():
    Z = balanced(np.arange(N))
    mirror = Z[:, [1, 0, 2, 3]]
    assert fc.entanglement(Z, mirror) == pytest.approx(1)
    assert fc.entanglement(*fc.untangle(Z, mirror)) == 0


@pytest.mark.parametrize(
    "name", ["tree_correlation", "bakers_gamma", "goodman_kruskal_gamma", "bk_curve", "untangle"]
)
def test_memory_is_linear(name):
    n, rng = 3000, np.random.default_rng(0)
    getattr(fc, name)(*[chain(np.arange(4), [1, 2, 3])] * 2)  # compiling takes memory too
    trees = [chain(rng.permutation(n), np.arange(1, n)) for _ in range(2)]
    tracemalloc.start()
    try:
        getattr(fc, name)(*trees)
        assert tracemalloc.get_traced_memory()[1] < 1000 * n
    finally:
        tracemalloc.stop()
