"""Transposing, transforming, known groups, the dynamic cut and the bootstrap, from a file."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist
from scipy.stats import zscore

import fastclust as fc
from tests.cli.studies import (
    HABITATS,
    TISSUES,
    expression,
    save_distances,
    save_expression,
    species,
)

CERAMICS = "examples/ceramics.csv"


def labels(result):
    return pd.read_csv(io.StringIO(result.stdout), index_col=0)


def shares(X):
    return X / X.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("option", "prepare"),
    [
        ("--log1p", lambda X: zscore(np.log1p(X[:, :-1]), ddof=1)),
        ("--sqrt --no-scale", np.sqrt),
        ("--proportions", shares),
        ("--hellinger", lambda X: np.sqrt(shares(X))),
        ("--hellinger --scale", lambda X: zscore(np.sqrt(shares(X)), ddof=1)),
    ],
)
def test_transformations(run, option, prepare):
    table = species().assign(everywhere=4)
    table.to_csv("s.csv")
    run(f"cluster s.csv {option} --linkage z.npy")
    expected = hierarchy.linkage(prepare(table.to_numpy(float)), "ward")
    np.testing.assert_allclose(np.load("z.npy"), expected)


@pytest.mark.parametrize(
    ("last", "options", "cause"),
    [
        ("-1,2", "--sqrt", "--sqrt needs values of 0 or more, unlike x of row d"),
        ("-0.5,2", "--log1p", "unlike x of row d"),
        ("-1,2", "--hellinger", "unlike x of row d"),
        ("0,2", "--log10", "use --log1p"),
        ("0,0", "--proportions", "which is 0 for d"),
        (",2", "--hellinger", "a value is missing: x of row d"),
        (",2", "--hellinger --missing pairwise", "a value is missing: x of row d"),
        ("1,2", "--sqrt --log1p", "either --log1p or --sqrt"),
        ("1,2", "--dynamic -k 2", "--dynamic cannot be combined with -k"),
        ("1,2", "--dynamic --method centroid", "combined with --method centroid"),
        ("1,2", "-k 2 --min-size 4", "No cluster reaches the least size of 4"),
        ("1,2", "--bootstrap 100", "needs 3 rows and 3 columns, but there are 4 and 2"),
        ("1,2", "--bootstrap 100 --distances", "needs a table, not --distances"),
        ("1,2", "--transpose --distances", "cannot be combined with --transpose"),
        ("1,2", "--label name,x", "--label takes one column, not name, x"),
        ("1,2", "--groups x,y", "--groups takes one column, not x, y"),
        ("1,2", "--groups z", 'there is no column "z"'),
        ("1,2", "--groups x --columns x,y", "both the --groups and one of the --columns"),
        ("1,2", "--groups kind --transpose", 'no row is called "kind"'),
    ],
)
@pytest.mark.parametrize("command", ["cluster", "report"])
def test_refusals(fail, command, last, options, cause):
    Path("t.csv").write_text(f"name,x,y\na,1,5\nb,9,1\nc,8,3\nd,{last}\n")
    assert cause in fail(f"{command} t.csv {options}")


def test_an_expression_table(run):
    save_expression("e.tsv")
    result = run("cluster e.tsv --transpose --missing pairwise --groups tissue --linkage z.npy")
    X = zscore(expression().to_numpy().T, ddof=1, nan_policy="omit")
    np.testing.assert_allclose(np.load("z.npy"), fc.linkage(X, "ward", missing="pairwise"))
    found = labels(result)
    assert list(found.index) == list(expression()) and list(found.group) == TISSUES
    assert list(found.cluster) == [1, 2, 3] * 4
    assert "Rand index is 1.00" in result.stderr and "Cluster 2 holds lung (4)" in result.stderr


def test_a_transposed_gap_is_filled_from_its_own_gene(run):
    table = expression()
    table.reindex([*table.index, "never seen"]).to_csv("e.csv")
    said = run("cluster e.csv --transpose --missing median --no-scale --linkage z.npy").stderr
    np.testing.assert_allclose(np.load("z.npy"), fc.ward(table.T.fillna(table.T.median())))
    assert "Left out as empty: never seen" in said


def test_groups_are_never_clustered_and_follow_their_rows(run):
    table = species().astype(float).assign(zone=np.arange(30) % 3 * 100.0 + 0.5)
    table.iloc[0, 0], table.iloc[1, -1], table.iloc[2, -1] = np.nan, np.nan, 0.5
    table.to_csv("s.csv")
    result = run("cluster s.csv --groups zone --missing drop --no-scale --linkage z.npy")
    np.testing.assert_allclose(np.load("z.npy"), hierarchy.linkage(table.iloc[1:, :-1], "ward"))
    found = labels(result)
    np.testing.assert_array_equal(found.group, table.zone[1:])
    assert f"is {fc.adjusted_rand(found.cluster[1:], found.group[1:]):.2f}" in result.stderr
    assert "commonest group: plot C." in result.stderr and "leaves out 1 row" in result.stderr


def test_groups_beside_a_matrix(run):
    save_distances("d.csv", habitat=HABITATS)
    assert list(labels(run("cluster d.csv --distances --groups habitat")).group) == HABITATS


@pytest.mark.parametrize(("option", "least"), [("", 4), ("--min-size 10", 10)])
def test_the_dynamic_cut(run, option, least):
    X = fc.standardize(pd.read_csv(CERAMICS, index_col=0).drop(columns="Site"))
    result = run(f"cluster {CERAMICS} --dynamic --method average {option} --dendrogram t.svg")
    expected = fc.dynamic_cut(fc.linkage(X, "average"), X, min_size=least)
    assert list(labels(result).cluster) == list(expected)


@pytest.mark.parametrize("cut", ["-k 3", "--height 5"])
def test_small_clusters_are_dissolved(run, cut):
    Path("t.csv").write_text("name,x\na,50.5\nb,1\nc,2\nd,20\ne,21\nf,22.5\n")
    result = run(f"cluster t.csv --no-scale --method single {cut} --min-size 2")
    assert list(labels(result).cluster) == [0, 1, 1, 2, 2, 2]
    assert "1 row is in no cluster" in result.stderr


def test_the_bootstrap(run):
    (table := species()).to_csv("s.csv")
    line = "cluster s.csv --no-scale --method average --bootstrap 100 -k 3"
    said = run(f"{line} --newick t.nwk --dendrogram t.svg").stderr
    fit = fc.bootstrap(table, "average", n_boot=100, rng=0)
    assert Path("t.nwk").read_text().strip() == fc.to_newick(fit.tree, table.index, support=fit.au)
    _, nodes = hierarchy.to_tree(fit.tree, rd=True)
    (first,) = (n.id - 30 for n in nodes if sorted(n.pre_order()) == list(range(0, 30, 3)))
    assert f"cluster 1 has {np.floor(100 * fit.au[first]) / 100:.2f}" in said


@pytest.mark.parametrize("given", ["s.csv --metric braycurtis", "d.csv --distances"])
def test_compare_under_one_distance(run, given):
    species().to_csv("s.csv")
    save_distances("d.csv")
    said = run(f"compare {given} -o fit.csv").stderr
    fit, D = pd.read_csv("fit.csv", index_col=0), pdist(species(), "braycurtis")
    assert len(fit) == 1 and ("ward" in fit) == ("--distances" in given)
    for method in "single", "complete", "average":
        expected = hierarchy.cophenet(hierarchy.linkage(D, method), D)[0]
        assert fit[method].item() == pytest.approx(expected)
    assert f"--method average {given[6:]}." in said


GENES = "g1,1.5,2.5,9.1,8.2\ng2,7.1,6.3,1.2,2.4\ng3,3.3,4.1,8.8,9.9\n"


@pytest.mark.parametrize(
    ("top", "option", "cause"),
    [
        ("gene,A,B,C,D\ntissue,gut,gut,lung", "--groups tissue", 'Row 2 ("tissue") has 4 cells'),
        ("gene,A,B,C,D\ntissue,a,b,c,d,e", "--groups tissue", 'Row 2 ("tissue") has 6 cells'),
        ("gene,A,B,C,D\nbatch,1,1,2,2", "", 'Pass --groups "batch" or --skip-row 2'),
        ("gene,Length,B,C,D", "", 'Pass --exclude "Length"'),
        ("gene,A,B,C,D\ng0,0,1.5,2,3", "--log10", "--skip-row the lines of those"),
    ],
)
def test_what_would_go_wrong_in_transposing(fail, folder, top, option, cause):
    (folder / "x.csv").write_text(f"{top}\n{GENES}")
    assert cause in fail(f"cluster x.csv --transpose -k 2 {option}")


@pytest.mark.parametrize("option", ["--hellinger", "--transpose"])
def test_a_column_of_totals_is_no_species(run, folder, option):
    species().to_csv("a.csv")
    species().assign(Total=species().sum(axis=1)).to_csv("b.csv")
    said = [run(f"cluster {name}.csv {option} --linkage {name}.npy").stderr for name in "ab"]
    np.testing.assert_array_equal(np.load("a.npy"), np.load("b.npy"))
    assert "the total of the others" in said[1]


def test_rows_in_no_cluster_are_no_evidence_of_groups(run, folder):
    X = np.random.default_rng(0).normal(size=(80, 4))
    X[:12] += 9
    pd.DataFrame(X).add_prefix("v").to_csv("x.csv", index=False)
    assert "evidence of groups" in run("cluster x.csv -k 3 --min-size 15").stderr
    assert "evidence of groups" not in run("cluster x.csv -k 3").stderr
