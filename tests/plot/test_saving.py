import numpy as np
import pytest
from matplotlib.layout_engine import ConstrainedLayoutEngine

import fastclust as fc
from fastclust import plot
from fastclust.plot._saving import to_svg

PLOTS = {
    "heatmap": plot.heatmap,
    "biplot": lambda X: plot.biplot(fc.pca(X)),
    "tanglegram": lambda X: plot.tanglegram(fc.single(X), fc.ward(X)),
}


@pytest.mark.parametrize("name", PLOTS)
def test_the_last_bits_of_the_layout_do_not_reach_the_svg(name, monkeypatch):
    X, solve = np.random.default_rng(0).normal(size=(8, 3)), ConstrainedLayoutEngine.execute
    expected = to_svg(lambda: PLOTS[name](X))

    def solve_with_other_rounding(engine, figure):
        solve(engine, figure)
        for ax in figure.axes:
            ax.set_position(np.multiply(ax.get_position(original=True).bounds, 1 + 1e-15))

    monkeypatch.setattr(ConstrainedLayoutEngine, "execute", solve_with_other_rounding)
    assert to_svg(lambda: PLOTS[name](X)) == expected
