"""Logarithms, roots and shares of a row's total."""

import numpy as np

from ..._runtime.arrays import Floats
from ..messages import listing
from .data import Data
from .gaps import places
from .mixed import NUMBER

# What each option replaces the values by, as it reads in a sentence.
RESULTS = {
    "log10": "their base-10 logarithms",
    "log1p": "the natural logarithm of 1 plus the value",
    "sqrt": "their square roots",
    "hellinger": "the square roots of their shares of the row's total (Hellinger's transformation)",
    "proportions": "their shares of the row's total",
}
_OF_EACH_VALUE = {"log10": np.log10, "log1p": np.log1p, "sqrt": np.sqrt}


def _shares(data: Data, name: str) -> Floats:
    if data.has_categories:
        raise ValueError(f"--{name} adds up each row, which it cannot do with categories.")
    if (holes := np.isnan(data.values)).any():
        raise ValueError(
            f"--{name} needs each row's total, but a value is missing: {places(data, holes)}. "
            "Write 0 where nothing was counted, or use --missing drop."
        )
    totals = data.values.sum(axis=1, keepdims=True)
    if len(empty := np.flatnonzero(totals == 0)):
        names = listing(data.names.take(empty[:5]).to_pylist(), 5, len(empty))
        raise ValueError(
            f"--{name} divides each row by its total, which is 0 for {names}. Leave out what is "
            "empty, with --skip-row or, under --transpose, --exclude."
        )
    return data.values / totals


def transform(data: Data, name: str) -> Data:
    numbers = np.array([c == NUMBER for c in data.codings]) if data.codings else True
    outside = data.values <= 0 if name == "log10" else data.values < 0
    if (bad := outside & numbers).any():
        raise ValueError(
            f"--{name} needs values {'above 0' if name == 'log10' else 'of 0 or more'}, unlike "
            f"{places(data, bad)}. Leave out the option, or {data.leave_out} those columns."
            + " For counts with zeros, use --log1p."
            * (not (data.values < 0).any())
        )
    if name in _OF_EACH_VALUE:
        values = _OF_EACH_VALUE[name](data.values, out=data.values.copy(), where=numbers)
    else:
        values = np.sqrt(_shares(data, name)) if name == "hellinger" else _shares(data, name)
    data.notes.append(f"Values are replaced by {RESULTS[name]}.")
    return data._replace(values=values)
