"""Names in a script that matplotlib's font lacks, with and without a font for it."""

import io
import warnings

import matplotlib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from matplotlib.figure import Figure

import fastclust as fc
from fastclust import plot
from fastclust.cli.commands import program

LETTERS = "北海"
TABLE = pd.DataFrame(
    np.random.default_rng(0).normal(size=(6, 3)),
    [f"北{i}" for i in range(6)],
    [f"海{i}" for i in range(3)],
)


def scipy_style(Z):
    fc.dendrogram(Z, labels=TABLE.index, ax=(ax := Figure().subplots()))
    return ax


PLOTS = {
    "dendrogram": lambda Z: plot.dendrogram(Z, labels=TABLE.index),
    "SciPy's dendrogram": scipy_style,
    "tanglegram": lambda Z: plot.tanglegram(Z, Z, labels=TABLE.index, titles=("海", "")),
    "heatmap": lambda Z: plot.heatmap(TABLE),
    "annotations": lambda Z: plot.heatmap(TABLE, row_annotations={"海": list(LETTERS * 3)}),
    "groups": lambda Z: plot.dendrogram(Z, groups=list(LETTERS * 3)),
    "ordination": lambda Z: plot.ordination(fc.pcoa(TABLE), groups=list(LETTERS * 3)),
    "distances": lambda Z: plot.distance_matrix(TABLE),
    "correlations": lambda Z: plot.correlation_matrix(TABLE),
    "boxplots": lambda Z: plot.boxplots(TABLE),
    "biplot": lambda Z: plot.biplot(fc.pca(TABLE), list(LETTERS * 3)),
    "silhouette": lambda Z: plot.silhouette(fc.silhouette(TABLE, list(LETTERS * 3))),
}


@pytest.fixture(autouse=True)
def installed(monkeypatch):
    """The machine's font files, which are none until a test adds one."""
    paths, known = [], font_manager.fontManager.ttflist
    shipped = [font for font in known if font.fname.startswith(matplotlib.get_data_path())]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", shipped)
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: paths)
    return paths


@pytest.fixture(scope="module")
def font(tmp_path_factory):
    """A font in which each of the letters is a triangle."""
    pen, builder = TTGlyphPen(None), FontBuilder(1000)
    pen.moveTo((0, 0))
    pen.lineTo((500, 800))
    pen.lineTo((1000, 0))
    pen.closePath()
    glyphs = dict.fromkeys([".notdef", "triangle"], pen.glyph())
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap(dict.fromkeys(map(ord, LETTERS), "triangle"))
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 0)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable(
        {"familyName": "Triangles", "styleName": "Medium", "psName": "Triangles"}
    )
    builder.setupOS2(usWeightClass=500)
    builder.setupPost()
    builder.save(path := str(tmp_path_factory.mktemp("fonts") / "triangles.ttf"))
    return path


def saved(name):
    """The picture as SVG, which names the font of each outline, and every warning."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure = PLOTS[name](fc.linkage(TABLE)).figure
        for kind in ("png", "pdf", "svg"):
            figure.savefig(buffer := io.BytesIO(), format=kind)
    return buffer.getvalue().decode(), [str(warning.message) for warning in caught]


@pytest.mark.parametrize("name", PLOTS)
def test_a_font_installed_after_matplotlibs_cache_is_used(name, installed, font, tmp_path, caplog):
    (tmp_path / "damaged.ttf").write_bytes(b"no font")
    installed += [font, str(tmp_path / "damaged.ttf")]
    before = list(matplotlib.rcParams["font.family"])
    svg, said = saved(name)
    assert "#Triangles-" in svg and "LastResort" not in svg
    assert not said and not caplog.records
    assert matplotlib.rcParams["font.family"] == before


@pytest.mark.parametrize("name", PLOTS)
def test_a_missing_font_is_one_warning(name):
    (said,) = saved(name)[1]
    assert "No installed font" in said and "U+" in said


@pytest.mark.parametrize("command", [["cluster", "--dendrogram", "t.png"], ["report"]])
def test_a_command_says_so_once(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.iloc[:, :1].to_csv("t.csv")
    result = CliRunner().invoke(program, [*command, "t.csv"])
    assert result.exit_code == 0
    assert result.stderr.count("Warning") == result.stderr.count("No installed font") == 1
