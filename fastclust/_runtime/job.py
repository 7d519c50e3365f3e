"""Threads and the progress bar of one call."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from .arrays import as_count
from .extras import require

T = TypeVar("T")
R = TypeVar("R")

# Elementary steps in one call of a kernel: some milliseconds, far more than the call costs.
SLICE = 1 << 24


def default_workers() -> int:
    """The CPUs that this process may use, or OMP_NUM_THREADS if that is fewer."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    wanted = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(usable or 1, int(wanted)) if wanted.isdigit() and int(wanted) else usable or 1


def spans(stop: int, step: int, start: int = 0) -> list[tuple[int, int]]:
    """Consecutive (first, end) ranges of at most `step` that cover start..stop."""
    step = max(step, 1)
    return [(first, min(first + step, stop)) for first in range(start, stop, step)]


class Job:
    """How one call runs. Threads last no longer than a `map`, so forking is safe."""

    __slots__ = ("_workers", "client", "device", "progress")

    def __init__(
        self,
        workers: int | None = None,
        progress: bool = False,
        client: Any = None,
        device: str = "cpu",
    ) -> None:
        if device not in ("cpu", "cuda"):
            raise ValueError(f'device must be "cpu" or "cuda", not {device!r}.')
        self._workers = None if workers in (None, -1) else as_count(workers, "workers", 1)
        self.progress, self.client, self.device = progress, client, device

    @property
    def workers(self) -> int:
        if self._workers is None:
            self._workers = default_workers()
        return self._workers

    def bar(self, stage: str, total: int) -> Any:
        """A tqdm bar, or a stand-in that shows nothing."""
        if not self.progress:
            return _NO_BAR
        return require("tqdm.auto", "progress").tqdm(desc=stage, total=total, leave=False)

    def resume(self, stage: str, total: int, advance: Callable[[], int]) -> bool:
        """Call a resumable kernel until it has done `total`. False if it gives up, with -1."""
        done = 0
        with self.bar(stage, total) as bar:
            while 0 <= done < total:
                before, done = done, advance()
                bar.update(max(done - before, 0))
        return done >= 0

    def map(self, stage: str, function: Callable[[T], R], tasks: Sequence[T]) -> list[R]:
        """Run short tasks on threads, and return their results in order."""
        results: list[Any] = [None] * len(tasks)
        pending: Iterator[int] = iter(range(len(tasks)))
        stop = threading.Event() if len(tasks) > 1 and self.workers > 1 else None

        def work(bar: Any) -> None:
            try:
                for index in pending:
                    results[index] = function(tasks[index])
                    bar.update(1)
                    if stop is not None and stop.is_set():
                        return
            finally:
                # Whether the tasks ran out, one failed or Ctrl-C came, nobody should start another.
                if stop is not None:
                    stop.set()

        with self.bar(stage, len(tasks)) as bar:
            if stop is None:
                work(bar)
                return results
            from concurrent.futures import ThreadPoolExecutor

            others = min(self.workers, len(tasks)) - 1
            with ThreadPoolExecutor(others) as pool:
                futures = [pool.submit(work, bar) for _ in range(others)]
                work(bar)
            for future in futures:
                future.result()
        return results


class _NoBar:
    def __enter__(self) -> "_NoBar":
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def update(self, steps: int) -> None:
        pass


_NO_BAR = _NoBar()
