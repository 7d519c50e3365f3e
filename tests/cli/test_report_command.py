"""From a file to a finished page: what it states, what it carries, and how to make it again."""

import base64
import html
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fastclust as fc
from tests.cli.pages import members, words
from tests.cli.studies import HABITATS, expression, save_distances, save_expression, species

pytestmark = pytest.mark.usefixtures("unsaved")


def page():
    return Path("report.html").read_text(encoding="utf-8")


def download(name):
    (content,) = re.findall(f'href="data:[^,"]*,([^"]*)" download="{name}"', page())
    return base64.b64decode(html.unescape(content)).decode()


def by_turns(names):
    return [list(names[first::3]) for first in range(3)]


@pytest.mark.parametrize(
    ("line", "method"),
    [
        ("e.tsv --transpose --missing pairwise --groups tissue", "table was transposed"),
        ("e.tsv --transpose --missing pairwise --groups tissue --bootstrap 100", "100 replicates"),
        ("s.csv --hellinger --groups habitat", "(Hellinger's transformation)"),
        ("s.csv --metric braycurtis --method average", "average linkage on Bray-Curtis distance"),
        ("s.csv --metric gower --method average", "against its own range"),
        ("s.csv --sqrt --dynamic --min-size 6 --groups habitat", "at least 6 rows in each"),
        ("d.csv --distances --method average", "linkage on the given distances"),
    ],
)
def test_the_page_holds_what_cluster_writes(run, line, method):
    save_expression("e.tsv")
    species().assign(habitat=HABITATS).to_csv("s.csv")
    save_distances("d.csv")
    run(f"report {line}")
    names = expression().columns if "tsv" in line else species().index
    assert sorted(members(page())) == sorted(by_turns(names))
    assert download("labels.csv") == run(f"cluster {line} --newick t.nwk").stdout
    assert download("tree.nwk") == Path("t.nwk").read_text()
    assert method in words(page(), "methods")
    assert ("Rand index is 1.00" in words(page(), "findings")) == ("--groups" in line)
    assert not re.search(r"\b(nan|inf|None|precomputed)\b", words(page()))


def test_distances_are_mapped(run):
    save_distances("d.csv")
    run("report d.csv --distances")
    share = fc.pcoa(species(), "braycurtis").explained_ratio.sum()
    assert f"axes hold {share:.1%}" in words(page(), "tree")
    assert "could not be tested" in words(page(), "findings")


def test_categories_describe_clusters(run):
    species().assign(habitat=HABITATS).to_csv("s.csv")
    run("report s.csv --metric gower --method average")
    assert "mostly heath in habitat" in words(page(), "findings")


def test_variables_need_share_no_row(run):
    table = species().astype(float)
    table.iloc[:15, 0] = table.iloc[15:, 1] = np.nan
    table.to_csv("s.csv")
    run("report s.csv --missing pairwise")
    assert members(page()) == by_turns(table.index)


def test_places(run):
    rng = np.random.default_rng(0)
    places = rng.normal(np.tile([[0.1, 3], [0.8, 0], [-0.6, 1]], (10, 1)), 0.01)
    pd.DataFrame(places, species().index, ["lat", "lon"]).to_csv("p.csv")
    run("report p.csv --metric haversine --method average")
    assert members(page()) == by_turns(species().index)


def test_rows_in_no_cluster_are_listed_apart(run):
    Path("t.csv").write_text("name,x\na,50.5\nb,1\nc,2\nd,20\ne,21\nf,22.5\n")
    run("report t.csv -k 3 --min-size 2")
    assert members(page()) == [["b", "c"], ["d", "e", "f"], ["a"]]
    assert "divides 5 of the 6 rows into 2 clusters" in words(page())
    assert "x 19.5 1.5 21.17" in words(page(), "clusters")


@pytest.mark.parametrize(
    ("policy", "stated", "listed"),
    [
        ("median", "y of =b, filled with 4.5.", "row,variable,filled with\n'=b,y,4.5\n"),
        ("drop", "Dropped 1 row with missing values: =b.", "row,variable\n'=b,y\n"),
        ("pairwise", "leaves out 1 missing value: y (1)", "row,variable\n'=b,y\n"),
    ],
)
def test_what_was_filled_or_dropped_is_a_finding(run, policy, stated, listed):
    Path("t.csv").write_text("name,x,y,z\na,1,5,7\n=b,9,,7\nc,8,3,7\nd,2,4,7\ne,3,9,7\nf,0,0,0\n")
    run(f"report t.csv --missing {policy} --skip-row 7")
    found = words(page(), "findings")
    assert stated in found and "as constant: z" in found and "as asked: row 7" in found
    assert download("missing.csv") == listed
    assert ("\n'=b," in download("labels.csv")) == (policy != "drop")


def test_the_command_makes_the_same_page(run, folder, monkeypatch):
    (private := folder / "private").mkdir()
    file = private / "-it's <b>.csv"
    species().assign(**{"a $b": HABITATS}).to_csv(file)
    options = "--groups 'a $b' --no-scale --na -99 --na '' --skip-row 3-5 --skip-row 9 -k 3"
    run(f"report {shlex.quote(str(file))} {options} -o {private.parent / 'report.html'}")
    first = page()
    assert "private" not in words(first) and folder.name not in words(first)
    command = html.unescape(re.sub("<[^>]*>", "", re.findall("<pre>.*</pre>", first)[0]))
    assert "--skip-row 3-5,9" in command
    monkeypatch.chdir(private)
    run(command.removeprefix("fastclust "))
    assert page() == first
