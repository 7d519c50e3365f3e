"""Options that several commands share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Any], Any]


def _flag(name: str, text: str) -> Decorator:
    return click.option(name, is_flag=True, help=text)


def _value(name: str, metavar: str, text: str, **more: Any) -> Decorator:
    return click.option(name, metavar=metavar, help=text, **more)


def _rows(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> tuple[int, ...]:
    """Every row of each range. Seven digits keep a slip of the finger from filling the memory."""
    rows: list[int] = []
    for part in (part for value in given for part in value.split(",")):
        found = re.fullmatch(r"\s*(\d+)\s*(?:-\s*(\d{1,7})\s*)?", part)
        first, last = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
        if not 1 <= first <= last:
            raise click.BadParameter(
                f'"{part}" is neither a row, from 1, nor a range like 3-10, up to 9999999.'
            )
        rows += range(first, last + 1)
    return tuple(rows)


def target(*names: str, help: str, **more: Any) -> Decorator:
    kind = click.Path(dir_okay=False, readable=False, allow_dash=True, path_type=Path)
    return click.option(*names, type=kind, help=help, **more)


def method(*others: str) -> Decorator:
    # The command checks the name, since importing the library's list here would make --help slow.
    text = ", ".join(
        ("The linkage, such as single, complete, average, centroid, flexible", *others)
    )
    return _value("--method", "NAME", f"{text} or ward.", default="ward", show_default=True)


def _together(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


_COUNT = click.IntRange(min=1)

pairwise = _together(
    _flag("--distances", "FILE holds distances: a matrix, a triangle or a list of pairs."),
    _flag(
        "--similarities", "FILE holds similarities, such as r or percent identity, in those shapes."
    ),
)

cutting = _together(
    _flag("--dynamic", "Find clusters by the shapes of the branches, not at one height."),
    _value("--min-size", "N", "Rows of smaller clusters are in none, written as 0.", type=_COUNT),
    _value(
        "--bootstrap",
        "N",
        "Find each branch's support, from N replicates at each scale.",
        type=click.IntRange(min=100),
    ),
)

metric = _value(
    "--metric",
    "NAME",
    "The distance, such as manhattan, cosine, correlation, spearman, braycurtis or gower.",
    default="euclidean",
    show_default=True,
)

# The file argument, and the options that make up a `Reading`.
reading = _together(
    click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path)),
    _value("--label", "COLUMN", 'The column that names the rows, or "none".'),
    _value("--columns", "A,B,...", "Use only these columns.", multiple=True),
    _value("--exclude", "A,B,...", "Leave out these columns.", multiple=True),
    _value("--groups", "COLUMN", "Known groups, to compare with the clusters. Not clustered."),
    _flag("--transpose", "Cluster the columns, such as the samples of an expression table."),
    click.option(
        "--scale/--no-scale",
        default=None,
        help="Standardise the columns. On by default, except for shares and under metrics "
        "for counts or presence.",
    ),
    _flag("--log10", "Take base-10 logarithms first."),
    _flag("--log1p", "Take the natural logarithm of 1 plus each value first."),
    _flag("--sqrt", "Take square roots first."),
    _flag("--hellinger", "Take the square roots of each row's proportions first."),
    _flag("--proportions", "Divide each row by its total first."),
    click.option(
        "--missing",
        type=click.Choice(["median", "drop", "pairwise"]),
        help="Fill missing values with the column's median, drop their rows, or compare each two "
        "rows on the columns that both have.",
    ),
    _value("--na", "TEXT", "One more marker of a missing value, such as -99.", multiple=True),
    click.option(
        "--keep",
        type=click.Choice(["totals", "codes", "classes", "positions", "spellings"]),
        multiple=True,
        help="Take as data what looks like a totals row, a code such as -99, two spellings of one "
        "category, or a column of class codes or of positions.",
    ),
    _flag("--observations", "The table only looks like a matrix or a list of pairs."),
    _value("--sheet", "NAME", "The sheet of a workbook."),
    _value("--header", "ROW", "The row with the column names, counted from 1.", type=_COUNT),
    _flag("--no-header", "The first row is data."),
    _value("--skip-row", "ROWS", "Ignore rows, such as 2 or 3-10.", callback=_rows, multiple=True),
    _value("--sep", "CHAR", 'The separator between columns, or "tab" or "space".'),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    _value("--encoding", "NAME", "The encoding of a text file, such as cp1250."),
)
