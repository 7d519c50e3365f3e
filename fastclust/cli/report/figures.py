"""Which pictures the page has, and turning each into an embedded image."""

import base64
import io
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from ... import plot
from ..._compare.partitions import bk_curve
from ..._runtime.extras import require
from ..._tree.fonts import MissingFontWarning
from ...plot._canvas import without_pyplot
from .study import Study

# Text stays text, so the browser supplies any script's letters. The salt avoids random ids.
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "fastclust", "text.hinting": "no_hinting"}
_MOST_SHAPES = 400  # a collection with more is smaller as pixels


class Image(NamedTuple):
    source: str
    width: int
    height: int


def plan_figures(study: Study, shown: Any) -> dict[str, Callable[[], Any]]:
    """By name, a call that draws each figure that this study supports."""
    tree, k = study.tree, study.k
    side = "left" if study.n <= 120 else "top"  # names read best across the page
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
            if method == study.method:
                plan["bk"] = partial(plot.bk_curve, bk_curve(*trees))
    return plan


def to_image(draw: Callable[[], Any]) -> Image:
    """An SVG in a data URI. Inside an <img>, it can neither run scripts nor restyle the page."""
    style, buffer = require("matplotlib.style", "plot"), io.BytesIO()
    with style.context(["default", _STYLE]), without_pyplot(), warnings.catch_warnings():
        warnings.simplefilter("ignore", MissingFontWarning)
        figure = draw().figure
        for ax in figure.axes:
            for collection in ax.collections:
                if len(collection.get_paths()) > _MOST_SHAPES:
                    collection.set_rasterized(True)
        # Laying out here spares savefig a whole trial drawing.
        figure.get_layout_engine().execute(figure)
        figure.set_layout_engine(None)
        figure.savefig(buffer, format="svg", dpi=144, metadata={"Date": None})
    width, height = (96 * figure.get_size_inches()).round().astype(int).tolist()
    encoded = base64.b64encode(buffer.getvalue()).decode()
    return Image(f"data:image/svg+xml;base64,{encoded}", width, height)
