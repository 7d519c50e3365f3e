"""Known groups and support values, on trees and on principal coordinates."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgba_array

import fastclust as fc
from fastclust import plot
from fastclust.plot._canvas import PALETTE
from tests.plot.drawn import assert_legible, cells, legends

ORIENTATIONS = "top", "left", "right"


@pytest.mark.parametrize("orientation", ORIENTATIONS)
def test_support_is_written_at_its_merge(orientation):
    Z = np.array([[0, 1, 1, 2], [2, 3, 2, 2], [5, 6, 3, 4], [4, 7, 4, 5]])
    ax = plot.dendrogram(Z, support=[0.949, 0.95, 0.29, 1], orientation=orientation)
    FigureCanvasAgg(ax.figure).draw()
    turn = slice(None, None, 1 if orientation == "top" else -1)
    merges = {"94": (1.5, 1), "95": (3.5, 2), "29": (2.5, 3)}
    assert {text.get_text() for text in ax.texts if text.get_visible()} == set(merges)
    for text in ax.texts:
        at = ax.transData.transform(merges[text.get_text()][turn])
        assert text.get_window_extent().padded(5).contains(*at)
        assert (text.get_fontweight() == "bold") == (text.get_text() == "95")
    assert ax.lines[0].get_xydata().tolist() == [list(merges["95"][turn])]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("orientation", ORIENTATIONS)
def test_the_strip_follows_the_leaves_and_nothing_overlaps(frame, orientation):
    Z, sites = fc.ward(frame), pd.Series(frame.index.str[:1] + " $^$ site", frame.index)
    how = {"labels": frame.index, "support": np.linspace(0.5, 1, 49), "orientation": orientation}
    ax = plot.dendrogram(Z, k=3, groups=sites[::-1], **how)
    legend = {text.replace("\\", ""): colour for text, colour in legends(ax.figure)[0].items()}
    expected = [legend[site] for site in sites.iloc[fc.leaves_list(Z)]]
    np.testing.assert_allclose(cells(ax).reshape(-1, 4), expected)
    assert sum(text.isdigit() and int(text) >= 50 for text in assert_legible(ax.figure)) > 20


def test_bad_support_and_groups(table):
    with pytest.raises(ValueError, match="49 values from 0 to 1"):
        plot.dendrogram(fc.ward(table), support=np.full(49, 95))
    with pytest.raises(ValueError, match="groups has 2 values, but 50"):
        plot.dendrogram(fc.ward(table), groups=["a", "b"])


def test_ordination_has_a_colour_for_each_cluster_and_a_shape_for_each_group(table):
    fit, clusters = fc.pcoa(table, "manhattan", n_components=3), np.arange(50) % 3 + 1
    groups = pd.Series(["b"] * 20 + ["a"] * 29 + [None], table.index)
    ax = plot.ordination(fit, clusters, groups=groups[::-1], components=(3, 1))
    members = groups == "a", groups == "b", groups.isna()
    for points, rows in zip(ax.collections, members):
        np.testing.assert_allclose(points.get_offsets(), fit.scores[rows][:, [2, 0]])
        expected = to_rgba_array(PALETTE)[clusters[rows] - 1]
        np.testing.assert_allclose(points.get_facecolors(), expected)
    assert len({len(points.get_paths()[0]) for points in ax.collections[:3]}) == 3
    assert ax.get_xlabel() == f"PCo3 ({fit.explained_ratio[2]:.1%})"
    assert {"a", "b", "Missing", "r0", "Cluster 3 (n = 16)"} <= set(assert_legible(ax.figure))


def test_ordination_notes_negative_eigenvalues(table):
    star = [1, 1, 0.5, 1, 0.5, 0.5]  # its eigenvalues are 1/2, 1/2, 0 and -1/16
    assert "12.5% of the first" in plot.ordination(fc.pcoa(star)).texts[0].get_text()
    assert not plot.ordination(fc.pcoa(table.to_numpy())).texts


def test_bad_ordinations(table):
    with pytest.raises(ValueError, match="two components"):
        plot.ordination(fc.pcoa(table, n_components=1))
    with pytest.raises(ValueError, match="A component"):
        plot.ordination(fc.pcoa(table), components=(1, 3))
    with pytest.raises(ValueError, match="two numbers"):
        plot.ordination(fc.pcoa(table), components=(1,))
    with pytest.raises(ValueError, match="biplot"):
        plot.ordination(fc.pca(table))
