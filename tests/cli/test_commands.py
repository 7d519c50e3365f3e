import csv
import io
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from Bio import Phylo
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from scipy.stats import zscore
from sklearn.decomposition import PCA

from fastclust import reference
from fastclust._agglomerate.rules import METHODS
from fastclust._analysis import sampled
from fastclust._runtime.cache import on_compile
from fastclust.cli import messages

ROOT = Path(__file__).parents[2]
FILE = "examples/ceramics.csv"
CERAMICS = pd.read_csv(ROOT / FILE, index_col=0)
RAW = CERAMICS.drop(columns="Site")
SCALED = zscore(RAW.to_numpy(), ddof=1)


def labels(result):
    return pd.read_csv(io.StringIO(result.stdout), index_col=0)["cluster"]


def test_by_default_the_ceramics_fall_into_their_sites(run):
    result = run(f"cluster {FILE}")
    assert labels(result).to_dict() == CERAMICS["Site"].map({"A": 1, "B": 2, "C": 3}).to_dict()
    for said in ("named by Sample", "as text: Site", "Chose k = 3", "silhouette"):
        assert said in result.stderr


@pytest.mark.parametrize(
    ("flags", "rows", "method", "metric"),
    [
        ("", SCALED, "ward", "euclidean"),
        ("--no-scale --log10", np.log10(RAW), "ward", "euclidean"),
        ("--method average --metric manhattan", SCALED, "average", "cityblock"),
        ("--method average --metric braycurtis", RAW, "average", "braycurtis"),
        ("--columns As,Ce --columns Cr", SCALED[:, :3], "ward", "euclidean"),
        ("--exclude As", SCALED[:, 1:], "ward", "euclidean"),
        ("--pca", PCA(3).fit_transform(SCALED), "ward", "euclidean"),
        ("--components 2", PCA(2).fit_transform(SCALED), "ward", "euclidean"),
    ],
)
def test_the_tree_is_scipys(run, flags, rows, method, metric):
    result = run(f"cluster {FILE} --height 4 --linkage z.csv {flags}")
    expected = hierarchy.linkage(rows, method, metric)
    np.testing.assert_allclose(pd.read_csv("z.csv"), expected)
    assert labels(result).max() == 1 + (expected[:, 2] > 4).sum()


def test_distances(run, fail):
    matrix = pd.DataFrame(squareform(pdist(SCALED)), RAW.index, RAW.index)
    matrix.to_csv("d.csv")
    assert run("cluster d.csv --distances --linkage z.npy").stdout == run(f"cluster {FILE}").stdout
    np.testing.assert_allclose(np.load("z.npy"), hierarchy.linkage(SCALED, "ward"))
    assert "45 columns" in run("cluster d.csv --observations -k 2").stderr
    matrix.iloc[0, 1] = 50
    matrix.to_csv("d.csv")
    assert "row A01, column A02" in fail("cluster d.csv --distances")


def test_a_large_table_chooses_k_on_a_sample(run, monkeypatch):
    monkeypatch.setattr(sampled, "PAIR_ROWS", 30)
    assert re.search("Chose k = 3.*sample of 30 rows", run(f"cluster {FILE}").stderr)


def test_compare_and_pca_write_their_tables(run):
    assert "manhattan" in run(f"compare {FILE} -o fit.json").stdout
    fit = json.loads(Path("fit.json").read_text())[0]
    expected = hierarchy.cophenet(hierarchy.linkage(SCALED, "average"), pdist(SCALED))[0]
    assert (fit["metric"], fit["average"]) == ("euclidean", pytest.approx(expected))
    assert "PC13" in run(f"pca {FILE} -o v.tsv --scores s.csv --loadings l.csv").stdout
    variances = pd.read_csv("v.tsv", sep="\t")["variance"]
    np.testing.assert_allclose(variances, PCA().fit(SCALED).explained_variance_)
    scores, loadings = (pd.read_csv(name, index_col=0) for name in ("s.csv", "l.csv"))
    np.testing.assert_allclose(scores @ loadings.T, SCALED, atol=1e-9)


def test_names_stay_text(run):
    names = ["=1+1", "@x", "-5", 'a,"b"', "<b>$\\x$</b>", "two\nlines"]
    pd.DataFrame({"cluster": names, "x": [1.5, 2, 4, 8, 17, 40]}).to_csv("t.csv", index=False)
    out = run("cluster t.csv -k 2 --newick t.nwk --dendrogram t.svg").stdout
    written = [row[0] for row in csv.reader(io.StringIO(out))]
    assert written == ["cluster_name", "'=1+1", "'@x", *names[2:]]
    assert set(names[:4]) < {leaf.name for leaf in Phylo.read("t.nwk", "newick").get_terminals()}
    assert "<b>" not in Path("t.svg").read_text()


def test_outputs_never_replace_the_input_or_each_other(fail, folder):
    before = Path(FILE).read_bytes()
    Path("soft.csv").symlink_to(FILE)
    Path("hard.csv").hardlink_to(FILE)
    for command in ("cluster", "compare", "pca", "report"):
        for alias in (f"./{FILE}", "soft.csv", "hard.csv"):
            assert "overwrite the input" in fail(f"{command} {FILE} -o {alias}")
    Path("link").symlink_to("out.csv")
    assert "both write" in fail(f"cluster {FILE} -o out.csv --newick link")
    assert Path(FILE).read_bytes() == before
    assert not Path("out.csv").exists()


def test_a_failed_write_leaves_the_old_file(run, fail, folder, monkeypatch):
    def fill_the_disk(path, content):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    Path("out.csv").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    assert "No space left" in fail(f"cluster {FILE} -k 2 -o out.csv")
    assert Path("out.csv").read_text() == "old"
    assert sorted(path.name for path in folder.iterdir()) == ["examples", "out.csv"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nowhere.csv", "does not exist"),
        (f"{FILE} -k 46", "45 rows"),
        (f"{FILE} -k 2 --height 1", "either -k or --height"),
        (f"{FILE} --metric cosine", "--method average"),
        (f"{FILE} --metric nope", "Choose from"),
        (f"{FILE} --columns Fee", "Did you mean Fe"),
        (f"{FILE} --columns Site", 'column Site: "A"'),
        (f"{FILE} --distances", "square matrix"),
        (f"{FILE} --distances --log10", "--log10"),
        (f"{FILE} -o none/out.csv", "folder does not exist"),
        (f"{FILE} -o out.xlsx", "cannot write .xlsx"),
    ],
)
def test_errors(fail, arguments, message):
    assert message in fail(f"cluster {arguments}")


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet", ".npy"])
def test_a_damaged_file_is_named(fail, suffix):
    Path(f"bad{suffix}").write_bytes(bytes(range(256)))
    assert f"bad{suffix}" in fail(f"cluster bad{suffix}")


@pytest.mark.parametrize("method", METHODS)
def test_every_method_is_offered(run, method):
    run(f"cluster {FILE} -k 3 --method {method} --linkage z.npy")
    np.testing.assert_allclose(np.load("z.npy"), reference.linkage(SCALED, method))


def test_an_unknown_method_is_refused_with_the_choices(fail):
    for command in "cluster", "cluster --distances", "report":
        assert "Choose from single" in fail(f"{command} {FILE} --method nearest")
    assert "only for fastclust cluster" in fail(f"report {FILE} --method diana")


def test_errors_name_rows_and_columns_as_the_file_does(fail):
    Path("t.csv").write_text("name,x,y\na{},0,0\nb,1.5,2\nrow 0,0,0\n")
    assert "rows a{} and row 0 is" in fail("cluster t.csv --method average --metric braycurtis")
    Path("t.csv").write_text("name,x,y\na,1.5,7\nb,4,7\nc,2,7\n")
    assert "Column y is constant" in fail("cluster t.csv --method single --metric se --no-scale")


def test_compiling_is_announced_once(capsys):
    with messages.announcing_compilation():
        on_compile[-1]("one")
        on_compile[-1]("another")
    assert capsys.readouterr().err.count("Compiling") == 1


def launch(blocked, *arguments):
    code = f"import sys, runpy; sys.modules.update(dict.fromkeys({blocked}));"
    code += "runpy.run_module('fastclust', run_name='__main__')"
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.run(command, capture_output=True, text=True, cwd=ROOT)


def test_help_needs_no_heavy_library():
    result = launch(["numpy", "numba", "pandas", "pyarrow"], "cluster", "--help")
    assert result.returncode == 0
    assert "Examples:" in result.stdout


@pytest.mark.parametrize("module", ["click", "pyarrow"])
def test_a_missing_extra_is_one_line(module):
    result = launch([module], "cluster", FILE)
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert 'pip install ".[cli]"' in line


def test_the_manuals_commands_work(run):
    manual = (ROOT / "docs" / "cli.md").read_text(encoding="utf-8")
    lines = "".join(re.findall(r"```sh\n(.*?)```", manual, re.S)).splitlines()
    assert len(lines) > 5
    for line in lines:
        assert line.startswith("fastclust ")
        run(line.removeprefix("fastclust "))
    assert "A01" in Path("report.html").read_text(encoding="utf-8")
