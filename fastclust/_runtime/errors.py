"""Exceptions that carry data for other parts of the package."""

from collections.abc import Sequence
from typing import Any


class Row(int):
    """The position of a row, or of an item in a matrix of distances, from 0."""


class Column(int):
    """The position of a column, from 0."""


class DataError(ValueError):
    """Bad input at known places. The arguments are a template, and the values for its `{}`."""

    @property
    def rows(self) -> list[int]:
        return [int(value) for value in self.args[1:] if isinstance(value, Row)]

    @property
    def columns(self) -> list[int]:
        return [int(value) for value in self.args[1:] if isinstance(value, Column)]

    def __str__(self) -> str:
        return self.args[0].format(*self.args[1:])

    def among(self, rows: Any) -> DataError:
        """The same error, for a table of which only these rows were looked at."""
        return DataError(*(Row(rows[v]) if isinstance(v, Row) else v for v in self.args))

    def named(self, rows: Sequence[Any], columns: Sequence[Any]) -> ValueError:
        """The same error, with names in place of positions."""
        names = {Row: rows, Column: columns}
        values = (names[type(v)][int(v)] if type(v) in names else v for v in self.args[1:])
        return ValueError(self.args[0].format(*values))


class Fallback(Exception):
    """An engine cannot go on, for the reason given, so the next one in the plan must take over."""
