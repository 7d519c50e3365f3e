"""The GPU shortlist beside the CPU's, on one machine: python -m benchmarks.gpu"""

from functools import partial

import numpy as np

import fastclust

from .case import timed
from .data import table


def main():
    print("| Workload | CPU | GPU |\n|---|---|---|")
    for kind, n, d, method, metric in [
        ("gaussian", 100_000, 32, "ward", "euclidean"),
        ("blobs", 100_000, 384, "ward", "euclidean"),
        ("gaussian", 100_000, 384, "average", "cosine"),
        ("gaussian", 400_000, 256, "ward", "euclidean"),
    ]:
        X, results = table(kind, n, d), []
        for device in "cpu", "cuda":
            fastclust.linkage(X[:30_000], method, metric, device=device)  # compiles
            results.append(timed(partial(fastclust.linkage, X, method, metric, device=device)))
        (expected, cpu), (Z, gpu) = results
        np.testing.assert_array_equal(Z, expected)
        print(
            f"| {n:,} x {d}, {kind}, {method}, {metric} | {cpu:.2f} s | {gpu:.2f} s |", flush=True
        )


if __name__ == "__main__":
    main()
