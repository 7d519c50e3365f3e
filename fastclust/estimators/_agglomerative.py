"""The estimators."""

from collections.abc import Callable
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from .._agglomerate.plan import Ties
from .._agglomerate.rules import MethodName, as_method
from .._agglomerate.weights import as_weights
from .._distance.metrics import MetricParams, Missing, as_metric
from .._distance.observations import named_like
from .._runtime.arrays import require_quantities
from .._runtime.labels import for_rows
from .._runtime.results import row_names_of
from .._runtime.sparse import is_sparse
from ._hierarchy import Hierarchy
from ._trees import ALIASES

_WEIGH_ROWS = "euclidean", "sqeuclidean", "cityblock", "minkowski", "cosine", "correlation"


class AgglomerativeClustering(ClusterMixin, Hierarchy):
    """scikit-learn's `AgglomerativeClustering`, with the same parameters and attributes.

    Parameters
    ----------
    n_clusters : int or None
        How many clusters to form; None if `distance_threshold` decides.
    metric : str or callable
        Any metric of `pdist`, "l1", "l2", "nan_euclidean" or "precomputed". Without `connectivity`,
        a function is given X and returns the square matrix of distances.
    memory : str or joblib.Memory, optional
        Where to cache the tree.
    connectivity : array-like, sparse matrix or callable, optional
        Which items are adjacent. Only adjacent clusters may merge.
    compute_full_tree : "auto" or bool
        With `connectivity`, whether `children_` goes on above the cut.
    linkage : str
        Any method of `fastclust.linkage`.
    distance_threshold : float, optional
        Merge only clusters that are nearer than this.
    compute_distances : bool
        Whether to set `distances_` even when `n_clusters` decides.
    metric_params, missing, absent, ties, beta, workers, client
        As for `fastclust.linkage`. Copies and clones share the client; a pickle leaves it out.

    Attributes
    ----------
    labels_, n_clusters_, n_leaves_, n_connected_components_, children_, distances_
        As in scikit-learn.
    linkage_matrix_ : ndarray
        The whole tree, in SciPy's form.

    Examples
    --------
    >>> AgglomerativeClustering(2).fit_predict([[0], [1], [9]]).tolist()
    [0, 0, 1]
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of X.

        Parameters
        ----------
        X : array-like
            Observations, or distances with metric="precomputed".
        y : ignored
            Accepted for pipelines.
        sample_weight : array-like, optional
            A row of weight 3 acts as three equal rows.

        Returns
        -------
        self
        """
        params, names = named_like(X, self.metric_params), row_names_of(X)
        weights = None if sample_weight is None else for_rows(names, sample_weight, "sample_weight")
        # These reach the library as they are, since making them arrays would lose what they say.
        if self._is_mixed() or (self.metric == "precomputed" and is_sparse(X)):
            return self._cluster(validate_data(self, X, skip_check_array=True), params, weights)
        return self._cluster(
            self._checked(X, accept_sparse="csr", ensure_min_samples=2), params, weights
        )


class FeatureAgglomeration(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Hierarchy):
    """scikit-learn's `FeatureAgglomeration`: cluster the columns, and pool each cluster into one.

    Parameters
    ----------
    n_clusters : int or None
        How many clusters to form; None if `distance_threshold` decides.
    metric : str or callable
        Any metric of `pdist`, "l1", "l2", "nan_euclidean" or "precomputed". Without `connectivity`,
        a function is given X and returns the square matrix of distances.
    memory : str or joblib.Memory, optional
        Where to cache the tree.
    connectivity : array-like, sparse matrix or callable, optional
        Which items are adjacent. Only adjacent clusters may merge.
    compute_full_tree : "auto" or bool
        With `connectivity`, whether `children_` goes on above the cut.
    linkage : str
        Any method of `fastclust.linkage`.
    pooling_func : callable
        Combines the columns of a cluster, given axis=1.
    distance_threshold : float, optional
        Merge only clusters that are nearer than this.
    compute_distances : bool
        Whether to set `distances_` even when `n_clusters` decides.
    metric_params, missing, ties, beta, workers, client
        As for `fastclust.linkage`. Copies and clones share the client; a pickle leaves it out.

    Attributes
    ----------
    labels_, n_clusters_, n_leaves_, n_connected_components_, children_, distances_
        As in scikit-learn.
    linkage_matrix_ : ndarray
        The whole tree, in SciPy's form.

    Examples
    --------
    >>> FeatureAgglomeration(2).fit_transform([[0, 2, 9], [1, 3, 20]]).tolist()
    [[1.0, 9.0], [2.0, 20.0]]
    """

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        metric: str | Callable[..., Any] = "euclidean",
        memory: Any = None,
        connectivity: Any = None,
        compute_full_tree: Literal["auto"] | bool = "auto",
        linkage: MethodName = "ward",
        pooling_func: Callable[..., Any] = np.mean,
        distance_threshold: float | None = None,
        compute_distances: bool = False,
        metric_params: MetricParams = None,
        missing: Missing = "raise",
        ties: Ties = "scipy",
        beta: float = -0.25,
        workers: int | None = None,
        client: Any = None,
    ) -> None:
        super().__init__(
            n_clusters,
            metric=metric,
            memory=memory,
            connectivity=connectivity,
            compute_full_tree=compute_full_tree,
            linkage=linkage,
            distance_threshold=distance_threshold,
            compute_distances=compute_distances,
            metric_params=metric_params,
            missing=missing,
            ties=ties,
            beta=beta,
            workers=workers,
            client=client,
        )
        self.pooling_func = pooling_func

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the columns of X.

        Parameters
        ----------
        X : array-like
            Observations.
        y : ignored
            Accepted for pipelines.
        sample_weight : array-like, optional
            A row of weight 3 acts as three equal rows.

        Returns
        -------
        self
        """
        table, params = self._checked(X, ensure_min_features=2), dict(self.metric_params or {})
        if sample_weight is not None:  # the rows are what the metric sums over
            given = as_weights(sample_weight, X, len(table), as_method("average"))
            assert given is not None
            metric = as_metric(ALIASES.get(self.metric, self.metric))
            if metric.name not in _WEIGH_ROWS or "w" in params:
                raise ValueError(
                    f"sample_weight needs one of the metrics {', '.join(_WEIGH_ROWS)}, and no w."
                )
            params["w"] = given.values
        self._cluster(table.T, params or None)
        self._n_features_out = self.n_clusters_
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Pool each cluster of columns.

        Parameters
        ----------
        X : array-like
            Observations with the columns that were fitted.

        Returns
        -------
        ndarray
            One column for each cluster.
        """
        check_is_fitted(self)
        require_quantities(X, "X")
        table = self._validated(X, reset=False)
        if self.pooling_func is np.mean:
            table = table.astype(np.float64, copy=False)
        groups = np.split(
            self.labels_.argsort(kind="stable"), np.bincount(self.labels_).cumsum()[:-1]
        )
        return np.column_stack([self.pooling_func(table[:, group], axis=1) for group in groups])

    def inverse_transform(self, X: ArrayLike) -> np.ndarray:
        """Give each original column the value of its cluster.

        Parameters
        ----------
        X : array-like
            Pooled values, as `transform` gives them.

        Returns
        -------
        ndarray
            One column for each original one.
        """
        check_is_fitted(self)
        return np.asarray(X)[..., self.labels_]
