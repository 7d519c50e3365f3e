"""What the command line says on standard error."""

import contextlib
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import click

from .._runtime.extras import require


class Omission(str):
    """A note that values were filled in or left out. A report states it among its findings."""


def printable(text: object) -> str:
    """One line, in which a name from a file cannot steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", str(text)).strip()


def say(*sentences: str) -> None:
    for sentence in sentences:
        click.echo(printable(sentence), err=True)


def show_progress() -> bool:
    return sys.stderr.isatty()


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(items: Sequence[Any], most: int = 5, total: int | None = None) -> str:
    """The first few items, and how many more there are."""
    shown = items[:most]
    rest = (len(items) if total is None else total) - len(shown)
    sep = "; " if any("," in str(item) for item in shown) else ", "
    return sep.join(map(str, shown)) + (f" and {rest:,} more" if rest else "")


def excerpt(text: str) -> str:
    return f'"{text}"' if len(text) <= 40 else f'"{text[:37]}..."'


@contextlib.contextmanager
def plain_errors() -> Iterator[None]:
    """Turn any failure into one line, and any warning into a note."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
            yield
    except click.ClickException, BrokenPipeError:
        raise
    except ModuleNotFoundError as error:
        with plain_errors():
            require(error.name or "", "cli")
        raise click.ClickException(printable(error)) from error
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}." if error.filename else error
        raise click.ClickException(printable(cause)) from error
    except (ValueError, MemoryError, ImportError) as error:
        raise click.ClickException(printable(error) or "Out of memory.") from error
    except Exception as error:
        raise click.ClickException(printable(f"{type(error).__name__}: {error}")) from error


@contextlib.contextmanager
def announcing_compilation() -> Iterator[None]:
    from .._runtime.cache import on_compile

    pending = ["Compiling for this machine. This happens once; later runs start at once."]

    def announce(kernel: str) -> None:
        with contextlib.suppress(IndexError):  # popping is atomic, and threads may compile
            say(pending.pop())

    on_compile.append(announce)
    try:
        yield
    finally:
        on_compile.remove(announce)
