"""The commands and their help. The work is imported only when it is run."""

import importlib
from dataclasses import fields
from typing import Any

import click

from .. import __version__
from . import options
from .messages import announcing_compilation, plain_errors, printable
from .options import target
from .retyping import retyped
from .tables.reading import Reading


class _Program(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:  # without its context, click prints no usage block
            raise click.UsageError(printable(error.format_message())) from None


def _run(module: str, function: str, given: dict[str, Any]) -> None:
    how = Reading(**{field.name: given.pop(field.name) for field in fields(Reading)})
    if how.header and how.no_header:
        raise click.UsageError("Give either --header or --no-header, not both.")
    with plain_errors(), announcing_compilation():
        getattr(importlib.import_module(module, __package__), function)(how, **given)


@click.group(cls=_Program, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="fastclust")
def program() -> None:
    """Cluster the rows of a table: a CSV, TSV, Excel, Parquet or .npy file.

    \b
    Examples:
      fastclust report ceramics.csv -o report.html
      fastclust cluster ceramics.csv -k 3 -o labels.csv
      fastclust cluster --help
    """


@program.command()
@click.option("-k", type=click.IntRange(min=1), metavar="N", help="The number of clusters.")
@click.option("--height", type=click.FloatRange(min=0), metavar="H", help="Cut at this height.")
@options.method("diana")
@options.metric
@click.option("--weight", metavar="COLUMN", help="How many rows each row stands for.")
@click.option(
    "--pca", is_flag=True, help="Cluster on the components that hold 80% of the variance."
)
@click.option(
    "--components", type=click.IntRange(min=1), metavar="N", help="Cluster on N components."
)
@options.cutting
@options.pairwise
@target("-o", "--output", help="Write the labels here (.csv, .tsv, .json), not to the screen.")
@target("--newick", help="Write the tree in Newick format.")
@target("--linkage", help="Write the linkage matrix (.csv, .tsv, .json, .npy).")
@target("--dendrogram", help="Draw the tree (.png, .svg, .pdf).")
@options.reading
def cluster(**given: Any) -> None:
    """Put each row in a cluster.

    Without -k or --height, k is the number from 2 to 10 with the greatest mean silhouette.

    \b
    Examples:
      fastclust cluster ceramics.csv -k 3 -o labels.csv
      fastclust cluster ceramics.csv --log10 --dendrogram tree.png
      fastclust cluster survey.xlsx --na -99 --missing median
    """
    _run(".cluster", "run", given)


@program.command()
@target("-o", "--output", help="Also write the table (.csv, .tsv, .json).")
@click.option("--metric", metavar="NAME", help="Compare the linkages under only this distance.")
@options.pairwise
@options.reading
def compare(**given: Any) -> None:
    """Find the metric and linkage that fit best.

    Prints each tree's cophenetic correlation: how well it keeps the distances between rows.

    \b
    Example:
      fastclust compare ceramics.csv --log10 -o fit.csv
    """
    _run(".studies", "compare", given)


@program.command()
@target("-o", "--output", help="Also write the table of variances (.csv, .tsv, .json).")
@target("--scores", help="Write each row's scores, in the same formats.")
@target("--loadings", help="Write each variable's loadings, in the same formats.")
@options.reading
def pca(**given: Any) -> None:
    """Find the principal components.

    \b
    Example:
      fastclust pca ceramics.csv --scores scores.csv
    """
    _run(".studies", "pca", given)


@program.command()
@target("-o", "--output", default="report.html", show_default=True, help="The page to write.")
@click.option("-k", type=click.IntRange(min=2), metavar="N", help="The number of clusters.")
@options.method()
@options.metric
@options.cutting
@options.pairwise
@options.reading
def report(**given: Any) -> None:
    """Write the whole study as one HTML page.

    \b
    Examples:
      fastclust report ceramics.csv --log10 -o report.html
      fastclust report genes.tsv --transpose --missing pairwise
      fastclust report species.csv --hellinger --groups habitat
    """
    _run(".report.command", "run", given | {"command": retyped(click.get_current_context())})
