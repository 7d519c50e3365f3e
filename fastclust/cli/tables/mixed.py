"""Columns of text, classes and truth values, for a metric that takes them as they are."""

import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._distance.mixed import Coding
from .grid import flags
from .numbers import MARKERS, Column
from .reading import Reading

NUMBER = Coding("number")


def holds_dates(column: Column) -> bool:
    cells = column.cells.cast(pa.string()).fill_null("")
    dated = flags(pc.match_substring_regex(cells, r"^(\d{1,4}([-/.]\d{1,2}[-/.]|:)\d{2,4})"))
    return bool(2 * dated.sum() > np.count_nonzero(flags(pc.not_equal(cells, ""))))


def _refuse_respellings(name: str, levels: list[str]) -> None:
    """Whether "north" is "North" cannot be guessed, since the genotype "aa" is not "Aa"."""
    first: dict[str, str] = {}
    for level in levels:
        key = " ".join(unicodedata.normalize("NFKC", level).casefold().rstrip(".").split())
        if first.setdefault(key, level) != level:
            raise ValueError(
                f'The column {name} holds both "{first[key]}" and "{level}". Mend one if they are '
                "the same category, or pass --keep spellings."
            )


def as_category(column: Column, how: Reading, order: list[str] | None) -> tuple[Column, Coding]:
    """The column with a number for each of its levels, in their `order` if they have one."""
    cells = column.cells.cast(pa.string()).fill_null("")
    # "None" is a level like any other, as in a column of treatments.
    absent = flags(pc.is_in(cells, pa.array([*(m for m in MARKERS if m != "None"), *how.na])))
    absent |= np.isnan(column.values) & ~column.unread & (not column.is_text)
    levels = order or pc.unique(cells.filter(pa.array(~absent))).to_pylist()
    coding = Coding("ordered" if order else "category", tuple(levels))
    if not order and {level.lower() for level in levels} <= {"false", "true"}:
        cells, levels, coding = pc.utf8_lower(cells), ["false", "true"], Coding("boolean")
    elif not order and "spellings" not in how.keep:
        _refuse_respellings(column.name, levels)
    codes = pc.index_in(cells, pa.array(levels, pa.string())).fill_null(0).to_numpy()
    return column._replace(
        values=np.where(absent, np.nan, codes), unread=np.zeros_like(absent)
    ), coding
