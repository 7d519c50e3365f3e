"""What both estimators share: their parameters, their saved state, and fitting a tree."""

import copy
from collections.abc import Callable
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_memory, validate_data

from .._agglomerate.plan import Ties
from .._agglomerate.rules import MethodName
from .._distance.inputs import as_distances
from .._distance.metrics import MetricParams, Missing, takes_categories, values_for
from .._distance.metrics.record import Values
from .._distance.observations import require_place_order
from .._runtime.arrays import Floats, as_count, require_quantities, unpack_vectors
from .._runtime.sparse import is_sparse
from .._tree.tree import as_tree
from ._trees import Distances, build, flat_labels


class _Connection:
    """A client within an estimator's state. Copies share it, and pickles hold None instead."""

    def __init__(self, client: Any) -> None:
        self.client = client

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        # Loading a saved model must not open a connection, and results do not depend on one.
        return type(None), ()


class Hierarchy(BaseEstimator):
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
        return self._validated(X, **options)

    def _validated(self, X: Any, **options: Any) -> Floats:
        gaps = self.__sklearn_tags__().input_tags.allow_nan
        return validate_data(self, X, ensure_all_finite="allow-nan" if gaps else True, **options)

    def _reports_whole_tree(self, n: int) -> bool:
        """Whether `children_` goes on above the cut. Also checks the parameters that place it."""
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
