"""Square tables that compare items with each other."""

import numpy as np

from ..._runtime.arrays import Floats
from ..messages import Omission, count
from .numbers import Column

ROUNDING = 1e-3  # as a share of the diagonal's value; 99.95% identity with itself passes


def as_matrix(columns: list[Column], names: list[str]) -> Floats:
    """The columns in the order of the rows."""
    by_name = {column.name: column for column in columns}
    if set(by_name) == set(names):
        columns = [by_name[name] for name in names]
    return np.column_stack([column.values for column in columns])


def _both_triangles(matrix: Floats) -> Floats:
    return np.where(np.isnan(matrix), matrix.T, matrix)


def option_for(columns: list[Column], names: list[str]) -> str | None:
    """The option that reads a square table, if it compares its rows with each other."""
    matrix = _both_triangles(as_matrix(columns, names))
    diagonal, several = matrix.diagonal(), len(matrix) > 2
    mirrored = all(c.named for c in columns) and {c.name for c in columns} == set(names)
    symmetric = np.allclose(matrix, matrix.T, equal_nan=True)
    rest = matrix[~np.eye(len(matrix), dtype=bool)]
    noise = ROUNDING * np.fmax.reduce(np.abs(matrix), axis=None)
    # Values that were measured both ways can differ, but the diagonal still stands apart.
    if not (np.abs(diagonal) > (noise if symmetric else 1e-8)).any():
        apart = several and not diagonal.any() and (rest > 0).all()
        return "--distances" if mirrored or apart or (symmetric and not (rest < 0).any()) else None
    apart = several and np.ptp(diagonal) <= noise and (rest < diagonal.min() - noise).all()
    greatest = not (matrix > diagonal[:, None]).any()
    similar = apart or (symmetric and several) or (mirrored and (symmetric or greatest))
    return "--similarities" if similar else None


def _own_similarity(matrix: Floats, names: list[str], notes: list[str]) -> float:
    """The similarity of an item with itself."""
    diagonal = matrix.diagonal()
    if np.isnan(diagonal).all():
        low, high = np.nanmin(matrix), np.nanmax(matrix)
        is_ratio = low >= -1 - ROUNDING and high <= 1 + ROUNDING
        if not is_ratio and not (low >= 0 and 50 < high <= 100):
            raise ValueError(
                f"The similarities run from {low:g} to {high:g}, and none shows the top of their "
                "scale. Add the similarity of an item with itself."
            )
        notes.append(f"No item is compared with itself; that is taken as {1 if is_ratio else 100}.")
        return 1.0 if is_ratio else 100.0
    i, j = np.nanargmin(diagonal), np.nanargmax(diagonal)
    if diagonal[j] - diagonal[i] > ROUNDING * abs(diagonal[j]):
        raise ValueError(
            f"--similarities needs one value along the diagonal, but {names[i]} has "
            f"{diagonal[i]:g} with itself and {names[j]} has {diagonal[j]:g}. Rescale them, as "
            "covariances are to correlations, or give --distances."
        )
    return float(diagonal[j])


def _from_similarities(matrix: Floats, names: list[str], notes: list[str]) -> Floats:
    top = _own_similarity(matrix, names, notes)
    for i, j in np.argwhere(matrix > top + ROUNDING * abs(top))[:1]:
        raise ValueError(
            f"{names[i]} and {names[j]} have {matrix[i, j]:g}, more than the {top:g} of an item "
            "with itself. If these are distances, pass --distances."
        )
    if uneven := int(np.count_nonzero(matrix > matrix.T)):
        notes.append(
            Omission(
                f"Averaged the two ways of {count(uneven, 'pair')}, which differ by up to "
                f"{np.nanmax(matrix - matrix.T):.3g}."
            )
        )
    notes.append(f"The distance is {top:g} minus the similarity, for {len(matrix):,} items.")
    distances = np.maximum(top - (matrix + matrix.T) / 2, 0)
    np.fill_diagonal(distances, 0)
    return distances


def to_distances(matrix: Floats, names: list[str], similar: bool, notes: list[str]) -> Floats:
    """Full distances from a square in which one triangle and the diagonal may be empty."""
    matrix = _both_triangles(matrix)
    for i, j in np.argwhere(np.triu(np.isnan(matrix), 1))[:1]:
        what = "similarity" if similar else "distance"
        raise ValueError(f"The {what} between {names[i]} and {names[j]} is missing.")
    if similar:
        return _from_similarities(matrix, names, notes)
    np.fill_diagonal(matrix, np.nan_to_num(matrix.diagonal()))
    if matrix[i := matrix.diagonal().argmax(), i] > max(matrix.max() / 2, 1e-8):
        raise ValueError(
            f"A distance matrix must have a zero diagonal, but {names[i]} has {matrix[i, i]:g} "
            "with itself. If these are similarities, pass --similarities."
        )
    notes.append(f"Using the distances between {len(matrix):,} items as they are.")
    return matrix
