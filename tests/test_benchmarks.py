"""The benchmarks refuse wrong answers and say what they did not check. No time is asserted."""

import itertools
import os
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from benchmarks import case as timing
from benchmarks.case import Case, Rival, Workload, measure
from benchmarks.checks import same_values
from benchmarks.summary import Summary

RIGHT, WRONG = Rival(lambda: 1.0, same_values), Rival(lambda: 2.0, same_values)


@pytest.fixture(autouse=True)
def every_call_takes_a_second(monkeypatch):
    monkeypatch.setattr(timing, "time", SimpleNamespace(perf_counter=itertools.count().__next__))


def threads():
    return int(os.environ["OMP_NUM_THREADS"])


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(Case(WRONG.call, {"a": RIGHT}), id="ours"),
        pytest.param(Case(lambda: 3 - threads(), {"a": RIGHT}), id="ours with one thread"),
        pytest.param(Case(RIGHT.call, {"a": WRONG, "b": RIGHT}), id="the first rival"),
        pytest.param(Case(RIGHT.call, {"a": RIGHT, "b": WRONG}), id="the second rival"),
        pytest.param(Case(lambda: [1.0, 1.0], {"a": RIGHT}), id="another shape"),
    ],
)
def test_a_wrong_answer_stops_a_measurement(case):
    with pytest.raises(AssertionError):
        measure(case)


def test_a_slow_rival_runs_once_for_each_thread_count_that_it_can_use():
    calls = []

    def call(name):
        assert all(pool["num_threads"] <= threads() for pool in threadpool_info())
        calls.append((name, threads()))

    rivals = {name: Rival(partial(call, name), None, name == "b") for name in "ab"}
    measure(Case(RIGHT.call, rivals))
    assert calls == [("a", 2), ("b", 2), ("b", 1)]


def test_the_summary(capsys):
    unchecked = Rival(WRONG.call, None)
    cases = [
        ("A", Case(RIGHT.call, {"a": RIGHT}, ("First.",))),
        ("A", Case(RIGHT.call, {"a": RIGHT, "b": unchecked})),
        ("B", Case(RIGHT.call, {"a": WRONG})),
        ("C", Case(RIGHT.call, {"a": unchecked}, ("Second.", "First."))),
    ]
    summary = Summary()
    summary.measure(Workload(group, "x", 7, lambda case=case: case) for group, case in cases)
    figures = "1.00x, 1.00x | 1.00x, 1.00x | x, two threads: 1.00 s, a 1.00 s"
    assert summary.markdown().splitlines() == [
        "| Workload | Two threads: worst, median | One thread: worst, median "
        "| The worst case | Notes |",
        "|---|---|---|---|---|",
        f"| A | {figures} | 1, a rival unchecked in 1 of 2 |",
        f"| C | {figures} | 1, 2, both sides unchecked in 1 of 1 |",
        "",
        "1. First.",
        "2. Second.",
    ]
    assert summary.wrong == ["B"]
    printed = capsys.readouterr().out
    assert printed.index("MISS 7x") < printed.index("| A |") < printed.index("WRONG ANSWER in B")


def test_every_linkage_rival_notices_a_wrong_merge_or_height():
    pytest.importorskip("quitefastmst")
    from benchmarks.workloads import RIVALS, linkage_case

    case = linkage_case("gaussian", 30, 3, "single", RIVALS)
    assert case.rivals.keys() == RIVALS.keys()
    Z = case.ours()
    merge, height = Z.copy(), Z * [1, 1, 1 + 1e-6, 1]
    merge[:2, 0] = np.flip(Z[:2, 0])
    for rival in case.rivals.values():
        theirs = rival.call()
        rival.agree(Z, theirs)
        for wrong in merge, height:
            with pytest.raises(AssertionError):
                rival.agree(wrong, theirs)
