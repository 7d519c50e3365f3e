"""How results print, show in notebooks and convert to data frames."""

import dataclasses
import pickle
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import fastclust as fc
from tests.analysis import naive

X, LABELS = naive.blobs(3, 4)
ROWS, COLUMNS = [f"row {i}" for i in range(12)], ["size", "<b>&amp;", "$a$"]
FRAME = pd.DataFrame(X, index=ROWS, columns=COLUMNS)
RESULTS = {
    "pca": fc.pca,
    "outliers": fc.mahalanobis_outliers,
    "kmeans": lambda X: fc.kmeans(X, 3, rng=0),
    "silhouette": lambda X: fc.silhouette(X, LABELS),
    "elbow": lambda X: fc.choose_k(X, "elbow"),
    "gap": lambda X: fc.choose_k(X, "gap", n_refs=2, rng=0),
    "compare_linkages": fc.compare_linkages,
    "pca_effect": fc.pca_effect,
    "one_effect": lambda X: fc.pca_effect(X)["ward"],
    "bk_curve": lambda X: fc.bk_curve(fc.ward(X), fc.single(X)),
}


def cells(result):
    page = ElementTree.fromstring(result._repr_html_())
    return [[cell.text or "" for cell in row] for row in page.iter("tr")]


@pytest.mark.parametrize("name", RESULTS)
@pytest.mark.parametrize("table", [X, FRAME, pl.DataFrame(FRAME.to_dict("list"))], ids=type)
def test_text_html_and_frame_show_the_same_table(name, table):
    result = RESULTS[name](table)
    (head, *body), frame = cells(result), result.to_frame()
    assert head == [frame.index.name, *map(str, frame.columns)]
    assert [row[0] for row in body] == [*map(str, frame.index)]
    lines = repr(result).splitlines()[1:]
    assert [line.split() for line in lines] == [" ".join(row).split() for row in [head, *body]]
    assert len(set(map(len, lines))) == 1
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
    with pytest.raises(dataclasses.FrozenInstanceError):
        setattr(result, dataclasses.fields(result)[0].name, None)


def test_the_summary():
    assert repr(fc.pca([[-2, 0], [0, 0], [2, 0]]).summary()).splitlines() == [
        "PCA of 3 rows and 2 centred variables",
        "component    sdev  variance  explained_ratio  cumulative_ratio",
        "PC1        2.0000    4.0000           1.0000            1.0000",
        "PC2        0.0000    0.0000           0.0000            1.0000",
    ]


def test_very_small_and_large_numbers_stay_readable():
    assert cells(fc.pca([[-2e-9], [0], [2e-9]]))[1][1:3] == ["2.000e-09", "4.000e-18"]
    assert cells(fc.pca([[-2e9], [0], [2e9]]))[1][1:3] == ["2.000e+09", "4.000e+18"]


@pytest.mark.parametrize("name", ["outliers", "silhouette"])
@pytest.mark.parametrize("rows", [[f"<i>{i}&" for i in range(12)], 1e7 + np.arange(12)])
def test_row_names_are_shown_as_given(name, rows):
    result = RESULTS[name](FRAME.set_axis(rows))
    assert result.to_frame().index.tolist() == list(rows)
    assert [row[0] for row in cells(result)[1:]] == [*map(str, rows)]


@pytest.mark.parametrize("table", [FRAME, pl.DataFrame(FRAME.to_dict("list"))], ids=type)
def test_column_names_are_kept(table):
    assert fc.pca(table).to_frame("loadings").index.tolist() == COLUMNS
    assert cells(fc.kmeans(table, 3))[0] == ["cluster", "size", "wss", "mean size", *COLUMNS[1:]]


def test_scores_keep_their_rows():
    fit = fc.pca(FRAME)
    scores = fit.to_frame("scores")
    assert (scores.index.tolist(), scores.columns.tolist()) == (ROWS, ["PC1", "PC2", "PC3"])
    assert_array_equal(scores, fit.scores)


def test_users_text_is_neither_markup_nor_a_formula():
    labels = np.array(["<script>", "$x$", "a&b"])[LABELS]
    result = fc.silhouette(X, labels)
    assert [row[1] for row in cells(result)[1:]] == labels.tolist()
    assert "mathjax_ignore" in ElementTree.fromstring(result._repr_html_()).get("class")


def test_long_and_wide_tables_show_their_ends():
    fit = fc.kmeans(np.eye(50), 40, n_init=1, rng=0)
    shown = cells(fit)
    assert [row[0] for row in shown[8:]] == ["7", "...", "36", "37", "38", "39"]
    assert shown[0][-5:] == ["...", "46", "47", "48", "49"]
    assert fit.to_frame().shape == (40, 52)
