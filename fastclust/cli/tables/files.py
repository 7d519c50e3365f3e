"""Reading each kind of file into a grid of cells."""

import base64
import contextlib
import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy from pyarrow import parquet
lazy from python_calamine import CalamineError, CalamineWorkbook, CellError

from ..messages import listing
from .grid import HEAD, Grid, text_columns
from .reading import Reading
from .text import read_text


def read_grid(how: Reading, notes: list[str]) -> Grid:
    suffix = how.file.suffix.lower()
    if how.file.is_file() and how.file.stat().st_size == 0:
        raise ValueError(f"{how.file.name} is empty.")
    reader = _BINARY.get(suffix)
    if how.sheet is not None and reader is not _read_workbook:
        raise ValueError(f"--sheet is for workbooks, and {how.file.name} is not one.")
    return (reader or read_text)(how, notes)


def _has_digits(rows: list[list[Any]]) -> bool:
    return sum(any(re.search(r"\d", str(cell)) for cell in row[1:]) for row in rows) >= 2


def _read_workbook(how: Reading, notes: list[str]) -> Grid:
    try:
        with CalamineWorkbook.from_path(how.file) as book:
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False)
                for name in book.sheet_names
            }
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
        return cell.value if isinstance(cell, CellError) else str(cell).strip()

    cells = sheets[str(chosen)].to_python(skip_empty_area=False, preserve_errors=True)
    rows = [[as_text(cell) for cell in row] for row in cells]
    return Grid(text_columns(rows, len(rows[0])), np.arange(1, len(rows) + 1))


def _parquet_cells(column: Any) -> Any:
    """Numbers or text. A column that is neither stays as it is, since it may go unused."""
    kind = column.type
    if pa.types.is_decimal(kind):
        column = column.cast(pa.float64())
    elif getattr(kind, "extension_name", "") == "arrow.uuid":
        return pa.array([str(cell or "") for cell in column.to_pylist()], pa.string())
    elif not (pa.types.is_integer(kind) or pa.types.is_floating(kind)):
        with contextlib.suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            column = pc.utf8_trim_whitespace(column.cast(pa.string())).fill_null("")
    return column.combine_chunks()


def _spread(name: str, column: Any) -> list[tuple[str, Any]]:
    """A column of equally long vectors of numbers, as one column for each place; otherwise none."""
    inner = getattr(column.type, "value_type", pa.null())
    is_list = pa.types.is_nested(column.type)
    if not (is_list and (pa.types.is_floating(inner) or pa.types.is_integer(inner))):
        return []
    lengths = pc.unique(pc.list_value_length(column).drop_null()).to_pylist()
    if len(lengths) != 1 or not lengths[0]:
        return []
    table, flat = np.full((len(column), lengths[0]), np.nan), pc.list_flatten(column)
    table[column.is_valid().to_numpy()] = (
        flat.cast(pa.float64(), safe=False).to_numpy().reshape(-1, lengths[0])
    )
    return [(f"{name}[{j}]", pa.chunked_array([values])) for j, values in enumerate(table.T.copy())]


def _read_parquet(how: Reading, notes: list[str]) -> Grid:
    try:
        with how.file.open("rb") as stream:
            source = parquet.ParquetFile(stream)
            table = source.read()
    except pa.ArrowException as error:
        raise ValueError(f"{how.file.name} cannot be read as Parquet: {error}") from None
    frame = table.schema.pandas_metadata or {}
    # Categories that are numbers come back as plain numbers. Only the writer's schema tells.
    stored = (source.metadata.metadata or {}).get(b"ARROW:schema")
    schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(stored))) if stored else table.schema
    categories = {field.name for field in schema if pa.types.is_dictionary(field.type)}
    categories |= {c["name"] for c in frame.get("columns", []) if c["pandas_type"] == "categorical"}
    # pandas stores its index last, or only describes it if it is a range. A CSV file has it first.
    levels = frame.get("index_columns", [])
    pairs = list(zip(table.column_names, table.columns))
    index = [pair for pair in pairs if pair[0] in levels]
    for level in levels:
        if isinstance(level, dict) and level["name"] is not None:
            numbers = np.arange(level["start"], level["stop"], level["step"])
            if len(numbers) == len(table):  # other programs drop rows and keep the description
                index.append((str(level["name"]), pa.chunked_array([numbers])))
    ordered = {
        name: [str(level).strip() for level in column.combine_chunks().dictionary.to_pylist()]
        for name, column in pairs
        if pa.types.is_dictionary(column.type) and column.type.ordered
    }
    spread = {name: _spread(name, column) for name, column in pairs if name not in levels}
    others = [spread[name] or [(name, column)] for name, column in pairs if name not in levels]
    pairs = index + [pair for some in others for pair in some]
    return Grid(
        [_parquet_cells(column) for _, column in pairs],
        np.arange(1, len(table) + 1),
        ["" if name.startswith("__index_level_") else name for name, _ in pairs],
        index=tuple(range(len(index))),
        categories=tuple(j for j, (name, _) in enumerate(pairs) if name in categories),
        levels=ordered,
        vectors=tuple(name for name, parts in spread.items() if parts),
    )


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
