"""Time every workload beside its rivals: python -m benchmarks.ratios [PATTERN]"""

import itertools
import re
import sys

from .case import measure
from .workloads import all_workloads


def _duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def main(pattern=""):
    chosen = (w for w in all_workloads() if re.search(pattern, f"{w.group}: {w.name}"))
    summary = ["| Workload | Target | Worst | Median | Best | The worst case |", "|---" * 6 + "|"]
    for (group, target), workloads in itertools.groupby(chosen, lambda w: (w.group, w.target)):
        results = []
        for workload in workloads:
            ours, rivals = measure(workload.build())
            rival = min(rivals, key=rivals.get)
            ratio = rivals[rival] / ours
            detail = f"{workload.name}: {_duration(ours)}, {rival} {_duration(rivals[rival])}"
            results.append((ratio, detail))
            print(
                f"{ratio:7.2f}x {'MISS' if ratio < target else '    '} {group}; {detail}",
                flush=True,
            )
        results.sort()
        worst, middle, best = (results[i][0] for i in (0, len(results) // 2, -1))
        mark = "**" if worst < target else ""
        cells = group, f"{target}x", f"{mark}{worst:.2f}x{mark}", f"{middle:.1f}x", f"{best:.1f}x"
        summary.append(f"| {' | '.join(cells)} | {results[0][1]} |")
    print("", *summary, sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
