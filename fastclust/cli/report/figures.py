"""Which pictures the page has, and turning each into an embedded image."""

import base64
from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NamedTuple

from ... import plot
from ..._analysis.report.study import Study
from ...plot._saving import to_svg


class Image(NamedTuple):
    source: str
    width: int
    height: int


def plan_figures(study: Study, shown: Any) -> dict[str, Callable[[], Any]]:
    """By name, a call that draws each figure that this study supports."""
    tree, k = study.tree, study.k
    # Names read best across the page.
    side: Literal["left", "top"] = "left" if study.n <= 120 else "top"
    plan: dict[str, Callable[[], Any]] = {
        "tree": partial(plot.dendrogram, tree, k=k, labels=study.frame.index, orientation=side)
    }
    if study.p:
        plan["boxes"] = partial(plot.boxplots, shown)
        plan["heatmap"] = partial(plot.heatmap, shown, tree, k=k)
        plan["distances"] = partial(plot.distance_matrix, study.values, tree, metric=study.metric)
    if study.components is not None:
        plan["correlations"] = partial(plot.correlation_matrix, shown)
        plan["scree"] = partial(plot.scree, study.components)
        plan["biplot"] = partial(plot.biplot, study.components, study.labels)
    if study.widths is not None:
        plan["widths"] = partial(plot.silhouette, study.widths)
    for name, chosen in study.criteria.items():
        plan[name] = partial(plot.k_curve, chosen)
    if study.effect is not None:
        titles = "All variables", "Principal components"
        for method, effect in study.effect.effects.items():
            trees = effect.full_tree, effect.pca_tree
            plan[f"tangle {method}"] = partial(
                plot.tanglegram, *trees, labels=study.trial.index, titles=titles
            )
    if study.agreement is not None:
        plan["bk"] = partial(plot.bk_curve, study.agreement)
    return plan


def to_image(draw: Callable[[], Any]) -> Image:
    """An SVG in a data URI. Inside an <img>, it can neither run scripts nor restyle the page."""
    svg, width, height = to_svg(draw)
    return Image(f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}", width, height)
