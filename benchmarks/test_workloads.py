"""The same workloads under pytest-benchmark: pytest benchmarks -k silhouette

This times us and the first rival only, with default threads. `ratios` is the full comparison.
"""

import pytest

from benchmarks.workloads import all_workloads


@pytest.mark.parametrize("side", ["fastclust", "rival"])
@pytest.mark.parametrize("workload", list(all_workloads()), ids=lambda w: f"{w.group}: {w.name}")
def test_workload(benchmark, workload, side):
    case = workload.build()
    name, rival = next(iter(case.rivals.items()))
    if rival.agree:
        rival.agree(case.ours(), rival.call())
    benchmark.group = f"{workload.group}: {workload.name}"
    benchmark.extra_info.update(rival=name, checked=bool(rival.agree), differs=case.differs)
    benchmark.pedantic(case.ours if side == "fastclust" else rival.call, rounds=3)
