"""Reading each kind of file into a grid of cells."""

import csv
import io
import itertools
import re
import statistics
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._runtime.arrays import Ints
from ..messages import listing
from .reading import Reading

HEAD = 60  # the rows in which the separator and the header are looked for

# Among all encodings, a few accented names are too little to go on: "Größe" is taken for Korean.
_ENCODINGS = ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be"]
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True)
class Grid:
    """Arrow columns: trimmed text with "" for an empty cell or, from a binary file, numbers."""

    columns: list[Any]
    rows: Ints  # each row's number in the file, from 1
    names: list[str] | None = None  # None until the header is known
    sep: str | None = None  # None unless the file is text
    ragged: dict[int, list[str]] = field(default_factory=dict)  # rows of unusual length, by number

    def take(self, keep: Any) -> "Grid":
        if keep.all():
            return self
        mask = pa.array(keep)
        return replace(self, columns=[c.filter(mask) for c in self.columns], rows=self.rows[keep])


def flags(array: Any) -> Any:
    """An Arrow array of booleans as a NumPy one."""
    return array.to_numpy(zero_copy_only=False)


def read_grid(how: Reading, notes: list[str]) -> Grid:
    suffix = how.file.suffix.lower()
    if how.file.is_file() and how.file.stat().st_size == 0:
        raise ValueError(f"{how.file.name} is empty.")
    reader = _BINARY.get(suffix)
    if how.sheet is not None and reader is not _read_workbook:
        raise ValueError(f"--sheet is for workbooks, and {how.file.name} is not one.")
    return (reader or _read_text)(how, notes)


def _decode(how: Reading, notes: list[str]) -> str:
    import chardet

    content = how.file.read_bytes()
    encoding = how.encoding
    if encoding is None:
        guess = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)
        encoding = guess["encoding"]
    if encoding is None:
        raise ValueError(
            f"{how.file.name} is not text. Other files must end in {', '.join(_BINARY)}."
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


def _separator(sample: str, how: Reading) -> str:
    if how.sep is not None:
        sep = _SEPARATORS.get(how.sep, how.sep)
        if len(sep.encode()) != 1:
            raise ValueError(f'--sep must be one character, "tab" or "space", not "{how.sep}".')
        return sep
    if declared := re.match(r"sep=([,;\t|])\s*[\r\n]", sample):  # Excel's convention
        return declared[1]
    from clevercsv import Detector

    dialect = Detector().detect(sample, delimiters=[",", ";", "\t", "|"])
    if dialect is None:
        raise ValueError("The separator between columns is unclear. Give it with --sep.")
    return dialect.delimiter or "\t"  # a single column


def _read_text(how: Reading, notes: list[str]) -> Grid:
    from pyarrow import csv as arrow_csv

    text = _decode(how, notes)
    lines = list(itertools.islice(io.StringIO(text[: 1 << 22], newline=None), HEAD))
    # Detection is slow, so it sees fewer lines of a wide table, and only their beginnings.
    enough = max(int(np.cumsum([len(line) for line in lines]).searchsorted(8000)), 4)
    cut = (s if len(s) < 2000 else s[:2000].replace('"', "") + "\n" for s in lines[:enough])
    sep = _separator("".join(cut), how)
    lengths = [len(row) for row in csv.reader(lines, delimiter=sep) if "".join(row).strip()]
    if not lengths:
        raise ValueError(f"{how.file.name} is empty.")
    names = [str(j) for j in range(max(statistics.multimode(lengths)))]
    ragged: dict[int, list[str]] = {}

    def set_aside(row: Any) -> str:
        ragged[row.number] = [c.strip() for c in next(csv.reader([row.text], delimiter=sep))]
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
    odd = np.array(list(ragged), np.int64)
    rows = np.arange(1, len(table) + len(odd) + 1)
    if len(table) and table.columns[-1][-1].as_py().endswith("\n"):
        raise ValueError(f'Row {rows[-1]} opens a quotation mark (") that is never closed.')
    columns = [pc.utf8_trim_whitespace(column.combine_chunks()) for column in table.columns]
    if ragged:
        order = pa.array(np.append(np.delete(rows, odd - 1), odd).argsort(kind="stable"))
        extra = _text_columns(list(ragged.values()), len(names))
        columns = [pa.concat_arrays(pair).take(order) for pair in zip(columns, extra)]
    return Grid(columns, rows, sep=sep, ragged=ragged)


def _text_columns(rows: list[list[str]], width: int) -> list[Any]:
    return [
        pa.array([row[j] if j < len(row) else "" for row in rows], pa.string())
        for j in range(width)
    ]


def _has_digits(rows: list[list[Any]]) -> bool:
    return sum(any(re.search(r"\d", str(cell)) for cell in row[1:]) for row in rows) >= 2


def _read_workbook(how: Reading, notes: list[str]) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(how.file) as book:
            sheets = {name: book.get_sheet_by_name(name) for name in book.sheet_names}
    except CalamineError as error:
        raise ValueError(f"{how.file.name} cannot be read as a workbook: {error}.") from None
    filled = [name for name, sheet in sheets.items() if sheet.start is not None]
    if not filled:
        raise ValueError(f"{how.file.name} is empty.")
    # A sheet of notes has no digits in a second column, so it is not in the running.
    tables = [name for name in filled if _has_digits(sheets[name].to_python(nrows=HEAD))] or filled
    if (chosen := how.sheet or (tables[0] if len(tables) == 1 else None)) not in filled:
        raise ValueError(f"Choose a --sheet. Those with data are: {listing(filled, 20)}.")
    notes.append(f"Read the sheet {chosen}.")

    def as_text(cell: Any) -> str:
        if isinstance(cell, float):
            return repr(cell).removesuffix(".0").replace(".", how.decimal or ".")
        return str(cell).strip()

    cells = sheets[str(chosen)].to_python(skip_empty_area=False)
    rows = [[as_text(cell) for cell in row] for row in cells]
    return Grid(_text_columns(rows, len(rows[0])), np.arange(1, len(rows) + 1))


def _read_parquet(how: Reading, notes: list[str]) -> Grid:
    from pyarrow import parquet

    try:
        with how.file.open("rb") as stream:
            table = parquet.ParquetFile(stream).read()
    except pa.ArrowException as error:
        raise ValueError(f"{how.file.name} cannot be read as Parquet: {error}") from None
    # pandas stores its index last. Move it to where a CSV file has it.
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    pairs = sorted(zip(table.column_names, table.columns), key=lambda pair: pair[0] not in index)
    columns = []
    for name, column in pairs:
        kind = column.type
        if pa.types.is_nested(kind):
            raise ValueError(f"The column {name} holds {kind}; a cell must hold a single value.")
        if pa.types.is_decimal(kind):
            column = column.cast(pa.float64())
        elif not (pa.types.is_integer(kind) or pa.types.is_floating(kind)):
            column = pc.utf8_trim_whitespace(column.cast(pa.string())).fill_null("")
        columns.append(column.combine_chunks())
    names = ["" if name.startswith("__index_level_") else name for name, _ in pairs]
    return Grid(columns, np.arange(1, len(table) + 1), names)


def _read_npy(how: Reading, notes: list[str]) -> Grid:
    try:
        with how.file.open("rb") as stream:
            array = np.lib.format.read_array(stream, allow_pickle=False)
    except ValueError as error:
        raise ValueError(f"{how.file.name} cannot be read as a NumPy array: {error}") from None
    if array.ndim != 2 or array.dtype.kind not in "biuf":
        raise ValueError(
            f"{how.file.name} must hold a 2-dimensional array of real numbers, but has shape "
            f"{array.shape} and type {array.dtype}."
        )
    columns = [pa.array(column) for column in array.T.astype(np.float64, order="C")]
    return Grid(columns, np.arange(1, len(array) + 1), [""] * len(columns))


_BINARY = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], _read_workbook),
    **dict.fromkeys([".parquet", ".pq"], _read_parquet),
    ".npy": _read_npy,
}
