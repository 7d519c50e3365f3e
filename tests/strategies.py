"""Inputs for the properties."""

import platform

import numpy as np
from hypothesis import strategies as st

# Elsewhere SciPy's build fuses multiply-adds, so its ties fall differently.
SAME_ROUNDING = platform.machine().lower() in ("x86_64", "amd64")


def make(kind, n, d, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d))
    return {
        "gaussian": lambda: X,
        "blobs": lambda: X + rng.uniform(-10, 10, (6, d))[rng.integers(6, size=n)],
        "grid": lambda: rng.integers(1, 5, (n, d)).astype(float),
        "duplicates": lambda: X[rng.integers(n // 3 + 1, size=n)],
        "near ties": lambda: rng.integers(1, 9, (n, d)) * 0.1 + X * 1e-16,
        "equal": lambda: np.ones((n, d)),
        "line": lambda: np.outer(np.arange(1, n + 1), np.ones(d)),
        "geometric": lambda: np.outer(np.geomspace(1e12, 1, n), np.ones(d)),
        "outlier": lambda: np.vstack([X[1:], np.full(d, 1e12)]),
        "offset": lambda: X + 1e12,
        "tight": lambda: X * 1e-7 + rng.normal(size=(3, d))[rng.integers(3, size=n)],
    }[kind]()


CONTINUOUS = ["gaussian", "blobs"]
AWKWARD = [
    "grid",
    "duplicates",
    "near ties",
    "equal",
    "line",
    "geometric",
    "outlier",
    "offset",
    "tight",
]


def tables(kinds=(*CONTINUOUS, *AWKWARD), max_rows=90, columns=(1, 2, 3, 4, 9, 33)):
    rows, seeds = st.integers(2, max_rows), st.integers(0, 2**32)
    return st.builds(make, st.sampled_from(kinds), rows, st.sampled_from(columns), seeds)
