"""Label vectors: any values, recoded as 0, 1, 2, ... in order of first appearance."""

from typing import Any

import numpy as np

from .arrays import Ints
from .extras import require
from .jit import helper, kernel


def hash_slots(entries: int) -> int:
    """The size of an open-addressing table that stays under half full."""
    return 1 << (2 * entries).bit_length()


@helper
def home_slot(key: int, slots: int) -> int:
    mixed = np.uint64(key ^ (key >> 29)) * np.uint64(0x9E3779B97F4A7C15)
    return int(np.int64(mixed >> np.uint64(32))) & (slots - 1)


@kernel
def _recode(keys: Ints, table: Ints, codes: Ints, first: Ints) -> int:
    count = 0
    for i in range(len(keys)):
        slot = home_slot(keys[i], len(table))
        while table[slot] and keys[table[slot] - 1] != keys[i]:
            slot = (slot + 1) & (len(table) - 1)
        if table[slot]:
            codes[i] = codes[table[slot] - 1]
        else:
            table[slot], codes[i], first[count] = i + 1, count, i
            count += 1
    return count


def is_missing(value: Any) -> bool:
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA has no truth value
        return True


def as_labels(labels: Any, name: str = "labels") -> Any:
    """A one-dimensional array of the labels as they were given."""
    values = np.asarray(labels)
    if values.ndim != 1:
        raise ValueError(f"{name} must be one-dimensional.")
    if hasattr(type(labels), "recordmask") and np.ma.is_masked(labels):
        raise ValueError(f"{name} has a missing value at position {labels.mask.argmax()}.")
    # Beside a string, NumPy turns 1 into "1" and NaN into "nan".
    if values.dtype.kind in "US" and isinstance(labels, list | tuple):
        return values if len(set(map(type, labels))) == 1 else np.array(labels, object)
    return values


def recode(labels: Any, name: str = "labels") -> tuple[Ints, Ints]:
    """Each item's code, and the first item that has each code."""
    values = as_labels(labels, name)
    if values.dtype.kind not in "biu":
        try:
            missing = np.flatnonzero((values != values) | (values == None))  # noqa: E711
        except TypeError:  # pandas.NA has no truth value
            raise ValueError(f"{name} has a missing value.") from None
        if len(missing):
            raise ValueError(f"{name} has a missing value at position {missing[0]}.")
    if values.dtype.kind == "f":
        values = np.add(values, 0.0, dtype=np.float64).view(np.int64)
    elif values.dtype.kind not in "biu":
        seen: dict[Any, int] = {}
        values = np.array([seen.setdefault(value, len(seen)) for value in values.tolist()])
    n = len(values)
    codes, first = np.empty(n, np.int64), np.empty(n, np.int64)
    count = _recode(values.astype(np.int64), np.zeros(hash_slots(n), np.int64), codes, first)
    return codes, first[:count]


def index_of(values: Any) -> Any:
    """The row names of a pandas Series or DataFrame; None for anything else."""
    return values.index if hasattr(values, "iloc") else None


def in_order_of(names: Any, values: Any, what: str = "labels") -> Any:
    """`values` in the order of `names`, if it is a Series or frame of those names in another order.

    A square frame whose columns have those names too is reordered both ways.
    """
    index = index_of(values)
    if names is None or index is None:
        return values
    if values.ndim == 1:
        return values.iloc[positions(index, names, what)]
    return values.iloc[positions(index, names, what), positions(values.columns, names, what)]


def with_columns(X: Any, columns: Any) -> Any:
    """New rows with the columns that were fitted, in their order, if both tables name theirs."""
    if columns is None or not hasattr(X, "columns") or tuple(X.columns) == columns:
        return X
    present = set(X.columns)
    for name in columns:
        if name not in present:
            raise ValueError(f"X lacks the column {name!r}.")
    return X[list(columns)]


def for_rows(names: Any, labels: Any, what: str = "labels") -> Any:
    """Labels in the order of a frame's rows, which have these names."""
    ordered = in_order_of(names, labels, what)
    # A new Series of results for a shuffled frame is in its order; an older one is not.
    if ordered is not labels and _is_numbered(labels.index) and not _is_numbered(ordered.index):
        raise ValueError(
            f"The frame's row numbers are in another order, and {what} is numbered from 0, so it "
            f"could follow either order. Pass {what}.to_numpy() to match by position, or "
            f"{what}.loc[frame.index] to match by number."
        )
    return ordered


def _is_numbered(index: Any) -> bool:
    return bool(index.equals(require("pandas", "stats").RangeIndex(len(index))))


def positions(index: Any, names: Any, what: str) -> Any:
    """Where each name is in a pandas index; all as they stand if the two are unrelated."""
    names = require("pandas", "stats").Index(names, tupleize_cols=True)
    if len(index) != len(names) or index.equals(names) or index.nlevels != names.nlevels:
        return slice(None)
    shared = names.isin(index)
    if shared.all() and index.isin(names).all():
        if index.is_unique:
            return index.get_indexer(names)
        cause = f"{index[index.duplicated()][0]!r} is used twice"
    elif _is_numbered(index) or _is_numbered(names) or index[shared].equals(names[shared]):
        return slice(None)
    else:
        cause = f"{index.append(names)[~np.append(index.isin(names), shared)][0]!r} has no match"
    raise ValueError(
        f"The names of {what} are in another order, and {cause}, so they cannot be matched. To "
        "match by position, pass to_numpy()."
    )
