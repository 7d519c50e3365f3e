"""Inputs that only the tests of the tree functions need."""

import numpy as np
from hypothesis import strategies as st

METHODS = ["single", "complete", "average", "weighted", "centroid", "median", "ward"]
seeds = st.integers(0, 2**32 - 1)


def points(*values):
    return np.array(values, float)[:, None]


def thresholds(values):
    """Mostly on a value, where < and <= differ."""
    return st.sampled_from(values.tolist()) | st.floats(-1, float(values.max()) + 1)


def chain(n):
    """Leaf i joins leaves 0..i-1 from the right, at height i."""
    steps = np.arange(1.0, n)
    Z = np.column_stack((n - 2 + steps, steps, steps, steps + 1))
    Z[0, 0] = 0
    return Z
