"""No text covers other text or leaves the figure, judged by what the renderer is asked to draw."""

import contextvars

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import fastclust as fc
from fastclust import plot
from fastclust.plot._names import plain
from tests.plot.drawn import assert_legible


def trees(X):
    return fc.linkage(X, "ward"), fc.linkage(X, "centroid")


def clusters(X):
    return fc.cutree(trees(X)[0], 3)


def tree_plot(orientation):
    return lambda X, **kw: plot.dendrogram(
        trees(X)[1] * [1, 1, 1e9, 1], k=8, labels=X.index, orientation=orientation, **kw
    )


# Each plot, and how many times it writes every row's name.
PLOTS = {
    "top": (tree_plot("top"), 1),
    "left": (tree_plot("left"), 1),
    "right": (tree_plot("right"), 1),
    "tanglegram": (lambda X, **kw: plot.tanglegram(*trees(X), labels=X.index, **kw), 2),
    "heatmap": (plot.heatmap, 1),
    "distances": (plot.distance_matrix, 2),
    "silhouette": (lambda X, **kw: plot.silhouette(fc.silhouette(X, clusters(X)), **kw), 1),
    "correlations": (plot.correlation_matrix, 0),
    "boxplots": (plot.boxplots, 0),
    "scree": (lambda X, **kw: plot.scree(fc.pca(X, scale=True), **kw), 0),
    "biplot": (lambda X, **kw: plot.biplot(fc.pca(X), clusters(X), **kw), 0),
    "gap": (lambda X, **kw: plot.k_curve(fc.choose_k(X, "gap", n_refs=3, rng=0), **kw), 0),
    "bk": (lambda X, **kw: plot.bk_curve(fc.bk_curve(*trees(X)), **kw), 0),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", PLOTS)
def test_long_names_neither_overlap_nor_clip(frame, name):
    draw, times = PLOTS[name]
    texts = assert_legible(draw(frame).figure)
    assert len(texts) > 5
    if times:
        assert {texts.count(plain(row).replace(r"\$", "$")) for row in frame.index} == {times}


@pytest.mark.parametrize("name", PLOTS)
def test_draws_in_the_axes_given(frame, name):
    other, ax = Figure(figsize=(16, 6)).subplots(1, 2)
    assert PLOTS[name][0](frame[:12], ax=ax) is ax
    assert ax.has_data() and not other.has_data()
    assert all(a.get_position().x0 > 0.5 for a in ax.figure.axes if a is not other)


def test_small_axes_thin_the_names_and_zooming_restores_them(frame):
    ax = Figure(figsize=(3, 4), layout="constrained").subplots()
    plot.dendrogram(trees(frame)[0], labels=[f"row {i}" for i in range(50)], ax=ax)
    assert 10 < sum(s.startswith("row") for s in assert_legible(ax.figure)) < 50
    ax.set_xlim(9.5, 19.5)
    assert sum(s.startswith("row") for s in assert_legible(ax.figure)) == 10


def test_names_stay_text():
    names = ["$x^2$", r"\$5 or $6", "_hidden", "two\nlines\x00"]
    ax = plot.dendrogram(fc.linkage(np.arange(4.0)[:, None] ** 2), labels=names)
    assert {*names[:3], "two lines"} <= set(assert_legible(ax.figure))


def test_boxplots_name_the_outliers_and_no_other_row(frame):
    frame = frame.set_axis([f"row {i}" for i in range(50)])
    frame[:] = np.linspace(0, 1, 50)[:, None]
    frame.iloc[7, 0], frame.iloc[8, 0], frame.iloc[30, 5] = 9, 9, -5
    texts = assert_legible(plot.boxplots(frame).figure)
    assert sorted(s for s in texts if s.startswith("row")) == ["row 30", "row 7", "row 8"]


def test_a_new_figure_belongs_to_pyplot():
    pyplot.switch_backend("agg")
    ax = contextvars.Context().run(plot.dendrogram, [[0, 1, 1, 2]])
    assert pyplot.gcf() is ax.figure
    pyplot.close(ax.figure)
