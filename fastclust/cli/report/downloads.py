"""The files that the page carries inside itself."""

import base64
from pathlib import Path
from typing import Any, NamedTuple

from ..._analysis.report.study import Study
from ..outputs import encode_table
from ..results import encode_labels, encode_newick
from ..tables.data import Gaps


class Download(NamedTuple):
    name: str
    title: str
    source: str


def data_uri(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def downloads(study: Study, gaps: Gaps | None) -> list[Download]:
    index, csv = study.frame.index, Path("table.csv")
    names = [str(name) for name in index]
    labels = encode_labels(csv, index.name or "row", names, study.labels, study.groups)
    tree = encode_newick(study.tree, names, study.support)
    found = [
        Download("labels.csv", "Labels (CSV)", data_uri(labels, "text/csv")),
        Download("tree.nwk", "Tree (Newick)", data_uri(tree, "text/x-nh")),
    ]
    if gaps:
        columns: list[tuple[str, Any]] = [("row", gaps.rows), ("variable", gaps.variables)]
        columns += [] if gaps.filled is None else [("filled with", gaps.filled)]
        cells = data_uri(encode_table(csv, columns), "text/csv")
        found.append(Download("missing.csv", "Missing values (CSV)", cells))
    return found
