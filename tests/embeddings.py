"""Rows like text embeddings: a falling spectrum, small groups of near rows, and some copies."""

import numpy as np


def embeddings(n, d, seed=0, copies=0.05):
    rng = np.random.default_rng(seed)
    spectrum = (np.arange(d) + 8.0) ** -0.5
    X = rng.normal(size=(n // 4 + 1, d))[rng.integers(n // 4 + 1, size=n)]
    X = (X + rng.normal(size=(n, d)) * rng.uniform(0.1, 1, (n, 1))) * spectrum
    X = np.fft.irfft(np.fft.rfft(X) * np.exp(2j * np.pi * rng.random(d // 2 + 1)), d)
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    repeated = rng.random(n) < copies
    X[repeated] = X[rng.integers(n, size=repeated.sum())]
    return X.astype(np.float32)
