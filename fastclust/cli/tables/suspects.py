"""Cells and rows that would pass for data, but are not."""

import re
import shlex

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._runtime.arrays import Ints
from ..messages import count, listing
from .grid import flags
from .numbers import Column, is_error

_TOTAL = r"(?i)^(grand |sub-?)?(totals?|totale|totaal|sum|summe|gesamt)\s*(:|\(.*\))?$"
_SUMMARY = r"(?i)^((grand |sub-?)?totals?\b.*|(mean|average|median|overall|all|sd):?)$"
_LOW_CODES = (-99, -99.9, -99.99, -999, -999.9, -999.99, -9999, -99999)
_HIGH_CODES = (999, 999.9, 9999, 99999, 999999)


def totals_row(columns: list[Column], rows: Ints) -> int | None:
    """The index of a row that is called a total and is one. One sign alone is an error."""
    numeric = [c.values for c in columns if not c.is_text]
    called: dict[int, str] = {}
    for column in [c for c in columns if c.unread.any() and pa.types.is_string(c.cells.type)][:2]:
        found = flags(pc.match_substring_regex(column.cells, _TOTAL))
        last = column.cells[-1]
        if pc.match_substring_regex(last, _SUMMARY).as_py():
            found[-1] = pc.sum(pc.equal(column.cells, last)).as_py() == 1  # not a category
        called |= {int(i): column.cell(i) for i in np.flatnonzero(found)[:20]}
    sums = np.array([np.nansum(values[np.isfinite(values)]) for values in numeric])

    def adds_up(i: int) -> float:
        own = np.array([values[i] for values in numeric])
        known = np.isfinite(own) & (sums != 0)
        return np.isclose(own, sums - own, rtol=2e-3, atol=0)[known].mean() if known.any() else 0

    if len(called) == 1 and adds_up(only := next(iter(called))) >= 0.5:
        return only
    if len(numeric) > 1 and len(rows) > 4:
        for end in (0, len(rows) - 1):
            if adds_up(end) > 0.7 and sum(abs(v[end]) > 1 for v in numeric) > 1:
                called.setdefault(end, "the sum of the others")
    if called:
        skips = " ".join(f"--skip-row {rows[i]}" for i in called)
        i, what = next(iter(called.items()))
        raise ValueError(
            f"Row {rows[i]} ({what}) looks like a summary of other rows. Pass {skips} to leave it "
            "out, or --keep totals if it is data."
        )
    return None


def totals_column(columns: list[Column]) -> Column | None:
    """The column that is called a total and is the sum of the others, in nearly every row."""
    for column in columns:
        if len(columns) > 2 and re.match(_TOTAL, column.name):
            others = sum(np.nan_to_num(c.values) for c in columns if c is not column)
            if np.isclose(column.values, others, rtol=2e-3, atol=0).mean() > 0.9:
                return column
    return None


def refuse_unread(columns: list[Column], names: pa.Array, rows: Ints) -> None:
    faulty = [column for column in columns if column.unread.any()]
    if not faulty:
        return
    column, others = faulty[0], sum(c.unread.sum() for c in faulty) - 1
    i = int(column.unread.argmax())
    word = str(column.cells[i].as_py())
    more = f" (nor {'is' if others == 1 else 'are'} {count(others, 'other cell')})" * bool(others)
    what = "a spreadsheet's error cell, not a number" if is_error(word) else "not a finite number"
    marked = set(word) <= set("0123456789.,-") and set(word) & set(".,")
    remedy = "give the --decimal mark" if marked else f"pass --na {shlex.quote(word[:40])}"
    raise ValueError(
        f"Row {rows[i]} ({names[i]}), column {column.name}: {column.cell(i)} is {what}{more}. "
        f"Mend it, {remedy}, or give the column to --exclude or --label."
    )


def refuse_codes(columns: list[Column]) -> None:
    """Stop at a conventional code for "missing" that lies far outside the rest of its column."""
    found: dict[float, list[str]] = {}
    for column in columns:
        values = column.values
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        if low in _LOW_CODES and not ((values > low) & (values < low / 2)).any():
            found.setdefault(low, []).append(column.name)
        repeated = high in _HIGH_CODES and (values == high).sum() > 1
        if repeated and not ((values < high) & (values > high / 4)).any():
            found.setdefault(high, []).append(column.name)
    for code, names in found.items():
        raise ValueError(
            f"{code:g} looks like a code for a missing value, in {listing(names, 3)}. Pass --na "
            f"{code:g} if it is, or --keep codes if it is a measurement."
        )
