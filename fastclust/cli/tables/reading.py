"""The options that say how to read a table."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Reading:
    """Each field is the command-line option of the same name."""

    file: Path
    label: str | None = None
    columns: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    scale: bool | None = None
    log10: bool = False
    missing: str | None = None
    na: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    observations: bool = False
    sheet: str | None = None
    header: int | None = None
    no_header: bool = False
    skip_row: tuple[int, ...] = ()
    sep: str | None = None
    decimal: str | None = None
    encoding: str | None = None
