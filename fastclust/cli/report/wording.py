"""Numbers, lists and the names of methods, as they read in a sentence."""

import math
from collections.abc import Iterable
from typing import Any

from ..._agglomerate.rules import METHODS
from ..._distance.metrics import as_metric
from ..messages import count


def proper(name: str) -> str:
    """The name of a linkage or a metric."""
    if name in METHODS:
        return "Ward" if name == "ward" else name
    return as_metric(name).title


def distance(metric: str) -> str:
    return "the given distances" if metric == "precomputed" else f"{proper(metric)} distance"


def listed(items: Iterable[Any], most: int = 10) -> str:
    texts = [str(item) for item in items]
    if len(texts) > most:
        texts[most:] = [f"{len(texts) - most:,} more"]
    return " and ".join([", ".join(texts[:-1]), texts[-1]] if len(texts) > 2 else texts)


def score(value: float, digits: int = 2) -> str:
    return "undefined" if math.isnan(value) else f"{value:z.{digits}f}"


def amount(value: float) -> str:
    """Four significant digits, with no exponent for the sizes that people read at a glance."""
    if math.isnan(value):
        return "no value"
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e12 else f"{value:z.4g}"


# Jinja has a filter of its own called "count".
FILTERS = {"counted": count} | {f.__name__: f for f in (proper, distance, listed, score, amount)}
