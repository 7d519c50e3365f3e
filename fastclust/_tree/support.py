"""Support values: one for each merge of a tree, from 0 to 1."""

from typing import Any

import numpy as np

from .._runtime.arrays import Floats, as_floats

SUPPORTED = 0.95  # the AU value from which pvclust marks a cluster


def as_support(support: Any, n: int) -> Floats:
    """Check the support values for a tree of n leaves."""
    if hasattr(support, "au"):
        raise ValueError("support takes one of the bootstrap's measures: pass its .au or .bp.")
    values = as_floats(support, "support")
    if values.shape != (n - 1,) or not ((values >= 0) & (values <= 1)).all():
        raise ValueError(f"support must hold {n - 1} values from 0 to 1, one for each row of Z.")
    return values


def percent(support: Any) -> Any:
    """Rounded down, so that 0.949 does not read as 95."""
    return np.floor(100 * support + 1e-9).astype(int)
