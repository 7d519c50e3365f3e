"""What a workload is, and how one is checked and timed."""

import contextlib
import os
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from unittest import mock

from threadpoolctl import threadpool_limits

THREADS = 2, 1


class Rival(NamedTuple):
    call: Callable
    agree: Callable | None  # asserts on our answer and this one; None is reported as unchecked
    threaded: bool = False  # if not, one timing serves for every thread count


class Case(NamedTuple):
    ours: Callable
    rivals: dict[str, Rival]
    differs: tuple[str, ...] = ()  # how the two jobs differ, as footnotes of the summary


class Workload(NamedTuple):
    group: str  # one row of the summary
    name: str
    target: float  # times the speed of the fastest rival, with two threads
    build: Callable[[], Case]
    alone: float = 0  # the target with one thread


class Timing(NamedTuple):
    ours: float
    rivals: dict[str, float]

    @property
    def fastest(self):
        return min(self.rivals, key=self.rivals.get)

    @property
    def ratio(self):
        return self.rivals[self.fastest] / self.ours


@contextlib.contextmanager
def limited(threads):
    """Limit both sides: fastclust reads the variable, and the rest use BLAS or OpenMP."""
    with mock.patch.dict(os.environ, OMP_NUM_THREADS=str(threads)), threadpool_limits(threads):
        yield


def _once(call):
    start = time.perf_counter()
    answer = call()
    return answer, time.perf_counter() - start


def timed(call, check=None):
    """The first answer, and the best time of as many calls as fit in about half a second.

    The first answer is checked before any other call is made, and a slow call is made only once.
    """
    answer, best = _once(call)
    if check:
        check(answer)
    spent = best
    while spent < (0.1 if best < 0.002 else 0.5):
        elapsed = _once(call)[1]
        best, spent = min(best, elapsed), spent + elapsed
    return answer, best


def measure(case):
    """A Timing for each thread count. An answer that disagrees raises AssertionError."""
    with limited(THREADS[0]):
        first = case.ours()  # This call may compile, so it is not timed.
    answers, seconds, timings = {}, {}, {}

    def check_ours(ours):
        for name, rival in case.rivals.items():
            if rival.agree:
                rival.agree(ours, answers[name])

    for threads in THREADS:
        with limited(threads):
            for name, rival in case.rivals.items():
                if rival.threaded or name not in answers:
                    check = rival.agree and partial(rival.agree, first)
                    answers[name], seconds[name] = timed(rival.call, check)
            # Checking ours again after the rivals also catches one that overwrote the input.
            timings[threads] = Timing(timed(case.ours, check_ours)[1], dict(seconds))
    return timings
