"""Threads and the progress bar of one call."""

import contextlib
import math
import os
from collections.abc import Callable, Sequence
from typing import Any
lazy from concurrent.futures import ThreadPoolExecutor

from . import cgroups, cluster
from .arrays import as_count
from .cluster import Shared
from .extras import require

Span = tuple[int, int]  # the first of a run of positions, and the one after its last

# Elementary steps in one call of a kernel: some milliseconds, far more than the call costs.
SLICE = 1 << 24
# Multiplications. These take about 15 ms on two threads, and a round trip to a cluster takes more.
_WORTH_SENDING = 2e9


def default_workers() -> int:
    """The CPUs that this process may use, or OMP_NUM_THREADS if that is fewer."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    wanted = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    asked = int(wanted) if wanted.isdigit() else 0
    return math.ceil(min(usable or 1, asked or math.inf, cgroups.cpus()))


def spans(stop: int, step: int, start: int = 0) -> list[Span]:
    """Consecutive (first, end) ranges of at most `step` that cover start..stop."""
    step = max(step, 1)
    return [(first, min(first + step, stop)) for first in range(start, stop, step)]


class Job:
    """How one call runs. Threads last no longer than a `map`, so forking is safe."""

    __slots__ = ("_cancelled", "_failed", "_workers", "client", "progress")

    def __init__(
        self,
        workers: int | None = None,
        progress: bool = False,
        client: Any = None,
        cancelled: Callable[[], bool] = bool,
    ) -> None:
        self._workers = (
            None if workers is None or workers == -1 else as_count(workers, "workers", 1)
        )
        if client is not None:
            cluster.require_client(client)
        self.progress, self.client = progress, client
        self._cancelled = cancelled
        self._failed: list[BaseException] = []

    @property
    def workers(self) -> int:
        if self._workers is None:
            self._workers = default_workers()
        return self._workers

    def sends(self, cost: float) -> bool:
        """Whether work of this many multiplications goes to the cluster."""
        return self.client is not None and cost > _WORTH_SENDING

    def bar(self, stage: str, total: int) -> Any:
        """A tqdm bar, or a stand-in that shows nothing."""
        if not self.progress:
            return _NO_BAR
        return require("tqdm.auto", "progress").tqdm(desc=stage, total=total, leave=False)

    def resume(self, stage: str, total: int, advance: Callable[..., int], *arguments: Any) -> bool:
        """Call a resumable kernel until it has done `total`. False if it gives up, with -1."""
        done = advance(*arguments)
        if done == total and not self.progress:
            return True
        with self.bar(stage, total) as bar:
            bar.update(max(done, 0))
            while 0 <= done < total:
                self.check()
                before, done = done, advance(*arguments)
                bar.update(max(done - before, 0))
        return done >= 0

    def check(self) -> None:
        """For a long task to call now and then: it ends here if another failed or Ctrl-C came."""
        if self._failed or self._cancelled():
            raise _Abandoned

    def inner(self) -> Job:
        """The job for work inside one task: on one thread, with no bar, and failing with this."""
        job = Job(1, cancelled=self._cancelled)
        job._failed = self._failed
        return job

    def map[T, R](
        self, stage: str, function: Callable[[T], R], tasks: Sequence[T], threads: bool = True
    ) -> list[R]:
        """Run tasks, on threads unless they are too small for that, and return their results."""
        results: list[Any] = [None] * len(tasks)
        pending = iter(range(len(tasks)))

        def work() -> None:
            for index in pending:
                self.check()
                results[index] = function(tasks[index])
                bar.update(1)

        with self.bar(stage, len(tasks)) as bar:
            if threads and len(tasks) > 1 and self.workers > 1:
                self._on_threads(work, min(self.workers, len(tasks)))
            else:
                work()
        return results

    def fan_out[S, T, R](
        self,
        stage: str,
        function: Callable[[S, T, Job], R],
        shared: S,
        tasks: Sequence[T],
        cost: float = math.inf,
        keep: Callable[[int, R], None] | None = None,
    ) -> list[R]:
        """Call function(shared, task, job) for each task: on the cluster, if any, or on threads.

        This is the one way for an algorithm to use a cluster, which it need know nothing about.
        Large results should go to keep(index, result), which takes each as it comes.
        """
        results: list[Any] = [None] * len(tasks)
        keep, inner = keep or results.__setitem__, self.inner()
        if self.sends(cost):
            cluster.fan_out(self, stage, function, Shared(shared), tasks, keep)
        else:
            self.map(stage, lambda i: keep(i, function(shared, tasks[i], inner)), range(len(tasks)))
        return results

    def _on_threads(self, work: Callable[[], None], count: int) -> None:
        def guarded(action: Callable[[], Any]) -> None:
            try:
                action()
            except BaseException as error:
                self._failed.append(error)

        def lead() -> None:
            others = []
            # Threads draw from one list of tasks, so any number of them will finish it.
            with contextlib.suppress(RuntimeError):  # no more can start
                for _ in range(count - 1):
                    others.append(pool.submit(guarded, work))
            work()
            for other in others:
                other.result()

        with ThreadPoolExecutor(count - 1) as pool:
            guarded(lead)
        if self._failed:
            raise self._failed[0]


class _Abandoned(Exception):
    pass


class _NoBar:
    def __enter__(self) -> _NoBar:
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def update(self, steps: int) -> None:
        pass


_NO_BAR = _NoBar()
