"""Measure groups of workloads, and summarise them as the manual's table."""

import itertools
import statistics
import traceback
from typing import NamedTuple

from .case import THREADS, Timing, measure

_COLUMNS = [
    "Workload",
    "Two threads: worst, median",
    "One thread: worst, median",
    "The worst case",
    "Notes",
]
_THREAD_NAMES = {2: "two threads", 1: "one thread"}


class _Result(NamedTuple):
    name: str
    timings: dict[int, Timing]
    differs: tuple[str, ...]
    unchecked: list[str]  # the rivals whose answers were not checked
    ours_checked: bool

    def describe(self, threads):
        timing = self.timings[threads]
        theirs = f"{timing.fastest} {_duration(timing.rivals[timing.fastest])}"
        return f"{self.name}, {_THREAD_NAMES[threads]}: {_duration(timing.ours)}, {theirs}"


def _duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def _ratio(ratio):
    return f"{ratio:,.{2 if ratio < 10 else 1 if ratio < 100 else 0}f}x"


def _line(cells):
    return f"| {' | '.join(cells)} |"


def _run(workload):
    case = workload.build()
    unchecked = [name for name, rival in case.rivals.items() if not rival.agree]
    ours_checked = len(unchecked) < len(case.rivals)
    result = _Result(workload.name, measure(case), case.differs, unchecked, ours_checked)
    for threads, timing in result.timings.items():
        target = workload.target if threads == THREADS[0] else workload.alone
        verdict = f"MISS {target:.3g}x" if timing.ratio < target else ""
        print(f"{timing.ratio:8.2f}x {verdict:9} {workload.group}; {result.describe(threads)}")
    return result


def _unchecked(results):
    """Say whose answers were not checked, and in how many of a row's cases."""
    for whose, count in [
        ("both sides", sum(not r.ours_checked for r in results)),
        ("a rival", sum(r.ours_checked and bool(r.unchecked) for r in results)),
    ]:
        if count:
            yield f"{whose} unchecked in {count} of {len(results)}"


class Summary:
    """The rows so far, and their footnotes, which are numbered in order of first use."""

    def __init__(self):
        self.rows, self.footnotes, self.wrong = [], {}, []

    def measure(self, workloads):
        """Print each row when its group ends, so that a run that is killed still gives results."""
        for group, members in itertools.groupby(workloads, lambda w: w.group):
            known = len(self.footnotes)
            try:
                results = [_run(workload) for workload in members]
            except AssertionError:
                # The group gets no figures, but the rest of a long run is still worth having.
                print(f"WRONG ANSWER in {group}", traceback.format_exc(), sep="\n", flush=True)
                self.wrong.append(group)
                continue
            self.rows.append(self._row(group, results))
            print(self.rows[-1], *self._notes()[known:], sep="\n", flush=True)

    def markdown(self):
        head = [_line(_COLUMNS), "|---" * len(_COLUMNS) + "|"]
        return "\n".join([*head, *self.rows, "", *self._notes()])

    def _notes(self):
        return [f"{number}. {text}" for text, number in self.footnotes.items()]

    def _row(self, group, results):
        cells = [group]
        for threads in THREADS:
            ratios = [result.timings[threads].ratio for result in results]
            cells.append(f"{_ratio(min(ratios))}, {_ratio(statistics.median(ratios))}")
        pairs = itertools.product(results, THREADS)
        worst, threads = min(pairs, key=lambda pair: pair[0].timings[pair[1]].ratio)
        texts = (text for result in results for text in result.differs)
        numbers = {self.footnotes.setdefault(text, len(self.footnotes) + 1) for text in texts}
        notes = ", ".join([*map(str, sorted(numbers)), *_unchecked(results)])
        return _line([*cells, worst.describe(threads), notes])
