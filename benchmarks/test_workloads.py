"""The same workloads under pytest-benchmark: pytest benchmarks -k silhouette"""

import pytest

from benchmarks.workloads import all_workloads


@pytest.mark.parametrize("side", ["fastclust", "rival"])
@pytest.mark.parametrize("workload", list(all_workloads()), ids=lambda w: f"{w.group}: {w.name}")
def test_workload(benchmark, workload, side):
    case = workload.build()
    rival = next(iter(case.rivals.values()))
    case.agree(case.ours(), rival())
    benchmark.group = f"{workload.group}: {workload.name}"
    benchmark.pedantic(case.ours if side == "fastclust" else rival, rounds=3)
