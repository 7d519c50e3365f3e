"""Generated tables of the kinds that scientists bring, each with three groups that take turns."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform

TISSUES = ["liver", "lung", "skin"] * 4
HABITATS = ["bog", "heath", "wood"] * 10


def expression():
    """Genes in rows, with gaps."""
    rng = np.random.default_rng(0)
    values = np.tile(2 * rng.normal(size=(90, 3)), 4) + rng.normal(8, 1, (90, 12))
    values[rng.random(values.shape) < 0.03] = np.nan
    genes = pd.Index([f"gene{i}" for i in range(90)], name="gene")
    return pd.DataFrame(values.round(3), genes, [f"S{i:02}" for i in range(12)])


def save_expression(path):
    """With a row of tissues below the header."""
    header, *rows = expression().to_csv(sep="\t").splitlines()
    Path(path).write_text("\n".join([header, "\t".join(["tissue", *TISSUES]), *rows]) + "\n")


def species():
    means = 12 * np.repeat(np.eye(3), 4, axis=1) + 0.7
    counts = np.random.default_rng(0).poisson(means[np.arange(30) % 3])
    plots = pd.Index([f"plot {chr(65 + i % 26) * (1 + i // 26)}" for i in range(30)], name="plot")
    return pd.DataFrame(counts, plots).add_prefix("sp")


def save_distances(path, **more):
    names = species().index
    pd.DataFrame(squareform(pdist(species(), "braycurtis")), names, names).assign(**more).to_csv(
        path
    )
