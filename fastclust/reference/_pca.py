"""Principal components by a full singular value decomposition."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ._distances import Floats, directions, norms


@dataclass(frozen=True, eq=False)
class Components:
    """What `pca` returns: the components, largest first.

    Attributes
    ----------
    sdev, variances : ndarray, shape (k,)
        The spread of the scores on each component, with the divisor n - 1.
    explained_ratio, cumulative_ratio : ndarray, shape (k,)
        Each component's share of the total variance, and the running sum of the shares.
    loadings : ndarray, shape (p, k)
        The axes. In each, the first loading of greatest magnitude is positive.
    scores : ndarray, shape (n, k)
        The rows on those axes.
    center, scale : ndarray, shape (p,)
        The columns' means and standard deviations. `scale` is None if they were not scaled.
    all_sdev : ndarray, shape (min(n, p),)
        `sdev`, with the components that were not kept.

    Examples
    --------
    >>> pca([[1], [2], [3]]).variances.round(6).tolist()
    [1.0]
    """

    sdev: Floats
    variances: Floats
    explained_ratio: Floats
    cumulative_ratio: Floats
    loadings: Floats
    scores: Floats
    center: Floats
    scale: Floats | None
    all_sdev: Floats


def pca(X: ArrayLike, *, scale: bool = False, n_components: int | None = None) -> Components:
    """Centre the columns, and take the right singular vectors as axes.

    Parameters
    ----------
    X : array-like, shape (n, p)
        The observations.
    scale : bool
        Whether to divide each column by its standard deviation.
    n_components : int, optional
        How many components to keep. The default is all min(n, p).

    Returns
    -------
    Components
        The arrays have the names and meanings of those that `fastclust.pca` returns.

    Examples
    --------
    >>> pca([[0, 0], [3, 4], [6, 8]], n_components=1).scores.round(6).tolist()[::2]
    [[-5.0], [5.0]]
    """
    table = np.asarray(X, float)
    if table.ndim != 2 or len(table) < 2 or not np.isfinite(table).all():
        raise ValueError("X must be a finite table of at least two rows.")
    k = min(table.shape) if n_components is None else n_components
    if not 1 <= k <= min(table.shape):
        raise ValueError(f"n_components must be from 1 to {min(table.shape)}, not {k}.")
    varies = np.ptp(table, axis=0) > 0
    if not (varies.all() if scale else varies.any()):
        raise ValueError("X has a constant column." if scale else "Every column of X is constant.")
    center, root = table.mean(axis=0), np.sqrt(len(table) - 1)
    deviations = norms((table - center).T) / root if scale else None
    table = (table - center) / (1 if deviations is None else deviations)
    _, singular, axes = np.linalg.svd(table, full_matrices=False)
    # An axis has no sign of its own. Loadings that differ only by rounding count as equal here.
    leading = np.argmax(abs(axes) >= (1 - 1e-9) * abs(axes).max(axis=1, keepdims=True), axis=1)
    loadings = (axes.T * np.sign(axes[np.arange(len(axes)), leading]))[:, :k]
    sdev, shares = singular / root, directions(singular)[:k] ** 2
    scores, kept = table @ loadings, sdev[:k]
    return Components(
        kept, kept**2, shares, shares.cumsum(), loadings, scores, center, deviations, sdev
    )
