"""Writing results: whole or not at all, and never over the input."""

import itertools
import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from .messages import say

STDOUT = Path("-")

_NOT_WRITTEN = (".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".npy")


def check_targets(source: Path, targets: dict[str, Path | None]) -> None:
    """Refuse, before any work is done, paths that would lose data or cannot be written."""
    paths = {option: path for option, path in targets.items() if path is not None}
    for option, path in paths.items():
        if path == STDOUT:
            continue
        if _same_file(path, source):
            raise ValueError(f"{option} {path} would overwrite the input. Choose another name.")
        if not path.resolve().parent.is_dir():
            raise ValueError(f"{option} {path}: the folder does not exist.")
        suffix = path.suffix.lower()
        if suffix in _NOT_WRITTEN and (option, suffix) != ("--linkage", ".npy"):
            raise ValueError(f"{option} cannot write {suffix} files. See --help for its formats.")
    for (first, a), (second, b) in itertools.combinations(paths.items(), 2):
        if _same_file(a, b):
            raise ValueError(f"{first} and {second} would both write to {b}.")


def _same_file(a: Path, b: Path) -> bool:
    if a.exists() and b.exists():
        return a.samefile(b)
    # Names that differ only in case are one file on Windows and macOS.
    return str(a.resolve()).casefold() == str(b.resolve()).casefold()


def write(path: Path, content: bytes) -> None:
    if path == STDOUT:
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
        return
    try:
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            path.write_bytes(content)
            return
        target = path.resolve()
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".fastclust-") as scratch:
            draft = Path(scratch, "draft")
            draft.write_bytes(content)
            if target.exists():
                target.open("ab").close()  # renaming would get past a read-only file
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise ValueError(f"Cannot write {path}: {error.strerror}.") from None
    say(f"Wrote {path}.")


def encode_table(path: Path, columns: list[tuple[str, Any]]) -> bytes:
    """Named columns as JSON records, TSV or CSV, by the suffix of `path`."""
    names = [name for name, _ in columns]
    if names[0] in names[1:]:  # the user's own heading, such as "cluster"
        names[0] += "_name"
    arrays = [pa.array(values, from_pandas=True) for _, values in columns]
    if path.suffix.lower() == ".json":
        return (json.dumps(pa.table(arrays, names).to_pylist(), ensure_ascii=False) + "\n").encode()
    sep = "\t" if path.suffix.lower() == ".tsv" else ","
    lines = pc.binary_join_element_wise(*(_fields(array) for array in arrays), sep)
    body = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0].as_py()
    return f"{sep.join(_fields(pa.array(names)).to_pylist())}\n{body}\n".encode()


def _fields(values: Any) -> Any:
    text = values.cast(pa.string()).fill_null("")
    if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
        return text
    if not pc.any(pc.match_substring_regex(text, r'^[-=+@]|[",;\t\r\n]')).as_py():
        return text
    # A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
    formula = pc.and_not(
        pc.match_substring_regex(text, "^[-=+@]"),
        pc.match_substring_regex(text, r"^[-+][0-9]+(\.[0-9]+)?$"),
    )
    text = pc.if_else(formula, pc.binary_join_element_wise("'", text, ""), text)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(text, r'[",;\t\r\n]'), quoted, text)
