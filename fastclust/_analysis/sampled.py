"""Fixed samples of a large table's rows, and choosing k on one."""

from typing import Any

import numpy as np

from .._distance.inputs import as_source
from .._runtime.arrays import Floats, Ints
from .._runtime.job import Job
from .._tree.cuts import cutree
from .choose_k import ChosenK, choose_k
from .silhouette import cohesion

K_MAX = 10
PAIR_ROWS = 10_000  # silhouettes take quadratic time, so larger tables are sampled


def sample_rows(n: int, most: int) -> Ints:
    """The same random rows at every call, in order."""
    return np.sort(np.random.default_rng(0).choice(n, min(most, n), replace=False))


def with_every_cluster(labels: Ints) -> Ints:
    """A sample of rows. It could miss a small cluster, so each cluster's first row is added."""
    # Labels come in order of first appearance, so each first row is a new maximum.
    first = np.maximum.accumulate(labels).searchsorted(np.arange(1, labels.max() + 1))
    return np.union1d(sample_rows(len(labels), PAIR_ROWS), first)


def widest_silhouette(values: Any, Z: Floats, metric: str, k_max: int = K_MAX) -> ChosenK:
    """The cut of Z with the greatest mean silhouette."""
    if len(values) <= PAIR_ROWS:
        return choose_k(values, "silhouette", metric=metric, Z=Z, k_max=k_max)
    values, ks = np.asarray(values), np.arange(2, k_max + 1)
    cuts = cutree(Z, ks).T
    rows, job = with_every_cluster(cuts[-1]), Job()
    sample = values[np.ix_(rows, rows)] if metric == "precomputed" else values[rows]
    means = cohesion(as_source(sample, metric, job), cuts[:, rows] - 1, job).widths().mean(axis=1)
    return ChosenK(int(ks[means.argmax()]), "silhouette", ks, means, cuts[means.argmax()])
