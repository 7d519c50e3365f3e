"""The `cluster` command."""

import io
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

import fastclust

from .._agglomerate.rules import MethodName
from .._analysis.cautions import merges_tie
from .._analysis.report.clusters import (
    Request,
    as_partition,
    cut_by_shape,
    supported_tree,
    without_small,
)
from .._runtime.arrays import Floats, Ints
from . import choice
from .checks import (
    check_pairing,
    check_request,
    pairwise_option,
    refuse_together,
    require_full_table,
    require_weighable,
)
from .messages import count, listing, say, show_progress
from .outputs import STDOUT, check_targets, encode_table, write
from .prepare import (
    metric_for,
    naming_rows,
    on_components,
    read_distances,
    read_variables,
)
from .results import about_support, draw_tree, encode_labels, encode_newick
from .tables.data import Data
from .tables.reading import Reading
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
    dynamic: bool,
    min_size: int | None,
    bootstrap: int | None,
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
    request = Request(dynamic, min_size, bootstrap)
    pairwise = pairwise_option(distances, similarities)
    check_request(request, method, k, pairwise)
    if dynamic:
        refuse_together("--dynamic", {"--height": height is not None, "--weight": weight})
    if bootstrap:
        others = {"--method diana": method == "diana", "--pca": pca, "--weight": weight}
        refuse_together("--bootstrap", others)
    if weight is not None:
        require_weighable(k is None and height is None, method, pca, bool(pairwise))
    if pca:
        require_full_table(how, metric, "--pca")
    if dendrogram and dendrogram.suffix.lower() not in _PICTURES:
        raise ValueError(f"--dendrogram must end in one of {listing(_PICTURES)}.")
    targets = {"-o": output, "--newick": newick, "--linkage": linkage, "--dendrogram": dendrogram}
    check_targets(how.file, targets)
    if pairwise:
        refuse_together(pairwise, {"--pca": pca})
        check_pairing(method, "precomputed")
        data, metric = read_distances(how, pairwise, metric), "precomputed"
    else:
        check_pairing(method, metric)
        data = read_variables(how, metric, weight)
        metric = metric_for(data, metric)
    if k is not None and k > len(data.values):
        raise ValueError(f"-k {k} asks for more clusters than the {len(data.values):,} rows.")
    before_pca = data.values if pca else None
    if pca:
        data = on_components(data, metric, components)
    # `plain` holds the labels of a cut at one level, before small clusters are taken out.
    au, chosen, plain = None, None, None
    with naming_rows(data):
        needs_tree = newick or linkage or dendrogram or bootstrap
        if height is not None and not needs_tree and method != "diana":
            plain = _stop_at(height, data, method, metric)
        else:
            Z, au = _build(data, method, metric, bootstrap)
            if not dynamic:
                plain, k, chosen = choice.cut(data, Z, metric, k, height)
        if plain is None:
            least = request.least(len(data.values))
            labels = cut_by_shape(Z, data.values, metric, least)
            say(f"The dynamic cut looks for clusters of at least {count(least, 'row')}.")
        else:
            labels = without_small(plain, min_size, data.weights)
        choice.describe(data, labels, method, metric, chosen, before_pca, request)
    if k is not None and merges_tie(Z, k):
        say(f"Merges tie at this cut, so other ways to form {k} clusters are as good.")
    if au is not None:
        say(about_support(Z, au, labels, len(data.variables)))
    if data.groups is not None:
        choice.compare_with_groups(data, labels)
    # Nothing is written until everything has been made.
    files = {output: encode_labels(output, data.label, data.names, labels, data.groups)}
    if newick:
        files[newick] = encode_newick(Z, data.names.to_pylist(), au)
    if linkage:
        files[linkage] = _encode_linkage(linkage, Z)
    if dendrogram:
        draw = partial(draw_tree, Z, data.names.to_pylist(), groups=data.groups, support=au)
        if plain is not None and labels.all():
            draw = partial(draw, labels=None, k=k, height=height)
        else:
            draw = partial(draw, labels=labels)
        files[dendrogram] = to_bytes(draw, dendrogram.suffix[1:].lower())
    for path, content in files.items():
        write(path, content)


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
    return as_partition(flat.labels)


def _build(
    data: Data, method: MethodName | Literal["diana"], metric: Any, replicates: int | None
) -> tuple[Floats, Floats | None]:
    """The tree, and the support of its merges if that was asked for."""
    progress = show_progress()
    if replicates:
        return supported_tree(data.values, method, metric, replicates, progress)
    if method == "diana":
        return fastclust.diana(data.values, metric, progress=progress), None
    Z = fastclust.linkage(
        data.values, method, metric, sample_weight=data.weights, progress=progress
    )
    return Z, None


def _encode_linkage(path: Path, Z: Floats) -> bytes:
    if path.suffix.lower() == ".npy":
        np.save(buffer := io.BytesIO(), Z)
        return buffer.getvalue()
    left, right, size = Z[:, [0, 1, 3]].T.astype(np.int64)
    return encode_table(
        path, [("left", left), ("right", right), ("height", Z[:, 2]), ("size", size)]
    )
