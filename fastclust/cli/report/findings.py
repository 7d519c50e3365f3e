"""What the analyses found, in plain words."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..._analysis.studies import LinkageEffect
from .profiles import Cluster
from .study import Study
from .wording import counted, listed, proper, score

# Kaufman and Rousseeuw's reading of the mean silhouette width.
_STRENGTHS = (
    (0.7, "The clusters are clearly separated"),
    (0.5, "The clusters are reasonably well separated"),
    (0.25, "The separation is weak, so check the clusters against what else you know"),
    (-np.inf, "There is no substantial cluster structure, so the borders are largely arbitrary"),
)
_CRITERIA = {"silhouette": "the silhouette", "elbow": "the elbow", "gap": "the gap statistic"}


def only_splits_off(sizes: Sequence[int]) -> bool:
    """Whether a cut leaves one main group, and otherwise only specks."""
    *rest, largest = sorted(sizes)
    n = sum(sizes)
    return bool(rest) and largest >= 0.75 * n and rest[-1] <= max(3, 0.01 * n)


def headline(study: Study) -> str:
    if study.p == 0:
        return f"All {study.n:,} rows are identical, so there are no clusters to find."
    if study.k == 1:
        why = "as asked" if study.given_k else "since they are too few to divide"
        return f"The {study.n:,} rows are kept as one cluster, {why}."
    sizes = study.sizes
    if len(set(sizes)) == 1:
        held = f"{counted(sizes[0], 'row')} each"
    elif len(sizes) <= 10:
        held = f"{listed(sizes)} rows"
    else:
        held = f"{min(sizes):,} to {max(sizes):,} rows"
    return (
        f"{proper(study.method)[0].upper()}{proper(study.method)[1:]} linkage on "
        f"{proper(study.metric)} distance divides the {study.n:,} rows into {study.k:,} clusters, "
        f"of {held}."
    )


def _strength(study: Study) -> Iterator[str]:
    if study.k > study.distinct:
        yield (
            f"The table has only {counted(study.distinct, 'different row')}, so some identical "
            "rows had to be put in different clusters."
        )
    if study.widths is None:
        return
    mean = study.widths.mean
    if only_splits_off(study.sizes) and mean > 0.25:
        apart = study.frame.index[study.labels != np.argmax(study.sizes) + 1]
        yield (
            f"This cut only splits {counted(len(apart), 'outlying row')} ({listed(apart, 6)}) from "
            f"the rest. Its mean silhouette width, {score(mean)}, reflects that, and is no "
            "evidence of groups among the others. To look for those, leave these rows out or ask "
            "for more clusters."
        )
        return
    verdict = next(words for least, words in _STRENGTHS if round(mean, 2) > least)
    gap = study.criteria.get("gap")
    if 0.25 < round(mean, 2) <= 0.5 and gap is not None and gap.k == study.k:
        # Scatter over many variables holds the silhouette down even where groups do not touch.
        verdict = "The clusters are loose, though the gap statistic supports them"
    text = f"{verdict}: the mean silhouette width is {score(mean)}, where 1 is perfect."
    if misplaced := int((study.widths.widths < 0).sum()):
        text += (
            f" Of {len(study.widths.widths):,} rows, {misplaced:,} "
            f"{'is' if misplaced == 1 else 'are'} on average nearer to another cluster."
        )
    if study.n < 10:
        text += f" With only {study.n} rows, such a pattern can easily arise by chance."
    yield text


def choice_of_k(study: Study) -> str:
    ks = {name: chosen.k for name, chosen in study.criteria.items()}
    if study.given_k:
        text = f"The number of clusters, {study.k:,}, was given."
    else:
        top = study.criteria["silhouette"].ks[-1]
        del ks["silhouette"]
        tried = f"from 2 to {top}" if top > 2 else "that can be tried"
        text = f"Of the numbers of clusters {tried}, {study.k} has the greatest mean silhouette."
        if study.k == study.K_MAX:
            text += " It is the last one tried, so a larger number may fit better."
    if ks and set(ks.values()) == {study.k}:
        others = f"{listed(map(_CRITERIA.get, ks))} {'agree' if len(ks) > 1 else 'agrees'}"
    else:
        others = listed(f"{_CRITERIA[name]} suggests {k}" for name, k in ks.items())
    if others:
        text += f" {others.capitalize()}."
    if ks.get("gap") == 1:
        text += " A choice of 1 means that two clusters fit no better than in evenly spread data."
    return text


def traits(cluster: Cluster) -> str:
    sides = ("high", cluster.high), ("low", cluster.low)
    parts = [f"{side} in {listed(names)}" for side, names in sides if names]
    return "; ".join(parts) or "on average near the overall mean in every variable"


def outliers(study: Study) -> str:
    if study.outliers is None:
        return f"The outlier test was left out. {study.reasons['outliers']}"
    rows = study.outliers.outliers
    text = "The Mahalanobis test, on all variables together, finds "
    if len(rows):
        names = study.frame.index[rows[np.argsort(-study.outliers.squared_distances[rows])]]
        text += f"{counted(len(rows), 'outlier')}: {listed(names, 6)}. Outliers were kept."
    else:
        text += "no outlier."
    if len(rows) > max(0.05 * study.n, 3):
        text += " So many suggest skewed variables, which logarithms may even out."
    if study.n < 2 * study.outliers.rank:
        text += " With so few rows for each variable, the test can miss outliers."
    return text


def components(study: Study) -> str:
    assert study.components is not None
    kept = study.components.choose("variance")
    return (
        f"{counted(kept, 'principal component')} {'holds' if kept == 1 else 'hold'} "
        f"{study.components.cumulative_ratio[kept - 1]:.1%} of the variance of the "
        f"{study.p:,} variables."
    )


def best_linkage(study: Study) -> str:
    assert study.table is not None
    metric, method = study.table.best
    text = (
        f"Of the trees compared, {proper(method)} linkage on {proper(metric)} distance keeps its "
        f"distances best (cophenetic correlation {score(np.nanmax(study.table.correlations))})."
    )
    if study.fidelity is not None and (metric, method) != (study.metric, study.method):
        text += f" For the tree used here, the correlation is {score(study.fidelity)}."
    return text


def verdict(effect: LinkageEffect) -> str:
    """What one linkage's Fowlkes-Mallows index means, given the sizes of its clusters."""
    if only_splits_off(effect.sizes_full) and only_splits_off(effect.sizes_pca):
        same = "the same" if effect.fowlkes_mallows == 1 else "different"
        return f"only splits off outliers, {same} ones"
    return "same clusters" if effect.fowlkes_mallows == 1 else "clusters change"


def pca_effect(study: Study) -> str:
    assert study.effect is not None
    if study.effect.n_components == study.p:
        return "Every component is needed, so clustering on them changes no distance."
    groups: dict[str, list[str]] = {}
    for method, effect in study.effect.effects.items():
        groups.setdefault(verdict(effect), []).append(proper(method))
    outcomes = {
        "same clusters": "With {} linkage, the clusters stay the same.",
        "clusters change": "With {} linkage, the clusters change.",
        "only splits off outliers, the same ones": (
            "With {} linkage the Fowlkes-Mallows index is 1, but only because both trees split off "
            "the same few outliers."
        ),
        "only splits off outliers, different ones": (
            "With {} linkage, both trees merely split off outliers, and not in the same way."
        ),
    }
    opening = (
        f"Each linkage was cut into {study.effect.k:,} clusters twice: on all variables, and on "
        f"{counted(study.effect.n_components, 'component')}."
    )
    found = (text.format(listed(groups[key])) for key, text in outcomes.items() if key in groups)
    return " ".join([opening, *found])


def summary(study: Study) -> Iterator[str]:
    """The sentences that follow the headline."""
    yield from _strength(study)
    if study.criteria:
        yield choice_of_k(study)
    if study.outliers is not None:
        yield outliers(study)
    if study.components is not None:
        yield components(study)
    if study.table is not None:
        yield best_linkage(study)
    if study.effect is not None:
        yield pca_effect(study)
