import base64
import hashlib
import html
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import fastclust as fc
from fastclust._analysis import sampled
from fastclust._analysis.report.study import Study
from fastclust._distance.metrics import METRICS
from fastclust.cli import report
from fastclust.cli.report import sentences
from tests.cli.pages import members, words
from tests.runtime.processes import python

CERAMICS_FILE = Path(__file__).parents[2] / "examples/ceramics.csv"
CERAMICS = pd.read_csv(CERAMICS_FILE, index_col=0)
SECTIONS = [
    *("findings", "tree", "clusters"),
    *("data", "components", "linkages", "effect", "k", "separation"),
    "methods",
]

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


def noise(n, p):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(n, p))).add_prefix("v")


def pictures(page):
    sources = re.findall('src="data:image/svg\\+xml;base64,([^"]*)"', page)
    return [ElementTree.fromstring(base64.b64decode(html.unescape(source))) for source in sources]


@pytest.fixture(scope="module")
def page():
    logs = np.log10(CERAMICS.drop(columns="Site"))
    return report.render(logs, notes=["Left out: Site."], command="fastclust report --log10")


def test_the_three_clusters_are_the_three_sites(page):
    assert members(page) == [list(rows.index) for _, rows in CERAMICS.groupby("Site")]
    found = words(page, "findings")
    assert "45 rows into 3 clusters, of 15 rows each" in found
    assert "The elbow and the gap statistic agree" in found


def test_the_page_is_whole_and_self_contained(page):
    assert re.findall('<section id="(.*?)"', page) == SECTIONS
    assert len(pictures(page)) == page.count("<img") == page.count('.svg">Download') == 18
    assert all(url.startswith(("data:", "#")) for url in re.findall('(?:src|href)="(.*?)"', page))
    assert "Left out: Site." in words(page, "data") and "report --log10" in words(page, "methods")


def test_another_process_writes_the_same_bytes(page):
    script = f"""
import hashlib, numpy, pandas
from fastclust.cli import report
logs = numpy.log10(pandas.read_csv({str(CERAMICS_FILE)!r}, index_col=0).drop(columns="Site"))
page = report.render(logs, notes=["Left out: Site."], command="fastclust report --log10")
print(hashlib.sha256(page.encode()).hexdigest())
"""
    assert python(script, PYTHONHASHSEED="random") == hashlib.sha256(page.encode()).hexdigest()


def test_numbers_are_the_librarys(page):
    logs = np.log10(CERAMICS.drop(columns="Site"))
    for row in fc.compare_linkages(fc.standardize(logs)).correlations:
        assert " ".join(f"{r:.3f}" for r in row) in words(page, "linkages")
    for effect in fc.pca_effect(logs).effects.values():
        assert f"{effect.tree_correlation:.3f} {effect.bakers_gamma:.3f}" in words(page, "effect")
    means = logs.Cr.groupby(CERAMICS.Site).mean()
    assert " ".join(f"{x:.4g}" for x in [logs.Cr.mean(), *means]) in words(page, "clusters")


def test_names_stay_text():
    bad = "<script>$^$&{{ 1 }}\x01東京"
    frame = noise(4, 1).set_axis([bad] * 4).set_axis([bad], axis=1)
    page = report.render(frame, title=bad, notes=[bad], command=bad)
    assert "<script" not in page
    assert sum(map(len, members(page))) == 4 and html.unescape(members(page)[0][0]) == bad
    assert any(bad.replace("\x01", " ") in "".join(svg.itertext()) for svg in pictures(page))
    assert report.render(frame, title=bad, notes=[bad], command=bad) == page


@pytest.mark.usefixtures("unsaved")
@pytest.mark.parametrize(
    ("frame", "options", "explanation"),
    [
        (noise(2, 2), {}, "too few to divide"),
        (noise(3, 2), {}, "need 4 different rows"),
        (noise(9, 1), {}, "Only one variable varies"),
        (noise(6, 70), {}, "this table has 6 rows for 70 variables"),
        (noise(2, 3).iloc[[0, 1] * 4], {"k": 3}, "only 2 different rows"),
        (pd.DataFrame(np.eye(4)), {"metric": "hamming", "method": "single"}, "equally far apart"),
        (noise(5, 2) * 0, {}, "All 5 rows are identical"),
        (noise(12, 2).eval("total = v0 + v1"), {}, "the 2 independent directions"),
        (noise(8, 2).assign(flat=1.0), {"k": 1}, "figures: flat"),
        (noise(8, 3), {"method": "weighted", "metric": "cosine", "scale": False}, "not standardi"),
    ],
)
def test_awkward_tables_get_an_explanation(frame, options, explanation):
    page = report.render(frame, **options)
    assert explanation in words(page)
    assert re.findall('<section id="(.*?)"', page) == SECTIONS
    assert sum(map(len, members(page))) == len(frame)
    assert not re.search(r"\b(nan|inf|None)\b", words(page))


def summary(frame, k=None):
    study = Study(frame, "ward", "euclidean", k, True)
    return " ".join([*sentences.answers(study), *sentences.checks(study)])


@pytest.mark.usefixtures("unsaved")
@pytest.mark.parametrize("k", [None, 3])
def test_noise_is_called_noise_first(k):
    found = words(report.render(noise(60, 8), k=k), "findings")
    assert found.startswith("Findings There is no evidence of groups")
    assert "the gap statistic suggests 1" in found and "high in" not in found


def test_distinct_groups_in_many_variables_are_not_called_weak():
    frame = noise(60, 20) + 2.5 * (np.arange(60) % 2)[:, None]
    assert "The rows form groups" in summary(frame)


def test_groups_are_not_dismissed_for_a_low_silhouette():
    study = Study(noise(100, 50) + 0.7 * (np.arange(100) % 2)[:, None], "ward", "e", None, True)
    assert study.widths.mean < 0.15
    assert "100 rows into 2 clusters" in sentences.headline(study)
    assert "The rows form groups" in " ".join(sentences.answers(study))


def counts():
    rng = np.random.default_rng(0)
    means = 12 * np.repeat(np.eye(3), 4, axis=1) + 0.3
    return pd.DataFrame(rng.poisson(means[np.arange(30) % 3])).add_prefix("s").assign(never=0)


@pytest.mark.usefixtures("unsaved")
@pytest.mark.parametrize("metric", sorted(set(METRICS) - {"gower", "haversine"}))
def test_every_finding_is_about_the_reported_tree(metric):
    table = counts() if METRICS[metric].of_amounts else counts().drop(columns="never")
    table = (table > 0 if metric in ("dice", "hamming") else table).astype(float)
    page = report.render(table, method="weighted", metric=metric, scale=False)
    found, Z = words(page, "findings"), fc.linkage(table, "weighted", metric)
    assert f"correlation of {fc.cophenetic_correlation(Z, table, metric):.2f}" in found
    assert ("Euclidean" in found) == ("euclidean" in metric)
    assert ("gap statistic was left out" in words(page, "k")) == (METRICS[metric].of_amounts)
    assert ("This part was left out" in words(page, "effect")) == (metric != "euclidean")
    assert ("component" in found) == (metric == "euclidean")


@pytest.mark.parametrize("method", ["weighted", "ward.D"])
def test_the_effect_of_pca_is_measured_on_the_reported_linkage(method):
    study = Study(noise(20, 6), method, "euclidean", 3, True)
    np.testing.assert_allclose(study.effect[method].full_tree, study.tree)
    assert f"With {method} linkage" in list(sentences.checks(study))[-1]


def test_outliers_are_not_called_clusters():
    frame = noise(40, 4).rename(index={7: "Odd"})
    frame.loc["Odd"] = 40.0
    text = summary(frame)
    assert "only splits 1 outlying row (Odd)" in text and "finds 1 outlier: Odd" in text
    assert "index is 1, but only because" in text and "separated" not in text


@pytest.mark.usefixtures("unsaved")
def test_sampling_is_stated_and_the_clusters_use_every_row(monkeypatch):
    monkeypatch.setattr(sampled, "PAIR_ROWS", 60)
    monkeypatch.setattr(Study, "TRIAL_ROWS", 30)
    frame = noise(150, 3) + 20 * np.eye(3)[np.arange(150) % 3]
    page = report.render(frame)
    assert members(page) == [[str(i) for i in range(first, 150, 3)] for first in range(3)]
    for section in ("findings", "linkages", "effect", "k"):
        assert "random sample of 30 of the 150 rows" in words(page, section)
    assert "random sample of 60 of the 150 rows" in words(page, "k")


@pytest.mark.parametrize("metric", ["mahalanobis", "seuclidean", "cityblock"])
def test_the_page_says_when_a_metric_ignores_units(metric):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 2)), columns=["x", "y"])
    page = report.render(frame, method="average", metric=metric, scale=False)
    assert ("takes no account of their units" in page) == (metric != "cityblock")
