"""What the commands share between reading a table and analysing it."""

import contextlib
import re
import sys
import warnings
from collections.abc import Iterator

from .._agglomerate.rules import METHODS
from .._distance.inputs import ClusterWarning
from .._distance.metrics import OF_AMOUNTS, canonical
from .._pca.columns import standardize
from .._pca.components import pca
from .messages import count, say
from .tables.load import Data, load_table
from .tables.reading import Reading


def show_progress() -> bool:
    return sys.stderr.isatty()


def can_combine(method: str, metric: str) -> bool:
    return method == "diana" or not METHODS[method].geometric or canonical(metric) == "euclidean"


def check_pairing(method: str, metric: str) -> None:
    canonical(metric)
    if not can_combine(method, metric):
        raise ValueError(
            f"--method {method} needs Euclidean distance. With --metric {metric}, try "
            "--method average."
        )


def wants_scaling(how: Reading, metric: str) -> bool:
    return canonical(metric) not in OF_AMOUNTS if how.scale is None else how.scale


def scaling_note(how: Reading, metric: str) -> str:
    if wants_scaling(how, metric):
        return "Columns are standardised, so that each counts equally (see --no-scale)."
    reason = f", since the {metric} metric needs the values as they are" * (how.scale is None)
    return f"Columns are not standardised{reason}."


def read_variables(how: Reading, metric: str = "euclidean") -> Data:
    """Read, standardise unless that is unwanted, and say what was done."""
    scale = wants_scaling(how, metric)
    data = load_table(how, keep_constant=not scale)
    say(*data.notes, scaling_note(how, metric))
    return data._replace(values=standardize(data.values)) if scale else data


@contextlib.contextmanager
def naming_rows(data: Data) -> Iterator[None]:
    """Put names for the library's positions, which count from 0, into its errors."""

    def name(match: re.Match[str]) -> str:
        is_variable = match[1].lower() == "column" and data.variables
        return f"{match[1]} {(data.variables if is_variable else data.names)[int(match[2])]}"

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ClusterWarning)  # reading has settled that question
            yield
    except ValueError as error:
        raise ValueError(re.sub(r"\b([Rr]ow|[Cc]olumn) (\d+)\b", name, str(error))) from error


def on_components(data: Data, metric: str, components: int | None) -> Data:
    fit = pca(data.values)
    kept = components or fit.choose("variance")
    if kept > len(fit.sdev):
        raise ValueError(f"--components {kept} is more than the {len(fit.sdev)} there are.")
    say(
        f"Clustering on {count(kept, 'principal component')}, with "
        f"{fit.cumulative_ratio[kept - 1]:.1%} of the variance."
    )
    return data._replace(values=fit.scores[:, :kept], variables=[f"PC{j + 1}" for j in range(kept)])
