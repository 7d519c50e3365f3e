"""The whole study of one table, as one HTML page that needs no other file."""

from collections.abc import Sequence
from typing import Any

from ..._agglomerate.rules import MethodName
from ..._analysis.report import findings
from ..._analysis.report.by_distance import study_for
from ..._analysis.report.clusters import Request
from ..._analysis.report.profiles import profile_clusters
from ..._analysis.report.study import STEPS
from ..._runtime.extras import require
from ..._runtime.job import Job
from ...plot._canvas import MOST_CELLS
from ..messages import Omission
from ..tables.data import Gaps
from . import methods, sentences, wording
from .downloads import downloads
from .figures import plan_figures, to_image


def render(
    frame: Any,
    *,
    title: str = "Cluster analysis",
    notes: Sequence[str] = (),
    preparation: Sequence[str] = (),
    command: str = "",
    gaps: Gaps | None = None,
    method: MethodName = "ward",
    metric: Any = "euclidean",
    k: int | None = None,
    scale: bool = True,
    request: Request = Request(),  # noqa: B008
    groups: Any = None,
    progress: bool = False,
) -> str:
    """Cluster a table, and return the page that describes the result.

    Parameters
    ----------
    frame : pandas.DataFrame
        Numbers, not yet standardised, or a square of distances. The index names the rows.
    title, notes, gaps
        The heading, sentences about how the table was read, and the cells that had no value.
    preparation, command
        The sentences that open the methods, and the line that makes the page again.
    method, metric
        The linkage and the distance of the main tree.
    k : int, optional
        The number of clusters; by default, the one with the greatest mean silhouette width.
    scale : bool
        Whether to standardise the columns.
    request, groups
        The dynamic cut, the least size and the bootstrap; and each row's known group.
    progress : bool
        Whether to show progress bars.
    """
    jinja2, job = require("jinja2", "cli"), Job(progress=progress)
    study = study_for(frame, metric)(frame, method, metric, k, scale, request, groups)
    job.map("analyses", lambda step: getattr(study, step), STEPS, threads=False)
    profiles = profile_clusters(study)
    plan = plan_figures(study, profiles.shown)
    images = job.map("figures", to_image, list(plan.values()), threads=False)

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= wording.FILTERS
    return environment.get_template("page.html").render(
        title=title,
        notes=[note for note in notes if not isinstance(note, Omission)],
        omissions=[note for note in notes if isinstance(note, Omission)],
        gaps=gaps,
        preparation=preparation,
        methods=" ".join([*preparation, *methods.analysis(study)]),
        command=command,
        downloads=downloads(study, gaps),
        study=study,
        profiles=profiles,
        findings=findings,
        sentences=sentences,
        most_bands=MOST_CELLS,
        images=dict(zip(plan, images)),
    )
