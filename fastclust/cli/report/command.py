"""The `report` command."""

from pathlib import Path
from typing import Any

import pandas

from ..._agglomerate.rules import MethodName
from ..._analysis.report.clusters import Request
from ...plot._fonts import families_for
from ..checks import (
    check_pairing,
    check_request,
    pairwise_option,
)
from ..messages import show_progress
from ..outputs import check_targets, write
from ..prepare import (
    metric_for,
    naming_rows,
    read_distances,
    read_unscaled,
    require_three_rows,
)
from ..results import named_groups
from ..tables.reading import Reading
from . import methods, render


def run(
    how: Reading,
    *,
    command: str,
    output: Path,
    k: int | None,
    method: MethodName,
    metric: Any,
    dynamic: bool,
    min_size: int | None,
    bootstrap: int | None,
    distances: bool,
    similarities: bool,
) -> None:
    check_targets(how.file, {"-o": output})
    if method == "diana":
        raise ValueError("--method diana is only for fastclust cluster. A report needs a linkage.")
    request = Request(dynamic, min_size, bootstrap)
    pairwise = pairwise_option(distances, similarities)
    check_request(request, method, k, pairwise)
    check_pairing(method, "precomputed" if pairwise else metric)
    if pairwise:
        data, scale, metric = read_distances(how, pairwise, metric), False, "precomputed"
    else:
        data, scale = read_unscaled(how, metric)
        metric = metric_for(data, metric)
    require_three_rows(data)
    if k is not None and k >= len(data.values):
        raise ValueError(f"-k {k} must be less than the number of rows, {len(data.values):,}.")

    index = pandas.Index(data.names.to_pylist(), name=data.label)
    with naming_rows(data):
        page = render(
            pandas.DataFrame(data.values, index, index if pairwise else data.variables),
            title=how.file.name,
            notes=data.notes,
            preparation=list(methods.preparation(how, data, similarities)),
            command=command,
            gaps=data.gaps,
            method=method,
            metric=metric,
            k=k,
            scale=scale,
            request=request,
            groups=data.groups,
            progress=show_progress(),
        )
    # One warning for all the figures, if a font is missing.
    families_for([*index, *data.variables, *(named_groups(data.groups) or ())])
    write(output, page.encode())
