"""The heat map's trees, colours, gaps and annotations."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

import fastclust as fc
from fastclust import plot
from tests.plot.drawn import assert_legible, cells, legends, names


def colours_at(ax, points):
    """The pixels at these points of the axes."""
    (canvas := FigureCanvasAgg(ax.figure)).draw()
    x, y = ax.transData.transform(points).astype(int).T
    return np.asarray(canvas.buffer_rgba())[-1 - y, x] / 255


def strips(ax):
    return [a for a in ax.figure.axes if a.images and a is not ax]


def limits(ax):
    return ax.images[0].norm.vmin, ax.images[0].norm.vmax


def z_scores(table):
    return (table - table.mean()) / table.std()


def test_without_trees_the_table_keeps_its_order(table):
    ax = plot.heatmap(table, False, column_tree=False, scale=None)
    assert names(ax) == [list(table.index), list(table.columns)]
    np.testing.assert_array_equal(cells(ax), table)
    assert not any(a.collections for a in ax.figure.axes)


def test_rows_are_scaled_for_the_cells_and_for_both_trees(table):
    ax = plot.heatmap(table, scale="row", column_method="complete", column_metric="cosine")
    scaled, (rows, columns) = z_scores(table.T).T, names(ax)
    np.testing.assert_allclose(cells(ax), scaled.loc[rows, columns])
    assert rows == list(table.index[fc.leaves_list(fc.linkage(scaled, "ward"))])
    across = fc.linkage(scaled.T, "complete", "cosine")
    assert columns == list(table.columns[fc.leaves_list(across)])


def test_columns_take_a_tree_or_a_metric_of_counts(table):
    counts = table.abs().round()
    Z = fc.linkage(counts.T, "average", "braycurtis")
    for how in {"column_tree": Z}, {"column_metric": "braycurtis"}:
        assert names(plot.heatmap(counts, **how))[1] == list(table.columns[fc.leaves_list(Z)])


def test_missing_cells_have_their_colour_and_pairwise_trees(table):
    table.iloc[3, 2] = np.nan
    ax = plot.heatmap(table, missing_color="lime")
    (rows, columns), Z = names(ax), fc.linkage(z_scores(table), "ward", missing="pairwise")
    assert rows == list(table.index[fc.leaves_list(Z)])
    assert colours_at(ax, [(columns.index("c"), rows.index("r3"))]).tolist() == [[0, 1, 0, 1]]
    assert legends(ax.figure) == [{"Missing": to_rgba("lime")}]
    with pytest.raises(ValueError, match="finite"):
        plot.heatmap(table, missing="raise")


def test_gaps_part_the_clusters_in_every_panel(table):
    Z = fc.linkage(table, "ward")
    ax = plot.heatmap(table, Z, k=3, column_k=2, row_annotations={"x": table.a})
    ax.set_facecolor("lime")
    y, x, order = ax.get_yticks(), ax.get_xticks(), fc.leaves_list(Z)
    parted = ~np.isclose(np.diff(y), 1)
    assert parted.tolist() == (np.diff(fc.cutree(Z, 3)[order]) != 0).tolist()
    assert (~np.isclose(np.diff(x), 1)).sum() == 1
    image, centres = ax.images[0], np.dstack(np.meshgrid(x, y)).reshape(-1, 2)
    expected = image.to_rgba(z_scores(table).loc[*names(ax)].to_numpy()).reshape(-1, 4)
    np.testing.assert_allclose(colours_at(ax, centres), expected, atol=0.01)
    gaps = [(0, middle) for middle in (y[:-1] + y[1:])[parted] / 2]
    assert colours_at(ax, gaps).tolist() == [[0, 1, 0, 1]] * 2
    assert (colours_at(strips(ax)[0], gaps) == 1).all()
    tree = ax.figure.axes[1]
    ends = np.array(tree.collections[0].get_segments())[:, 0]
    np.testing.assert_allclose(np.sort(ends[ends[:, 0] == 0, 1]), y)
    assert tree.get_ylim() == strips(ax)[0].get_ylim() == ax.get_ylim()
    ax.set_ylim(10, 2)
    assert tree.get_ylim() == strips(ax)[0].get_ylim() == (10, 2)


def test_no_band_mixes_two_clusters_or_hides_a_missing_stretch():
    values = np.repeat([1.0, 100.0], [7, 2993])[None] + np.zeros((2, 1))
    values[1, 2000:] = np.nan
    Z = fc.linkage(values[:1].T + 1e-6 * np.arange(3000)[:, None])
    ax = plot.heatmap(values, False, column_tree=Z, column_k=2, scale=False)
    shown = ax.images[0].get_array()
    assert set(shown.compressed()) == {1, 100}
    assert shown.mask[1].mean() == pytest.approx(1 / 3, abs=0.01)
    assert ax.get_xlabel() == "3,000 columns, averaged in 601 bands"


@pytest.mark.parametrize(
    ("low", "how", "expected", "cmap"),
    [
        (-2, {}, (-4, 4), "RdBu_r"),
        (1, {}, (1, 4), "viridis"),
        (1, {"center": 2}, (0, 4), "RdBu_r"),
        (-2, {"vmax": 1}, (-1, 1), "RdBu_r"),
        (-2, {"vmin": 0}, (0, 4), "viridis"),
        (1, {"vmin": 5}, (5, 10), "viridis"),
        (-2, {"vmin": -1, "vmax": 3, "cmap": "PuOr"}, (-1, 3), "PuOr"),
    ],
)
def test_colour_limits(low, how, expected, cmap):
    ax = plot.heatmap([[low, 3], [4, 2]], scale=False, **how)
    assert limits(ax) == expected and ax.images[0].cmap.name == cmap
    if cmap != "viridis":
        assert ax.images[0].norm(how.get("center", 0)) == 0.5


def test_one_extreme_cell_does_not_bleach_the_rest(table):
    table.iloc[0, 0] = 1e6
    ax = plot.heatmap(table, scale=False)
    assert limits(ax)[1] < 40 and ax.images[0].colorbar.extend == "max"
    assert limits(plot.heatmap(table)) == (-3, 3)


SITES = ["b", "a", None, "c", "a"] * 10


@pytest.mark.parametrize("form", ["dict", "series", "pandas", "polars", "polars categories"])
def test_categories_are_painted_as_their_legend_says(table, form):
    shuffled = pd.Series(SITES, table.index, name="Site").sample(frac=1, random_state=0)
    given = {
        "dict": {"Site": SITES},
        "series": shuffled,
        "pandas": shuffled.astype("string").to_frame(),
        "polars": pl.DataFrame({"Site": SITES}),
        "polars categories": pl.Series("Site", SITES, pl.Categorical),
    }[form]
    ax = plot.heatmap(table, row_annotations=given)
    (legend,) = legends(ax.figure)
    assert list(legend) == ["a", "b", "c", "Missing"] and len(set(legend.values())) == 4
    expected = [legend[SITES[table.index.get_loc(row)] or "Missing"] for row in names(ax)[0]]
    drawn = colours_at(strips(ax)[0], [(0, y) for y in ax.get_yticks()])
    np.testing.assert_allclose(drawn, expected, atol=0.01)


def test_numbers_get_a_bar_and_codes_a_legend(table):
    age = pd.Series([30, 20, 80, 41, 52, 63, 74, None], table.columns, dtype="Int64")
    dose = pd.Categorical(["low", "high"] * 4, ["low", "none", "high"])
    notes = {"Age": age[::-1], "Batch": [1, 2] * 4, "Dose": dose, "Ill": [True, False] * 4}
    ax = plot.heatmap(table, column_annotations=notes)
    found = [list(legend) for legend in legends(ax.figure)]
    assert found == [["Missing"], ["1", "2"], ["low", "high"], ["False", "True"]]
    assert ax.figure.axes[-1].child_axes[1].get_ylim() == (20, 80)
    darkness = -pd.Series(cells(strips(ax)[0])[0, :, :3].sum(axis=1), names(ax)[1]).drop("h")
    assert list(darkness.sort_values().index) == list(age.dropna().sort_values().index)


def test_the_rarest_of_many_levels_are_pooled(table):
    levels = [*range(30), *range(5, 24), 23]
    ax = plot.heatmap(table, row_annotations={"Site": [f"s{i}" for i in levels]})
    assert list(legends(ax.figure)[0]) == [*(f"s{i}" for i in range(5, 24)), "11 others"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [4, 50])
@pytest.mark.parametrize("size", [None, (16, 11)])
def test_a_crowded_key_overlaps_nothing(frame, rows, size):
    frame = frame[:rows].copy()
    frame.iloc[1, 1] = np.nan
    notes = {f"$^$ long annotation {j}": frame.index.str[: 9 * j + 1] for j in range(3)}
    notes |= {"tiny": frame.iloc[:, 1] * 1e-9, "huge": frame.iloc[:, 2].abs() * 1e9}
    across = {"KIND": list("abababab"), "p": np.linspace(0, 1, 8)}
    ax = size and Figure(figsize=size, layout="constrained").subplots()
    ax = plot.heatmap(frame, k=3, row_annotations=notes, column_annotations=across, ax=ax)
    texts = assert_legible(ax.figure)
    assert texts.count("$^$ long annotation 2") == texts.count("KIND") == 2


def test_small_tables_are_vectors_and_large_ones_pixels():
    for n, images in (30, 0), (1000, 1):
        ax = plot.heatmap(np.random.default_rng(0).normal(size=(n, 10)))
        ax.images[0].colorbar.solids.set_rasterized(False)
        ax.figure.savefig(svg := io.StringIO(), format="svg")
        assert svg.getvalue().count("<image") == images


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ({"scale": "rows"}, "scale must be"),
        ({"missing": "drop"}, "missing must be"),
        ({"Z": False, "k": 2}, "rows have no tree"),
        ({"column_tree": False, "column_k": 2}, "columns have no tree"),
        ({"column_k": 9}, "column_k"),
        ({"column_tree": [[0, 1, 1, 2]]}, "2 leaves, but the data has 8 columns"),
        ({"column_method": "ward", "column_metric": "cosine"}, "tree of the columns"),
        ({"vmin": 1, "vmax": 1}, "vmin must be less than vmax"),
        ({"center": 2, "vmax": 1}, "center must be less than vmax"),
        ({"vmax": np.nan}, "vmax must be a finite number"),
        ({"cmap": "no such"}, "no such"),
        ({"missing_color": "no such"}, "missing_color must be a colour"),
        ({"row_annotations": SITES}, "a Series or a dict"),
        ({"row_annotations": {"x": "abc"}}, "must be a sequence"),
        ({"column_annotations": {"x": SITES}}, r"column_annotations\['x'\] has 50 values, but 8"),
        ({"row_annotations": {"x": [np.inf] * 50}}, "infinite"),
    ],
)
def test_bad_arguments(table, how, message):
    with pytest.raises(ValueError, match=message):
        plot.heatmap(table, **how)
