"""What is drawn is what was computed, under the right names."""

import numpy as np
import pytest
from matplotlib.cbook import boxplot_stats
from scipy.spatial.distance import braycurtis, pdist, squareform

import fastclust as fc
from fastclust import plot
from tests.plot.drawn import cells, names


def test_heatmap(table):
    ax = plot.heatmap(table)
    rows, columns = names(ax)
    scaled = (table - table.mean()) / table.std()
    np.testing.assert_allclose(cells(ax), scaled.loc[rows, columns])
    assert rows == list(table.index[fc.leaves_list(fc.linkage(scaled, "ward"))])


@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("metric", ["braycurtis", "JACCARD", "js", "canberra", braycurtis])
def test_a_heatmap_of_counts_has_the_tree_of_the_counts(table, metric, scale):
    counts = table.abs().round().assign(nowhere=0)
    ax = plot.heatmap(counts, metric=metric, scale=scale)
    rows, columns = names(ax)
    assert rows == list(counts.index[fc.leaves_list(fc.linkage(counts, "average", metric))])
    shown = ((counts - counts.mean()) / counts.std()).fillna(0) if scale else counts
    np.testing.assert_allclose(cells(ax), shown.loc[rows, columns], atol=1e-12)


@pytest.mark.parametrize("metric", ["cosine", "correlation", "manhattan"])
def test_other_metrics_get_the_values_shown(table, metric):
    Z = fc.linkage(fc.standardize(table), "average", metric)
    assert names(plot.heatmap(table, metric=metric))[0] == list(table.index[fc.leaves_list(Z)])


def test_a_constant_column_has_a_box_at_zero(table):
    box = plot.boxplots(table.assign(flat=7)).collections[0].get_paths()[-1]
    assert not box.vertices[:, 0].any()


def test_a_long_heatmap_averages_neighbours():
    values = np.arange(1200.0)[:, None] ** 2
    Z = fc.linkage(values)
    expected = values[fc.leaves_list(Z)].reshape(600, 2).mean(axis=1)
    np.testing.assert_allclose(cells(plot.heatmap(values, Z, scale=False))[:, 0], expected)


@pytest.mark.parametrize("factor", [1, 1e200])
@pytest.mark.parametrize("form", ["rows", "condensed", "square"])
def test_distance_matrix(table, form, factor):
    d = pdist(table, "cityblock")
    y = {"rows": table, "condensed": d, "square": squareform(d)}[form] * factor
    metric = "cityblock" if form == "rows" else "precomputed"
    ax = plot.distance_matrix(y, metric=metric, labels=table.index)
    expected = squareform(pdist(table.loc[names(ax)[0]], "cityblock")) * factor
    np.testing.assert_allclose(cells(ax), expected)


def test_a_tree_of_other_rows_is_refused(table):
    for draw in (plot.heatmap, plot.distance_matrix):
        with pytest.raises(ValueError, match="9 leaves, but the data has 50"):
            draw(table, fc.linkage(table[:9]))


def test_correlation_matrix(table):
    ax = plot.correlation_matrix(table)
    np.testing.assert_allclose(cells(ax), table.corr().loc[*names(ax)])
    assert len(ax.texts) == 64


def test_boxes_are_tukeys(table):
    ax, stats = plot.boxplots(table, scale=False), boxplot_stats(table.to_numpy())
    ends = np.array(ax.collections[1].get_segments())[..., 0].reshape(3, 8, 2)
    keys = ("whislo", "q1"), ("q3", "whishi"), ("med", "med")
    np.testing.assert_allclose(ends, [[[s[a], s[b]] for s in stats] for a, b in keys])
    fliers = np.concatenate([s["fliers"] for s in stats])
    assert len(fliers) and sorted(ax.lines[0].get_xdata()) == sorted(fliers)


def test_scree_marks_each_rule(table):
    fit = fc.pca(table, scale=True)
    ax = plot.scree(fit, threshold=0.95)
    np.testing.assert_allclose([bar.get_height() for bar in ax.patches], fit.explained_ratio)
    marks = [line.get_xdata()[0] for line in ax.lines if "keep" in line.get_label()]
    assert marks == [fit.choose(rule, 0.95) for rule in ("variance", "mean", "kaiser", "elbow")]
    assert not any("Kaiser" in line.get_label() for line in plot.scree(fc.pca(table)).lines)


def test_biplot(table):
    fit = fc.pca(table)
    ax = plot.biplot(fit, ["z"] * 10 + ["a"] * 40, components=(3, 1))
    np.testing.assert_allclose(ax.collections[0].get_offsets(), fit.scores[:, [2, 0]])
    assert [t.get_text() for t in ax.get_legend().get_texts()] == ["a (n = 40)", "z (n = 10)"]
    order = [table.columns.get_loc(text.get_text()) for text in ax.texts[:8]]
    arrows = ax.collections[1]
    stretch = np.column_stack((arrows.U, arrows.V)) / fit.loadings[order][:, [2, 0]]
    np.testing.assert_allclose(stretch, abs(stretch[0, 0]))
    with pytest.raises(ValueError, match="two components"):
        plot.biplot(fc.pca(table, n_components=1))


def test_silhouette_bars(table):
    result = fc.silhouette(table, np.arange(50) % 4)
    ax = plot.silhouette(result)
    bars = [path.vertices[1, 0] for path in ax.collections[0].get_paths()]
    np.testing.assert_allclose(bars, result.to_frame().width[names(ax)[0]])


@pytest.mark.parametrize("criterion", ["elbow", "silhouette", "gap"])
def test_k_curve_rings_the_choice(table, criterion):
    chosen = fc.choose_k(table, criterion, n_refs=3, rng=0)
    ring = plot.k_curve(chosen).lines[-1].get_xydata()
    assert ring.tolist() == [[chosen.k, chosen.scores[chosen.ks == chosen.k][0]]]


def test_bk_band(table):
    curve = fc.bk_curve(fc.linkage(table, "ward"), fc.linkage(table, "average"))
    ax = plot.bk_curve(curve)
    np.testing.assert_allclose(ax.lines[0].get_ydata(), curve.index)
    band = ax.collections[0].get_paths()[0].vertices
    top = [band[band[:, 0] == k, 1].max() for k in curve.k]
    np.testing.assert_allclose(top, curve.expected + 2 * np.sqrt(curve.variance))
