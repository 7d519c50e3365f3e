"""The linear maps under which Mahalanobis distance is Euclidean."""

import math

import numpy as np

from .._runtime.arrays import Floats, require_finite
from .._runtime.errors import DataError, Row
from .._runtime.job import SLICE, spans
from .scale import rescale_each, typical_row

# As in vegan, a direction with less than this share of the largest variance is null.
NULL_VARIANCE = math.sqrt(np.finfo(np.float64).eps)
_RESOLVED = 1e-10  # a direction with less of the largest deviation keeps under six digits


def _centre(rows: Floats) -> Floats:
    gaps = rows - rows[0]  # first, so that an offset costs the mean no digits
    gaps -= gaps.mean(axis=0)
    return gaps


def _rank(singular: Floats) -> int:
    return int((singular**2 > NULL_VARIANCE * singular[0] ** 2).sum())


def _rank_without_outliers(rows: Floats) -> int:
    """One far row makes every other direction look null. Shortening rows changes no rank."""
    origin = rows[np.abs(rows - typical_row(rows)).max(axis=1).argmin()]
    gaps = rows - origin
    gaps /= [np.median(np.abs(column[column != 0])) for column in gaps.T]
    gaps /= np.maximum(np.abs(gaps).max(axis=1, keepdims=True), 1.0)
    return _rank(np.linalg.svd(np.linalg.qr(gaps, mode="r"), compute_uv=False))


def whitening(rows: Floats) -> tuple[Floats, Floats]:
    """The columns that vary, and a matrix that gives them identity covariance.

    The matrix has as many columns as that covariance has rank. Rank is judged on standardised
    columns, so that it does not depend on their units.
    """
    varied = rescale_each(rows, axis=0)[:, (rows != rows[0]).any(axis=0)]
    if varied.size == 0:
        return varied, np.empty((0, 0))
    centred = _centre(varied)
    deviations = centred.std(axis=0, ddof=1)
    centred /= deviations
    _, singular, axes = np.linalg.svd(np.linalg.qr(centred, mode="r"), full_matrices=False)
    if (rank := _rank(singular)) < len(singular):
        rank = max(rank, _rank_without_outliers(varied))
    if singular[rank - 1] < _RESOLVED * singular[0]:
        raise DataError(
            "Row {} is so far from the others that their covariance is lost to rounding. Leave it "
            "out, or mend it if it holds a code.",
            Row(np.abs(centred).sum(axis=1).argmax()),
        )
    matrix = axes[:rank].T * (math.sqrt(len(rows) - 1) / singular[:rank])
    return varied, matrix / deviations[:, None]


def inverse_covariance(rows: Floats) -> Floats:
    """The pseudo-inverse that `whitening` stands for."""
    varies, (varied, matrix) = (rows != rows[0]).any(axis=0), whitening(rows)
    root = np.zeros((rows.shape[1], matrix.shape[1]))
    root[varies] = matrix * (np.abs(varied).max(0) / np.abs(rows[:, varies]).max(0))[:, None]
    return root @ root.T


def square_root(inverse: Floats, d: int) -> Floats:
    """The whitening matrix that belongs to an inverse covariance."""
    if inverse.shape != (d, d):
        raise ValueError(f"VI must have shape {(d, d)}, not {inverse.shape}.")
    require_finite(inverse, "VI")
    units = np.sqrt(np.where(inverse.diagonal() > 0, inverse.diagonal(), 1.0))
    values, vectors = np.linalg.eigh(0.5 * (inverse + inverse.T) / np.outer(units, units))
    if values[0] < -NULL_VARIANCE * abs(values[-1]):
        raise ValueError("VI must be positive semi-definite, as an inverse covariance is.")
    return units[:, None] * vectors * np.sqrt(np.maximum(values, 0.0))


def transform(rows: Floats, matrix: Floats) -> Floats:
    # Unlike BLAS, einsum treats every row alike, so equal rows stay exactly equal.
    out = np.empty((len(rows), matrix.shape[1]))  # in C order, as kernels need
    blocks = spans(len(rows), 8 * SLICE // max(matrix.size, 1))
    return np.concatenate([np.einsum("ij,jk->ik", rows[a:b], matrix) for a, b in blocks], out=out)


def whiten(rows: Floats) -> Floats:
    """Centred rows with identity covariance."""
    varied, matrix = whitening(rows)
    return transform(_centre(varied), matrix)
