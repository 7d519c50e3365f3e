"""The whole study of one table, as one HTML page that needs no other file."""

from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

from ... import __version__
from ..._agglomerate.rules import MethodName
from ..._analysis.report import findings
from ..._analysis.report.profiles import profile_clusters
from ..._analysis.report.study import STEPS, Study
from ..._runtime.extras import require
from ..._runtime.job import Job
from . import sentences, wording
from .figures import plan_figures, to_image


def render(
    frame: Any,
    *,
    title: str = "Cluster analysis",
    notes: Sequence[str] = (),
    settings: Mapping[str, Any] | None = None,
    method: MethodName = "ward",
    metric: str = "euclidean",
    k: int | None = None,
    scale: bool = True,
    progress: bool = False,
) -> str:
    """Cluster a table, and return the page that describes the result.

    Parameters
    ----------
    frame : pandas.DataFrame
        Finite numbers, not yet standardised. The index names the rows.
    title, notes, settings
        The heading, sentences about how the table was read, and the options to list at the end.
    method, metric
        The linkage and the distance of the main tree.
    k : int, optional
        The number of clusters; by default, the one with the greatest mean silhouette width.
    scale : bool
        Whether to standardise the columns.
    progress : bool
        Whether to show progress bars.
    """
    jinja2, job = require("jinja2", "cli"), Job(progress=progress)
    study = Study(frame, method, metric, k, scale)
    job.map("analyses", lambda step: getattr(study, step), STEPS, threads=False)
    profiles = profile_clusters(study)
    plan = plan_figures(study, profiles.shown)
    images = job.map("figures", to_image, list(plan.values()), threads=False)

    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= wording.FILTERS
    page = environment.from_string((files(__name__) / "page.html").read_text(encoding="utf-8"))
    return page.render(
        title=title,
        notes=notes,
        settings=settings or {},
        version=__version__,
        study=study,
        profiles=profiles,
        findings=findings,
        sentences=sentences,
        images=dict(zip(plan, images)),
    )
