"""Refusing options that do not go together, before any file is read."""

from typing import Any

from .._agglomerate.rules import METHODS
from .._analysis.report.clusters import Request
from .._distance.metrics import as_metric
from .messages import listing
from .tables.reading import Reading


def refuse_together(option: str, others: dict[str, Any]) -> None:
    """`others` says of each option that rules out `option` whether it was given."""
    if given := [name for name, used in others.items() if used]:
        raise ValueError(f"{option} cannot be combined with {listing(given)}.")


def pairwise_option(distances: bool, similarities: bool) -> str | None:
    """The option, if any, which says that the file compares items with each other."""
    if distances and similarities:
        raise ValueError("Give either --distances or --similarities, not both.")
    return "--distances" if distances else "--similarities" if similarities else None


def check_pairing(method: str, metric: str) -> None:
    as_metric(metric)  # refuses an unknown name
    if method == "diana":
        return
    if method not in METHODS:
        raise ValueError(f"--method {method} is unknown. Choose from {', '.join(METHODS)}.")
    if not METHODS[method].suits(metric):
        raise ValueError(
            f"--method {method} needs Euclidean distance. With --metric {metric}, try "
            "--method average."
        )


def check_request(request: Request, method: str, k: int | None, pairwise: str | None) -> None:
    if request.dynamic:
        # The dynamic cut needs heights that never fall from one merge to the next.
        can_fall = method in ("centroid", "median")
        refuse_together("--dynamic", {"-k": k, f"--method {method}": can_fall})
    if request.bootstrap and pairwise:
        raise ValueError(f"--bootstrap draws columns anew, so it needs a table, not {pairwise}.")


def require_full_table(how: Reading, metric: str, use: str) -> None:
    """`use` names the option or the analysis that rests on principal components."""
    if how.missing == "pairwise":
        raise ValueError(f"{use} needs a full table. Use --missing median or --missing drop.")
    if not as_metric(metric).in_one_space:
        raise ValueError(
            f"{use} needs a table of measurements, so it does not go with --metric {metric}."
        )


def require_weighable(chooses_k: bool, method: str, pca: bool, distances: bool) -> None:
    others = {"--method diana": method == "diana", "--pca": pca, "a file of distances": distances}
    refuse_together("--weight", others)
    if chooses_k:
        raise ValueError("With --weight, give -k or --height, since silhouettes take no weights.")
