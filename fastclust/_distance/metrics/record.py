"""What a metric is made of: a formula on tiles, a way to prepare its rows, and its traits."""

import enum
from collections.abc import Callable
from typing import Any, NamedTuple

from ..._runtime.arrays import Floats, as_floats, require_finite
from ..._runtime.jit import helper
from ..._runtime.simd import Vec, filled, multiply_add, where
from ..computed import Computed
from ..points import Points
from ..source import Geometry
from ..tile import Tile, operands
from ..views import PointsView, measure

Term = Callable[[Vec, Vec, Vec, Any, float], Vec]


class Values(enum.Enum):
    """What a metric takes the values of a row to be."""

    MEASUREMENTS = enum.auto()  # only their differences count, so the origin does not
    DIRECTIONS = enum.auto()  # rows are compared by angle, as seen from the origin
    AMOUNTS = enum.auto()  # counts or shares
    PRESENCE = enum.auto()  # any value but 0 is present
    BINARY = enum.auto()  # presence, which must be written as 0 and 1
    CATEGORIES = enum.auto()  # only whether two are equal counts
    PLACES = enum.auto()  # latitude and longitude
    MIXED = enum.auto()  # each column is of its own kind, and may have gaps
    UNKNOWN = enum.auto()


class Metric(NamedTuple):
    """Everything that the library, the plots and the commands know about one metric."""

    name: str
    title: str  # as it reads in a sentence
    prepare: Callable[..., Points] | None  # (rows, extent, power, **options); w comes checked
    values: Values = Values.MEASUREMENTS
    aliases: str = ""
    extraarg: str | None = None  # the argument that fastcluster's `extraarg` stands for
    euclidean: bool = False  # whether Ward, centroid and median linkage are defined under it
    has_centres: bool = False  # whether a cluster's mean row gives its sum of squares
    unit_free: bool = False  # whether it scales the columns itself
    # The arguments that it otherwise estimates, which make parts of the rows agree with the whole.
    estimate: Callable[[Floats], dict[str, Floats]] | None = None
    takes_gaps: bool = True  # whether it has a meaning on the columns that two rows share
    # (rows with NaN, **options), if `prepare` and its formula do not deal with gaps themselves
    with_gaps: Callable[..., Computed] | None = None
    sparse: int | None = None  # its kind among the metrics of sparse rows

    @property
    def of_amounts(self) -> bool:
        """Whether centring or rotating the rows would destroy what it compares."""
        return self.non_negative or self.values is Values.CATEGORIES

    @property
    def in_one_space(self) -> bool:
        """Whether noise, means and principal components of the rows are rows that it can take."""
        return self.values not in (Values.PLACES, Values.MIXED)

    @property
    def non_negative(self) -> bool:
        return self.values in (Values.AMOUNTS, Values.PRESENCE, Values.BINARY)

    @property
    def standardised(self) -> bool:
        """Whether columns should be standardised for it, unless the user says otherwise."""
        return self.values in (Values.MEASUREMENTS, Values.DIRECTIONS)


def formula(
    *,
    geometry: Geometry | None = None,
    embed: Callable[[Floats], tuple[Floats, float]] | None = None,
    in_space: Callable[[Floats], Floats] | None = None,
    fused: Any = None,
    may_fail: Callable[[Points], bool] | None = None,
    zero_on_copies: bool = True,
    extra_column: bool = False,
) -> Callable[[Callable[[PointsView, Tile], Vec]], Any]:
    """Make the subclass of `PointsView` whose distances the decorated function computes.

    The arguments tell engines what they may assume; the members of `Points` of those names explain
    them. `embed` is needed only if the rows are not themselves the points of the geometry. With
    `extra_column`, each row has one more value, which the formula reads after the features.
    """
    traits: dict[str, Any] = {"geometry": geometry, "embed": embed, "fused": fused, "__slots__": ()}
    traits |= {"in_space": in_space}
    traits |= {"may_fail": may_fail, "zero_on_copies": zero_on_copies, "extra_column": extra_column}

    def make(body: Callable[[PointsView, Tile], Vec]) -> Any:
        kind = type(body.__name__, (PointsView,), traits | {"__module__": body.__module__})
        measure.register(kind, body)
        return kind

    return make


@helper
def weight_at(weights: Floats | None, k: int) -> float:
    return 1.0 if weights is None else weights[k]  # the compiler drops a product with 1.0


@helper
def both_present(x: Vec, y: Vec) -> Vec:
    return (x - y) == (x - y)


@helper
def _share(points: PointsView, tile: Tile, counts: Floats) -> Vec:
    shared = filled(operands(points.rows, tile, 0)[0], 0.0)
    total, first = 0.0, points.rows.shape[1] - points.features
    for k in range(points.features):
        in_x, in_y = operands(points.rows, tile, first + k)
        shared, total = multiply_add(in_x, counts[k] * in_y, shared), total + counts[k]
    return shared / total


@helper
def _fold_shared(term: Term, points: PointsView, tile: Tile, counts: Floats) -> tuple[Vec, Vec]:
    """Over the features that both rows have: the result, and their share of all `counts`."""
    value = filled(operands(points.rows, tile, 0)[0], 0.0)
    for k in range(points.features):
        x, y = operands(points.rows, tile, k)
        added = term(value, x, y, weight_at(points.weights, k), points.constant)
        value = where(both_present(x, y), added, value)
    return value, _share(points, tile, counts)


@helper
def _fold(term: Term, points: PointsView, tile: Tile, gaps: Floats | None, is_sum: bool) -> Vec:
    if gaps is not None:
        value, share = _fold_shared(term, points, tile, gaps)
        return value / share if is_sum else value + 0.0 / share
    value = filled(operands(points.rows, tile, 0)[0], 0.0)
    for k in range(points.features):
        x, y = operands(points.rows, tile, k)
        value = term(value, x, y, weight_at(points.weights, k), points.constant)
    return value


@helper
def fold(term: Term, points: PointsView, tile: Tile, is_sum: bool = True) -> Vec:
    """Run term(value so far, x, y, weight, constant) over the features, in SciPy's order.

    Gaps are left out, and a sum is scaled up for them, as in R. If nothing is left, it gives NaN.
    """
    return _fold(term, points, tile, points.gaps, is_sum)


@helper
def _fold_alternately(term: Term, points: PointsView, tile: Tile, gaps: Floats | None) -> Vec:
    if gaps is not None:
        value, share = _fold_shared(term, points, tile, gaps)
        return value / share
    value = zero = filled(operands(points.rows, tile, 0)[0], 0.0)
    pairs = points.features // 2
    for parity in range(2):
        half = zero
        for pair in range(pairs):
            x, y = operands(points.rows, tile, 2 * pair + parity)
            half = term(half, x, y, weight_at(points.weights, 2 * pair + parity), 0.0)
        value = value + half
    if points.features % 2:
        x, y = operands(points.rows, tile, 2 * pairs)
        value = term(value, x, y, weight_at(points.weights, 2 * pairs), 0.0)
    return value


@helper
def fold_alternately(term: Term, points: PointsView, tile: Tile) -> Vec:
    """Sum even features, then odd ones, then an unpaired last one, as SciPy's older loops do."""
    return _fold_alternately(term, points, tile, points.gaps)


def per_column(values: Any, name: str, rows: Floats) -> Floats:
    values = as_floats(values, name)
    if values.shape != rows.shape[1:]:
        raise ValueError(
            f"{name} must have same size as input vector. {values.shape} vs. {rows.shape[1]}"
        )
    require_finite(values, name)
    if (values < 0).any():
        raise ValueError(f"Input {name.lower()} should be all non-negative")
    return values


def total_weight(weights: Floats | None, rows: Floats) -> float:
    if weights is not None and not weights.any():
        raise ValueError("Weights must not all be zero.")
    return float(rows.shape[1] if weights is None else weights.cumsum()[-1])
