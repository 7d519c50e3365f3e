"""Running a job's tasks on a Dask cluster. Scheduling, transport and retries are all Dask's."""

import uuid
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from .extras import require

S = TypeVar("S")

_BATCHES_PER_THREAD = 8


class Shared(Generic[S]):
    """A value that tasks read. It goes to each worker at most once, when first needed."""

    def __init__(self, value: S) -> None:
        self.value = value
        self._sent: Any = None  # held, so that Dask can rebuild a lost worker's copy from it
        self._copies: dict[str, Any] = {}

    def follow(self, value: S, change: Callable[..., S], *arguments: Any) -> None:
        """Take a new value. Workers work it out for themselves, as change(old, *arguments)."""
        self.value = value
        for worker, copy in self._copies.items():
            self._copies[worker] = _submit(copy.client, worker, change, copy, *arguments)

    def copies(self, client: Any) -> dict[str, Any]:
        """A future of the value for each worker."""
        if not self._copies:
            client.wait_for_workers(1)
            [self._sent] = client.scatter([_Box(self.value)], broadcast=True, hash=False)
            self._copies = {w: _submit(client, w, _Box.open, self._sent) for w in client.nthreads()}
        return self._copies


class _Box:
    """Keeps Dask from taking a named tuple apart."""

    def __init__(self, content: Any) -> None:
        self.content = content

    def open(self) -> Any:
        return self.content


def require_client(client: Any) -> None:
    if not isinstance(client, require("distributed", "dask").Client):
        raise TypeError(f"client must be a dask.distributed.Client, not {type(client).__name__}.")


def _submit(client: Any, worker: str, function: Callable[..., Any], *arguments: Any) -> Any:
    key = f"fastclust-{uuid.uuid4().hex}"
    return client.submit(function, *arguments, key=key, workers=[worker], allow_other_workers=True)


def _on_worker(function: Any, value: Any, tasks: _Box, job_class: Any, threads: int) -> list[Any]:
    worker = require("distributed", "dask").get_worker()
    state = worker.state.tasks[worker.get_current_task()]
    # Dask cannot stop a running task, so the job's own checks look for its cancellation.
    job = job_class(threads, cancelled=lambda: state.state == "cancelled")
    results = []
    for task in tasks.content:
        job.check()
        results.append(function(value, task, job))
    return results


def _collect(job: Any, stage: str, shared: Shared[Any], futures: list[Any], take: Any) -> None:
    """Call take(index, future) as each finishes, and let go of it."""
    places = {future.key: index for index, future in enumerate(futures)}
    try:
        with job.bar(stage, len(futures)) as bar:
            for future in require("distributed", "dask").as_completed(futures, job.client.loop):
                if future.status != "finished":
                    future.result()
                take(places[future.key], future)
                futures[places[future.key]] = None
                bar.update(1)
    except BaseException:
        # The traceback would keep them all alive.
        job.client.cancel([*filter(None, futures), *shared._copies.values(), shared._sent])
        raise


def spread(
    job: Any, stage: str, function: Any, shared: Shared[Any], tasks: Sequence[Any], keep: Any
) -> None:
    client = job.client
    copies = list(shared.copies(client).items())
    size = -(-len(tasks) // (_BATCHES_PER_THREAD * max(sum(client.nthreads().values()), 1)))
    futures = []
    for turn, first in enumerate(range(0, len(tasks), size)):
        (worker, copy), batch = copies[turn % len(copies)], _Box(tasks[first : first + size])
        futures.append(_submit(client, worker, _on_worker, function, copy, batch, type(job), 1))

    def take(turn: int, future: Any) -> None:
        for index, result in enumerate(future.result(), turn * size):
            keep(index, result)

    _collect(job, stage, shared, futures, take)


def _combine(combine: Any, first: list[Any], second: list[Any]) -> list[Any]:
    return [combine(first[0], second[0])]


def divide(job: Any, function: Any, shared: Shared[Any], combine: Any) -> Any:
    client = job.client
    copies, threads = shared.copies(client), client.nthreads()
    workers, futures = list(copies), []
    for part, (worker, copy) in enumerate(copies.items()):
        task = _Box([(part, len(copies))]), type(job), threads.get(worker, 1)
        futures.append(_submit(client, worker, _on_worker, function, copy, *task))
    # Results are folded in pairs on the workers, so that only one comes back.
    for first in range(0, 2 * len(copies) - 2, 2):
        workers.append(workers[first])
        futures.append(_submit(client, workers[-1], _combine, combine, *futures[first : first + 2]))
    results: list[Any] = []

    def take(index: int, future: Any) -> None:
        if index == len(futures) - 1:
            results.extend(future.result())

    _collect(job, "neighbours", shared, futures, take)
    return results[0]
