"""Textbook definitions over all pairs of leaves, and trees to try them on."""

import math
from fractions import Fraction

import numpy as np
from hypothesis import strategies as st

from fastclust import reference
from fastclust.reference._agreement import cophenetic, levels, members, pearson, together

SHAPES = "random", "chain", "balanced"


def definition(name):
    """The textbook twin of this function, whether it is public or kept here."""
    return getattr(reference, name) if name in reference.__all__ else globals()[name]


def make_tree(n, shape, heights, rng):
    """Any heights are allowed, so trees can have ties and reversals."""
    nodes, rows = [(leaf, 1) for leaf in rng.permutation(n)], []
    for row in range(n - 1):
        if shape == "random":
            pair = [nodes.pop(rng.integers(len(nodes))) for _ in range(2)]
        else:
            pair = [nodes.pop(-1 if shape == "chain" else 0) for _ in range(2)]
        (a, size_a), (b, size_b) = pair[:: rng.choice([1, -1])]
        rows.append((a, b, heights[row], size_a + size_b))
        nodes.append((n + row, size_a + size_b))
    return np.array(rows, float)


@st.composite
def tree_pairs(draw, most=24):
    n = draw(st.one_of(st.integers(2, 4), st.integers(5, most), st.integers(5, most)))
    rng, trees = np.random.default_rng(draw(st.integers(0, 2**32))), []
    for _ in range(2):
        heights = rng.integers(0, 4, n - 1) if draw(st.booleans()) else rng.random(n - 1)
        heights = np.sort(heights) if draw(st.booleans()) else heights
        trees.append(make_tree(n, draw(st.sampled_from(SHAPES)), heights, rng))
    return trees


def rename(Z, new_names):
    names = np.concatenate((new_names, np.arange(len(Z) + 1, 2 * len(Z) + 1)))
    return np.column_stack((names[Z[:, :2].astype(int)], Z[:, 2:]))


def tree_correlation(Z1, Z2):
    return pearson(cophenetic(Z1), cophenetic(Z2))


def goodman_kruskal_gamma(Z1, Z2):
    x, y = levels(Z1), levels(Z2)
    signs = np.sign(x[:, None] - x) * np.sign(y[:, None] - y)
    return signs.sum() / np.abs(signs).sum() if signs.any() else math.nan


def entanglement(Z1, Z2, L=1.5):
    first, second = members(Z1)[-1], members(Z2)[-1]

    def cost(other):
        moves = (abs(first.index(leaf) - other.index(leaf)) for leaf in first)
        return sum(move**L for move in moves if move)

    return cost(second) / cost(first[::-1])


def cut(Z, k):
    labels = np.zeros(len(Z) + 1, int)
    for node, leaves in enumerate(members(Z)[: 2 * len(Z) + 2 - k]):
        labels[leaves] = node
    return labels


def adjusted_rand(a, b):
    x, y = together(a), together(b)
    if (x == y).all():
        return 1.0
    chance = x.sum() * y.sum() / len(x)
    return ((x & y).sum() - chance) / ((x.sum() + y.sum()) / 2 - chance)


def fowlkes_mallows_moments(rows, columns):
    """The 1983 paper's mean and variance, in exact fractions, from the cluster sizes."""
    n = sum(rows)
    P, Q = (sum(r * (r - 1) for r in sizes) for sizes in (rows, columns))
    P3, Q3 = (sum(r * (r - 1) * (r - 2) for r in sizes) for sizes in (rows, columns))
    variance = Fraction(2, n * (n - 1)) - Fraction(P * Q, (n * (n - 1)) ** 2)
    variance += Fraction(4 * P3 * Q3, math.perm(n, 3) * P * Q)
    if n > 3:
        variance += (P - 2 - Fraction(4 * P3, P)) * (Q - 2 - Fraction(4 * Q3, Q)) / math.perm(n, 4)
    return math.sqrt(P * Q) / (n * (n - 1)), float(variance)
