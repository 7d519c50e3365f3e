"""What the commands refuse under metrics of amounts, and the cautions that they share."""

import html
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy

import fastclust as fc
from fastclust._analysis.report.study import Study
from fastclust.cli import report
from fastclust.cli.report.figures import Image


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr(report, "to_image", lambda draw: Image("", 1, 1))


def save(values):
    frame = pd.DataFrame(values).add_prefix("v").add_prefix("r", axis=0)
    frame.to_csv("t.csv", index_label="name")


def normal(n, p):
    return np.random.default_rng(0).normal(size=(n, p))


def page():
    return html.unescape(Path("report.html").read_text(encoding="utf-8"))


@pytest.mark.parametrize("metric", ["braycurtis", "ja", "canberra"])
@pytest.mark.parametrize(
    ("command", "shift", "cause"),
    [
        ("cluster --scale", 0, "--scale centres"),
        ("report --scale", 0, "--scale centres"),
        ("cluster --pca", 0, "Leave out --pca"),
        ("cluster --components 2", 0, "Leave out --pca and --components"),
        ("cluster --log10", 0, "--log10 makes values below 1 negative, as in row r1, column v2"),
        ("report --log10", 0, "--log10 makes"),
        ("cluster", -1, "row r1, column v2 is negative (-0.5)"),
        ("report", -1, "row r1, column v2 is negative"),
    ],
)
def test_metrics_of_amounts_never_get_negative_values(fail, metric, command, shift, cause):
    values = 2 + np.abs(normal(9, 3))
    values[1, 2] = 0.5
    save(values + shift)
    assert cause in fail(f"{command} t.csv --method average --metric {metric}")


def test_hamming_takes_negative_codes(run):
    save(np.sign(normal(9, 5)))
    run("cluster t.csv --method average --metric hamming")


def test_a_species_seen_everywhere_counts_in_the_report_too(run):
    values = np.column_stack((np.abs(normal(12, 3)), np.full(12, 9.5)))
    save(values)
    run("report t.csv --method average --metric braycurtis")
    Z = fc.linkage(values, "average", "braycurtis")
    assert f"correlation of {fc.cophenetic_correlation(Z, values, 'braycurtis'):.2f}" in page()
    assert "counted in the distances" in page()


@pytest.mark.parametrize(
    ("values", "caution"),
    [
        (np.vstack((normal(49, 4), [40] * 4)), r"This cut only splits 1 outlying row \(r49\)"),
        (normal(60, 12) + 30 * np.eye(12)[np.arange(60) % 12], "The silhouette is greatest at 10"),
        (np.random.default_rng(0).random((60, 2)), "There is no evidence of groups"),
        (normal(60, 6) @ (1 + np.eye(6)), "There is no clear evidence of groups"),
    ],
)
def test_both_commands_give_the_same_caution(run, values, caution):
    save(values)
    (line,) = re.findall(f"{caution}.*", run("cluster t.csv").stderr)
    run("report t.csv")
    assert line in page()


@pytest.mark.parametrize("options", ["", "--pca", "-k 2", "--method diana"])
def test_weak_groups_get_no_caution(run, options):
    save(normal(100, 50) + 0.7 * (np.arange(100) % 2)[:, None])
    assert run(f"cluster t.csv {options}").stderr.splitlines()[-1].startswith("Method ")


def test_distances_get_only_the_cautions_that_can_be_known(run):
    distances = fc.squareform(fc.pdist(np.vstack((normal(19, 4), [40] * 4))))
    names = [f"r{i}" for i in range(20)]
    pd.DataFrame(distances, names, names).to_csv("d.csv")
    said = run("cluster d.csv --distances").stderr
    assert "1 outlying row (r19)" in said and "untested" in said and "There is no" not in said


@pytest.mark.parametrize(
    ("flags", "cause"),
    [("--metric jaccard --log10", "turns 1 into 0"), ("--metric dice", "row b, column x is 3")],
)
def test_presence_is_not_read_from_what_distorts_it(fail, flags, cause):
    Path("t.csv").write_text("name,x,y\na,1,1\nb,3,1\nc,1,9\n")
    assert cause in fail(f"cluster t.csv --method average {flags}")


def test_standardising_keeps_tiny_values_apart(run):
    p = 10 ** np.random.default_rng(0).uniform(-50, 0, (200, 1))
    np.save("p.npy", p)
    run("cluster p.npy -k 2 --linkage z.npy")
    expected = hierarchy.linkage(p, "ward") / [1, 1, p.std(ddof=1), 1]
    np.testing.assert_allclose(np.load("z.npy"), expected, rtol=1e-9)
    study = Study(pd.DataFrame(p), "ward", "euclidean", 2, True)
    np.testing.assert_allclose(study.tree, expected, rtol=1e-9)
