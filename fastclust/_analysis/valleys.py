"""Whether the values of one variable gather in separate ranges."""

import numpy as np

from .._runtime.arrays import Floats

_REFERENCES = 200


def _without_ties(values: Floats) -> Floats:
    """Sorted values, with each run of equal ones spread over the step that it was rounded to.

    Otherwise every step of a count or a rating would be a valley.
    """
    levels, counts = np.unique(values, return_counts=True)
    steps = np.diff(levels)
    below, above = np.append(steps[0], steps), np.append(steps, steps[-1])
    down, up = np.minimum(below / 2, above), np.minimum(above / 2, below)
    level = np.repeat(np.arange(len(levels)), counts)
    place = (np.arange(len(values)) - (counts.cumsum() - counts)[level] + 0.5) / counts[level]
    return levels[level] + (counts > 1)[level] * (place * (down + up)[level] - down[level])


def _deepest(samples: Floats) -> Floats:
    """For each sorted row: the log likelihood ratio of its clearest valley.

    A valley is a stretch whose values lie farther apart than those on both sides of it, which a
    density with one peak cannot have. Stretches and sides of many lengths are tried.
    """
    n, deepest = samples.shape[1], np.zeros(len(samples))
    for side in np.unique(np.geomspace(2, n / 2 - 1, 10).astype(int)).tolist():
        for middle in {1, max(side // 4, 1), max(side // 2, 1), side}:
            start = np.arange(n - 2 * side - middle, step=max(middle // 4, 1))
            a, b, c, d = (samples[:, start + at] for at in np.cumsum((0, side, middle, side)))
            beside = np.maximum(np.maximum(b - a, d - c) / side, 1e-300)
            inside = np.maximum((c - b) / middle, beside)
            pooled = (middle * inside + side * beside) / (middle + side)
            ratio = middle * np.log(pooled / inside) + side * np.log(pooled / beside)
            deepest = np.maximum(deepest, ratio.max(axis=1, initial=0.0))
    return deepest


def has_valley(columns: Floats, rng: np.random.Generator) -> bool:
    """Whether a column has a clearer valley than uniform noise shows once in a hundred times.

    Of all densities with one peak, the uniform is the likeliest to show a false valley. The columns
    must be standardised, and not constant.
    """
    if len(columns) < 6 or not columns.size:
        return False
    found = _deepest(np.array([_without_ties(column) for column in columns.T])).max()
    by_chance = _deepest(np.sort(rng.random((_REFERENCES, len(columns)))))
    return bool(found > np.quantile(by_chance, 1 - 0.01 / columns.shape[1]))
