"""Whether a table has groups at all, judged against random tables that have none.

Any method divides any table, and no silhouette is high or low in itself: noise in one variable
scores 0.6, and distinct groups in a hundred variables can score 0.1. So the same method is run on
two kinds of reference, in which each column keeps its own values:

- One cloud, in which the columns also keep their correlations. Beating it shows groups.
- Shuffled columns. Beating only these shows that the variables are related, as along a gradient.

Groups in a single variable, or on a grid, survive in both. They are found as valleys instead.
"""

import enum
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._distance.inputs import to_source
from .._pca.components import pca
from .._runtime.arrays import Floats, Ints, as_floats
from .._runtime.job import Job
from .._tree.cuts import cutree
from .choose_k import tree_by
from .sampled import sample_rows
from .silhouette import cohesion
from .valleys import has_valley
from .varying import standardize_varying

REFERENCES = 39  # so that a table like them beats them all once in 40 times

# The work is bounded whatever the table's size: to about 0.2 s for each kind of reference.
MOST_ROWS = 300
_FEWEST_ROWS = 60  # that a wide table is cut down to
_MOST_CELLS = 30_000
_MOST_COLUMNS = 2_000
_VALLEY_ROWS = 1_000

_CUTS = (*range(2, 11), 15, 20, 30, 50)  # the finer ones notice tables with many groups
_PROJECTED = 4  # this many of the first cuts are also judged on the leading components

# A real cloud is never quite the model's. Unless their silhouettes are lowered by this share,
# tables whose rows add up to 1 beat their references in a quarter of simulations.
_MARGIN = 0.1
# Clouds that keep each column's values vary less than fresh samples do, by about this over the root
# of the number of rows. Without it, one in five simulated clouds of 20 x 50 passed for groups.
_CHANCE = 0.6


class Structure(enum.Enum):
    GROUPS = enum.auto()
    CLOUD = enum.auto()  # the variables are related, but one cloud explains the clusters
    NOISE = enum.auto()


def only_splits_off(sizes: Sequence[int]) -> bool:
    """Whether a cut leaves one main group, and otherwise only specks."""
    *rest, largest = sorted(sizes)
    n = sum(sizes)
    return bool(rest) and largest >= 0.75 * n and rest[-1] <= max(3, 0.01 * n)


def _means(table: Floats, codes: Ints) -> Floats:
    """The mean of each cluster that has rows."""
    members = np.unique(codes)[:, None] == codes
    return members @ table / members.sum(axis=1, keepdims=True)


def _followed_columns(table: Floats, labels: Ints) -> Floats:
    """Up to three columns, of those that have most of their variance between the clusters."""
    z, (_, sizes) = standardize_varying(table), np.unique(labels, return_counts=True)
    between = sizes @ _means(z, labels) ** 2 / len(z)
    best = np.argsort(-between, kind="stable")[:3]
    return z[:, best[between[best] > 2 / 3]]


def _clouds(table: Floats, rng: np.random.Generator) -> Iterator[Floats]:
    """Tables with the same values in each column and the same correlations, but one centre.

    A normal cloud with exactly the table's correlations gives the order of each column's values.
    """
    z = standardize_varying(table)
    _, lengths, axes = np.linalg.svd(z, full_matrices=False)
    kept = lengths > 1e-8 * lengths[0]
    lengths, axes = lengths[kept], axes[kept]

    def draw(ascending: Floats, stretch: Floats) -> Floats:
        normal = rng.standard_normal((len(z), len(axes)))
        frame, triangle = np.linalg.qr(normal - normal.mean(axis=0))
        cloud = frame * (np.sign(triangle.diagonal()) * stretch) @ axes
        np.put_along_axis(cloud, cloud.argsort(axis=0), ascending, axis=0)
        return cloud

    # Putting in the real values weakens the correlations, most of all for counts and ratings, so
    # the cloud's axes are stretched until they come out at the table's lengths.
    stretch, sorted_z, sorted_values = lengths, np.sort(z, axis=0), np.sort(table, axis=0)
    for _ in range(4):
        reached = [np.linalg.norm(draw(sorted_z, stretch) @ axes.T, axis=0) for _ in range(2)]
        stretch = stretch * lengths / np.maximum(np.mean(reached, axis=0), 0.1 * lengths)
    return (draw(sorted_values, stretch) for _ in range(REFERENCES))


def _leading_components(table: Floats) -> Floats:
    """The scores on the first few principal components, each scaled to length 1."""
    centred = table - table.mean(axis=0)
    centred /= np.abs(centred).max() or 1.0
    tall = len(table) > table.shape[1]
    squares, vectors = np.linalg.eigh(centred.T @ centred if tall else centred @ centred.T)
    kept = np.flatnonzero(squares > 1e-10 * squares[-1])[::-1][:_PROJECTED]
    return centred @ vectors[:, kept] / np.sqrt(squares[kept]) if tall else vectors[:, kept]


def _separation(scores: Floats, codes: Ints) -> tuple[float, bool]:
    """Minus the log of the share of variance that k clusters leave in k - 1 components.

    Scatter in the other components hides weak groups from the silhouette, but not from this. Also
    returns whether the clusters are apart there, which beating a normal cloud does not yet show.
    """
    k, nearest = scores.shape[1] + 1, codes
    for _ in range(2):  # a tree misplaces rows along the borders
        squares = ((scores[:, None] - _means(scores, nearest)) ** 2).sum(axis=2)
        nearest = squares.argmin(axis=1)
    left = squares.min(axis=1).sum() / (k - 1)
    # A flat cloud also beats a normal one. This is what is left in an evenly filled simplex.
    flat = 1 - (k + 1) * (sum(1 / j for j in range(2, k + 1)) / (k - 1)) ** 2
    return -np.log(max(left, 1e-12)), left < flat and (nearest == codes).mean() >= 0.75


class _Scores(NamedTuple):
    silhouettes: Floats  # by cut
    separations: Floats  # by cut, for the first few
    apart: Any


class _Recipe(NamedTuple):
    method: str
    metric: Any
    components: int | None
    ks: list[int]

    def scores(self, table: Floats) -> _Scores:
        if self.components:
            table = pca(table).scores[:, : self.components]
        rows, job = as_floats(table, "X"), Job(1)
        cuts = cutree(tree_by(self.method, rows, self.metric, job), self.ks).T - 1
        widths = cohesion(to_source(rows, self.metric, job), cuts, job).widths()
        separations, apart = np.zeros(_PROJECTED), np.zeros(_PROJECTED, np.bool_)
        leading = _leading_components(rows)
        for j, codes in enumerate(cuts[: leading.shape[1]]):
            separations[j], apart[j] = _separation(leading[:, : j + 1], codes)
        return _Scores(widths.mean(axis=1), separations, apart)

    def of_references(self, tables: Iterable[Floats]) -> list[_Scores]:
        found = []
        for table in tables:
            try:
                found.append(self.scores(table))
            except ValueError:  # chance made empty or constant rows, which some metrics refuse
                found.append(self.scores(table[np.ptp(table, axis=1) > 0]))
        return found


def _stands_out(found: Floats, references: Any, counts: Any = True) -> bool:
    """Whether one of the scores is more unusual than the most unusual score of any reference."""
    scores = np.vstack((found, references))
    z = (scores - scores.mean(axis=0)) / (scores.std(axis=0) + 1e-9)
    return bool(z[0].max(where=counts, initial=0.0) > max(z[1:].max(), 1.0))


def _against_references(table: Floats, recipe: _Recipe, rng: np.random.Generator) -> Structure:
    found, clouds = recipe.scores(table), recipe.of_references(_clouds(table, rng))
    widths = found.silhouettes * (1 - _MARGIN)
    separations = found.separations - _CHANCE / np.sqrt(len(table))
    if _stands_out(widths, [cloud.silhouettes for cloud in clouds]) or _stands_out(
        separations, [cloud.separations for cloud in clouds], found.apart
    ):
        return Structure.GROUPS
    shuffled = recipe.of_references(rng.permuted(table, axis=0) for _ in range(REFERENCES))
    related = _stands_out(found.silhouettes, [scores.silhouettes for scores in shuffled])
    return Structure.CLOUD if related else Structure.NOISE


def judge_structure(
    table: Floats, labels: Ints, method: str, metric: Any, components: int | None = None
) -> Structure | None:
    """Whether `method` and `metric` find groups in the table; None if that cannot be told.

    `labels`, from 1, are the clusters that were found: on the table, or on so many of its principal
    `components`. Rows labelled 0 are in no cluster, and are no evidence for the clusters.
    The same arguments always give the same answer.
    """
    if not labels.all():
        table, labels = table[labels > 0], labels[labels > 0]
    (n, p), k, rng = table.shape, int(labels.max()), np.random.default_rng(0)
    if not 1 < k < n:
        return None
    rows = sample_rows(n, _VALLEY_ROWS)
    if has_valley(_followed_columns(table[rows], labels[rows]), rng):
        return Structure.GROUPS
    rows = sample_rows(n, min(max(_MOST_CELLS // p, _FEWEST_ROWS), MOST_ROWS))
    sample = table[np.ix_(rows, sample_rows(p, _MOST_COLUMNS))]
    finest = max(len(rows) // 3, 2)
    recipe = _Recipe(method, metric, components, [j for j in sorted({*_CUTS, k}) if j <= finest])
    if (sample == sample[0]).all():
        return None
    try:
        found = _against_references(sample, recipe, rng)
    except ValueError:  # the metric is undefined on the sample, as Mahalanobis is on too few rows
        return None
    # A sample says nothing against groups that are too small to have rows in it.
    return None if found is not Structure.GROUPS and len(rows) < n and k > finest else found
