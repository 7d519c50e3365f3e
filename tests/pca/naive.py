"""Standardising and Wilks' test, as textbooks give them."""

import numpy as np
from scipy import stats


def prepare(X, scale=False):
    X = np.asarray(X, np.float64)
    centred = X - X.mean(axis=0)
    return centred / centred.std(axis=0, ddof=1) if scale else centred


def wilks(X, alpha):
    """Squared Mahalanobis distances and their bound."""
    (n, p), centred = X.shape, prepare(X)
    inverse = np.linalg.inv(np.atleast_2d(np.cov(X.T)))
    F = stats.f.isf(alpha / n, p, n - p - 1)
    squares = [row @ inverse @ row for row in centred]
    return squares, p * (n - 1) ** 2 * F / (n * (n - p - 1 + p * F))
