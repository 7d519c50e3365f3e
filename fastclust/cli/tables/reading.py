"""The options that say how to read a table."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple


class Rows(NamedTuple):
    """A range of rows, with both ends."""

    first: int
    last: int

    def __str__(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first}-{self.last}"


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
    skip_row: tuple[int | Rows, ...] = ()
    sep: str | None = None
    decimal: str | None = None
    encoding: str | None = None

    @property
    def skipped(self) -> list[Rows]:
        return sorted(r if isinstance(r, Rows) else Rows(r, r) for r in self.skip_row)

    def skips(self, row: Any) -> Any:
        """Whether --skip-row names a row, or each of an array of rows."""
        return sum((first <= row) & (row <= last) for first, last in self.skipped) > 0
