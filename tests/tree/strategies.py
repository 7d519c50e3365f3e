"""Trees to test on. Nothing here uses fastclust."""

import numpy as np
from hypothesis import strategies as st
from scipy.cluster import hierarchy

METHODS = ["single", "complete", "average", "weighted", "centroid", "median", "ward"]
seeds = st.integers(0, 2**32 - 1)


def points(*values):
    return np.array(values, float)[:, None]


def random_tree(rng, n, heights="any"):
    """Any shape, and children in any order.

    Heights are "any", "sorted", or "rising": no lower than the children's, but in unsorted rows.
    """
    steps = rng.integers(0, 4, n - 1) if rng.random() < 0.5 else rng.random(n - 1)
    steps = np.sort(steps) if heights == "sorted" else steps
    alive, size, height, rows = list(range(n)), [1] * n, [0.0] * n, []
    for step in steps:
        a, b = (alive.pop(rng.integers(len(alive))) for _ in range(2))
        alive.append(len(size))
        size.append(size[a] + size[b])
        height.append(step + (max(height[a], height[b]) if heights == "rising" else 0))
        rows.append([a, b, height[-1], size[-1]])
    return np.array(rows, float)


@st.composite
def trees(draw, max_leaves=30, reversals=True):
    """Clustered or built by hand, often with ties, zero heights and reversals."""
    rng, n = np.random.default_rng(draw(seeds)), draw(st.integers(2, max_leaves))
    if draw(st.booleans()):
        kinds = ["sorted", "rising", "any"] if reversals else ["sorted", "rising"]
        return random_tree(rng, n, draw(st.sampled_from(kinds)))
    X = rng.integers(1, 5, (n, 3)) if draw(st.booleans()) else rng.normal(size=(n, 3))
    methods = METHODS if reversals else [m for m in METHODS if m not in ("centroid", "median")]
    return hierarchy.linkage(X, draw(st.sampled_from(methods)))


def thresholds(values):
    """Mostly on a value, where < and <= differ."""
    return st.sampled_from(values.tolist()) | st.floats(-1, float(values.max()) + 1)


def chain(n):
    """Leaf i joins leaves 0..i-1 from the right, at height i."""
    steps = np.arange(1.0, n)
    Z = np.column_stack((n - 2 + steps, steps, steps, steps + 1))
    Z[0, 0] = 0
    return Z
