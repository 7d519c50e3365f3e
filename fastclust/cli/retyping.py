"""The command that is running, as a line that someone else can run beside the same file."""

import itertools
import shlex
from collections.abc import Iterator
from typing import Any

import click
from click.core import ParameterSource


def _ranges(rows: tuple[int, ...]) -> Iterator[str]:
    for _, pairs in itertools.groupby(enumerate(rows), lambda pair: pair[1] - pair[0]):
        first, *rest = (row for _, row in pairs)
        yield f"{first}-{rest[-1]}" if rest else str(first)


def _words(option: click.Option, value: Any) -> Iterator[str]:
    if option.is_flag:
        yield (option.opts if value else option.secondary_opts)[0]
    elif option.name == "skip_row":
        yield from (option.opts[0], ",".join(_ranges(value)))
    else:
        for each in value if option.multiple else [value]:
            yield from (option.opts[0], str(each))


def retyped(ctx: click.Context) -> str:
    """Quoted for a POSIX shell. Folders and the output are left out, as they are the user's own."""
    file = ctx.params["file"].name
    words = ["fastclust", str(ctx.command.name), "./" * file.startswith("-") + file]
    for param in ctx.command.params:
        given = ctx.get_parameter_source(param.name or "") is ParameterSource.COMMANDLINE
        if given and isinstance(param, click.Option) and param.name != "output":
            words += _words(param, ctx.params[param.name or ""])
    return shlex.join(words)
