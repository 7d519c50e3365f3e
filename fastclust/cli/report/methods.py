"""The paragraph that a paper would need about how the clusters were made."""

from collections.abc import Iterator

from ... import __version__
from ..._analysis.report.study import Study
from ..._distance.metrics import Values, as_metric
from ..messages import count
from ..tables.data import Data
from ..tables.reading import Reading
from ..tables.transforms import RESULTS
from .wording import distance, proper

_GAPS = {
    "median": "{} filled with the median of the variable.",
    "drop": "{} found, and every row that had one was dropped.",
    "pairwise": "{} left open, and each two rows were compared on the variables that both have.",
}


def preparation(how: Reading, data: Data, similarities: bool) -> Iterator[str]:
    """What was done to the file before the study."""
    if similarities:
        yield "Each similarity was subtracted from that of an item with itself, to give a distance."
    if how.transpose:
        yield "The table was transposed, so the rows here are the columns of the file."
    if data.gaps:
        verb = "was" if len(data.gaps.rows) == 1 else "were"
        yield _GAPS[data.gaps.policy].format(
            f"{count(len(data.gaps.rows), 'missing value')} {verb}"
        )
    if how.transform:
        yield f"Values were replaced by {RESULTS[how.transform]}."


def scaling(study: Study) -> str:
    values = as_metric(study.metric).values
    if values is Values.MIXED:
        return "Each variable was measured against its own range, so that all weigh the same."
    if study.scale:
        return "Each variable was standardised to mean 0 and standard deviation 1."
    text = "The variables were not standardised"
    if study.of_amounts or values is Values.PLACES:
        return f"{text}, since {distance(study.metric)} needs the values as they are."
    if study.unit_free:
        return f"{text}, but {distance(study.metric)} takes no account of their units."
    return f"{text}, so those that vary most weigh most."


def _cut(study: Study) -> Iterator[str]:
    least = count(study.request.least(study.n), "row")
    if study.request.dynamic:
        yield (
            "Clusters were found by the hybrid dynamic tree cut (Langfelder, Zhang and Horvath "
            f"2008), with a deep split of 1 and at least {least} in each."
        )
        return
    text = f"The tree was cut into {count(study.cut_k, 'cluster')}"
    if study.given_k or not study.criteria:
        yield f"{text}."
    else:
        top = study.criteria["silhouette"].ks[-1]
        basis = f" in a random sample of {study.pair_rows:,} rows" * (study.n > study.pair_rows)
        yield f"{text}, the number up to {top} with the greatest mean silhouette width{basis}."
    if study.request.min_size:
        yield f"Only clusters of at least {least} were kept."


def analysis(study: Study) -> Iterator[str]:
    variables = ""
    if study.metric != "precomputed":
        variables = f", over {count(study.values.shape[1], 'variable')},"
        yield scaling(study)
    yield (
        f"The {study.n:,} rows were clustered by {proper(study.method)} linkage on "
        f"{distance(study.metric)}{variables} with fastclust {__version__}."
    )
    yield from _cut(study)
    if study.request.bootstrap:
        yield (
            "Support is the approximately unbiased (AU) p-value of the multiscale bootstrap of the "
            f"variables (Shimodaira 2004), with {study.request.bootstrap:,} replicates "
            "at each scale."
        )
    if study.match is not None:
        yield "The known groups played no part, and were then compared by the adjusted Rand index."
    if study.ordination is not None:
        yield "The distances were mapped by principal coordinates analysis."
    if "gap" in study.criteria:
        yield f"The gap statistic drew {study.REFERENCES} reference samples."
    yield f"Random numbers came from the seed {study.SEED}."
