"""What the analyses found, in plain words."""

import math
from collections.abc import Iterator

from ..._analysis.effect import LinkageEffect
from ..._analysis.report import findings
from ..._analysis.report.findings import Separation, Verdict
from ..._analysis.report.profiles import Cluster
from ..._analysis.report.study import Reason, Study
from ..._analysis.structure import Structure, only_splits_off
from .. import cautions, results
from ..messages import count
from .wording import distance, listed, proper, score

_CRITERIA = {"silhouette": "the silhouette", "elbow": "the elbow", "gap": "the gap statistic"}
_SEPARATIONS = {
    Separation.CLEAR: "The clusters are clearly separated",
    Separation.REASONABLE: "The clusters are reasonably well separated",
    Separation.LOOSE: "The clusters are loose, as they are when rows scatter over many variables",
}
_VERDICTS_IN_BRIEF = {
    Verdict.SAME_CLUSTERS: "same clusters",
    Verdict.OTHER_CLUSTERS: "clusters change",
    Verdict.SAME_OUTLIERS: "only splits off outliers, the same ones",
    Verdict.OTHER_OUTLIERS: "only splits off outliers, different ones",
}
_VERDICTS = {
    Verdict.SAME_CLUSTERS: "With {} linkage, the clusters stay the same.",
    Verdict.OTHER_CLUSTERS: "With {} linkage, the clusters change.",
    Verdict.SAME_OUTLIERS: (
        "With {} linkage the Fowlkes-Mallows index is 1, but only because both trees split off "
        "the same few outliers."
    ),
    Verdict.OTHER_OUTLIERS: (
        "With {} linkage, both trees merely split off outliers, and not in the same way."
    ),
}
_REASONS = {
    Reason.IDENTICAL_ROWS: "All rows are identical.",
    Reason.IDENTICAL_SAMPLE: "The sampled rows are all identical.",
    Reason.TOO_FEW_ROWS: "It needs at least 3 rows.",
    Reason.TOO_FEW_DISTINCT_ROWS: "The elbow and the gap statistic need 4 different rows.",
    Reason.TOO_MANY_ROWS: "It is computed for up to {study.pair_rows:,} rows.",
    Reason.ONE_VARIABLE: "Only one variable varies, so there is nothing to combine.",
    Reason.TOO_MANY_VARIABLES: (
        "It needs at least two more rows than independent variables, and this table has "
        "{study.n:,} rows for {study.p:,} variables."
    ),
    Reason.EXTREME_ROW: "One row is so far out that it hides how the others vary.",
    Reason.METRIC_OF_AMOUNTS: (
        "Its evenly spread random data are not the counts, "
        "shares or presences that {metric} distance compares."
    ),
    Reason.NO_FULL_TABLE: "It needs a full table of measurements.",
    Reason.NOT_EUCLIDEAN: (
        "Principal components keep Euclidean distances, so the comparison would say "
        "nothing about this tree, which is built on {metric} distance."
    ),
}


def why_left_out(study: Study, part: str) -> str:
    reason = study.reasons[part]
    if isinstance(reason, ValueError):  # the library calls the table X, which the page never does
        return str(reason).replace(" of X", "")
    return _REASONS[reason].format(study=study, metric=proper(study.metric))


def no_groups(study: Study) -> str:
    return cautions.no_groups(study.structure, study.n)


def headline(study: Study) -> str:
    return no_groups(study) or division(study)


def division(study: Study) -> str:
    if study.identical:
        return f"All {study.n:,} rows are identical, so there are no clusters to find."
    if study.k == 1 and study.plain_cut:
        why = "as asked" if study.given_k else "since they are too few to divide"
        return f"The {study.n:,} rows are kept as one cluster, {why}."
    sizes = study.sizes
    if len(set(sizes)) == 1:
        held = count(sizes[0], "row") + " each" * (study.k > 1)
    elif len(sizes) <= 10:
        held = f"{listed(sizes)} rows"
    else:
        held = f"{min(sizes):,} to {max(sizes):,} rows"
    some = "" if sum(sizes) == study.n else f"{sum(sizes):,} of "
    return (
        f"{proper(study.method)[0].upper()}{proper(study.method)[1:]} linkage on "
        f"{distance(study.metric)} divides {some}the {study.n:,} rows into "
        f"{count(study.k, 'cluster')}, of {held}."
    )


def _strength(study: Study) -> Iterator[str]:
    if study.k > study.distinct:
        yield (
            f"The table has only {count(study.distinct, 'different row')}, so some identical "
            "rows had to be put in different clusters."
        )
    yield from results.about_the_unassigned(study.labels, study.request.least(study.n))
    chosen = None if study.given_k or study.request.dynamic else study.criteria.get("silhouette")
    yield from cautions.about_the_cut(study.labels, study.frame.index.__getitem__, chosen)
    if study.widths is None or only_splits_off(study.sizes):
        return
    mean, opening = study.widths.mean, "The"
    if study.structure is Structure.GROUPS:
        strength = _SEPARATIONS[findings.separation(study.widths)]
        opening = (
            f"The rows form groups: they divide better than data that has none. {strength}: the"
        )
    text = f"{opening} mean silhouette width is {score(mean)}, where 1 is perfect."
    if study.structure is None:
        text += " Whether noise would divide as well could not be tested."
    if misplaced := findings.misplaced(study.widths):
        text += (
            f" Of {len(study.widths.widths):,} rows, {misplaced:,} "
            f"{'is' if misplaced == 1 else 'are'} on average nearer to another cluster."
        )
    yield text


def choice_of_k(study: Study) -> str:
    ks = {name: chosen.k for name, chosen in study.criteria.items()}
    if study.request.dynamic:
        text = "The dynamic cut found the number of clusters from the shapes of the branches."
    elif study.given_k:
        text = f"The number of clusters, {study.given_k:,}, was given."
    else:
        top = study.criteria["silhouette"].ks[-1]
        del ks["silhouette"]
        tried = f"from 2 to {top}" if top > 2 else "that can be tried"
        text = (
            f"Of the numbers of clusters {tried}, {study.cut_k} has the greatest mean silhouette."
        )
    if ks and set(ks.values()) == {study.k if study.request.dynamic else study.cut_k}:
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
    if cluster.mostly:
        parts.append("mostly " + listed(f"{level} in {name}" for name, level in cluster.mostly))
    return "; ".join(parts) or "on average near all rows in every variable"


def outliers(study: Study) -> str:
    if study.outliers is None:
        return f"The outlier test was left out. {why_left_out(study, 'outliers')}"
    found = findings.about_outliers(study)
    text = "The Mahalanobis test, on all variables together, finds "
    if found.outliers:
        names = study.frame.index[found.outliers]
        text += f"{count(len(names), 'outlier')}: {listed(names, 6)}. Outliers were kept."
    else:
        text += "no outlier."
    if found.suggest_skew:
        text += " So many suggest skewed variables, which logarithms may even out."
    if found.can_be_missed:
        text += " With so few rows for each variable, the test can miss outliers."
    return text


def components(study: Study) -> str:
    assert study.components is not None
    kept = study.components.choose("variance")
    return (
        f"{count(kept, 'principal component')} {'holds' if kept == 1 else 'hold'} "
        f"{study.components.cumulative_ratio[kept - 1]:.1%} of the variance of the "
        f"{study.p:,} variables."
    )


def best_linkage(study: Study) -> str:
    assert study.table is not None
    metric, method = study.table.best
    highest = findings.highest_correlation(study.table)
    return (
        f"Of the trees compared, {proper(method)} linkage on {distance(str(metric))} "
        f"keeps the distances best (cophenetic correlation {score(highest)})."
    )


def fidelity(study: Study) -> str:
    """How well the reported tree keeps its distances, beside other linkages of those distances."""
    own, better = findings.fidelity(study)
    if math.isnan(own):
        return (
            "The cophenetic correlation of the tree used here is undefined: its heights are equal."
        )
    text = f"The tree used here keeps its distances with a cophenetic correlation of {score(own)}."
    if better:
        method, reached = better
        text += f" On the same distances, {proper(method)} linkage reaches {score(reached)}."
    return text


def verdict(effect: LinkageEffect) -> str:
    return _VERDICTS_IN_BRIEF[findings.verdict(effect)]


def pca_effect(study: Study, only_reported: bool = False) -> str:
    assert study.effect is not None
    if study.effect.n_components == study.p:
        return "Every component is needed, so clustering on them changes no distance."
    groups: dict[Verdict, list[str]] = {}
    for method, effect in study.effect.effects.items():
        if method == study.method or not only_reported:
            groups.setdefault(findings.verdict(effect), []).append(proper(method))
    opening = (
        f"{'The rows were' if only_reported else 'Each linkage was'} cut into "
        f"{study.effect.k:,} clusters twice: on all variables, and on "
        f"{count(study.effect.n_components, 'component')}."
    )
    found = (text.format(listed(groups[key])) for key, text in _VERDICTS.items() if key in groups)
    return " ".join([opening, *found])


def ordination(study: Study) -> str:
    assert study.ordination is not None
    fit = study.ordination
    text = (
        "Principal coordinates (PCoA) place the rows so as to keep their distances. The first two "
        f"axes hold {fit.explained_ratio.sum():.1%} of the sum of the eigenvalues."
    )
    if fit.least_eigenvalue:
        text += (
            " No points have exactly these distances, so that share is too high: the most negative "
            f"eigenvalue is {-fit.least_eigenvalue / fit.eigenvalues[0]:.1%} of the first."
        )
    return text


def answers(study: Study) -> Iterator[str]:
    """The sentences that follow the headline: how far the clusters can be trusted."""
    if no_groups(study):
        yield division(study)
    if study.groups is not None:
        yield results.about_groups(study.match, study.n, study.frame.index.__getitem__)
    yield from _strength(study)
    if study.support is not None:
        yield results.about_support(study.tree, study.support, study.labels, study.values.shape[1])
    if study.criteria:
        yield choice_of_k(study)


def checks(study: Study) -> Iterator[str]:
    """The diagnostics in brief: about the reported tree, and in its own terms."""
    if study.outliers is not None and not study.of_amounts:
        yield outliers(study)
    if study.components is not None and study.euclidean:
        yield components(study)
    if study.table is not None:
        yield fidelity(study)
    if study.effect is not None:
        yield pca_effect(study, only_reported=True)
