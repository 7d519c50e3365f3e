"""Pictures of trees, tables and results. Each function takes `ax` and returns it."""

from .._runtime.extras import require

require("matplotlib", "plot")

from ._dendrogram import dendrogram  # noqa: E402

__all__ = ["dendrogram"]
