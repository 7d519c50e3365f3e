"""The names of columns and rows, and the signs that a column only tells rows apart."""

import difflib
import re
from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._runtime.arrays import Ints
from ..messages import count, listing
from .grid import flags
from .numbers import Column, is_whole

_ID = re.compile(r"(?i:(^|[\W_])(id|uid|zip|zipcode|postcode)$|^id[\W_])|[a-z]I[dD]$")
# A "cell number" may be a count, so these mean an identifier only in the first column.
_NUMBERING = re.compile(r"(?i)(^|[\W_])(no|nr|num|number|code|key|#)\.?$")
# These mean an identifier only if no value repeats.
_PERHAPS_ID = re.compile(
    r"(?i)^(unnamed: 0|index|idx|row(names?)?|obs|case|"
    r"label|name|record|serial|sample|specimen|subject|patient|participant|respondent|student|"
    r"customer|user|item|site|station|plot|accession|identifier)(id)?$"
)


def distinct_names(header: list[str]) -> list[str]:
    """A name for every column, with no two alike."""
    names: dict[str, None] = {}
    seen: Counter[str] = Counter()
    for position, given in enumerate(header, 1):
        name = stem = " ".join(given.split()) or f"column {position}"
        while name in names:
            seen[stem] += 1
            name = f"{stem} ({seen[stem] + 1})"
        names[name] = None
    return list(names)


def parts_of(vector: str, names: list[str]) -> list[str]:
    """The columns that a column of vectors was spread over."""
    return [name for name in names if re.fullmatch(re.escape(vector) + r"\[\d+\]", name)]


def resolve(wanted: tuple[str, ...], names: list[str], option: str) -> list[str]:
    """The columns that an option lists. A name may itself hold commas."""
    found = []
    for value in wanted:
        for part in [value] if value in names else map(str.strip, value.split(",")):
            alike = [part] if part in names else [n for n in names if n.lower() == part.lower()]
            if not alike and option != "--label" and (vector := parts_of(part, names)):
                found += vector
                continue
            if len(alike) != 1:
                close = difflib.get_close_matches(part, names)
                hint = f"Did you mean {listing(close)}?" if close else ""
                hint = hint or f"The columns are {listing(names, 12)}."
                raise ValueError(f'{option}: there is no column "{part}". {hint}')
            found += alike
    return list(dict.fromkeys(found))


def one_column(name: str, names: list[str], option: str) -> str:
    chosen = resolve((name,), names, option)
    if len(chosen) > 1:
        raise ValueError(f"{option} takes one column, not {listing(chosen)}.")
    return chosen[0]


def _counts_rows(values: Any, first: bool) -> bool:
    if first and values.min() in (0, 1):  # a table sorted on another column keeps its numbers
        values = np.sort(values)
    return len(values) >= (3 if first else 6) and bool((np.diff(values) == 1).all())


def is_identifier(column: Column, first: bool, has_header: bool) -> bool:
    """Whether a column of numbers only tells the rows apart."""
    values = column.values[~np.isnan(column.values)]
    if first and has_header and not column.named:
        return len(values) > 0
    if not is_whole(values):
        return False
    if column.named and _ID.search(column.name):
        return True
    padded = pc.match_substring_regex(column.cells[:1000].cast(pa.string()), "^0[0-9]+$")
    hinted = _PERHAPS_ID.search(column.name) or (first and _NUMBERING.search(column.name))
    if (hinted or pc.any(padded).as_py()) and len(np.unique(values)) == len(values):
        return True
    return len(values) == len(column.values) and _counts_rows(values, first)


def refuse_rising(column: Column) -> None:
    """Whole numbers that rise down the first column are an ID with gaps, or a sorted variable."""
    values = column.values
    if len(values) >= 8 and (np.diff(values) > 0).all() and is_whole(values):
        raise ValueError(
            f'The first column, {column.name}, rises like an ID. Pass --label "{column.name}" if '
            "it names the rows, or --label none if it is a variable."
        )


def can_name_rows(column: Column, share: float = 2 / 3) -> bool:
    """Whether most cells differ, which those of a category do not."""
    cells = column.cells[:10_000].cast(pa.string())
    return len(pc.unique(cells.filter(pc.not_equal(cells, "")))) > share * len(cells)


def heading(label: Column | None) -> str:
    """What outputs call the column of the rows' names."""
    return label.name if label is not None and label.named else "row"


def row_names(label: Column | None, rows: Ints, notes: list[str]) -> Any:
    """Distinct names as Arrow strings, exactly as the file has them where it can be."""
    if label is None:
        notes.append("Rows are numbered from 1, as no column names them (see --label).")
        return pa.array(np.arange(1, len(rows) + 1)).cast(pa.string())
    notes.append(f"Rows are named by {label.name}.")
    names = label.cells.cast(pa.string()).fill_null("")
    codes = names.dictionary_encode().indices.to_numpy()
    unclear = (np.bincount(codes)[codes] > 1) | flags(pc.equal(names, ""))
    if not unclear.any():
        return names
    numbered = pc.binary_join_element_wise(names, " (row ", pa.array(rows).cast("string"), ")", "")
    names = pc.if_else(pa.array(unclear), pc.utf8_ltrim_whitespace(numbered), names)
    notes.append(
        f"The row number is added to {count(unclear.sum(), 'repeated or empty name')}, as in "
        f"{names[int(unclear.argmax())]}."
    )
    return names
