"""Time every workload beside its rivals: python -m benchmarks.ratios [PATTERN]"""

import re
import sys

from .machine import describe
from .summary import Summary
from .workloads import all_workloads


def main(pattern=""):
    describe("two, then one, for both sides; a single-threaded rival is timed once")
    summary = Summary()
    try:
        summary.measure(w for w in all_workloads() if re.search(pattern, f"{w.group}: {w.name}"))
    finally:
        print(f"\n{summary.markdown()}")
    if summary.wrong:
        sys.exit(f"Answers disagreed, so these have no row: {'; '.join(summary.wrong)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
