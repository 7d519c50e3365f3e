"""The values that a heat map shows, and the trees that it builds from them."""

from typing import Any, NamedTuple

import numpy as np

from ..._agglomerate.linkage import linkage
from ..._agglomerate.rules import MethodName
from ..._analysis.varying import standardize_present
from ..._distance.metrics import Missing, as_metric
from ..._distance.observations import configure
from ..._runtime.arrays import Floats, as_floats, as_table


class Shaded(NamedTuple):
    """A table as it was given and as it is shaded. `scale` is "column", "row" or None."""

    X: Any
    raw: Floats
    values: Floats
    scale: str | None
    missing: Missing

    def row_tree(self, method: MethodName | None, metric: Any, params: Any) -> Floats:
        metric = configure(metric, self.X, params, self.missing)
        rows = self._seen_by(metric)
        if rows is not self.raw and self.scale == "column":
            rows = standardize_present(self.raw, metric)  # centring can lose a distance's digits
        default: MethodName = "ward" if as_metric(metric).euclidean else "average"
        return linkage(rows, default if method is None else method, metric)

    def column_tree(self, method: MethodName, metric: Any) -> Floats:
        try:
            metric = configure(metric, self.raw.T, None, self.missing)
            return linkage(self._seen_by(metric).T, method, metric)
        except ValueError as error:
            raise ValueError(
                f"The tree of the columns, which takes each as a row, cannot be built: {error}"
            ) from error

    def _seen_by(self, metric: Any) -> Floats:
        # Nothing says that a function is defined on standardised values, and counts must stay so.
        return self.values if as_metric(metric).standardised else self.raw


def read_table(X: Any, scale: Any, missing: Missing | None) -> Shaded:
    if not isinstance(scale, str):
        scale = "column" if scale else None
    if scale not in ("column", "row", None):
        raise ValueError(f'scale must be "column", "row" or None, not {scale!r}.')
    if missing not in ("raise", "pairwise", None):
        raise ValueError(f'missing must be "raise", "pairwise" or None, not {missing!r}.')
    raw = as_floats(X, "X", gaps=missing != "raise")
    absent = np.isnan(raw)
    as_table(raw if missing == "raise" else np.where(absent, 0.0, raw), min_rows=2)
    if absent.all():
        raise ValueError("Every value of X is missing.")
    if scale == "row" and raw.shape[1] < 2:
        raise ValueError('scale="row" needs at least 2 columns, but X has 1.')
    values = raw
    if scale is not None:
        values = standardize_present(raw) if scale == "column" else standardize_present(raw.T).T
    return Shaded(X, raw, values, scale, missing or ("pairwise" if absent.any() else "raise"))
