"""Reading back what a figure shows."""

import itertools

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.legend import Legend


def drawn_texts(figure):
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    renderer, texts = canvas.get_renderer(), []
    renderer.draw_text = lambda gc, x, y, s, *args, mtext=None, **kw: texts.append((s, mtext))
    figure.draw(renderer)
    return [(s, text.get_window_extent(renderer)) for s, text in texts]


def assert_legible(figure):
    texts = drawn_texts(figure)
    for s, box in texts:
        assert (box.min >= -0.5).all() and (box.max <= figure.bbox.max + 0.5).all(), s
    for (a, one), (b, two) in itertools.combinations(texts, 2):
        assert not one.padded(-0.25).overlaps(two.padded(-0.25)), (a, b)
    return [s for s, _ in texts]


def names(ax):
    return [[t.get_text() for t in axis.get_ticklabels()] for axis in (ax.yaxis, ax.xaxis)]


def cells(ax):
    return np.asarray(ax.images[0].get_array())


def legends(figure):
    """For each legend of patches that is not an axes' own: its colours, by their names."""
    return [
        {patch.get_label(): patch.get_facecolor() for patch in legend.legend_handles}
        for ax in figure.axes
        for legend in ax.artists
        if isinstance(legend, Legend)
    ]
