"""Missing values: filling them, dropping their rows, or leaving them to the metric."""

from typing import Any

import numpy as np
import pyarrow as pa

from ..messages import Omission, count, listing
from .data import Data, Gaps
from .mixed import NUMBER


def places(data: Data, cells: Any) -> str:
    first = np.argwhere(cells)[:3].tolist()
    return listing(
        [f"{data.variables[j]} of row {data.names[i]}" for i, j in first], 3, cells.sum()
    )


def fill_or_drop(data: Data, policy: str | None) -> Data:
    holes = np.isnan(data.values)
    if not holes.any():
        return data
    lacking, per_column = holes.any(axis=1), holes.sum(axis=0)
    worst = np.argsort(-per_column, kind="stable")[: np.count_nonzero(per_column)]
    tally = [f"{data.variables[j]} ({per_column[j]:,})" for j in worst]
    if policy is None:
        raise ValueError(
            f"{count(holes.sum(), 'missing value')}: {places(data, holes)}. Pass --missing median "
            f"to fill in, --missing drop to lose {lacking.sum():,} of {len(holes):,} rows, or "
            "where no PCA is needed, --missing pairwise to compare each two rows on the columns "
            "that both have."
        )
    rows, columns = np.nonzero(holes)
    gaps = Gaps(policy, data.names.take(rows), pa.array(data.variables).take(columns), None)
    if policy == "pairwise":
        data.notes.append(
            Omission(
                "Each two rows are compared on the columns that both have, which leaves out "
                f"{count(holes.sum(), 'missing value')}: {listing(tally, 10)}."
            )
        )
        return data._replace(gaps=gaps)
    if policy == "median":
        for j in worst:
            if data.codings and data.codings[j] != NUMBER:
                raise ValueError(
                    f"--missing median cannot fill {data.variables[j]}, which holds categories. "
                    "Leave out the option, or use --missing drop."
                )
        data.notes.append(
            Omission(
                f"Filled {count(holes.sum(), 'missing value')} with the column's median: "
                f"{listing(tally, 10)}."
            )
        )
        medians = np.nanmedian(data.values, axis=0)
        return data._replace(
            values=np.where(holes, medians, data.values),
            gaps=gaps._replace(filled=medians[columns]),
        )
    if (~lacking).sum() < 2:
        raise ValueError(
            "--missing drop leaves fewer than 2 rows. Use --missing median, or "
            f"{data.leave_out} the columns that lack most: {listing(tally, 3)}."
        )
    lost = data.names.filter(pa.array(lacking))
    data.notes.append(
        Omission(
            f"Dropped {count(len(lost), 'row')} with missing values: "
            f"{listing(lost[:20].to_pylist(), 20, len(lost))}."
        )
    )
    return data.take(np.flatnonzero(~lacking))._replace(gaps=gaps)
