import numpy as np
import pandas as pd
import pytest

from fastclust.plot._canvas import without_pyplot


@pytest.fixture(autouse=True)
def detached_figures():
    with without_pyplot():
        yield


@pytest.fixture
def frame():
    """Fifty rows in three groups, with long names that are not valid mathtext."""
    rng = np.random.default_rng(0)
    values = rng.standard_t(3, (50, 8)) + 4 * rng.normal(size=(3, 8))[np.arange(50) % 3]
    rows = [f"{i} $^$ " + "Democratic Republic of Somewhere Far Away"[: 5 + i] for i in range(50)]
    return pd.DataFrame(values, rows, [f"$ per $_ head of variable {j}" for j in range(8)])


@pytest.fixture
def table(frame):
    return frame.set_axis([f"r{i}" for i in range(50)]).set_axis(list("abcdefgh"), axis=1)
