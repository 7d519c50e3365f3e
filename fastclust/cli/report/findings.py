"""What the analyses found, in plain words."""

from collections.abc import Iterator

import numpy as np

from ..._analysis.structure import Structure, only_splits_off
from ..._analysis.studies import LinkageEffect
from .. import cautions
from ..prepare import can_combine
from .profiles import Cluster
from .study import Study
from .wording import counted, listed, proper, score

# Kaufman and Rousseeuw's reading of the mean silhouette width. It describes clusters that are known
# to be groups, and never decides whether they are.
_STRENGTHS = (
    (0.7, "The clusters are clearly separated"),
    (0.5, "The clusters are reasonably well separated"),
    (-np.inf, "The clusters are loose, as they are when rows scatter over many variables"),
)
_CRITERIA = {"silhouette": "the silhouette", "elbow": "the elbow", "gap": "the gap statistic"}


def no_groups(study: Study) -> str:
    return cautions.no_groups(study.structure, study.n)


def headline(study: Study) -> str:
    return no_groups(study) or division(study)


def division(study: Study) -> str:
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
    chosen = None if study.given_k else study.criteria.get("silhouette")
    yield from cautions.about_the_cut(study.labels, study.frame.index.__getitem__, chosen)
    if study.widths is None or only_splits_off(study.sizes):
        return
    mean, opening = study.widths.mean, "The"
    if study.structure is Structure.GROUPS:
        strength = next(words for least, words in _STRENGTHS if round(mean, 2) > least)
        opening = (
            f"The rows form groups: they divide better than data that has none. {strength}: the"
        )
    text = f"{opening} mean silhouette width is {score(mean)}, where 1 is perfect."
    if study.structure is None:
        text += " Whether noise would divide as well could not be tested."
    if misplaced := int((study.widths.widths < 0).sum()):
        text += (
            f" Of {len(study.widths.widths):,} rows, {misplaced:,} "
            f"{'is' if misplaced == 1 else 'are'} on average nearer to another cluster."
        )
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
    if ks and set(ks.values()) == {study.k}:
        others = f"{listed(map(_CRITERIA.get, ks))} {'agree' if len(ks) > 1 else 'agrees'}"
    else:
        others = listed(f"{_CRITERIA[name]} suggests {k}" for name, k in ks.items())
    if others:
        text += f" {others.capitalize()}."
    if ks.get("gap") == 1:
        text += " A choice of 1 means that more clusters fit no better than in evenly spread data."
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
    if len(rows) > max(0.05 * study.n, 3) and not study.of_amounts:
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
    return (
        f"Of the trees compared, {proper(method)} linkage on {proper(metric)} distance keeps its "
        f"distances best (cophenetic correlation {score(np.nanmax(study.table.correlations))})."
    )


def fidelity(study: Study) -> str:
    """How well the reported tree keeps its distances, beside other linkages of those distances."""
    assert study.table is not None
    row = dict(
        zip(study.table.methods, study.table.correlations[study.table.metrics.index(study.metric)])
    )
    own = row[study.method] if study.fidelity is None else study.fidelity
    if np.isnan(own):
        return (
            "The cophenetic correlation of the tree used here is undefined: its heights are equal."
        )
    text = f"The tree used here keeps its distances with a cophenetic correlation of {score(own)}."
    usable = [method for method in row if can_combine(method, study.metric)]
    best = max(usable, key=lambda method: np.nan_to_num(row[method], nan=-1))
    if round(row[best], 2) > round(max(own, row[study.method]), 2):
        text += f" On the same distances, {proper(best)} linkage reaches {score(row[best])}."
    return text


def verdict(effect: LinkageEffect) -> str:
    """What one linkage's Fowlkes-Mallows index means, given the sizes of its clusters."""
    if only_splits_off(effect.sizes_full) and only_splits_off(effect.sizes_pca):
        same = "the same" if effect.fowlkes_mallows == 1 else "different"
        return f"only splits off outliers, {same} ones"
    return "same clusters" if effect.fowlkes_mallows == 1 else "clusters change"


def pca_effect(study: Study, only_reported: bool = False) -> str:
    assert study.effect is not None
    if study.effect.n_components == study.p:
        return "Every component is needed, so clustering on them changes no distance."
    groups: dict[str, list[str]] = {}
    for method, effect in study.effect.effects.items():
        if method == study.method or not only_reported:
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
        f"{'The rows were' if only_reported else 'Each linkage was'} cut into "
        f"{study.effect.k:,} clusters twice: on all variables, and on "
        f"{counted(study.effect.n_components, 'component')}."
    )
    found = (text.format(listed(groups[key])) for key, text in outcomes.items() if key in groups)
    return " ".join([opening, *found])


def summary(study: Study) -> Iterator[str]:
    """The sentences that follow the headline: about the reported tree, and in its own terms."""
    if no_groups(study):
        yield division(study)
    yield from _strength(study)
    if study.criteria:
        yield choice_of_k(study)
    if study.outliers is not None and not study.of_amounts:
        yield outliers(study)
    if study.components is not None and study.euclidean:
        yield components(study)
    if study.table is not None:
        yield fidelity(study)
    if study.effect is not None:
        yield pca_effect(study, only_reported=True)
