"""Seeded inputs."""

import functools

import numpy as np
from scipy.spatial.distance import pdist
from sklearn.datasets import load_sample_image
from sklearn.feature_extraction.image import extract_patches_2d


def _patches(n, d, rng):
    """Grey patches of a photograph that ships with scikit-learn, dithered so that none tie."""
    side = int(np.ceil(d**0.5))
    grey = load_sample_image("china.jpg").mean(axis=2)
    patches = extract_patches_2d(grey, (side, side), max_patches=n, random_state=7)
    return patches.reshape(n, -1)[:, :d] + rng.random((n, d))


_KINDS = {
    "blobs": lambda n, d, rng: (
        rng.uniform(-10, 10, (20, d))[rng.integers(20, size=n)] + rng.normal(size=(n, d))
    ),
    "gaussian": lambda n, d, rng: rng.normal(size=(n, d)),
    "uniform": lambda n, d, rng: rng.random((n, d)),
    "patches": _patches,
    "tied": lambda n, d, rng: rng.integers(0, 5, (n, d)).astype(float),
    "rounded": lambda n, d, rng: rng.normal(size=(n, d)).round(1),
    "binary": lambda n, d, rng: rng.random((n, d)) < 0.3,
    "counts": lambda n, d, rng: rng.poisson(rng.gamma(2, 2, d), (n, d)),
    "duplicates": lambda n, d, rng: rng.normal(size=(n // 20, d))[rng.integers(n // 20, size=n)],
}


@functools.lru_cache(2)
def table(kind, n, d, seed=2027):
    return _KINDS[kind](n, d, np.random.default_rng(seed))


@functools.lru_cache(1)
def condensed(kind, n, d=10):
    return pdist(table(kind, n, d))
