"""Reading a text file into a grid of cells."""

import csv
import fileinput
import itertools
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy import chardet
lazy from clevercsv import Detector
lazy from pyarrow import csv as arrow_csv

from ..messages import listing
from .grid import HEAD, Grid, text_columns
from .numbers import is_number
from .reading import Reading

# The separator and the width come from so many lines: few enough that a table of four rows outvotes
# its preamble, and enough that three faulty rows do not outvote the table.
_VOTERS = 7

# Among all encodings, a few accented names are too little to go on: "Größe" is taken for Korean.
_ENCODINGS = ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be"]
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}


def _decode(how: Reading, notes: list[str]) -> str:
    with fileinput.hook_compressed(how.file, "rb") as stream:
        try:
            content = stream.read()
        except (OSError, EOFError, zlib.error) as error:
            raise ValueError(f"{how.file.name} cannot be read: {error}.") from None
    encoding = how.encoding
    if encoding is None:
        guess = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)
        encoding = guess["encoding"]
    if encoding is None:
        raise ValueError(
            f"{how.file.name} is not text. Other files need their usual ending, such as .gz, "
            ".xlsx, .parquet or .npy."
        )
    try:
        text = content.decode(encoding)
    except (LookupError, UnicodeError) as error:
        raise ValueError(
            f"{how.file.name} does not read as {encoding} ({error}). Give the right --encoding, "
            "such as utf-8, cp1252 or cp1251."
        ) from None
    if "\0" in text:
        raise ValueError(f"{how.file.name} holds NUL bytes: it is damaged, or needs an --encoding.")
    if not how.encoding and "1252" in encoding and not text.isascii():
        notes.append("Read as Windows-1252 text; if names look wrong, give the --encoding.")
    text = text.removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _backwards(text: str, skipped: set[int]) -> Iterator[str]:
    row, end = text.count("\n") + 1, len(text)
    while end >= 0:
        start = text.rfind("\n", 0, end)
        if row not in skipped and text[start + 1 : end].strip(",;| \t"):
            yield text[start + 1 : end]
        row, end = row - 1, start


def _last_lines(text: str, how: Reading) -> list[str]:
    """The end of the file, which no preamble reaches. Lines with # count if there is no other."""
    skipped = set(how.skip_row)
    plain = (line for line in _backwards(text, skipped) if not line.startswith("#"))
    lines = list(itertools.islice(plain, HEAD))
    if len(lines) < 2:
        lines = list(itertools.islice(_backwards(text, skipped), HEAD))
    if not lines:
        raise ValueError(f"{how.file.name} is empty.")
    return lines[::-1]


def _numbers(cells: Iterable[str]) -> int:
    return sum(bool(is_number(cell.strip())) for cell in cells)


def _numbers_in(line: str) -> int:
    return _numbers(re.split(r'[,;|\t "]', line[:1000]))


def _is_spaced(line: str, sep: str) -> bool:
    """Whether spaces separate the numbers of a line. Usually they are only part of its names."""
    words = [word for word in line.split(" ") if word]
    by_spaces, by_sep = _numbers(words), _numbers(line.split(sep) if sep in line else [])
    if 0 < by_sep < line.count(sep) and sep in ",|":  # these occur inside numbers and names too
        return by_spaces > max(by_sep, len(words) / 2)
    return not by_sep and by_spaces > 0 and len(words) > 1


def _separator(text: str, how: Reading) -> str:
    if how.sep is not None:
        sep = _SEPARATORS.get(how.sep, how.sep)
        if len(sep.encode()) != 1:
            raise ValueError(f'--sep must be one character, "tab" or "space", not "{how.sep}".')
        return sep
    if declared := re.match(r"sep=([,;\t|])\s*\n", text):  # Excel's convention
        return declared[1]
    lines = sorted(_last_lines(text, how), key=_numbers_in)[-_VOTERS:]
    lines = [line for line in lines if _numbers_in(line)] or lines
    # Detection is slow, so it sees only the beginnings of lines.
    lines = [re.sub(r'"[^"]*"', "0", line)[:1000].replace('"', "") for line in lines]
    dialect = Detector().detect("\n".join(lines), delimiters=",;\t|")
    sep = (dialect and dialect.delimiter) or "\t"  # none is found in a single column
    spaced = [_is_spaced(line, sep) for line in lines if " " in line or sep in line]
    if 2 * sum(spaced) > len(spaced):
        return " "
    if dialect is None:
        raise ValueError("The separator between columns is unclear. Give it with --sep.")
    return sep


def _single_spaces(text: str) -> str:
    """One space between cells, and none around a line. Quoted cells stay as they are."""
    whole = pa.scalar(text.replace("\t", " "), pa.large_string())
    return str(pc.replace_substring_regex(whole, r'(?m)^ +| +$|("[^"\n]*")|( ) +', r"\1\2"))


def _close_comments(text: str, sep: str) -> str:
    """Drop a quotation mark that a comment leaves open, or it would swallow the rows below."""

    def close(line: re.Match[str]) -> str:
        before, _, after = line[0].rpartition('"')
        return before + after if before.endswith(sep) and line[0].count('"') % 2 else line[0]

    return re.sub(r"\n#.*", close, "\n" + text)[1:] if "#" in text else text


def _split(lines: Iterable[str], sep: str) -> list[list[str]]:
    return [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=sep)]


def _without_runs(cells: list[str]) -> list[str]:
    """The cells if a run of tabs counts as one. A tab at the start is an empty corner."""
    return cells[:1] + [cell for cell in cells[1:] if cell]


def _width(lines: list[str], sep: str) -> int:
    """The length that the rows with most numbers agree on, with or without their runs of tabs."""
    rows = sorted(_split(lines, sep), key=lambda row: _numbers(row[:1000]))[-_VOTERS:]
    rows = [row for row in rows if _numbers(row)] or rows
    votes = Counter(map(len, rows))
    if sep == "\t":
        votes |= Counter(len(_without_runs(row)) for row in rows)
    return max(votes, key=lambda width: (votes[width], width))


def read_text(how: Reading, notes: list[str]) -> Grid:
    text = _decode(how, notes)
    sep = _separator(text, how)
    text = _close_comments(_single_spaces(text) if sep == " " else text, sep)
    width = _width(_last_lines(text, how), sep)
    names = [str(j) for j in range(width)]
    aside: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        aside[row.number] = row.text
        return "skip"

    table = arrow_csv.read_csv(
        pa.BufferReader((text + "\n").encode()),
        # Only a serial reader knows the number of a row.
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 26),
        arrow_csv.ParseOptions(
            delimiter=sep,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    odd = np.array(list(aside), np.int64)
    rows = np.arange(1, len(table) + len(odd) + 1)
    if len(table) and table.columns[-1][-1].as_py().endswith("\n"):
        raise ValueError(f'Row {rows[-1]} opens a quotation mark (") that is never closed.')
    columns = [pc.utf8_trim_whitespace(column.combine_chunks()) for column in table.columns]
    if not aside:
        return Grid(columns, rows, sep=sep)
    others = dict(zip(aside, _split(aside.values(), sep)))
    if sep == "\t":
        packed = {row: _without_runs(cells) for row, cells in others.items() if any(cells[width:])}
        if mended := {row: cells for row, cells in packed.items() if len(cells) == width}:
            notes.append(f"A run of tabs is read as one in row {listing(list(mended))}.")
            others |= mended
    order = pa.array(np.append(np.delete(rows, odd - 1), odd).argsort(kind="stable"))
    extra = text_columns(list(others.values()), len(names))
    columns = [pa.concat_arrays(pair).take(order) for pair in zip(columns, extra)]
    ragged = {row: cells for row, cells in others.items() if len(cells) != width}
    return Grid(columns, rows, sep=sep, ragged=ragged)
