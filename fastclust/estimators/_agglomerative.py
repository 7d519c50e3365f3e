"""The estimators."""

import copy
from collections.abc import Callable
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils.validation import check_is_fitted, check_memory, validate_data

from .._distance.inputs import as_distances
from .._distance.metrics import takes_categories
from .._runtime.arrays import Floats, as_count, require_quantities
from .._tree.tree import as_tree
from ._trees import build, flat_labels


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
        metric: Any = "euclidean",
        memory: Any = None,
        connectivity: Any = None,
        compute_full_tree: str | bool = "auto",
        linkage: str = "ward",
        distance_threshold: float | None = None,
        compute_distances: bool = False,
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
        self.workers = workers
        self.client = client

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.metric == "precomputed"
        return tags

    def __sklearn_clone__(self) -> Self:
        # A client is a connection, which clones share and cannot copy.
        detached = copy.copy(self).set_params(client=None)
        return BaseEstimator.__sklearn_clone__(detached).set_params(client=self.client)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"client": self.client and _Connection(self.client)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state | {"client": state["client"] and state["client"].client})

    def _checked(self, X: Any, **options: Any) -> Floats:
        """scikit-learn's checks, after those that need to know what X was before it is an array."""
        if self.metric == "precomputed":
            X = as_distances(X)
        elif not takes_categories(self.metric):
            require_quantities(X, "X")
        return validate_data(self, X, **options)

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

    def _cluster(self, X: Floats) -> Self:
        n = self.n_leaves_ = len(X)
        whole = self._reports_whole_tree(n)
        graph = self.connectivity(X) if callable(self.connectivity) else self.connectivity
        cached = check_memory(self.memory).cache(build, ignore=["workers", "client"])
        Z, self.n_connected_components_ = cached(
            X, graph, self.linkage, self.metric, self.workers, self.client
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

    Beyond those, `linkage` takes any method of `fastclust.linkage`, Ward takes
    metric="precomputed", `workers` and `client` are as for `fastclust.linkage`, and
    `linkage_matrix_` is the whole tree in SciPy's form. Copies and clones share the client; a
    pickle leaves it out.

    Examples
    --------
    >>> AgglomerativeClustering(2).fit_predict([[0], [1], [9]]).tolist()
    [0, 0, 1]
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of X."""
        return self._cluster(self._checked(X, ensure_min_samples=2))


class FeatureAgglomeration(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Hierarchy):
    """scikit-learn's `FeatureAgglomeration`: cluster the columns, and pool each cluster into one.

    It has the same additions as `AgglomerativeClustering`.
    """

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        metric: Any = "euclidean",
        memory: Any = None,
        connectivity: Any = None,
        compute_full_tree: str | bool = "auto",
        linkage: str = "ward",
        pooling_func: Callable[..., Any] = np.mean,
        distance_threshold: float | None = None,
        compute_distances: bool = False,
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
            workers=workers,
            client=client,
        )
        self.pooling_func = pooling_func

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the columns of X."""
        self._cluster(self._checked(X, ensure_min_features=2).T)
        self._n_features_out = self.n_clusters_
        return self

    def transform(self, X: Any) -> Floats:
        """One column for each cluster of columns."""
        check_is_fitted(self)
        require_quantities(X, "X")
        X = validate_data(self, X, reset=False)
        if self.pooling_func is np.mean:
            X = X.astype(np.float64, copy=False)
        groups = np.split(
            self.labels_.argsort(kind="stable"), np.bincount(self.labels_).cumsum()[:-1]
        )
        return np.column_stack([self.pooling_func(X[:, group], axis=1) for group in groups])

    def inverse_transform(self, X: Any) -> Floats:
        """Give each original column the value of its cluster."""
        check_is_fitted(self)
        return np.asarray(X)[..., self.labels_]
