"""The dynamic cut, the bootstrap and principal coordinates, against R.

python -m benchmarks.science [cut] [support] [axes]

It needs Rscript, with the packages dynamicTreeCut and pvclust.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import fastclust

from .case import limited
from .data import table
from .embeddings import best_of, report
from .machine import describe
from .processes import one_call


def in_r(X, before, call, result):
    """The seconds that R takes for `call`, whose value is r, and the numbers of `result`."""
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(file := Path(folder, "x.txt"), X)
        script = (
            f"x <- as.matrix(read.table('{file}', na.strings = 'nan')); {before}; "
            f"t <- system.time(r <- {call}); cat(format(c(t[['elapsed']], {result}), digits = 15))"
        )
        seconds, *values = map(float, subprocess.check_output(["Rscript", "-e", script]).split())
    return np.array(values), seconds


def cut():
    for kind in "blobs", "gaussian":
        X = table(kind, 5000, 10)
        before = "d <- dist(x); h <- hclust(d, 'average'); m <- as.matrix(d)"
        call = "dynamicTreeCut::cutreeDynamic(h, distM = m, deepSplit = 1, verbose = 0)"
        (theirs, unit), Z = in_r(X, before, call, "r"), fastclust.average(X)
        for name, y in ("observations", X), ("distances", fastclust.pdist(X)):
            labels, seconds = best_of(5, partial(fastclust.dynamic_cut, Z, y))
            np.testing.assert_array_equal(labels, theirs)
            report(f"dynamic_cut, 5,000 {kind} {name}", seconds, unit, "cutreeDynamic", 1 / 10)
    before = "X = [(fastclust.linkage(x, 'ward'), x) for x in (X[:6000], X)]"
    call = "fastclust.dynamic_cut(*X[-1])"
    seconds, _, memory = one_call(table("blobs", 10**5, 10), call, before, warm=1)
    print(f"dynamic_cut, 100,000 rows, unchecked: {seconds:.1f} s, peak {memory / 1e9:.2f} GB")


def support():
    rng = np.random.default_rng(0)
    X = 0.3 * rng.normal(size=(9, 900))[np.arange(70) % 9] + rng.normal(size=(70, 900))
    X[rng.random(X.shape) < 0.025] = np.nan
    call = "pvclust::pvclust(t(x), 'average', 'correlation', nboot = 1000, quiet = TRUE)"
    theirs, unit = in_r(X, "set.seed(0)", call, "r$edges$bp, r$edges$au, r$edges$se.au")
    ours = partial(fastclust.bootstrap, X, "average", "correlation", missing="pairwise", rng=0)
    (found, seconds), (bp, au, error) = best_of(4, ours), theirs.reshape(3, -1)
    np.testing.assert_allclose(found.bp, bp, atol=0.025)
    # Where either fit rests on a handful of replicates, its standard error means little.
    assert (np.abs(found.au - au) < 6 * error + 0.01)[(bp > 0.02) & (bp < 0.98)].all()
    report("bootstrap, 70 x 900 with gaps", seconds, unit, "pvclust", 1 / 100)
    report(
        "The same on one thread", best_of(2, partial(ours, workers=1))[1], unit, "pvclust", 1 / 50
    )


def axes():
    for kind in "blobs", "gaussian":
        X = table(kind, 3000, 30)
        theirs, unit = in_r(X, "d <- dist(x, 'manhattan')", "cmdscale(d, 2)", "r")
        found, seconds = best_of(3, partial(fastclust.pcoa, fastclust.pdist(X, "cityblock")))
        np.testing.assert_allclose(np.abs(found.scores.T).ravel(), np.abs(theirs), atol=1e-7)
        report(f"pcoa, 3,000 {kind} rows' distances", seconds, unit, "cmdscale", 1 / 20)


if __name__ == "__main__":
    parts = cut, support, axes
    describe("2")
    with limited(2):
        for part in [part for part in parts if part.__name__ in sys.argv] or parts:
            part()
