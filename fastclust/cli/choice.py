"""How the commands choose k when the user gives none."""

from typing import Any

import numpy as np

from .._analysis.choose_k import ChosenK, choose_k
from .._analysis.silhouette import cohesion
from .._analysis.structure import judge_structure, sample_rows
from .._distance.inputs import as_source
from .._distance.metrics import canonical
from .._runtime.arrays import Floats, Ints
from .._runtime.job import Job
from .._tree.cuts import cutree
from .cautions import K_MAX, about_the_cut, no_groups
from .messages import count, listing, say
from .tables.load import Data

PAIR_ROWS = 10_000  # silhouettes take quadratic time, so larger tables are sampled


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


def _choose_k(values: Floats, Z: Floats, metric: str) -> ChosenK:
    n = len(values)
    if n < 3:
        raise ValueError("Choosing the number of clusters needs at least 3 rows. Give -k.")
    chosen = widest_silhouette(values, Z, metric)
    basis = f", in a fixed random sample of {PAIR_ROWS:,} rows" if n > PAIR_ROWS else ""
    say(
        f"Chose k = {chosen.k}: of 2 to {chosen.ks[-1]} clusters it has the greatest mean "
        f"silhouette ({chosen.scores.max():.2f}{basis}). Give -k to choose yourself."
    )
    return chosen


def cut(
    data: Data,
    Z: Floats,
    method: str,
    metric: str,
    k: int | None,
    height: float | None,
    before_pca: Floats | None,
) -> tuple[Ints, int | None]:
    """Cut the tree, and say what came of it. Returns the labels, and k unless a height decided.

    If `data` holds principal components, noise is made from `before_pca` and reduced alike.
    """
    chosen = _choose_k(data.values, Z, metric) if k is None and height is None else None
    k = chosen.k if chosen else k
    labels = cutree(Z, k, height)
    sizes = np.bincount(labels)[1:]
    say(
        f"Method {method}, {'given' if metric == 'precomputed' else metric} distances: "
        f"{count(len(sizes), 'cluster')} of size {listing(sizes[:20].tolist(), 20, len(sizes))}."
    )
    if metric != "precomputed":
        table, kept = (
            (data.values, None) if before_pca is None else (before_pca, len(data.variables))
        )
        structure = judge_structure(table, labels, method, canonical(metric), kept)
        if caution := no_groups(structure, len(labels)):
            say(caution)
    say(*about_the_cut(labels, lambda row: data.names[row].as_py(), chosen))
    if metric == "precomputed" and chosen:
        say("Distances cannot be compared with noise, so whether these are groups is untested.")
    if k is not None and 1 < k < len(labels) and Z[-k, 2] == Z[1 - k, 2]:
        say(f"Merges tie at this cut, so other ways to form {k} clusters are as good.")
    return labels, k
