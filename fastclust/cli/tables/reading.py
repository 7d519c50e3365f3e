"""The options that say how to read a table."""

from dataclasses import dataclass
from pathlib import Path

TRANSFORMS = "log10", "log1p", "sqrt", "hellinger", "proportions"


@dataclass(frozen=True)
class Reading:
    """Each field is the command-line option of the same name."""

    file: Path
    label: str | None = None
    columns: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    groups: str | None = None
    transpose: bool = False
    scale: bool | None = None
    log10: bool = False
    log1p: bool = False
    sqrt: bool = False
    hellinger: bool = False
    proportions: bool = False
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

    @property
    def transform(self) -> str | None:
        given = [name for name in TRANSFORMS if getattr(self, name)]
        if len(given) > 1:
            raise ValueError(f"Give either --{given[0]} or --{given[1]}, not both.")
        return given[0] if given else None

    @property
    def as_shares(self) -> bool:
        """Whether each row is divided by its total."""
        return self.transform in ("hellinger", "proportions")
