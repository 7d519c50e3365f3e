"""Pictures of trees, tables and results. Each function takes `ax` and returns it."""

from .._runtime.extras import require

require("matplotlib", "plot")

from ._boxes import boxplots  # noqa: E402
from ._components import biplot, scree  # noqa: E402
from ._curves import bk_curve, k_curve, silhouette  # noqa: E402
from ._dendrogram import dendrogram  # noqa: E402
from ._heatmap import heatmap  # noqa: E402
from ._matrices import correlation_matrix, distance_matrix  # noqa: E402
from ._ordination import ordination  # noqa: E402
from ._tanglegram import tanglegram  # noqa: E402

__all__ = [
    "biplot",
    "bk_curve",
    "boxplots",
    "correlation_matrix",
    "dendrogram",
    "distance_matrix",
    "heatmap",
    "k_curve",
    "ordination",
    "scree",
    "silhouette",
    "tanglegram",
]
