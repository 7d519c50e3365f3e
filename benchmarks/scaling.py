"""Time against n, with fitted exponents and the manual's chart: python -m benchmarks.scaling"""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from .case import measure, timed
from .workloads import linkage_case

CHART = Path(__file__).parent.parent / "docs/images/scaling.png"
SHARED = [1000, 2000, 4000, 8000, 16_000]
PANELS = {
    "average": (["scipy", "fastcluster"], [32_000, 64_000]),
    "ward": (["scipy", "fastcluster", "linkage_vector"], [32_000, 64_000, 128_000, 256_000]),
}
COLOURS = {
    "fastclust": "#0072B2",
    "scipy": "#D55E00",
    "fastcluster": "#E69F00",
    "linkage_vector": "#009E73",
}


def curves(method, rivals, beyond):
    times = {name: {} for name in ["fastclust", *rivals]}
    for n in SHARED:
        times["fastclust"][n], theirs = measure(linkage_case("blobs", n, 10, method, rivals))
        for name, seconds in theirs.items():
            times[name][n] = seconds
    for n in beyond:
        times["fastclust"][n] = timed(linkage_case("blobs", n, 10, method, []).ours)[1]
    return times


def main():
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    for axes, (method, plan) in zip(figure.subplots(1, 2, sharey=True), PANELS.items()):
        for name, curve in curves(method, *plan).items():
            sizes, seconds = np.array(list(curve.items())).T
            exponent = np.polyfit(np.log(sizes), np.log(seconds), 1)[0]
            print(f"{method}, {name}: time grows as n^{exponent:.2f}", flush=True)
            axes.loglog(
                sizes, seconds, "o-", color=COLOURS[name], label=f"{name}, $n^{{{exponent:.2f}}}$"
            )
        axes.set(title=f"{method.title()} linkage, 10 columns", xlabel="rows", ylabel="seconds")
        axes.label_outer()
        axes.grid(alpha=0.25)
        axes.legend(frameon=False, loc="lower right")
    figure.savefig(CHART, dpi=110)


if __name__ == "__main__":
    main()
