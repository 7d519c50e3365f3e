"""The `cluster` command."""

import io
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

import fastclust

from .._agglomerate.rules import MethodName
from .._runtime.arrays import Floats, Ints
from .._runtime.labels import recode
from . import choice
from .messages import listing, say
from .outputs import STDOUT, check_targets, encode_table, write
from .prepare import (
    check_pairing,
    metric_for,
    naming_rows,
    on_components,
    read_variables,
    require_full_table,
    show_progress,
)
from .tables.load import Data, load_distances
from .tables.reading import Reading
lazy from ..plot import dendrogram
lazy from ..plot._saving import to_bytes

_PICTURES = (".png", ".svg", ".pdf")


def run(
    how: Reading,
    *,
    k: int | None,
    height: float | None,
    method: MethodName | Literal["diana"],
    metric: Any,
    weight: str | None,
    pca: bool,
    components: int | None,
    distances: bool,
    similarities: bool,
    output: Path | None,
    newick: Path | None,
    linkage: Path | None,
    dendrogram: Path | None,
) -> None:
    output, pca = output or STDOUT, pca or components is not None
    if k is not None and height is not None:
        raise ValueError("Give either -k or --height, not both.")
    if height is not None and np.isnan(height):
        raise ValueError("--height must be a number.")
    if weight is not None:
        _require_weighable(k is None and height is None, method, pca, distances or similarities)
    if pca:
        require_full_table(how, metric, "--pca")
    if distances and similarities:
        raise ValueError("Give either --distances or --similarities, not both.")
    if dendrogram and dendrogram.suffix.lower() not in _PICTURES:
        raise ValueError(f"--dendrogram must end in one of {listing(_PICTURES)}.")
    targets = {"-o": output, "--newick": newick, "--linkage": linkage, "--dendrogram": dendrogram}
    check_targets(how.file, targets)
    if distances or similarities:
        check_pairing(method, "precomputed")
        data, metric = _read_distances(how, similarities, pca, metric), "precomputed"
    else:
        check_pairing(method, metric)
        data = read_variables(how, metric, weight)
        metric = metric_for(data, metric)
    if k is not None and k > len(data.values):
        raise ValueError(f"-k {k} asks for more clusters than the {len(data.values):,} rows.")
    before_pca = data.values if pca else None
    if pca:
        data = on_components(data, metric, components)
    with naming_rows(data):
        if height is not None and method != "diana" and not (newick or linkage or dendrogram):
            labels = _stop_at(height, data, method, metric)
            choice.describe(data, labels, method, metric, None, before_pca)
        else:
            if method == "diana":
                Z = fastclust.diana(data.values, metric, progress=show_progress())
            else:
                Z = fastclust.linkage(
                    data.values,
                    method,
                    metric,
                    sample_weight=data.weights,
                    progress=show_progress(),
                )
            labels, k = choice.cut(data, Z, method, metric, k, height, before_pca)
    # Nothing is written until everything has been made.
    files = {output: encode_table(output, [(data.label, data.names), ("cluster", labels)])}
    if newick:
        files[newick] = (fastclust.to_newick(Z, data.names.to_pylist()) + "\n").encode()
    if linkage:
        files[linkage] = _encode_linkage(linkage, Z)
    if dendrogram:
        files[dendrogram] = _draw(dendrogram, Z, data, k, height)
    for path, content in files.items():
        write(path, content)


def _require_weighable(chooses_k: bool, method: str, pca: bool, distances: bool) -> None:
    others = {"--method diana": method == "diana", "--pca": pca, "a file of distances": distances}
    if given := [name for name, used in others.items() if used]:
        raise ValueError(f"--weight cannot be combined with {listing(given)}.")
    if chooses_k:
        raise ValueError("With --weight, give -k or --height, since silhouettes take no weights.")


def _stop_at(height: float, data: Data, method: MethodName, metric: str) -> Ints:
    """The labels that cutting the whole tree would give."""
    flat = fastclust.cluster(
        data.values,
        threshold=height,
        method=method,
        metric=metric,
        sample_weight=data.weights,
        ties="scipy",
        progress=show_progress(),
    )
    return recode(flat.labels)[0] + 1


def _read_distances(how: Reading, similarities: bool, pca: bool, metric: str) -> Data:
    for_variables = {
        "--pca": pca,
        "--metric": metric != "euclidean",
        "--scale": how.scale,
        "--log10": how.log10,
        "--missing": how.missing,
        "--observations": how.observations,
    }
    if given := [option for option, value in for_variables.items() if value]:
        kind = "--similarities" if similarities else "--distances"
        raise ValueError(f"{kind} cannot be combined with {listing(given)}.")
    data = load_distances(how, similarities=similarities)
    say(*data.notes)
    return data


def _encode_linkage(path: Path, Z: Floats) -> bytes:
    if path.suffix.lower() == ".npy":
        np.save(buffer := io.BytesIO(), Z)
        return buffer.getvalue()
    left, right, size = Z[:, [0, 1, 3]].T.astype(np.int64)
    return encode_table(
        path, [("left", left), ("right", right), ("height", Z[:, 2]), ("size", size)]
    )


def _draw(path: Path, Z: Floats, data: Data, k: int | None, height: float | None) -> bytes:
    draw = partial(dendrogram, Z, k=k, height=height, labels=data.names.to_pylist())
    return to_bytes(draw, path.suffix[1:].lower())
