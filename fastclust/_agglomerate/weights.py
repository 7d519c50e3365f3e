"""Rows that count for more than one, or for less."""

import dataclasses
import math
from typing import Any, NamedTuple

import numpy as np

from .._runtime.arrays import Floats, as_floats
from .._runtime.errors import DataError, Row
from .._runtime.labels import for_rows
from .._runtime.results import row_names_of
from .rules import FARTHEST, NEAREST, RECURRENCE, WARD, Method

MOST_SIZE = 1e15  # of all rows together, in units of the lightest


class Weights(NamedTuple):
    """Engines take every size to be at least 1, so the weights are sizes times 4 ** exponent."""

    sizes: Floats
    exponent: int

    @property
    def values(self) -> Floats:
        return np.ldexp(self.sizes, 2 * self.exponent)

    def take(self, items: Any) -> Weights:
        return Weights(self.sizes[items], self.exponent)

    def height_exponent(self, method: Method) -> int:
        """The power of two by which the heights under the weights exceed those under the sizes."""
        return self.exponent * (method.definition == WARD) * (2 if method.as_squares else 1)


def as_weights(sample_weight: Any, y: Any, n: int, method: Method) -> Weights | None:
    """`y` is what the user passed, for its rows' names."""
    if sample_weight is None:
        return None
    if method.definition == RECURRENCE:
        raise ValueError(
            f"{method.name.title()} linkage takes no sample_weight: how it treats repeated rows "
            "depends on the order in which they merge."
        )
    weights = as_floats(for_rows(row_names_of(y), sample_weight, "sample_weight"), "sample_weight")
    if weights.shape != (n,):
        raise ValueError(
            f"sample_weight must have shape {(n,)}, one for each row, not {weights.shape}."
        )
    for row in np.flatnonzero(~((weights > 0) & (weights < math.inf)))[:1]:
        template = "Every weight must be positive and finite, but row {} has {:g}."
        raise DataError(
            template + " Leave out rows of weight zero." * (weights[row] == 0).item(),
            Row(row),
            weights[row],
        )
    exponent = (math.frexp(weights.min())[1] - 1) // 2
    with np.errstate(over="ignore"):
        sizes = np.ldexp(weights, -2 * exponent)
        if sizes.sum() > MOST_SIZE:
            raise DataError(
                "The weights add up to over 1e14 times that of row {}, {:g}, which rounding would "
                "lose. Leave out such rows.",
                *(Row(weights.argmin()), weights.min()),
            )
    return Weights(sizes, exponent)


def weighed(method: Method, weights: Weights | None) -> tuple[Method, Floats | None]:
    """The method for rows of these weights, and their sizes, unless those make no difference."""
    ignored = not method.by_size or method.definition in (NEAREST, FARTHEST)
    if weights is None or ignored or (weights.sizes == 1).all():
        return method, None
    return dataclasses.replace(method, of_points=method.definition == WARD), weights.sizes
