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
        "p-values": lambda: 10 ** rng.uniform(-140, 0, (n, d)),
        "magnitudes": lambda: X * 10 ** rng.uniform(-130, 130, (n, 1)),
        "islands": lambda: _islands(X, rng),
        "last bits": lambda: (1 + rng.integers(0, 40, (n, d)) * 2.0**-52) * (1 + (X[:, :1] > 0)),
        "extreme cell": lambda: _with_extreme_cell(X, rng),
    }[kind]()


def _islands(X, rng):
    """Tiny clusters with huge gaps. Each is 1e-14 to 1e-6 as wide as it is far from the origin."""
    centres = rng.normal(size=(5, X.shape[1])) * 10 ** rng.uniform(-60, 60, (5, 1))
    island = rng.integers(5, size=len(X))
    return centres[island] * (1 + X * 10 ** rng.uniform(-14, -6, (5, 1))[island])


def _with_extreme_cell(X, rng):
    X.flat[rng.integers(X.size)] = rng.choice([-3.4e38, 1e20, 1e140, -1e100, 1e-300])
    return X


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
# All within the range whose squares float64 holds, so that SciPy can be the oracle.
WIDE = ["p-values", "magnitudes", "islands", "last bits", "extreme cell"]


def tables(kinds=(*CONTINUOUS, *AWKWARD, *WIDE), max_rows=90, columns=(1, 2, 3, 4, 9, 33)):
    rows, seeds = st.integers(2, max_rows), st.integers(0, 2**32)
    return st.builds(make, st.sampled_from(kinds), rows, st.sampled_from(columns), seeds)
