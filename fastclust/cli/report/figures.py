"""Which pictures the page has, and turning each into an embedded image."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from ... import plot
from ..._analysis.report.profiles import column_tree
from ..._analysis.report.study import Study
from ..._runtime.arrays import Ints
from ...plot._names import MOST_NAMES
from ...plot._saving import to_svg
from ..results import draw_tree, named_clusters, named_groups
from .downloads import data_uri


class Image(NamedTuple):
    source: str
    width: int
    height: int


def _heatmap(study: Study, shown: Any) -> Any:
    # The groups come first, which gives them the colours that they have beside the dendrogram.
    bars = {} if study.groups is None else {"Known group": named_groups(study.groups)}
    if not study.plain_cut:
        bars["Cluster"] = named_clusters(study.labels)
    return plot.heatmap(
        shown,
        study.tree,
        k=study.k if study.plain_cut else None,
        column_tree=column_tree(shown),
        missing="raise" if study.full_table else "pairwise",
        row_annotations=bars or None,
    )


def _for_colours(labels: Ints) -> Any:
    """Colours go by sorted label, so 0 must come last for cluster 1 to keep its own."""
    if labels.all():
        return labels
    return np.where(
        labels > 0, np.strings.zfill(labels.astype(str), len(str(labels.max()))), "none"
    )


def plan_figures(study: Study, shown: Any) -> dict[str, Callable[[], Any]]:
    """By name, a call that draws each figure that this study supports."""
    tree, labels = study.tree, study.labels
    # Names read best across the page.
    side: Literal["left", "top"] = "left" if study.n <= MOST_NAMES else "top"
    cut: dict[str, Any] = {"labels": None, "k": study.k} if study.plain_cut else {"labels": labels}
    plan: dict[str, Callable[[], Any]] = {
        "tree": partial(
            draw_tree,
            tree,
            list(study.frame.index),
            groups=study.groups,
            support=study.support,
            orientation=side,
            **cut,
        )
    }
    if not study.identical:
        plan["distances"] = partial(plot.distance_matrix, study.values, tree, metric=study.measure)
    if study.p:
        plan["heatmap"] = partial(_heatmap, study, shown)
    if study.p and not shown.isna().any(axis=None):
        plan["boxes"] = partial(plot.boxplots, shown)
    if study.components is not None:
        plan["correlations"] = partial(plot.correlation_matrix, shown)
        plan["scree"] = partial(plot.scree, study.components)
        plan["biplot"] = partial(plot.biplot, study.components, _for_colours(labels))
    rows = study.trial_rows
    groups = None if study.groups is None else named_groups(study.groups[rows])
    if study.ordination is not None:
        plan["ordination"] = partial(
            plot.ordination, study.ordination, _for_colours(labels[rows]), groups=groups
        )
    if study.widths is not None:
        plan["widths"] = partial(plot.silhouette, study.widths)
    for name, chosen in study.criteria.items():
        plan[name] = partial(plot.k_curve, chosen)
    if study.effect is not None:
        titles = "All variables", "Principal components"
        names = list(study.trial.index)
        if groups:  # a tanglegram has no strip for them
            names = [f"{name} ({group})" for name, group in zip(names, groups)]
        for method, effect in study.effect.effects.items():
            trees = effect.full_tree, effect.pca_tree
            plan[f"tangle {method}"] = partial(plot.tanglegram, *trees, labels=names, titles=titles)
    if study.agreement is not None:
        plan["bk"] = partial(plot.bk_curve, study.agreement)
    return plan


def to_image(draw: Callable[[], Any]) -> Image:
    """An SVG in a data URI. Inside an <img>, it can neither run scripts nor restyle the page."""
    svg, width, height = to_svg(draw)
    return Image(data_uri(svg, "image/svg+xml"), width, height)
