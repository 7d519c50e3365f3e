"""Array types, and the checks that turn a user's array-like into one that kernels can trust."""

import operator
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import Column, DataError, Row

Floats = NDArray[Any]
Ints = NDArray[Any]
# What public functions return. Inside, precision varies, and the aliases above only say which kind.
FloatArray = NDArray[np.float64]
IntArray = NDArray[np.int64]

_FLOAT64 = np.dtype(np.float64)
# How pandas, polars and Arrow print such types.
_VECTORS = re.compile(r"object|(large_|fixed_size_)?list|array", re.IGNORECASE)
_NOT_QUANTITIES = re.compile("categor|enum|dictionary|date|time|duration|period", re.IGNORECASE)


def as_floats(
    values: Any,
    name: str,
    *,
    keep_float32: bool = False,
    categories: bool = False,
    gaps: bool = False,
) -> Floats:
    """Return `values` as a read-only, C-contiguous float64 array, copying only if needed.

    Categories that are numbers are taken only if `categories` says that they will only be compared.
    With `gaps`, whatever stands for a missing value becomes NaN.
    """
    if type(values) is not np.ndarray or values.dtype is not _FLOAT64:
        values = unpack_vectors(values, name)
        if not categories:
            require_quantities(values, name)
        values = _with_nan(values) if gaps else values
        values = _convert(values, name, keep_float32)
    if not (values.flags.c_contiguous and values.flags.aligned):
        values = np.array(values, order="C")
    return read_only(values)


def _with_nan(values: Any) -> Any:
    if hasattr(type(values), "recordmask"):
        return values.astype(np.float64).filled(np.nan)
    nullable = hasattr(values, "iloc") and np.asarray(values[:1]).dtype.hasobject
    return values.to_numpy(object, na_value=np.nan) if nullable else values


def unpack_vectors(values: Any, name: str) -> Any:
    """A column of vectors, alone or as a frame's only one, as a table; anything else as it is."""
    shape = getattr(values, "shape", (len(values),) if hasattr(type(values), "to_pylist") else ())
    if shape[1:] not in ((), (1,)):
        return values
    if shape[1:] == (1,) and hasattr(values, "columns") and not hasattr(type(values), "to_pylist"):
        column = values.iloc[:, 0] if hasattr(values, "iloc") else values.to_series()
        table = unpack_vectors(column, name)
        return values if table is column else table
    kind = str(getattr(values, "dtype", getattr(values, "type", ""))) if len(shape) == 1 else ""
    if not _VECTORS.match(kind):
        return values
    cells = np.asarray(values)
    if cells.ndim == 2 or not any(isinstance(c, list | tuple | np.ndarray) for c in cells[:1000]):
        return cells if cells.ndim == 2 else values
    lengths = [len(c) if isinstance(c, list | tuple | np.ndarray) else "no" for c in cells]
    usual = next(length for length in lengths if length != "no")
    if lengths.count(usual) < len(lengths):
        row = next(row for row, length in enumerate(lengths) if length != usual)
        template = (
            "The vectors of {} must be equally long, but row {} has {} values, and row {} has {}."
        )
        raise DataError(template, name, Row(row), lengths[row], Row(lengths.index(usual)), usual)
    return np.array(cells.tolist())


def require_quantities(values: Any, name: str) -> None:
    """Refuse a frame's categories and dates, whose codes NumPy would pass off as measurements."""
    if isinstance(values, np.ndarray | list):
        return
    if hasattr(type(values), "column_names"):  # an Arrow table
        columns, kinds = values.column_names, values.schema.types
    elif hasattr(values, "columns"):
        columns, kinds = values.columns, getattr(values, "dtypes", ())
        kinds = kinds.tolist() if hasattr(kinds, "tolist") else list(kinds)
    else:
        columns, kinds = None, [getattr(values, "dtype", getattr(values, "type", None))]
    for kind in dict.fromkeys(kinds):
        if isinstance(kind, np.dtype) and kind.kind in "biuf":  # printing its name is slow
            continue
        yes_or_no = getattr(getattr(kind, "categories", None), "dtype", None) == "bool"
        if _NOT_QUANTITIES.match(str(kind)) and not yes_or_no:
            at = next(at for at, other in enumerate(kinds) if other is kind)
            place = name if columns is None else f"The column {columns[at]!r} of {name}"
            raise ValueError(
                f"{place} has the type {str(kind)[:40]}, so its values are not quantities. Leave "
                "it out, give each category a column of 0 and 1, or convert it to float if its "
                "values do measure something."
            )


def _convert(values: Any, name: str, keep_float32: bool) -> Floats:
    if hasattr(type(values), "toarray"):
        raise ValueError(
            f"{name} is a sparse matrix, which this function does not take. If its rows are "
            "observations, make it dense. If it holds distances, give it to `linkage` or `cluster` "
            "with absent=, since an absent pair left at 0 would count as identical."
        )
    if hasattr(type(values), "recordmask") and np.ma.is_masked(values):
        index = np.argwhere(np.ma.getmaskarray(values))[0]
        raise _error_at(f"{name} has a masked value", index, "; fill or drop it first.")
    # pandas gives the same array either way, but NumPy's way takes 30 times as long.
    array = values.to_numpy() if hasattr(values, "iloc") else np.asarray(values)
    if array.dtype.kind == "c":
        raise ValueError(f"{name} holds complex numbers; only real numbers are supported.")
    if array.dtype.kind in "mMV":
        raise ValueError(f"{name} must hold numbers, not values of type {array.dtype}.")
    if keep_float32 and array.dtype == np.float32:
        return array
    try:
        return array.astype(np.float64, order="C", copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold only numbers, with none missing: {error}") from None


def read_only(array: Floats) -> Floats:
    """A view that cannot be written to. Kernels then compile once for all inputs."""
    view = array.view()
    view.setflags(False)  # type: ignore[call-arg]  # a keyword would cost twice the time
    return view


def as_table(values: Any, name: str = "X", *, min_rows: int = 1) -> Floats:
    """Return finite observations, one per row."""
    table = as_floats(values, name)
    require_table(table, name, min_rows)
    require_finite(table, name)
    return table


def require_table(table: Floats, name: str, min_rows: int) -> None:
    if table.ndim != 2:
        raise ValueError(f"A 2-dimensional array must be passed. ({name} has shape {table.shape}).")
    if len(table) < min_rows:
        raise ValueError(f"{name} needs at least {min_rows} rows, but has {len(table)}.")
    if table.shape[1] == 0:
        raise ValueError(f"{name} has no columns.")


def require_finite(array: Floats, name: str) -> None:
    finite = np.isfinite(array)
    if not finite.all():
        index = np.unravel_index(finite.argmin(), array.shape)
        raise _error_at(
            f"{name} must contain only finite values, but has {array[index]}", index, "."
        )


def _error_at(before: str, index: Any, after: str) -> DataError:
    if len(index) == 2:
        return DataError(
            "{} at row {}, column {}{}", before, Row(index[0]), Column(index[1]), after
        )
    return DataError("{} at position {}{}", before, ", ".join(map(str, index)), after)


def as_count(value: Any, name: str, low: int, high: int | None = None) -> int:
    """Return a whole number between `low` and `high`, both included."""
    try:
        whole = isinstance(value, float | np.floating) and float(value).is_integer()
        count = int(value) if whole else operator.index(value)
    except TypeError:
        raise ValueError(f"{name} must be a whole number, not {value!r}.") from None
    if count < low or (high is not None and count > high):
        limits = f"at least {low}" if high is None else f"between {low} and {high}"
        raise ValueError(f"{name} must be {limits}, not {count}.")
    return count
