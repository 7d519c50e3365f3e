"""The `compare`, `pca` and `report` commands."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click
import numpy as np
lazy import pandas

import fastclust

from .._agglomerate.rules import MethodName
from .._analysis.studies import best_usable
from .._runtime.results import Table
from .messages import count, printable, say
from .outputs import STDOUT, check_targets, encode_table, write
from .prepare import (
    check_pairing,
    naming_rows,
    read_unscaled,
    read_variables,
    require_full_table,
    show_progress,
)
from .tables.load import Data
from .tables.reading import Reading
lazy from ..plot._fonts import families_for
lazy from .report import render


def _encode(path: Path, table: Table) -> bytes:
    return encode_table(path, [(table.corner, list(table.rows)), *table.columns.items()])


def _show(table: Table, targets: dict[str, Path | None]) -> None:
    if STDOUT not in targets.values():
        click.echo(table._replace(rows=[printable(row) for row in table.rows]))


def _require_three_rows(data: Data) -> None:
    if len(data.values) < 3:
        raise ValueError(f"This needs at least 3 rows, but the table has {len(data.values)}.")


def compare(how: Reading, *, output: Path | None) -> None:
    check_targets(how.file, targets := {"-o": output})
    _require_three_rows(data := read_variables(how))
    with naming_rows(data):
        result = fastclust.compare_linkages(
            data.values,
            missing="pairwise" if np.isnan(data.values).any() else "raise",
            progress=show_progress(),
        )
    _show(result.table(), targets)
    metric, method = best_usable(result)
    say(
        "The nearer to 1, the better a tree keeps the distances. The best that `fastclust cluster` "
        f"offers is --method {method} --metric {metric}."
    )
    if output:
        write(output, _encode(output, result.table()))


def pca(how: Reading, *, output: Path | None, scores: Path | None, loadings: Path | None) -> None:
    targets = {"-o": output, "--scores": scores, "--loadings": loadings}
    check_targets(how.file, targets)
    require_full_table(how, "euclidean", "PCA")
    data, scale = read_unscaled(how, "euclidean")
    fit = fastclust.pca(data.values, scale=scale)
    summary, kept = fit.summary(), fit.choose("variance")
    _show(summary, targets)
    leading = dict(zip(summary.rows[: min(kept, 8)], fit.loadings.T))
    _show(
        Table("\nLoadings of the leading components", "variable", data.variables, leading), targets
    )
    say(
        f"It takes {count(kept, 'component')} to pass 80% of the variance "
        f"({fit.cumulative_ratio[kept - 1]:.1%})."
    )
    if output:
        write(output, _encode(output, summary))
    for path, names, values in (
        (scores, (data.label, data.names), fit.scores),
        (loadings, ("variable", data.variables), fit.loadings),
    ):
        if path:
            write(path, encode_table(path, [names, *zip(summary.rows, values.T)]))


def report(how: Reading, *, output: Path, k: int | None, method: MethodName, metric: str) -> None:
    check_targets(how.file, {"-o": output})
    if method == "diana":
        raise ValueError("--method diana is only for fastclust cluster. A report needs a linkage.")
    check_pairing(method, metric)
    require_full_table(how, metric, "A report")
    data, scale = read_unscaled(how, metric)
    _require_three_rows(data)
    if k is not None and k >= len(data.values):
        raise ValueError(f"-k {k} must be less than the number of rows, {len(data.values):,}.")

    index = pandas.Index(data.names.to_pylist(), name=data.label)
    settings: dict[str, Any] = {
        option.replace("_", "-"): ", ".join(map(str, value)) if isinstance(value, tuple) else value
        for option, value in asdict(how).items()
        if value
    }
    settings |= {"file": how.file.name, "method": method, "metric": metric, "scale": scale}
    with naming_rows(data):
        page = render(
            pandas.DataFrame(data.values, index=index, columns=data.variables),
            title=how.file.name,
            notes=data.notes,
            settings=settings | {"k": k or "automatic"},
            method=method,
            metric=metric,
            k=k,
            scale=scale,
            progress=show_progress(),
        )
    families_for([*index, *data.variables])  # one warning for all the figures, if a font is missing
    write(output, page.encode())
