"""The axes of a tall matrix, from its small Gram matrix; and a few of a large symmetric one."""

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


def with_positive_lead(columns: Floats) -> Floats:
    """Each column with the sign that makes its largest value positive.

    The first that is largest but for rounding counts, so that noise cannot flip the sign.
    """
    size = np.abs(columns)
    leading = (size >= size.max(axis=0) * (1 - 1e-9)).argmax(axis=0)
    return columns * np.sign(columns[leading, np.arange(columns.shape[1])])


def leading_eigenpairs(
    multiply: Callable[[Floats], Floats], n: int, k: int
) -> tuple[Floats, Floats, float]:
    """The k greatest eigenvalues of a symmetric matrix, their vectors, and roughly the least.

    This is the block Lanczos method. A block that is wider than k finds repeated eigenvalues too.
    """
    basis = np.linalg.qr(np.random.default_rng(0).standard_normal((n, k + 6)))[0]
    images = newest = multiply(basis)
    while True:
        values, turn = np.linalg.eigh(basis.T @ images)
        ends = [*range(-1, -k - 1, -1), 0]
        values, turn = values[ends], turn[:, ends]
        vectors, size = basis @ turn, basis.shape[1]
        residuals = np.linalg.norm(images @ turn - vectors * values, axis=0) / np.abs(values).max()
        if size == n or (residuals[:k].max() < 1e-12 and residuals[k] < 1e-3):
            return values[:k], vectors[:, :k], values[k]
        basis = orthonormal(np.hstack((basis, newest[:, : n - size])), size)
        images = np.hstack((images, newest := multiply(basis[:, size:])))
