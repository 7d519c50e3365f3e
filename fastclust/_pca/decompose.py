"""Singular values and axes of a tall matrix, from the eigenvectors of its small Gram matrix."""

from collections.abc import Callable, Iterator

import numpy as np

from .._runtime.arrays import Floats

Blocks = Callable[[], Iterator[Floats]]

# Squaring loses half the digits of small singular values. Below this ratio that would show.
_WELL_CONDITIONED = 1e-5


def _gram(blocks: Iterator[Floats]) -> Floats:
    with np.errstate(over="ignore", invalid="ignore"):
        first = next(blocks)
        gram = first.T @ first
        for block in blocks:
            gram += block.T @ block
        if not gram.trace() < 1e300:
            raise OverflowError("The sums of squares are too large for float64.")
    return gram


def singular_axes(blocks: Blocks, rank: int) -> tuple[Floats, Floats]:
    """Descending singular values and right singular vectors of the matrix that `blocks` yields.

    Only the first `rank` are known to matter. They are as accurate as those of a full SVD.
    """
    values, axes = np.linalg.eigh(_gram(blocks()))
    values, axes = values[::-1], np.ascontiguousarray(axes[:, ::-1])
    if values[rank - 1] > _WELL_CONDITIONED * values[0]:
        return np.sqrt(np.maximum(values, 0.0)), axes
    # On these axes the columns are nearly orthogonal, so once each is scaled to unit length their
    # Gram matrix is well conditioned, and its square root loses nothing.
    gram = _gram(block @ axes for block in blocks())
    lengths = np.sqrt(gram.diagonal())
    divisor = np.where(lengths > 0, lengths, 1.0)
    values, vectors = np.linalg.eigh(gram / divisor / divisor[:, None])
    root = np.sqrt(np.maximum(values, 0.0))[:, None] * vectors.T * lengths
    _, singular, turn = np.linalg.svd(root)
    return singular, axes @ turn.T


def orthonormal(columns: Floats, sound: int) -> Floats:
    """Make unit columns orthogonal, given that the first `sound` of them already are."""
    if sound == columns.shape[1]:
        return columns
    head, tail = columns[:, :sound], columns[:, sound:]
    # A null direction has no axis of its own: any that is orthogonal to the others will do.
    tail = tail + 1e-17 * np.random.default_rng(0).standard_normal(tail.shape)
    for _ in range(3):
        tail, triangle = np.linalg.qr(tail - head @ (head.T @ tail))
        tail *= np.where(triangle.diagonal() < 0, -1.0, 1.0)
    columns[:, sound:] = tail
    return columns
