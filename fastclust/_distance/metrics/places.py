"""The angle between two places on a sphere, by the haversine formula."""

import math
import re
from typing import Any

import numpy as np

from ..._runtime.arrays import Floats
from ..._runtime.elementary import arcsine, squared_sine
from ..._runtime.errors import DataError, Row
from ..._runtime.simd import Vec, minimum, sqrt
from ..points import Points
from ..scale import Extent
from ..tile import Tile, operands
from ..views import PointsView
from .record import Metric, Values, formula


def longitude_first(names: Any) -> bool:
    """Whether the names of two columns say so."""
    if names is None or len(names) != 2:
        return False
    first, second = (re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).lower() for name in names)
    east = re.search(r"(?<![a-z])(lon|long|lng|longitude)(?![a-z])", first)
    return bool(east or re.search(r"(?<![a-z])lat(itude)?(?![a-z])", second))


def _on_globe(rows: Floats) -> Floats:
    """The radius is a little under 1, so that rounding makes no chord longer than its arc."""
    latitude, longitude, cosine = rows.T
    parts = cosine * np.cos(longitude), cosine * np.sin(longitude), np.sin(latitude)
    return np.column_stack(parts) * 0.999


@formula(in_space=_on_globe, extra_column=True)
def Haversine(points: PointsView, tile: Tile) -> Vec:
    (north_x, north_y), (east_x, east_y) = (
        operands(points.rows, tile, 0),
        operands(points.rows, tile, 1),
    )
    cosine_x, cosine_y = operands(points.rows, tile, 2)
    along = cosine_x * cosine_y * squared_sine(0.5 * (east_x - east_y))
    return 2.0 * arcsine(sqrt(minimum(squared_sine(0.5 * (north_x - north_y)) + along, 1.0)))


def _haversine(rows: Floats, extent: Extent, power: int) -> Points:
    if rows.shape[1] != 2:
        raise ValueError(f"haversine needs 2 columns, latitude and longitude, not {rows.shape[1]}.")
    for column, name, limit in (0, "latitude", math.pi / 2), (1, "longitude", 2 * math.pi):
        row = np.abs(rows[:, column]).argmax()
        if abs(rows[row, column]) > limit * (1 + 1e-6):  # float32 rounds a pole upwards
            raise DataError(
                "Row {} has the {} {:g}, which is not in radians. haversine takes latitude and "
                "then longitude, in radians, so check their order, and "
                "multiply degrees by pi / 180.",
                *(Row(row), name, rows[row, column]),
            )
    return Points(Haversine, np.column_stack((rows, np.abs(np.cos(rows[:, 0])))))


METRICS = (Metric("haversine", "great-circle", _haversine, Values.PLACES, takes_gaps=False),)
