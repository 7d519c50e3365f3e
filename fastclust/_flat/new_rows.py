"""Reading the rows that `predict` is given, as those that were fitted were read."""

from typing import Any

import numpy as np

from .._distance.checks import COSINE_RANGE, NOISE
from .._distance.graph import Graph, stored_distances
from .._distance.metrics import prepare
from .._distance.mixed import encode
from .._distance.observations import as_observations
from .._runtime.arrays import as_floats, require_finite, require_table, unpack_vectors
from .._runtime.sparse import SparseRows, is_sparse
from .rows import Rows


def as_new_rows(rows: Rows, X: Any) -> Any:
    """X in the form of the fitted rows, or as distances to them."""
    if isinstance(rows.array, Graph) and is_sparse(X):
        new: Any = SparseRows.of_entries(*stored_distances(X, rows.array.absent, "X"), X.shape)
    elif rows.stored:
        new = as_floats(X, "X")
    elif codings := getattr(rows.metric, "codings", None):
        new = encode(unpack_vectors(X, "X"), codings)[0]
    else:
        new = as_observations(X, rows.metric, "X")[0]
    require_table(new, "X", 0)
    if new.shape[1] != (width := rows.n if rows.stored else rows.array.shape[1]):
        what = "a distance to each fitted item" if rows.stored else "as the fitted rows do"
        raise ValueError(f"X must have {width} columns, {what}, not {new.shape[1]}.")
    if rows.stored or isinstance(new, SparseRows) == isinstance(rows.array, SparseRows):
        return new
    if isinstance(new, SparseRows):
        raise ValueError("The fitted rows were dense, so X must be dense too.")
    require_finite(new, "X")
    row, column = np.nonzero(new)
    return SparseRows.of_entries(row, column, new[row, column], new.shape)


def check_new_rows(rows: Rows, new: Any) -> Any:
    """Check the new rows' values by themselves, so that an error names one of them."""
    if rows.stored and isinstance(new, np.ndarray):
        require_finite(new, "X")
        # A distance that is negative only by rounding becomes 0. Any other is refused when read.
        return np.where(new < -NOISE * min(new.max(), COSINE_RANGE), new, np.maximum(new, 0.0))
    if not (rows.stored or callable(rows.metric)):
        prepare(new, rows.metric_of_parts)
    return new
