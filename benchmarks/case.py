"""What a workload is, and how one is checked and timed."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Case(NamedTuple):
    ours: Callable
    rivals: dict[str, Callable]  # the first one's answer is the one checked against
    agree: Callable


class Workload(NamedTuple):
    group: str  # one line of the summary, with one target
    name: str
    target: float  # times the speed of the fastest rival
    build: Callable[[], Case]


def same_tree(ours, theirs):
    np.testing.assert_array_equal(ours[:, [0, 1, 3]], theirs[:, [0, 1, 3]])
    same_heights(ours, theirs[:, 2])


def same_heights(ours, heights):
    np.testing.assert_allclose(ours[:, 2], heights, rtol=0, atol=1e-11 * heights.max())


def same_values(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-7, atol=1e-9)


def timed(call):
    """The answer, and the best time of as many calls as fit in about half a second."""
    best, spent, answer = np.inf, 0.0, None
    while spent < (0.1 if best < 0.002 else 0.5):
        answer = None  # or two results would be in memory at once
        start = time.perf_counter()
        answer = call()
        elapsed = time.perf_counter() - start
        best, spent = min(best, elapsed), spent + elapsed
    return answer, best


def measure(case):
    """Our time and each rival's, once the answers are known to agree."""
    ours, times = case.ours(), {}  # this call also compiles
    for name, rival in case.rivals.items():
        answer, times[name] = timed(rival)
        if len(times) == 1:
            case.agree(ours, answer)
    del ours, answer
    return timed(case.ours)[1], times
