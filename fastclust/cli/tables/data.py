"""A table that has been read, as the commands receive it."""

from typing import Any, NamedTuple

from ..._distance.mixed import Coding
from ..._runtime.arrays import Floats, Ints
from .mixed import NUMBER


class Gaps(NamedTuple):
    """Each cell that had no value, and what became of it."""

    policy: str  # as given to --missing
    rows: Any  # names, as Arrow strings
    variables: Any
    filled: Floats | None


class Data(NamedTuple):
    values: Floats
    names: Any  # of the rows, as Arrow strings
    label: str  # the heading for those
    variables: list[str]
    notes: list[str]
    weights: Floats | None = None
    codings: tuple[Coding, ...] | None = None  # if the variables are not all numbers
    groups: Any = None  # each row's known group or None, in an array of objects
    gaps: Gaps | None = None
    leave_out: str = "--exclude"  # completes an error's advice: "... those columns"

    @property
    def has_categories(self) -> bool:
        return any(coding != NUMBER for coding in self.codings or ())

    def name_of(self, row: int) -> str:
        return self.names[row].as_py()

    def take(self, rows: Ints) -> Data:
        return self._replace(
            values=self.values[rows],
            names=self.names.take(rows),
            weights=None if self.weights is None else self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
        )
