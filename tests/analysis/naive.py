"""Textbook DIANA, sums of squares, silhouettes and the gap statistic's dispersion."""

import math

import numpy as np


def blobs(k, size, seed=0):
    """Tight clusters at the corners of a simplex, and their labels from 0."""
    labels = np.repeat(np.arange(k), size)
    return 20 * np.eye(k)[labels] + np.random.default_rng(seed).normal(size=(k * size, k)), labels


def distances(X):
    return np.sqrt(((X[:, None] - X) ** 2).sum(axis=2))


def diana(D):
    """The cophenetic matrix. Every mean is computed afresh, and ties go to the lowest row."""

    def mean(item, group):
        others = [other for other in group if other != item]
        return math.fsum(D[item, others]) / len(others)

    cophenetic, pending = np.zeros_like(D), [list(range(len(D)))]
    while pending:
        rest = pending.pop()
        diameter = D[np.ix_(rest, rest)].max()
        splinter = [rest.pop(np.argmax([mean(item, rest) for item in rest]))]
        while len(rest) > 1:
            gains = [mean(item, rest) - mean(item, splinter) for item in rest]
            if max(gains) <= 0:
                break
            splinter.append(rest.pop(np.argmax(gains)))
        cophenetic[np.ix_(rest, splinter)] = cophenetic[np.ix_(splinter, rest)] = diameter
        pending += [sorted(part) for part in (rest, splinter) if len(part) > 1]
    return cophenetic


def wss(X, labels):
    return sum(((X[labels == c] - X[labels == c].mean(axis=0)) ** 2).sum() for c in set(labels))


def silhouette(D, labels):
    """Each row's width, and its mean distance to each other cluster."""
    widths, means = [], []
    for row, own in zip(D, labels):
        means.append({c: row[labels == c].mean() for c in set(labels) - {own}})
        mates = (labels == own).sum() - 1
        a, b = row[labels == own].sum() / max(mates, 1), min(means[-1].values())
        widths.append((b - a) / max(a, b) if mates and max(a, b) else 0.0)
    return np.array(widths), means


def within(D, labels, power):
    groups = (D[np.ix_(labels == c, labels == c)] for c in set(labels))
    return sum((group**power).sum() / len(group) for group in groups) / 2
