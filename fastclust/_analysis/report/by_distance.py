"""The study of what is known mainly by its distances: a matrix, gaps, mixed columns or places."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..._agglomerate.rules import MethodName
from ..._distance.metrics import as_metric
from ..._runtime.arrays import Floats, Ints
from ..studies import LinkageComparison
from ..varying import standardize_present
from .linkages import compare_under
from .study import Study


class DistanceStudy(Study):
    """It has principal coordinates in place of components, and makes no random tables."""

    full_table = False

    def categories(self) -> Iterator[tuple[Any, Floats, Sequence[Any]]]:
        for name, coding in zip(self.frame, getattr(self.measure, "codings", None) or ()):
            if coding.kind != "number":
                yield name, self.frame[name].to_numpy(), coding.levels or ("false", "true")

    def _numbers(self) -> Any:
        if self.metric == "precomputed":
            return self.frame.iloc[:, :0]
        return self.frame.drop(columns=[name for name, _, _ in self.categories()])

    def _standardised(self) -> Any:
        scaled = standardize_present(self.varying.to_numpy(), self.metric)
        return type(self.frame)(scaled, self.varying.index, self.varying.columns)

    def _count_distinct(self, frame: Any) -> int:
        return int((~frame.duplicated()).sum())

    def _subset(self, rows: Ints) -> Any:
        subset = super()._subset(rows)
        return subset.iloc[:, rows] if self.metric == "precomputed" else subset

    def _compare(self, methods: tuple[MethodName, ...]) -> LinkageComparison:
        return compare_under(self.trial, self.measure, methods)


def study_for(frame: Any, metric: Any) -> type[Study]:
    full = metric != "precomputed" and as_metric(metric).in_one_space
    return Study if full and not np.isnan(frame.to_numpy(float)).any() else DistanceStudy
