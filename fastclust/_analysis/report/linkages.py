"""Comparing linkages under one distance, of whatever kind."""

from collections.abc import Sequence
from typing import Any

from ..._agglomerate.rules import METHODS, MethodName
from ..._distance.inputs import as_input
from ..._distance.metrics import as_metric
from ..._runtime.job import Job
from ..studies import LINKAGES, LinkageComparison, rank_linkages


def compare_under(
    values: Any, metric: Any, methods: Sequence[MethodName] = LINKAGES, progress: bool = False
) -> LinkageComparison:
    """The linkages that suit a metric, which may be "precomputed" or come with its arguments."""
    rules = {method: METHODS[method] for method in methods if METHODS[method].suits(metric)}
    inputs = {as_metric(metric).name: as_input(values, metric)}
    return rank_linkages(inputs, rules, Job(progress=progress))
