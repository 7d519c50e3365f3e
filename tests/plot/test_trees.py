import numpy as np
import pytest
from matplotlib.colors import to_hex
from scipy.cluster import hierarchy

import fastclust as fc
from fastclust import plot
from fastclust.plot._canvas import FAINT, PALETTE

REVERSED = [[0, 1, 10, 2], [2, 3, 9, 3]]


def chain(n):
    joined = np.r_[0, np.arange(n, 2 * n - 2)]
    return np.column_stack((joined, np.arange(1, n), np.arange(1.0, n), np.arange(2, n + 1)))


def balanced(n):
    return np.column_stack((np.arange(2 * n - 2).reshape(-1, 2), np.arange(1.0, n), np.ones(n - 1)))


@pytest.mark.parametrize("method", ["ward", "single", "centroid", "median"])
def test_branches_lie_where_scipy_puts_them(frame, method):
    Z = fc.linkage(frame, method)
    assert fc.is_monotonic(Z) == (method in ("ward", "single"))
    theirs = hierarchy.dendrogram(Z, no_plot=True)
    x, y = (np.array(theirs["icoord"]) - 5) / 10, np.array(theirs["dcoord"])
    expected = [(x[i, a], y[i, a], y[i, 1], x[i].mean()) for i in range(49) for a in (0, 3)]
    ax = plot.dendrogram(Z)
    found = [(*s[0], s[1, 1], s[2, 0]) for s in ax.collections[0].get_segments()]
    np.testing.assert_allclose(sorted(found), sorted(expected))
    assert [int(label.get_text()) for label in ax.get_xticklabels()] == theirs["leaves"]


@pytest.mark.parametrize("k", [2, 3, 9])
def test_colours_and_line_follow_cutree(frame, k):
    Z = fc.linkage(frame, "average")
    ax, labels = plot.dendrogram(Z, k=k), fc.cutree(Z, k)
    lines, order = ax.collections[0], fc.leaves_list(Z)
    drawn = zip(lines.get_segments(), lines.get_colors())
    stems = {order[int(s[0, 0])]: to_hex(colour).upper() for s, colour in drawn if s[0, 1] == 0}
    assert stems == {leaf: PALETTE[label - 1] for leaf, label in enumerate(labels)}
    assert (fc.cutree(Z, h=ax.lines[0].get_ydata()[0]) == labels).all()


def test_no_line_where_no_height_gives_the_cut():
    ax = plot.dendrogram(REVERSED, k=2)
    assert not ax.lines and ax.get_ylim()[1] > 10
    assert len(plot.dendrogram(REVERSED, height=9.5).get_legend().get_texts()) == 3


@pytest.mark.parametrize("build", [chain, balanced])
def test_large_trees_collapse(build):
    ax = plot.dendrogram(build(100_000), k=3)
    assert sum(len(c.get_paths()) for c in ax.collections) < 12_000
    corners = np.concatenate([p.vertices for c in ax.collections for p in c.get_paths()])
    assert corners.min(axis=0).tolist() == [0, 0]
    assert corners.max(axis=0) == pytest.approx([99_999, 99_999], rel=1e-3)


def test_tanglegram_colours_only_the_subtrees_that_match():
    first = [[0, 1, 1, 2], [2, 3, 2, 2], [4, 6, 3, 3], [5, 7, 4, 3], [8, 9, 5, 6]]
    second = [[1, 0, 1, 2], [2, 5, 2, 2], [6, 4, 3, 3], [3, 7, 4, 3], [9, 8, 5, 6]]
    ax = plot.tanglegram(first, second)
    left, right = ([int(t.get_text()) for t in a.get_yticklabels()] for a in ax.figure.axes[1:])
    links = ax.collections[0]
    assert len(links.get_segments()) == 6
    for ((_, a), (_, b)), colour in zip(links.get_segments(), links.get_colors()):
        assert left[int(a)] == right[int(b)]
        assert (to_hex(colour).upper() != FAINT) == (left[int(a)] in (0, 1, 4))
    assert f"gamma {fc.bakers_gamma(first, second):.3f}" in ax.get_title()


def test_tanglegram_matches_by_name_and_untangles(frame):
    shuffled = frame.sample(frac=1, random_state=0)
    pair, names = [fc.linkage(X, "ward") for X in (frame, shuffled)], (frame.index, shuffled.index)
    assert "Entanglement 0.000" in plot.tanglegram(*pair, labels=names).get_title()
    tangled = plot.tanglegram(*pair, labels=names, untangle=False).get_title()
    assert f"Entanglement {fc.entanglement(*pair, labels=names):.3f}" in tangled


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": ["a"]}, "1 names, but 3"),
        ({"k": 2, "height": 1}, "not both"),
        ({"k": 4}, "between 1 and 3"),
        ({"orientation": "up"}, "orientation"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        plot.dendrogram(REVERSED, **options)
