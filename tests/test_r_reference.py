"""Every deterministic value that R gives for the reference tables, to 1e-9."""

import json
import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import fastclust as fc
from fastclust._compare.concordance import count_concordance
from fastclust._compare.pairing import as_pair
from fastclust._runtime.job import Job

ROOT = Path(__file__).parents[1]
FILES = {"ceramics": (ROOT / "examples/ceramics.csv", ROOT / "tests/data/ceramics.json")}
if folder := os.environ.get("FASTCLUST_REFERENCE"):
    found = sorted(Path(folder, "r").glob("*.json"))
    assert found, f"FASTCLUST_REFERENCE is set, but {folder} has no r/*.json"
    FILES = {p.stem: (Path(folder, "data", p.stem + ".csv"), p) for p in found} | FILES

METRICS = "euclidean", "sqeuclidean", "manhattan", "mahalanobis"


@pytest.fixture(scope="module", params=FILES)
def case(request):
    csv, values = FILES[request.param]
    table = pd.read_csv(csv, index_col=0).drop(columns=["Site", "score"], errors="ignore")
    logged = request.param == "ceramics"
    table = np.log10(table) if logged else table.fillna(table.median())
    z = fc.standardize(table)
    R = json.loads(values.read_text(encoding="utf-8"))
    return SimpleNamespace(table=table, z=z, x=table if logged else z, R=R)


def close(actual, expected):
    expected = np.asarray(expected, float)
    assert np.shape(actual) == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-9 * max(1, np.abs(expected).max()))


def build(d, method):
    name = method.removesuffix(".geometric")
    return fc.hclust(d, name) if name == method else fc.linkage(d, name)


def check_tree(Z, r, d):
    tree = fc.to_hclust(Z)
    np.testing.assert_array_equal(tree.merge, r["merge"])
    np.testing.assert_array_equal(tree.order, r["order"])
    close(tree.height, r["height"])
    close(fc.cophenetic_correlation(Z, d), r["cophenetic_correlation"])
    children = Z[:, :2].astype(int)
    heights = np.concatenate((np.zeros(len(Z) + 1), Z[:, 2]))
    assert (heights[children] > Z[:, 2:3]).sum() == r["inversions"]
    for k, labels in r.get("cutree", {}).items():
        assert fc.cutree(Z, int(k)).tolist() == labels
    if r.get("coefficient") is not None:
        close(fc.agglomerative_coefficient(Z), r["coefficient"])


def test_standardised_table(case):
    z, R = case.z.to_numpy(), case.R
    assert z.shape == (R["n"], R["p"])
    correlations = (z.T @ z / (len(z) - 1))[np.triu_indices(R["p"], 1)]
    close(np.abs(correlations).mean(), R["mean_abs_correlation"])


@pytest.mark.parametrize("metric", METRICS)
def test_distances_and_agglomerative_trees(case, metric):
    d, R = fc.pdist(case.x, metric), case.R
    close(d[: R["n"] - 1], R["distances"][metric]["first_row"])
    close(d.sum(), R["distances"][metric]["sum"])
    for method, r in R["hclust"][metric].items():
        check_tree(build(d, method), r, d)
    for method, coefficient in R["agnes"][metric].items():
        close(fc.agglomerative_coefficient(fc.linkage(d, method)), coefficient)


@pytest.mark.parametrize("metric", METRICS)
def test_diana(case, metric):
    Z, r, n = fc.diana(case.x, metric), case.R["diana"][metric], case.R["n"]
    order = fc.leaves_list(Z)
    assert (order + 1).tolist() == r["order"]
    close(Z[:, 2], r["height"])
    close(fc.squareform(fc.cophenet(Z))[order[:-1], order[1:]], r["banner"])
    close(fc.divisive_coefficient(Z), r["coefficient"])
    close(fc.cophenetic_correlation(Z, case.x, metric), r["cophenetic_correlation"])
    for k, labels in r["cutree"].items():
        # A cut between two splits of equal diameter is not unique.
        if r["height"][n - int(k)] != r["height"][n - int(k) - 1]:
            assert fc.cutree(Z, int(k)).tolist() == labels
    if r["order_invariant"]:
        np.testing.assert_array_equal(fc.to_hclust(Z).merge, r["merge"])


def test_pca(case):
    fit, r, n = fc.pca(case.table, scale=True), case.R["pca"], case.R["n"]
    signs = np.sign((fit.loadings * r["rotation"]).sum(axis=0))
    for name in ("center", "scale", "sdev"):
        close(getattr(fit, name), r[name])
    close(fit.loadings * signs, r["rotation"])
    close(fit.scores * signs, r["scores"])
    close(fit.variances * (n - 1) / n, r["princomp_variances"])
    assert fit.choose("variance") == r["n_80_percent"]
    assert fit.choose("mean") == fit.choose("kaiser") == r["n_mean_eigenvalue"]


def test_unscaled_pca(case):
    fit, r = fc.pca(case.table), case.R["pca"]["unscaled"]
    np.testing.assert_allclose(fit.sdev, r["sdev"], rtol=1e-9)
    close(fit.loadings * np.sign((fit.loadings * r["rotation"]).sum(axis=0)), r["rotation"])


def tree_pairs(case):
    scores = fc.pca(case.table, scale=True).scores[:, : case.R["pca"]["n_80_percent"]]
    distances = fc.pdist(case.z), fc.pdist(scores)
    return [(*(build(d, m) for d in distances), r, scores) for m, r in case.R["comparison"].items()]


def test_tree_comparisons(case):
    for full, reduced, r, scores in tree_pairs(case):
        check_tree(full, r["full"], case.z)
        check_tree(reduced, r["pca"], scores)
        close(fc.cophenetic_correlation(reduced, case.z), r["pca_tree_vs_full_distances"])
        close(fc.tree_correlation(full, reduced), r["cor_cophenetic"])
        close(fc.bakers_gamma(full, reduced), r["bakers_gamma"]["merge_order"])
        gamma = r["goodman_kruskal"]
        close(fc.goodman_kruskal_gamma(full, reduced), gamma["gamma"])
        counts = count_concordance(*as_pair(full, reduced, None), Job())
        assert counts == (gamma["concordant"], gamma["discordant"])
        curve = fc.bk_curve(full, reduced).to_frame()
        for k, expected in r["fowlkes_mallows"].items():
            close(curve.loc[int(k), list(expected)], list(expected.values()))
            cuts = fc.cutree(full, int(k)), fc.cutree(reduced, int(k))
            close(fc.fowlkes_mallows(*cuts), expected["index"])
        for L, expected in r["entanglement"].items():
            close(fc.entanglement(full, reduced, float(L)), expected)


def test_untangling_is_no_worse_on_average(case):
    results = [
        (fc.entanglement(*fc.untangle(full, reduced)), r["step2side"]["entanglement"])
        for full, reduced, r, _ in tree_pairs(case)
        if "step2side" in r
    ]
    ours, theirs = np.mean(results, axis=0)
    assert ours <= theirs + 1e-9


def test_ward_cuts(case):
    r = case.R["ward"]
    close(fc.choose_k(case.x, "elbow", k_max=8).scores, list(r["wss"].values()))
    means = [s["mean"] for s in r["silhouette"].values()]
    close(fc.choose_k(case.x, "silhouette", k_max=8).scores, means)
    for k, expected in r["silhouette"].items():
        labels = fc.cutree(fc.linkage(case.x, "ward"), int(k))
        assert labels.tolist() == expected["labels"]
        for y in (case.x, fc.pdist(case.x)):
            found = fc.silhouette(y, labels)
            close(found.widths, expected["widths"])
            close(found.mean, expected["mean"])
            assert found.neighbors.tolist() == expected["neighbor"]


def test_gap(case):
    for r in case.R["gap"]:
        box = "pca" if r["space"] == "scaledPCA" else "box"
        options = {"power": r["d_power"], "reference": box, "n_refs": r["B"], "rng": 0}
        found = fc.choose_k(case.x, "gap", k_max=8, **options)
        close(found.log_w, r["logW"])
        # Two independent estimates, so the bound is four standard errors of their difference.
        bound = 4 * np.array(r["SE_sim"]) * np.sqrt(2 / r["B"])
        assert (np.abs(found.expected_log_w - r["E_logW"]) < bound).all()
        np.testing.assert_allclose(found.errors, r["SE_sim"], rtol=0.3)


def test_kmeans_reaches_the_best_sum_of_squares(case):
    reached = [
        fc.kmeans(case.x, int(k), rng=seed).wss <= r["tot_withinss"] * (1 + 1e-9)
        for k, r in case.R["kmeans"].items()
        for seed in range(10)
    ]
    assert np.mean(reached) >= 0.9


def test_outliers(case):
    r = case.R["outliers"]
    found = fc.mahalanobis_outliers(case.x, r["alpha"])
    close(found.squared_distances, r["d2"])
    close(found.critical, r["critical"])
    assert (found.rank, (found.outliers + 1).tolist()) == (r["rank"], r["rows"])


def r_name(method, euclidean):
    if method in ("centroid", "median") and euclidean:
        return method + ".geometric"
    return "ward.D2" if method == "ward" else method


def test_compare_linkages(case):
    found = fc.compare_linkages(case.x)
    assert found.metrics == METRICS
    for (metric, method), value in found.to_frame().stack().items():
        r = case.R["hclust"][metric][r_name(method, metric == "euclidean")]
        close(value, r["cophenetic_correlation"])
        close(found.trees[metric, method][:, 2], r["height"])


def test_pca_effect(case):
    found = fc.pca_effect(case.table)
    assert found.n_components == case.R["pca"]["n_80_percent"]
    for method, effect in found.effects.items():
        r = case.R["comparison"][r_name(method, True)]
        close(effect.full_tree[:, 2], r["full"]["height"])
        close(effect.pca_tree[:, 2], r["pca"]["height"])
        close(effect.cophenetic_full, r["full"]["cophenetic_correlation"])
        close(effect.cophenetic_pca, r["pca"]["cophenetic_correlation"])
        close(effect.pca_vs_full_distances, r["pca_tree_vs_full_distances"])
        close(effect.tree_correlation, r["cor_cophenetic"])
        close(effect.bakers_gamma, r["bakers_gamma"]["merge_order"])
        close(effect.goodman_kruskal_gamma, r["goodman_kruskal"]["gamma"])
        close(effect.fowlkes_mallows, r["fowlkes_mallows"]["3"]["index"])


def test_dynamic_cut(case):
    Z = fc.linkage(case.x, "average")
    for expected in case.R["dynamic_cut"]:
        options = {"min_size": expected["min_cluster_size"], "deep_split": expected["deep_split"]}
        labels = fc.dynamic_cut(Z, case.x, pam=expected["pam_stage"], **options)
        assert labels.tolist() == expected["labels"], expected
