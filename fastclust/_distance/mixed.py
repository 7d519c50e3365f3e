"""Tables whose columns are of different kinds, as numbers that Gower's distance can take."""

import datetime
import re
from numbers import Number
from typing import Any, Literal, NamedTuple

import numpy as np

from .._runtime.arrays import Floats, read_only
from .._runtime.errors import Column, DataError
from .._runtime.labels import is_missing
from .._runtime.results import column_names_of

_NUMBERS = re.compile(r"u?int|float|double|decimal", re.IGNORECASE)
_TIMES = re.compile(r"date|time|duration|period|interval", re.IGNORECASE)
_CONVERT = "Column {} has the type {}. Convert it to a number, or leave it out."


class Coding(NamedTuple):
    """How one column becomes numbers."""

    kind: Literal["number", "boolean", "ordered", "category"]
    levels: tuple[Any, ...] = ()  # each stands for its place here


def _as_categorical(column: Any) -> Any:
    """A pandas column that Arrow backs shows its levels, and their order, only once converted."""
    is_dictionary = str(column.dtype).startswith("dictionary")
    return column.array.__arrow_array__().to_pandas() if is_dictionary else column


def _columns(table: Any) -> list[Any]:
    if hasattr(type(table), "column_names"):  # an Arrow table
        table = table.to_pandas()
    if hasattr(type(table), "recordmask"):
        table = np.where(np.ma.getmaskarray(table), np.array(None), table.data.astype(object))
    if hasattr(table, "iloc") and table.ndim == 2:
        return [_as_categorical(table.iloc[:, j]) for j in range(table.shape[1])]
    if hasattr(type(table), "get_columns"):
        return table.get_columns()
    # A list that mixes text with numbers would otherwise become all text.
    array = table if isinstance(table, np.ndarray) else np.array(table, object)
    if array.ndim != 2:
        raise ValueError(f"gower needs a table of rows and columns, not shape {array.shape}.")
    return list(array.T)


def _is_numeric(column: Any) -> bool:
    return bool(_NUMBERS.match(str(column.dtype))) and not _TIMES.match(str(column.dtype))


def _values(column: Any) -> list[Any]:
    """With None for whatever stands for a missing value."""
    if hasattr(column, "iloc"):
        return column.to_numpy(object, na_value=None).tolist()
    values = column.tolist() if isinstance(column, np.ndarray) else column.to_list()
    return [None if is_missing(value) else value for value in values]


def _coding_of(column: Any, j: int) -> Coding:
    kind = column.dtype
    if _is_numeric(column):
        return Coding("number")
    if _TIMES.match(str(kind)):
        raise DataError(_CONVERT, Column(j), kind)
    if getattr(kind, "ordered", False) or str(kind).startswith("Enum"):
        return Coding("ordered", tuple(kind.categories))
    try:
        levels = tuple(level for level in dict.fromkeys(_values(column)) if level is not None)
    except TypeError:
        raise DataError(
            "Column {} holds lists or the like, not single values.", Column(j)
        ) from None
    if not str(kind).lower().startswith("categor"):
        for level in levels:
            if isinstance(level, datetime.date | datetime.time | datetime.timedelta):
                raise DataError(_CONVERT, Column(j), type(level).__name__)
        if all(isinstance(level, bool | np.bool_) for level in levels):
            return Coding("boolean")
        numbers = [isinstance(level, Number) for level in levels]
        if all(numbers):
            return Coding("number")
        if any(numbers):
            raise DataError(
                "Column {} holds both numbers and others, such as {!r}. Make it one or the other.",
                Column(j),
                levels[numbers.index(False)],
            )
    return Coding("category", levels)


def _encode(column: Any, coding: Coding, j: int) -> Floats:
    if coding.kind in ("number", "boolean"):
        plain = _is_numeric(column) and not hasattr(column, "iloc")
        try:
            return np.asarray(column if plain else _values(column), np.float64)
        except TypeError, ValueError:
            raise DataError("Column {} must hold numbers, as it did before.", Column(j)) from None
    codes: dict[Any, float] = {None: np.nan} | {level: at for at, level in enumerate(coding.levels)}
    known = len(codes)
    numbers = np.array([codes.setdefault(value, len(codes)) for value in _values(column)], float)
    if coding.kind == "ordered" and len(codes) > known:
        template = "Column {} holds {!r}, which has no place among its ordered categories."
        raise DataError(template, Column(j), list(codes)[known])
    return numbers


def encode(
    table: Any, codings: tuple[Coding, ...] | None = None
) -> tuple[Floats, tuple[Coding, ...]]:
    """The numbers, with NaN for gaps, and the codings. Give those to treat new rows alike."""
    columns = _columns(table)
    if not columns:
        raise ValueError("The table has no columns.")
    if codings is not None and len(columns) != len(codings):
        raise ValueError(f"X must have {len(codings)} columns, not {len(columns)}.")
    try:
        codings = codings or tuple(_coding_of(column, j) for j, column in enumerate(columns))
        numbers = [_encode(*pair, j) for j, pair in enumerate(zip(columns, codings))]
    except DataError as error:
        names = column_names_of(table)
        raise (error if names is None else error.named((), [repr(n) for n in names])) from None
    return read_only(np.column_stack(numbers)), codings
