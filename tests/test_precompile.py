import subprocess
import sys

import pytest

from fastclust import precompile

AFTERWARDS = """
import numpy as np, fastclust
from fastclust._runtime import cache
cache.on_compile.append(print)
X = np.random.default_rng(5).normal(size=(4000, 6))
for rows in X[:70], X:
    for method in "single", "weighted", "median", "ward.D", "ward":
        Z = fastclust.linkage(rows, method)
    fastclust.silhouette(rows, fastclust.cutree(Z, 3))
    fastclust.cophenetic_correlation(Z, rows)
    fastclust.linkage(rows, "average", "cosine")
    fastclust.cluster(rows, threshold=0.2, metric="cosine").predict(X)
    fastclust.kmeans(fastclust.pca(rows).scores, 3)
"""


def test_a_new_process_then_compiles_nothing():
    precompile.main()
    assert subprocess.check_output([sys.executable, "-c", AFTERWARDS], text=True) == ""


def test_saving_nothing_is_an_error(monkeypatch, tmp_path):
    monkeypatch.setenv("FASTCLUST_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(precompile, "_steps", lambda metrics: [])
    with pytest.raises(ValueError, match="Nothing could be saved"):
        precompile.main()
