"""The estimators."""

import copy
from collections.abc import Callable
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils.validation import check_is_fitted, check_memory, validate_data

from .._agglomerate.plan import Ties
from .._agglomerate.rules import MethodName, as_method
from .._agglomerate.weights import as_weights
from .._distance.inputs import as_distances
from .._distance.metrics import MetricParams, Missing, as_metric, takes_categories, values_for
from .._distance.metrics.record import Values
from .._distance.observations import named_like, require_place_order
from .._runtime.arrays import Floats, as_count, require_quantities, unpack_vectors
from .._runtime.labels import for_rows
from .._runtime.results import row_names_of
from .._runtime.sparse import is_sparse
from .._tree.tree import as_tree
from ._trees import ALIASES, Distances, build, flat_labels

_WEIGH_ROWS = "euclidean", "sqeuclidean", "cityblock", "minkowski", "cosine", "correlation"


class _Connection:
    """A client within an estimator's state. Copies share it, and pickles hold None instead."""

    def __init__(self, client: Any) -> None:
        self.client = client

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        # Loading a saved model must not open a connection, and results do not depend on one.
        return type(None), ()


class _Hierarchy(BaseEstimator):
    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        metric: str | Callable[..., Any] = "euclidean",
        memory: Any = None,
        connectivity: Any = None,
        compute_full_tree: Literal["auto"] | bool = "auto",
        linkage: MethodName = "ward",
        distance_threshold: float | None = None,
        compute_distances: bool = False,
        metric_params: MetricParams = None,
        missing: Missing = "raise",
        absent: float | None = None,
        ties: Ties = "scipy",
        beta: float = -0.25,
        workers: int | None = None,
        client: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.memory = memory
        self.connectivity = connectivity
        self.compute_full_tree = compute_full_tree
        self.linkage = linkage
        self.distance_threshold = distance_threshold
        self.compute_distances = compute_distances
        self.metric_params = metric_params
        self.missing = missing
        self.absent = absent
        self.ties = ties
        self.beta = beta
        self.workers = workers
        self.client = client

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.metric == "precomputed"
        tags.input_tags.allow_nan = (
            self.missing == "pairwise" or self.metric == "nan_euclidean" or self._is_mixed()
        )
        return tags

    def _is_mixed(self) -> bool:
        return isinstance(self.metric, str) and values_for(self.metric) is Values.MIXED

    def __sklearn_clone__(self) -> Self:
        # A client is a connection, which clones share and cannot copy.
        detached = copy.copy(self).set_params(client=None)
        return BaseEstimator.__sklearn_clone__(detached).set_params(client=self.client)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"client": self.client and _Connection(self.client)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        client = state["client"] and state["client"].client
        # A model that version 0.1.0 saved has none of these parameters.
        later = {
            "ties": "scipy",
            "beta": -0.25,
            "metric_params": None,
            "missing": "raise",
            "absent": None,
        }
        super().__setstate__(later | state | {"client": client})

    def _checked(self, X: Any, **options: Any) -> Floats:
        """scikit-learn's checks, after those that need to know what X was before it is an array."""
        if self.metric == "precomputed":
            X = X if is_sparse(X) else as_distances(X)
        elif not takes_categories(self.metric):
            require_place_order(X, self.metric)
            require_quantities(X := unpack_vectors(X, "X"), "X")
        gaps = self.__sklearn_tags__().input_tags.allow_nan
        return validate_data(self, X, ensure_all_finite="allow-nan" if gaps else True, **options)

    def _reports_whole_tree(self, n: int) -> bool:
        """Check the parameters that say where to cut."""
        k, threshold, whole = self.n_clusters, self.distance_threshold, self.compute_full_tree
        if (k is None) == (threshold is None):
            raise ValueError(
                "Exactly one of n_clusters and distance_threshold has to be set, and the other "
                "needs to be None."
            )
        if whole not in ("auto", True, False):
            raise ValueError(f'compute_full_tree must be "auto", True or False, not {whole!r}.')
        if k is None:
            if not (isinstance(threshold, Real) and float(threshold) >= 0):
                raise ValueError(f"distance_threshold must be at least 0, not {threshold!r}.")
            if not whole:
                raise ValueError("compute_full_tree must be True if distance_threshold is set.")
            return True
        if as_count(k, "n_clusters", 1) > n:
            raise ValueError(
                f"Cannot extract more clusters than samples: {k} clusters were given for a tree "
                f"with {n} leaves."
            )
        return self.connectivity is None or (
            k < max(100, n / 50) if whole == "auto" else bool(whole)
        )

    def _cluster(self, X: Any, metric_params: Any, sample_weight: Any = None) -> Self:
        n = self.n_leaves_ = X.shape[0] if hasattr(X, "shape") else len(X)
        whole = self._reports_whole_tree(n)
        graph = self.connectivity(X) if callable(self.connectivity) else self.connectivity
        cached = check_memory(self.memory).cache(build, ignore=["workers", "client"])
        distances = Distances(self.metric, metric_params, self.missing, self.absent)
        Z, self.n_connected_components_ = cached(
            X,
            graph,
            self.linkage,
            distances,
            sample_weight,
            self.beta,
            self.ties,
            self.workers,
            self.client,
        )
        if self.n_clusters is None:
            self.n_clusters_ = int(np.count_nonzero(Z[:, 2] >= self.distance_threshold)) + 1
        else:
            self.n_clusters_ = int(self.n_clusters)
        shown = Z if whole or self.linkage == "single" else Z[: n - self.n_clusters_]
        self.children_ = shown[:, :2].astype(np.intp)
        self.__dict__.pop("distances_", None)
        if self.compute_distances or self.n_clusters is None:
            self.distances_ = shown[:, 2].copy()
        self.labels_ = flat_labels(as_tree(Z), self.n_clusters_, by_node=not whole)
        self.linkage_matrix_ = np.column_stack((np.sort(Z[:, :2], axis=1), Z[:, 2:]))
        return self


class AgglomerativeClustering(ClusterMixin, _Hierarchy):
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


class FeatureAgglomeration(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Hierarchy):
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
            if (
                as_metric(ALIASES.get(self.metric) or self.metric).name not in _WEIGH_ROWS
                or "w" in params
            ):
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
        gaps = "allow-nan" if self.__sklearn_tags__().input_tags.allow_nan else True
        table = validate_data(self, X, reset=False, ensure_all_finite=gaps)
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
