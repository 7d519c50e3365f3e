import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy.cluster import hierarchy

import fastclust
from fastclust.reference.strategies import random_tree, trees
from tests.tree.strategies import chain, thresholds

sorts = st.sampled_from([False, True, "ascending", "descending"])
ORIENTATIONS = ["top", "bottom", "left", "right"]


@settings(max_examples=600)
@given(trees(), st.data())
def test_result_is_scipys(Z, data):
    options = {
        "p": st.integers(-1, 6) | st.integers(0, len(Z) + 2),
        "truncate_mode": st.sampled_from([None, "none", "lastp", "level", "mtica"]),
        "color_threshold": st.sampled_from([None, "default", 0, -np.inf]) | thresholds(Z[:, 2]),
        "labels": st.sampled_from([None, [f"leaf {i}" for i in range(len(Z) + 1)]]),
        "count_sort": sorts,
        "distance_sort": sorts,
        "show_leaf_counts": st.booleans(),
        "no_labels": st.booleans(),
        "leaf_label_func": st.sampled_from([None, None, hex]),
        "link_color_func": st.sampled_from([None, None, lambda node: f"C{node}"]),
        "above_threshold_color": st.sampled_from(["C0", "grey"]),
    }
    chosen = data.draw(st.fixed_dictionaries(options))
    ours = fastclust.dendrogram(Z, no_plot=True, **chosen)
    assert list(ours.items()) == list(hierarchy.dendrogram(Z, no_plot=True, **chosen).items())
    assert all(type(leaf) is int for leaf in ours["leaves"])


def test_palette_cycles_and_resets():
    Z = random_tree(np.random.default_rng(0), 80, "sorted")
    before = fastclust.dendrogram(Z, no_plot=True)
    try:
        for library in (fastclust, hierarchy):
            library.set_link_color_palette(["r", "g"])
        ours = fastclust.dendrogram(Z, no_plot=True)
        assert ours == hierarchy.dendrogram(Z, no_plot=True)
        assert set(ours["color_list"]) == {"r", "g", "C0"}
    finally:
        for library in (fastclust, hierarchy):
            library.set_link_color_palette(None)
    assert fastclust.dendrogram(Z, no_plot=True) == before


@pytest.mark.parametrize(
    ("palette", "error"), [("rg", TypeError), ([1], TypeError), ([], ValueError)]
)
def test_bad_palette(palette, error):
    with pytest.raises(error, match="palette"):
        fastclust.set_link_color_palette(palette)


def pixels(library, Z, **options):
    figure = plt.figure(figsize=(4, 4))
    library.dendrogram(Z, **options)
    figure.canvas.draw()
    image = np.array(figure.canvas.buffer_rgba())
    plt.close(figure)
    return image


@pytest.mark.parametrize("orientation", ORIENTATIONS)
@pytest.mark.parametrize(
    "options",
    [
        {"p": 25, "truncate_mode": "lastp", "count_sort": True},
        {"p": 2, "truncate_mode": "level", "leaf_rotation": 30, "leaf_font_size": 7},
        {"no_labels": True},
    ],
)
def test_picture_is_scipys(orientation, options):
    Z = hierarchy.ward(np.random.default_rng(1).normal(size=(45, 2)))
    options = {**options, "orientation": orientation}
    np.testing.assert_array_equal(pixels(fastclust, Z, **options), pixels(hierarchy, Z, **options))


def drawn(library, Z, **options):
    ax = Figure().subplots()
    library.dendrogram(Z, ax=ax, **options)
    return ax


@pytest.mark.parametrize("n", [20, 21, 30, 31, 40, 41, 50, 51, 85, 86])
def test_label_style_follows_the_number_of_leaves(n):
    ours, theirs = (
        [(t.get_text(), t.get_size(), t.get_rotation()) for t in ax.get_xticklabels()]
        for ax in (drawn(fastclust, chain(n)), drawn(hierarchy, chain(n)))
    )
    assert ours == theirs


@settings(max_examples=20)
@given(trees(), st.integers(1, 8), st.sampled_from(ORIENTATIONS), sorts)
def test_contracted_merges_are_marked_where_scipy_marks_them(Z, p, orientation, count_sort):
    Z = Z + np.array([0, 0, 1, 0])
    options = {"p": p, "orientation": orientation, "count_sort": count_sort}
    options |= {"truncate_mode": "lastp", "show_contracted": True}
    ours = drawn(fastclust, Z, **options).collections[-1].get_offsets()
    theirs = [tuple(mark.center) for mark in drawn(hierarchy, Z, **options).patches]
    assert sorted(map(tuple, ours)) == sorted(theirs)


@pytest.mark.parametrize("orientation", ["top", "left"])
def test_many_labels_are_thinned_until_zoomed(orientation):
    ax = drawn(fastclust, chain(3000), orientation=orientation)
    axis, zoom = (ax.xaxis, ax.set_xlim) if orientation == "top" else (ax.yaxis, ax.set_ylim)
    texts = [label.get_text() for label in axis.get_ticklabels()]
    assert 20 < len(texts) < 100
    assert texts == [str(int(place // 10)) for place in axis.get_ticklocs()]
    zoom(20_000, 20_300)
    assert [label.get_text() for label in axis.get_ticklabels()] == [
        str(leaf) for leaf in range(2000, 2030)
    ]


def test_dollar_signs_are_not_mathematics():
    labels = [r"$\nonsense{$", "$5 to $6", "plain"]
    ax = Figure().subplots()
    assert fastclust.dendrogram(chain(3), labels=labels, ax=ax)["ivl"] == labels
    ax.figure.draw_without_rendering()
    assert ax.get_xticklabels()[1].get_text() == r"\$5 to \$6"


@pytest.mark.filterwarnings("error")
def test_equal_rows_need_no_recursion():
    ax = drawn(fastclust, fastclust.linkage(np.ones((1100, 2))))
    assert sum(len(lines.get_segments()) for lines in ax.collections) == 1099


def test_arguments_that_scipy_trips_over():
    Z = chain(4)
    full = fastclust.dendrogram(Z, no_plot=True)
    assert fastclust.dendrogram(Z, no_plot=True, get_leaves=False) == {**full, "leaves": None}
    assert fastclust.dendrogram(Z, np.int64(2), "lastp", no_plot=True)["ivl"] == ["(3)", "3"]
    labels = pd.Series(list("abcd"), index=[3, 2, 1, 0])
    assert fastclust.dendrogram(Z, labels=labels, no_plot=True)["ivl"] == list("abcd")


def test_layout_imports_neither_matplotlib_nor_scipys_hierarchy():
    code = (
        "import sys; sys.modules['matplotlib'] = sys.modules['scipy.cluster'] = None\n"
        "import fastclust; Z = [[0, 1, 1, 2]]\n"
        "print(fastclust.dendrogram(Z, no_plot=True)['leaves']); fastclust.dendrogram(Z)"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert run.stdout == "[0, 1]\n"
    assert "ImportError: This needs matplotlib" in run.stderr
