"""Square tables of distances."""

import numpy as np

from ..._distance.inputs import looks_like_distances
from ..._runtime.arrays import Floats
from .numbers import Column


def as_matrix(columns: list[Column], names: list[str]) -> Floats:
    """The columns in the order of the rows, with an empty triangle filled from the other."""
    by_name = {column.name: column for column in columns}
    if set(by_name) == set(names):
        columns = [by_name[name] for name in names]
    matrix = np.column_stack([column.values for column in columns])
    if np.isnan(matrix.diagonal()).all():
        np.fill_diagonal(matrix, 0.0)
    return np.where(np.isnan(matrix), matrix.T, matrix)


def refuse_matrix(columns: list[Column], names: list[str]) -> None:
    """Stop if a square table compares its rows with each other."""
    matrix = as_matrix(columns, names)
    mirrored = all(c.named for c in columns) and {c.name for c in columns} == set(names)
    hollow = not matrix.diagonal().any()
    if looks_like_distances(matrix) or (mirrored and hollow):
        raise ValueError(
            "This looks like a distance matrix. If it is one, use: fastclust cluster --distances. "
            "If its columns are variables, pass --observations."
        )
    if len(matrix) > 2 and np.ptp(matrix.diagonal()) == 0 and np.allclose(matrix, matrix.T):
        raise ValueError(
            "This looks like a matrix of similarities. Turn it into distances, such as 1 - r, for "
            "--distances. If its columns are variables, pass --observations."
        )
