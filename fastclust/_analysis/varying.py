"""Standardising a table in which some columns, such as a species seen nowhere, are constant."""

from typing import Any

import numpy as np

from .._pca.columns import needs_centring, standardize_for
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


def standardize_present(table: Floats, metric: Any = None, weights: Floats | None = None) -> Floats:
    """The same for a table with gaps, or whose rows count as often as their weights say."""
    if weights is None and not np.isnan(table).any():
        return standardize_varying(table, metric)
    scaled = np.array(table)
    for column in scaled.T:
        present = ~np.isnan(column)
        if present.sum() < 2:
            column[present] = 0.0
            continue
        values = standardize_varying(column[present, None], metric)[:, 0]
        if weights is not None and values.any():
            own = weights[present]
            mean = np.average(values, weights=own)
            variance = np.average((values - mean) ** 2, weights=own)
            # Weights below 1 are not counts of rows, so they lose no degree of freedom.
            variance *= own.sum() / (own.sum() - 1) if own.min() >= 1 else 1.0
            values = (values - mean * needs_centring(metric)) / np.sqrt(variance)
        column[present] = values
    return scaled
