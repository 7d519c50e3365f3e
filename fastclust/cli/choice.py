"""Cutting the tree for the `cluster` command, and saying what came of it."""

import numpy as np

from .._analysis import sampled
from .._analysis.cautions import cluster_sizes
from .._analysis.choose_k import ChosenK
from .._analysis.report.clusters import Request, match_groups
from .._analysis.structure import judge_structure
from .._distance.metrics import as_metric, canonical
from .._runtime.arrays import Floats, Ints
from .._tree.cuts import cutree
from .cautions import about_the_cut, no_groups
from .messages import count, listing, say
from .results import about_groups, about_the_unassigned
from .tables.data import Data


def _choose_k(values: Floats, Z: Floats, metric: str) -> ChosenK:
    n = len(values)
    if n < 3:
        raise ValueError("Choosing the number of clusters needs at least 3 rows. Give -k.")
    chosen, most = sampled.widest_silhouette(values, Z, metric), sampled.PAIR_ROWS
    basis = f", in a fixed random sample of {most:,} rows" if n > most else ""
    say(
        f"Chose k = {chosen.k}: of 2 to {chosen.ks[-1]} clusters it has the greatest mean "
        f"silhouette ({chosen.scores.max():.2f}{basis}). Give -k to choose yourself."
    )
    return chosen


def cut(
    data: Data, Z: Floats, metric: str, k: int | None, height: float | None
) -> tuple[Ints, int | None, ChosenK | None]:
    """Returns the labels, k unless a height decided, and the search for k if there was one."""
    chosen = _choose_k(data.values, Z, metric) if k is None and height is None else None
    k = chosen.k if chosen else k
    return cutree(Z, k, height), k, chosen


def describe(
    data: Data,
    labels: Ints,
    method: str,
    metric: str,
    chosen: ChosenK | None,
    before_pca: Floats | None,
    request: Request,
) -> None:
    """If `data` holds principal components, noise is made from `before_pca` and reduced alike."""
    sizes = cluster_sizes(labels)
    name = "given" if metric == "precomputed" else as_metric(metric).name
    say(
        f"Method {method}, {name} distances: "
        f"{count(len(sizes), 'cluster')} of size {listing(sizes, 20)}."
    )
    say(*about_the_unassigned(labels, request.least(len(labels))))
    if data.weights is not None:
        totals = np.bincount(labels, data.weights)[1:]
        say(f"Their weights add up to {listing([f'{total:g}' for total in totals], 20)}.")
    # Noise is drawn as a full table of measurements, in which every row counts the same.
    testable = isinstance(metric, str) and as_metric(metric).in_one_space and data.weights is None
    if testable and metric != "precomputed":
        table, kept = (
            (data.values, None) if before_pca is None else (before_pca, len(data.variables))
        )
        structure = judge_structure(table, labels, method, canonical(metric), kept)
        if caution := no_groups(structure, len(labels)):
            say(caution)
    say(*about_the_cut(labels, data.name_of, chosen))
    found_unaided = chosen or request.dynamic
    if metric == "precomputed" and found_unaided:
        say("Distances cannot be compared with noise, so whether these are groups is untested.")
    elif not testable and found_unaided:
        say("Such a table cannot be compared with noise, so whether these are groups is untested.")


def compare_with_groups(data: Data, labels: Ints) -> None:
    match = match_groups(labels, data.groups)
    say(about_groups(match, len(labels), data.name_of))
    if match is not None:
        known = match.comparison
        for cluster, counts in zip(known.clusters[:20], known.table):
            order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
            held = [f"{known.groups[j]} ({counts[j]:,})" for j in order]
            say(f"Cluster {cluster} holds {listing(held, 8)}.")
