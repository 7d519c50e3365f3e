"""Reading a text file into a grid of cells."""

import csv
import fileinput
import re
import zlib
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..messages import listing
from .grid import PREAMBLE, Grid, text_columns
from .numbers import is_number
from .reading import Reading

# "#1" and "# 1" are names. A line such as "#A1" may be one too, if the table has no other rows.
_MARKED = re.compile(r"#(?! ?\d)")
_COMMENT = re.compile(r"#(?! ?\d)($|#|\s)")

# Among all encodings, a few accented names are too little to go on: "Größe" is taken for Korean.
_ENCODINGS = ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be"]
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}


def _decode(how: Reading, notes: list[str]) -> str:
    import chardet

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
    return text.removeprefix("\ufeff")


def _first_lines(text: str, how: Reading, comment: re.Pattern[str]) -> list[str]:
    """Enough of the lines that could belong to the table to get past a preamble."""
    lines: list[str] = []
    size = 0
    for row, found in enumerate(re.finditer(r"([^\r\n]*)(?:\r\n?|\n|$)", text), 1):
        line = found[1]
        if line.strip() and not (comment.match(line) or how.skips(row) or row < (how.header or 0)):
            lines.append(line + "\n")
            size += len(line)
        if len(lines) >= PREAMBLE or (size > 1 << 20 and len(lines) > 4):
            break
    return lines


def _separator(lines: list[str], how: Reading) -> str:
    if how.sep is not None:
        sep = _SEPARATORS.get(how.sep, how.sep)
        if len(sep.encode()) != 1:
            raise ValueError(f'--sep must be one character, "tab" or "space", not "{how.sep}".')
        return sep
    if lines and (declared := re.match(r"sep=([,;\t|])\s*$", lines[0])):  # Excel's convention
        return declared[1]
    from clevercsv import Detector

    # The last lines with digits are the least likely to be a preamble. Detection is slow, so it
    # sees only their beginnings.
    last = [line for line in lines if re.search(r"\d", line)][-8:] or lines[:8]
    last = [re.sub(r'"[^"]*"', "0", line)[:1000].replace('"', "").strip(" \n") for line in last]
    sample = re.sub(" +", " ", "\n".join(last))
    plain, spaced = (Detector().detect(sample, delimiters=among) for among in (",;\t|", ",;\t "))
    sep = (plain and plain.delimiter) or "\t"  # none is found in a single column
    if spaced and spaced.delimiter == " " and _spaces_free_numbers(last, sep):
        return " "
    if plain is None:
        raise ValueError("The separator between columns is unclear. Give it with --sep.")
    return sep


def _spaces_free_numbers(lines: list[str], sep: str) -> bool:
    """Names hold spaces too, so spaces only separate where `sep` leaves numbers stuck in text."""
    cells = [cell.strip() for line in lines for cell in line.split(sep)[1:] or [line]]
    stuck = any(not is_number(cell) and any(map(is_number, cell.split())) for cell in cells)
    by_spaces, by_sep = (
        sum(bool(is_number(cell.strip())) for line in lines for cell in line.split(mark))
        for mark in (" ", sep)
    )
    return stuck and by_spaces > by_sep


def _split(lines: Iterable[str], sep: str) -> list[list[str]]:
    return [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=sep)]


def _usual_length(rows: list[list[str]]) -> tuple[int, int]:
    """How many rows have the table's width, and that width."""
    lengths = [len(row) for row in rows]
    counts = Counter(lengths)
    # A table can be shorter than its preamble, but is most of what follows its own first row.
    tables = [
        n for n, times in counts.items() if times > max(2, (len(rows) - lengths.index(n)) / 2)
    ]
    width = max(tables) if tables else max(counts, key=lambda n: (counts[n], n))
    return counts[width], width


def _without_runs(cells: list[str], sep: str) -> list[str]:
    """The cells if a run of separators counts as one. A tab at the start is an empty corner."""
    return [cell for j, cell in enumerate(cells) if cell or (j == 0 and sep == "\t")]


def _width(lines: list[str], sep: str) -> tuple[int, bool]:
    """The number of columns, and whether it counts a run of blanks as one separator."""
    rows = _split(lines, sep)
    agree, width = _usual_length(rows)
    if sep in "\t ":
        agree_packed, packed = _usual_length([_without_runs(row, sep) for row in rows])
        if agree_packed > agree or (sep == " " and agree_packed >= agree - 1):
            return max(packed, 1), True
    return width, False


def read_text(how: Reading, notes: list[str]) -> Grid:
    from pyarrow import csv as arrow_csv

    text = _decode(how, notes)
    if len(lines := _first_lines(text, how, _MARKED)) < 2:
        lines = _first_lines(text, how, _COMMENT) or ["\n"]
    if (sep := _separator(lines, how)) == " ":
        text, lines = text.replace("\t", " "), [line.replace("\t", " ") for line in lines]
    width, runs = _width(lines, sep)
    names = [str(j) for j in range(max(width, 1))]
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
    if sep in "\t ":
        packed = {row: _without_runs(cells, sep) for row, cells in others.items()}
        mended = [row for row in others if len(packed[row]) == width and any(others[row][width:])]
        if mended and sep == "\t":
            notes.append(f"A run of tabs is read as one in row {listing(mended)}.")
        others |= packed if runs and sep == " " else {row: packed[row] for row in mended}
    order = pa.array(np.append(np.delete(rows, odd - 1), odd).argsort(kind="stable"))
    extra = text_columns(list(others.values()), len(names))
    columns = [pa.concat_arrays(pair).take(order) for pair in zip(columns, extra)]
    ragged = {row: cells for row, cells in others.items() if len(cells) != width}
    return Grid(columns, rows, sep=sep, ragged=ragged)
