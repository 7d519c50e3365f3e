"""Standardising a table in which some columns, such as a species seen nowhere, are constant."""

from typing import Any

import numpy as np

from .._pca.columns import standardize_for
from .._runtime.arrays import Floats, as_table


def standardize_varying(X: Any, metric: Any = None) -> Floats:
    """Like `standardize_for`, but a constant column becomes 0, since each value is at its mean."""
    table = as_table(X, min_rows=2)
    varies = (table != table[0]).any(axis=0)
    if varies.all():
        return standardize_for(metric, table)
    scaled = np.zeros(table.shape)
    if varies.any():
        scaled[:, varies] = standardize_for(metric, table[:, varies])
    return scaled
