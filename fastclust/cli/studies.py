"""The `compare` and `pca` commands."""

from pathlib import Path

import click

import fastclust

from .._analysis.report.linkages import compare_under
from .._analysis.studies import best_usable
from .._runtime.results import Table
from .checks import (
    pairwise_option,
    require_full_table,
)
from .messages import count, printable, say, show_progress
from .outputs import STDOUT, check_targets, encode_table, write
from .prepare import (
    metric_for,
    missing_for,
    naming_rows,
    read_distances,
    read_unscaled,
    read_variables,
    require_three_rows,
)
from .tables.reading import Reading


def _encode(path: Path, table: Table) -> bytes:
    return encode_table(path, [(table.corner, list(table.rows)), *table.columns.items()])


def _show(table: Table, targets: dict[str, Path | None]) -> None:
    """Print the table, unless standard output is to hold one of the files."""
    if STDOUT not in targets.values():
        click.echo(table._replace(rows=[printable(row) for row in table.rows]))


def compare(
    how: Reading, *, output: Path | None, metric: str | None, distances: bool, similarities: bool
) -> None:
    check_targets(how.file, targets := {"-o": output})
    if pairwise := pairwise_option(distances, similarities):
        data = read_distances(how, pairwise, metric or "euclidean")
    else:
        data = read_variables(how, metric or "euclidean")
    require_three_rows(data)
    with naming_rows(data):
        if pairwise or metric:
            measure = "precomputed" if pairwise else metric_for(data, metric or "")
            result = compare_under(data.values, measure, progress=show_progress())
        else:
            result = fastclust.compare_linkages(
                data.values, missing=missing_for(data), progress=show_progress()
            )
    _show(result.table(), targets)
    best, method = best_usable(result)
    say(
        "The nearer to 1, the better a tree keeps the distances. The best that `fastclust cluster` "
        f"offers is --method {method} {pairwise or f'--metric {best}'}."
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
