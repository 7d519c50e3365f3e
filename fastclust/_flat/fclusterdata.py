"""SciPy's way from observations to flat clusters."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._agglomerate.build import build_tree
from .._agglomerate.merges import number_joined
from .._agglomerate.plan import SCIPY_TIES_UP_TO
from .._agglomerate.rules import MethodName, as_method
from .._agglomerate.stop import Stop
from .._distance.inputs import as_input, as_rows
from .._distance.metrics import MetricLike, MetricParams, Missing
from .._runtime.arrays import require_table
from .._runtime.job import Job
from .._tree.flat import Criterion, fcluster
from .rows import Rows
from .split import merges_below


def fclusterdata(
    X: ArrayLike,
    t: float,
    criterion: Criterion = "inconsistent",
    metric: MetricLike = "euclidean",
    depth: int = 2,
    method: MethodName = "single",
    R: ArrayLike | None = None,
    *,
    metric_params: MetricParams = None,
    missing: Missing = "raise",
) -> NDArray[np.int32]:
    """Cluster observations with `linkage`, then cut the tree with `fcluster`.

    Above 20,000 rows, the criterion "distance" stops at the cut, as `cluster` does. Its clusters
    are then numbered by first appearance, and ties may fall otherwise than in `linkage`.

    Parameters
    ----------
    X : array-like, shape (n, d)
        Observations.
    t, criterion, depth, R
        As for `fcluster`.
    metric, method
        As for `linkage`, but any method goes with any metric, as in SciPy.
    metric_params, missing
        As for `linkage`.

    Returns
    -------
    ndarray, shape (n,)
        Each row's cluster, from 1.

    Examples
    --------
    >>> fclusterdata([[0], [1], [9]], 2, "maxclust").tolist()
    [1, 1, 2]
    """
    rows, metric = as_rows(X, metric, metric_params, missing)
    if rows.ndim != 2:
        raise TypeError("The observation matrix X must be an n by m array.")
    require_table(rows, "X", 2)
    (array, metric), record = as_input(rows, metric), as_method(method)
    if criterion == "distance" and len(rows) > SCIPY_TIES_UP_TO and isinstance(t, Real) and t >= 0:
        merges = merges_below(Rows(array, metric, record), Stop(float(t)), "any", Job())
        return number_joined(merges, len(rows)).astype(np.int32) + 1
    Z = build_tree(array, metric, record, Job())
    return fcluster(Z, t, criterion, depth, R)  # type: ignore[arg-type]
