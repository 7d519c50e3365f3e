"""Time against n, with fitted exponents and the manual's chart: python -m benchmarks.scaling"""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from .case import limited, measure, timed
from .machine import describe
from .workloads import linkage_case

CHART = Path(__file__).parent.parent / "docs/images/scaling.png"
SHARED = [1000, 2000, 4000, 8000, 16_000]
PANELS = {
    "average": (["scipy", "fastcluster"], [32_000, 64_000]),
    "ward": (["scipy", "fastcluster", "linkage_vector"], [32_000, 64_000, 128_000, 256_000]),
}
OURS = {2: "fastclust, two threads", 1: "fastclust, one thread"}
COLOURS = {
    OURS[2]: "#0072B2",
    OURS[1]: "#56B4E9",
    "scipy": "#D55E00",
    "fastcluster": "#E69F00",
    "linkage_vector": "#009E73",
}


def curves(method, rivals, beyond):
    times = {name: {} for name in [*OURS.values(), *rivals]}
    for n in SHARED:
        for threads, timing in measure(linkage_case("blobs", n, 10, method, rivals)).items():
            for name, seconds in {OURS[threads]: timing.ours, **timing.rivals}.items():
                times[name][n] = seconds
    for n in beyond:
        for threads, name in OURS.items():
            with limited(threads):
                times[name][n] = timed(linkage_case("blobs", n, 10, method, []).ours)[1]
    print(f"{method}: checked against every rival to {SHARED[-1]:,} rows, and unchecked beyond")
    return times


def main():
    describe("two, then one, for fastclust; these rivals are single-threaded")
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
        axes.legend(frameon=False, loc="lower right", fontsize="small")
    figure.savefig(CHART, dpi=110)


if __name__ == "__main__":
    main()
