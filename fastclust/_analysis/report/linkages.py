"""Comparing linkages under one distance, of whatever kind."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._agglomerate.linkage import linkage
from ..._agglomerate.rules import METHODS, MethodName
from ..._distance.metrics import as_metric
from ..._runtime.job import Job
from ..._tree.cophenetic import cophenetic_correlation
from ..studies import LINKAGES, LinkageComparison


def compare_under(
    values: Any, metric: Any, methods: Sequence[MethodName] = LINKAGES, progress: bool = False
) -> LinkageComparison:
    """The linkages that suit a metric, which may be "precomputed" or come with its arguments."""
    name = as_metric(metric).name
    suited = tuple(method for method in dict.fromkeys(methods) if METHODS[method].suits(metric))
    trees = Job(progress=progress).map(
        "trees", lambda method: linkage(values, method, metric), suited, threads=False
    )
    correlations = np.array([[cophenetic_correlation(Z, values, metric) for Z in trees]])
    if np.isnan(correlations).all():
        raise ValueError("All rows are equally far apart, so no linkage fits best.")
    by_pair: dict[Any, Any] = {(name, method): Z for method, Z in zip(suited, trees)}
    return LinkageComparison(correlations, (name,), suited, by_pair)
