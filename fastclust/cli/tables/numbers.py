"""Turning columns of text into numbers."""

import contextlib
import re
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._runtime.arrays import Floats
from ..messages import excerpt
from .grid import Grid, flags
from .reading import Reading

MARKERS = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "..", "...", "…")

_READABLE = (pa.types.is_string, pa.types.is_integer, pa.types.is_floating)
_MINUS = "\u2212"
_SPACERS = " \u00a0\u202f'\u2019"  # between thousands, whatever the decimal mark
_UNITS = "$€£%"
_OTHER = {".": ",", ",": "."}
_NEAR_ZERO = r"^-?~0([.,]0+)?$"  # how statistical yearbooks write what rounds to zero


def _pattern(mark: str, between: str) -> str:
    whole = rf"([0-9]+|[1-9][0-9]{{0,2}}([{between}][0-9]{{3}})+)"
    return rf"^[-+{_MINUS}]?({whole}([{mark}][0-9]*)?|[{mark}][0-9]+)([eE][-+]?[0-9]+)?$"


_STYLES = {mark: _pattern(mark, other + _SPACERS) for mark, other in _OTHER.items()}
_BARE = "|".join(pattern[1:-1] for pattern in _STYLES.values())
NUMBERLIKE = rf"^-?[{_UNITS}]? ?({_BARE})[{_SPACERS}]?[{_UNITS}]?$"
is_number = re.compile(NUMBERLIKE).match

# What a spreadsheet shows for a failed formula, in any language, or for a column too narrow.
_ERROR = r"^(#[^\s#]+[!?]|#GETTING_DATA|#{3,}|Err:[0-9]+)$"
is_error = re.compile(_ERROR).match


class Column(NamedTuple):
    name: str
    named: bool  # whether the name comes from the file
    cells: Any
    values: Floats  # NaN where a cell is missing or is no number
    unread: Any  # by row: neither a number nor missing
    is_text: bool

    def cell(self, row: Any) -> str:
        return excerpt(str(self.cells[int(row)].as_py()))


def is_empty(column: Column) -> bool:
    return not column.unread.any() and bool(np.isnan(column.values).all())


def is_whole(values: Floats) -> bool:
    """Whether there are numbers, and all are whole."""
    values = values[~np.isnan(values)]
    return len(values) > 0 and bool((values == np.floor(values)).all())


def is_readable(cells: Any) -> bool:
    """Whether a column holds text or numbers, unlike the lists and blobs of a Parquet file."""
    return any(is_a(cells.type) for is_a in _READABLE)


def _matches(cells: Any, pattern: str) -> Any:
    return flags(pc.match_substring_regex(cells, pattern))


def decimal_mark(grid: Grid, how: Reading, columns: dict[str, Any]) -> str | None:
    """The mark that the cells agree on. None means a point, and none between thousands."""
    if how.decimal or grid.sep is None:
        return how.decimal
    doubt = None
    for rows in (slice(200), slice(None)):
        votes = dict.fromkeys(_STYLES, 0)
        for name, cells in columns.items():
            marked = pc.utf8_trim(cells[rows], _UNITS + _SPACERS)
            marked = marked.filter(pc.match_substring_regex(marked, "[.,]"))
            point, comma = (_matches(marked, pattern) for pattern in _STYLES.values())
            if grid.sep == ",":  # such files do not write 1.234 for a thousand
                comma = comma & ~(point & _matches(marked, r"\."))
            votes["."] += (point & ~comma).sum()
            votes[","] += (comma & ~point).sum()
            if doubt is None and (point & comma).any():
                doubt = name, marked[int((point & comma).argmax())].as_py()
            if max(votes.values()) >= 1000:
                break
        if any(votes.values()):
            return max(votes, key=votes.__getitem__)
    if doubt:
        raise ValueError(
            f'"{doubt[1]}" in column {doubt[0]} could have a decimal mark or a mark between '
            "thousands. Say which sign marks decimals: --decimal . or --decimal ,"
        )
    return None


def _without_unit(cells: Any) -> Any:
    """Drop a currency or percent sign that every cell has."""
    for unit in _UNITS:
        if pc.all(pc.match_substring(cells, unit)).as_py():
            return pc.utf8_trim_whitespace(pc.replace_substring(cells, unit, ""))
    return cells


def to_floats(cells: Any, mark: str | None) -> Floats:
    """NaN where a cell is null or is not a number."""
    if mark != ",":
        with contextlib.suppress(pa.ArrowInvalid):
            cells[:20].cast(pa.float64())  # a long column of words is slow to fail
            return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    cells = pc.replace_substring_regex(_without_unit(cells), _NEAR_ZERO, "0")
    pattern = _STYLES[mark] if mark else _pattern(".", _SPACERS)
    cells = pc.if_else(pc.match_substring_regex(cells, pattern), cells, None)
    cells = pc.replace_substring_regex(cells, f"[{_OTHER[mark or '.']}{_SPACERS}]", "")
    cells = pc.replace_substring(pc.replace_substring(cells, ",", "."), _MINUS, "-")
    return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _mostly_words(unread: Any, numbers: Floats) -> bool:
    words = unread.filter(pa.array(~_matches(unread, f"^({NUMBERLIKE}|{_ERROR})")))
    # Errors count neither way, so a column of nothing else is not passed over as text.
    errors = _matches(unread, _ERROR).sum() if len(words) < len(unread) else 0
    if 2 * len(words) <= len(unread) - errors + len(numbers):
        return False
    # Measurements can be outnumbered by one marker, such as "n.d." or "<0.5".
    return not len(numbers) or len(pc.unique(words)) > len(np.unique(numbers))


def parse(name: str, named: bool, cells: Any, mark: str | None, na: tuple[str, ...]) -> Column:
    is_text = False
    if pa.types.is_string(cells.type):
        absent = pc.is_in(cells, pa.array([*MARKERS, *na]))
        values = to_floats(pc.if_else(absent, None, cells), mark)
        unread = ~np.isfinite(values) & ~flags(absent)
        if unread.any():
            is_text = _mostly_words(cells.filter(pa.array(unread)), values[np.isfinite(values)])
    elif not is_readable(cells):
        values, unread = np.full(len(cells), np.nan), np.zeros(len(cells), bool)
    else:
        values = cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        unread = np.isinf(values)
    if na:  # -99 also stands for -99.0
        codes = to_floats(pa.array(na), mark)
        values = np.where(np.isin(values, codes), np.nan, values)
    return Column(name, named, cells, values, unread, is_text)
