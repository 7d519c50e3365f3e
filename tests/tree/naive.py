"""Textbook twins of the tree functions."""

import itertools
import statistics

import numpy as np

from fastclust.reference._agreement import members


def children(Z):
    return [(int(a), int(b)) for a, b in np.asarray(Z)[:, :2]]


def rows_below(Z, row, depth=np.inf):
    """This row, and those fewer than `depth` levels under it."""
    n = len(Z) + 1
    lower = [int(child) - n for child in Z[row, :2] if child >= n and depth > 1]
    return [row, *(found for child in lower for found in rows_below(Z, child, depth - 1))]


def subtree_max(Z, values):
    return np.array([values[rows_below(Z, row)].max() for row in range(len(Z))])


def inconsistent(Z, depth):
    result = []
    for row in range(len(Z)):
        heights = Z[rows_below(Z, row, depth), 2].tolist()
        mean = statistics.mean(heights)
        deviation = statistics.stdev(heights) if len(heights) > 1 else 0
        gap = statistics.mean(Z[row, 2] - height for height in heights)
        result.append([mean, deviation, len(heights), gap / deviation if deviation else 0])
    return np.array(result)


def by_first_appearance(labels):
    seen = {}
    return [seen.setdefault(label, len(seen)) for label in labels]


def cut(Z, rows):
    """Labels from 0 by first appearance, when the leaves of each of these rows stay together."""
    n, below = len(Z) + 1, members(Z)
    labels = np.arange(n)
    for row in sorted(rows):
        labels[below[n + row]] = n + row
    return by_first_appearance(labels.tolist())


def cut_to_at_most(Z, values, clusters):
    cuts = (cut(Z, np.flatnonzero(values <= limit)) for limit in [-np.inf, *np.sort(values)])
    return next(labels for labels in cuts if max(labels) < clusters)


def path_length(order, square):
    return square[order[:-1], order[1:]].sum()


def shortest_path_by_brute_force(Z, square):
    orders = [[[leaf]] for leaf in range(len(Z) + 1)]
    for a, b in children(Z):
        pairs = list(itertools.product(orders[a], orders[b]))
        orders.append([x + y for x, y in pairs] + [y + x for x, y in pairs])
    return min(path_length(order, square) for order in orders[-1])


def shortest_path_by_min_plus(Z, square):
    """Each node has a matrix of the shortest paths through it from any leaf to any other."""

    def product(p, q):
        return np.array([(row[:, None] + q).min(axis=0) for row in p])

    below, paths = members(Z), [np.zeros((1, 1))] * (len(Z) + 1)
    for a, b in children(Z):
        across = product(product(paths[a], square[np.ix_(below[a], below[b])]), paths[b])
        never_a, never_b = np.full_like(paths[a], np.inf), np.full_like(paths[b], np.inf)
        paths.append(np.block([[never_a, across], [across.T, never_b]]))
    return paths[-1].min()
