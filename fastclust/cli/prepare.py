"""What the commands share between reading a table and analysing it."""

import contextlib
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._agglomerate.rules import METHODS
from .._agglomerate.weights import as_weights
from .._analysis.varying import standardize_present
from .._distance.lookalikes import ClusterWarning
from .._distance.metrics import Configured, Missing, Values, as_metric, canonical
from .._distance.metrics.places import longitude_first
from .._distance.observations import configure, for_mixed
from .._pca.components import pca
from .._runtime.errors import DataError
from .checks import refuse_together
from .messages import count, say
from .tables.columns import resolve
from .tables.data import Data
from .tables.distances import load_distances
from .tables.load import load_table
from .tables.reading import Reading


def _not_amounts(metric: str, cause: str, remedy: str) -> ValueError:
    return ValueError(
        f"--metric {metric} compares counts, shares or presence, but {cause}. {remedy}, or choose "
        "a metric such as euclidean or manhattan."
    )


def wants_scaling(how: Reading, metric: str) -> bool:
    record = as_metric(metric)
    if record.of_amounts and how.scale:
        cause = "--scale centres each column, which makes values negative and moves the zeros"
        raise _not_amounts(metric, cause, "Leave out --scale")
    if record.values is Values.PLACES and (how.scale or how.transform):
        option = how.transform or "scale"
        raise ValueError(f"--metric {metric} takes places as they are, without --{option}.")
    if record.values is Values.MIXED:
        return False
    # Standardising shares would make the rarest species count as much as the commonest.
    return record.standardised and not how.as_shares if how.scale is None else how.scale


def _require_amounts(data: Data, how: Reading, metric: str) -> None:
    def first(cells: Any) -> tuple[str, float]:
        row, column = divmod(int(cells.argmax()), cells.shape[1])
        return f"row {data.names[row]}, column {data.variables[column]}", data.values[row, column]

    record = as_metric(metric)
    if record.non_negative and (data.values < 0).any():
        place, value = first(data.values < 0)
        if how.log10:
            cause = f"--log10 makes values below 1 negative, as in {place}"
            raise _not_amounts(metric, cause, "Leave out --log10")
        cause = f"{place} is negative ({value:g})"
        raise _not_amounts(metric, cause, "Mend it, give it to --na, --exclude its column")
    if how.log10 and record.values in (Values.PRESENCE, Values.BINARY):
        raise _not_amounts(metric, "--log10 turns 1 into 0, or absent", "Leave out --log10")
    if record.values is Values.BINARY and (other := (data.values > 0) & (data.values != 1)).any():
        place, value = first(other)
        raise ValueError(
            f"--metric {metric} needs values of 0 and 1, but {place} is {value:g}. Use jaccard, "
            "which ranks pairs alike, or braycurtis, which also weighs the amounts."
        )


def scaling_note(how: Reading, metric: str) -> str:
    if as_metric(metric).values is Values.MIXED:
        return "Each column is measured against its own range, so that each counts equally."
    if wants_scaling(how, metric):
        return "Columns are standardised, so that each counts equally (see --no-scale)."
    needs = (
        "shares are on one scale"
        if how.as_shares
        else f"the {metric} metric needs the values as they are"
    )
    reason = f", since {needs}" * (how.scale is None)
    return f"Columns are not standardised{reason}."


def _latitude_first(data: Data, how: Reading) -> Data:
    """By the headings, or else in the order of --columns."""
    if len(names := data.variables) != 2:
        return data
    asked = resolve(how.columns, names, "--columns") if how.columns and not how.exclude else names
    if longitude_first(names) or (asked != names and not longitude_first(asked)):
        data = data._replace(values=data.values[:, ::-1].copy(), variables=names[::-1])
    say("The latitude is {}, and the longitude {}.".format(*data.variables))
    return data


def read_unscaled(how: Reading, metric: str, weight: str | None = None) -> tuple[Data, bool]:
    """Read a table that suits the metric, and say what was done. Also returns whether to scale."""
    scale, mixed = wants_scaling(how, metric), as_metric(metric).values is Values.MIXED
    data = load_table(how, keep_constant=not scale, mixed=mixed, weight=weight)
    say(*data.notes, scaling_note(how, metric))
    if as_metric(metric).values is Values.PLACES:
        data = _latitude_first(data, how)
    _require_amounts(data, how, metric)
    return data, scale


def read_variables(how: Reading, metric: str = "euclidean", weight: str | None = None) -> Data:
    """Read, and standardise unless that is unwanted."""
    data, scale = read_unscaled(how, metric, weight)
    if data.weights is not None:
        with naming_rows(data):  # bad weights are refused before they can spoil the standardising
            as_weights(data.weights, None, len(data.values), METHODS["average"])
    if not scale:
        return data
    return data._replace(values=standardize_present(data.values, metric, data.weights))


def read_distances(how: Reading, option: str, metric: str) -> Data:
    for_variables = {
        "--metric": metric != "euclidean",
        "--scale": how.scale,
        f"--{how.transform}": how.transform,
        "--transpose": how.transpose,
        "--missing": how.missing,
        "--observations": how.observations,
    }
    refuse_together(option, for_variables)
    data = load_distances(how, similarities=option == "--similarities")
    say(*data.notes)
    return data


def require_three_rows(data: Data) -> None:
    if len(data.values) < 3:
        raise ValueError(f"This needs at least 3 rows, but the table has {len(data.values)}.")


def missing_for(data: Data) -> Missing:
    """Gaps that are still there after reading were left for the metric to skip."""
    return "pairwise" if np.isnan(data.values).any() else "raise"


def metric_for(data: Data, metric: str) -> Any:
    """The metric, with what the library must know of how the table was read."""
    if data.codings:
        return for_mixed(data.values, data.codings, Configured(canonical(metric), {}))
    return configure(metric, None, None, missing_for(data))


@contextlib.contextmanager
def naming_rows(data: Data) -> Iterator[None]:
    """Put names for the library's positions, which count from 0, into its errors."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ClusterWarning)  # reading has settled that question
            yield
    except DataError as error:
        raise error.named(data.names, data.variables) from error


def on_components(data: Data, metric: str, components: int | None) -> Data:
    if as_metric(metric).of_amounts:
        cause = "principal components are centred and rotated, so they have negative values"
        raise _not_amounts(metric, cause, "Leave out --pca and --components")
    fit = pca(data.values)
    kept = components or fit.choose("variance")
    if kept > len(fit.sdev):
        raise ValueError(f"--components {kept} is more than the {len(fit.sdev)} there are.")
    say(
        f"Clustering on {count(kept, 'principal component')}, with "
        f"{fit.cumulative_ratio[kept - 1]:.1%} of the variance."
    )
    return data._replace(values=fit.scores[:, :kept], variables=[f"PC{j + 1}" for j in range(kept)])
