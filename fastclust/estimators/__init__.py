"""scikit-learn's hierarchical estimators, on fastclust's engines."""

from .._runtime.extras import require

require("sklearn", "sklearn")

from ._agglomerative import AgglomerativeClustering, FeatureAgglomeration  # noqa: E402

__all__ = ["AgglomerativeClustering", "FeatureAgglomeration"]
