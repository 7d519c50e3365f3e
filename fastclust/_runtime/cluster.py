"""Running a job's tasks on a Dask cluster.

Scheduling, transport and the retrying of tasks are Dask's. It cannot recover data that it was
sent, so the driver, which always holds the current value, sends that again when it is lost.
"""

import copy
import itertools
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from typing import Any

from .extras import require

_BATCHES_PER_THREAD = 8
_LEAST_BATCHES = 32  # so that a cluster of one worker has work to offer those that join


class Shared[S]:
    """A value that tasks read. It goes to each worker when first needed, and again only if lost."""

    def __init__(self, value: S) -> None:
        self.value = value
        self._sent: list[Any] = []  # held, so that Dask can rebuild a lost worker's copy
        self._copies: dict[str, Any] = {}

    def follow(self, value: S, change: Callable[..., S], *arguments: Any) -> None:
        """Take a new value. Workers work it out for themselves, as change(old, *arguments)."""
        self.value = value
        self._copies = {
            worker: _submit(held.client, worker, "follow", change, held, *arguments)
            for worker, held in self._copies.items()
            if not held.cancelled()
        }

    def reduce[R](
        self, job: Any, function: Callable[..., R], combine: Callable[[R, R], R], cost: float
    ) -> R:
        """Combine function(value, (part, parts), job) over one part for each machine."""
        if job.sends(cost):
            return divide(job, function, self, combine)
        return function(self.value, (0, 1), job)

    def copies(self, client: Any, workers: Sequence[str]) -> dict[str, Any]:
        """A future of the value for each of these workers."""
        self._copies = {w: held for w, held in self._copies.items() if w in workers}
        if new := [worker for worker in workers if worker not in self._copies]:
            # Workers inside this process would otherwise see the driver's later changes.
            inside = any(worker.startswith("inproc:") for worker in workers)
            box = _Box(copy.deepcopy(self.value) if inside else self.value)
            try:
                relays = client.scatter([box], hash=False)
            except OSError as error:  # the worker that was to take it has gone
                raise CancelledError from error
            self._sent.append(relays[0])
            # Those that have it pass it on, doubling their number at each step. Dask's own
            # broadcast never ends if a worker dies during it.
            for turn, worker in enumerate(new, 1):
                source = relays[turn - (1 << turn.bit_length() - 1)]
                relays.append(_submit(client, worker, "relay", copy.copy, source))
                self._copies[worker] = _submit(client, worker, "open", _Box.open, relays[-1])
        return self._copies

    def withdraw(self, client: Any) -> None:
        """Take the value off the workers, and cancel every task that waits for it."""
        held, self._sent, self._copies = [*self._sent, *self._copies.values()], [], {}
        client.cancel(held)


class _Box:
    """Keeps Dask from taking a named tuple apart."""

    def __init__(self, content: Any) -> None:
        self.content = content

    def open(self) -> Any:
        return self.content


def require_client(client: Any) -> None:
    if not isinstance(client, require("distributed", "dask").Client):
        raise TypeError(f"client must be a dask.distributed.Client, not {type(client).__name__}.")
    if client.status in ("closing", "closed"):
        raise ValueError("The Dask client is closed.")
    if client.asynchronous:
        raise TypeError(
            "This call blocks, so it would stall the event loop of an asynchronous client. Run it "
            "with asyncio.to_thread, or pass a Client made without asynchronous=True."
        )


def _setting(name: str) -> Any:
    return require("dask", "dask").config.get(f"distributed.{name}")


def _workers(client: Any) -> dict[str, int]:
    """The threads of each worker. If there is none, this asks for one and waits."""
    require_client(client)
    if threads := client.nthreads():
        return threads
    limit = require("dask.utils", "dask").parse_timedelta(_setting("comm.timeouts.connect"))
    deadline = time.monotonic() + limit
    demand = client.submit(int, pure=False)  # an adaptive cluster grows only for a waiting task
    try:
        while not (threads := client.nthreads()):
            # Workers that the cluster has ordered may wait in a batch queue for hours.
            if getattr(client.cluster, "requested", None):
                deadline = time.monotonic() + limit
            if time.monotonic() > deadline:
                raise RuntimeError(
                    f"The Dask cluster has no workers, and none arrived in {limit:g} s. Start "
                    "some, or raise distributed.comm.timeouts.connect to wait longer."
                )
            time.sleep(0.1)
    finally:
        demand.release()
    return threads


def _submit(
    client: Any, worker: str, name: str, function: Callable[..., Any], *arguments: Any
) -> Any:
    # Dask times tasks by the words of their keys, and moves or scales by those times.
    key = f"fastclust_{name.replace(' ', '_')}-{uuid.uuid4().hex}"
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


def _until_done[R](
    client: Any, shared: Shared[Any], attempt: Callable[[dict[str, Any], dict[str, int]], R]
) -> R:
    """Call attempt(copies, threads) on the workers of the moment, and again if its data is lost."""
    losses = itertools.count(1)
    while True:
        try:
            threads = _workers(client)
            return attempt(shared.copies(client, list(threads)), threads)
        except BaseException as error:
            if client.status == "running":
                shared.withdraw(client)  # the traceback would keep it all alive
            # Dask cancels the tasks whose input went with a worker.
            if not isinstance(error, CancelledError):
                raise
            if (count := next(losses)) > _setting("scheduler.allowed-failures"):
                raise RuntimeError(
                    f"The Dask cluster lost the data {count} times in one pass. Its workers may be "
                    "running out of memory; their logs say why they ended."
                ) from error


def _collect(job: Any, stage: str, futures: list[Any], take: Any) -> None:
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
        if job.client.status == "running":
            job.client.cancel([*filter(None, futures)])
        raise


def fan_out(
    job: Any, stage: str, function: Any, shared: Shared[Any], tasks: Sequence[Any], keep: Any
) -> None:
    left = dict(enumerate(tasks))

    def attempt(copies: dict[str, Any], threads: dict[str, int]) -> None:
        size = -(-len(left) // max(_BATCHES_PER_THREAD * sum(threads.values()), _LEAST_BATCHES))
        indices, futures = list(left), []
        batches = [indices[first : first + size] for first in range(0, len(indices), size)]
        for batch, (worker, held) in zip(batches, itertools.cycle(copies.items())):
            task = _Box([left[index] for index in batch]), type(job), 1
            futures.append(_submit(job.client, worker, stage, _on_worker, function, held, *task))

        def take(turn: int, future: Any) -> None:
            for index, result in zip(batches[turn], future.result()):
                keep(index, result)
                del left[index]

        _collect(job, stage, futures, take)

    if left:
        _until_done(job.client, shared, attempt)


def _combine(combine: Any, first: list[Any], second: list[Any]) -> list[Any]:
    return [combine(first[0], second[0])]


def divide(job: Any, function: Any, shared: Shared[Any], combine: Any) -> Any:
    client, stage = job.client, "neighbours"

    def attempt(copies: dict[str, Any], threads: dict[str, int]) -> Any:
        workers, futures = list(copies), []
        for part, (worker, held) in enumerate(copies.items()):
            task = _Box([(part, len(copies))]), type(job), threads[worker]
            futures.append(_submit(client, worker, stage, _on_worker, function, held, *task))
        # Results are folded in pairs on the workers, so that only one comes back.
        for first in range(0, 2 * len(copies) - 2, 2):
            workers.append(workers[first])
            futures.append(
                _submit(client, workers[-1], "fold", _combine, combine, *futures[first : first + 2])
            )
        results: list[Any] = []

        def take(index: int, future: Any) -> None:
            if index == len(futures) - 1:
                results.extend(future.result())

        _collect(job, stage, futures, take)
        return results[0]

    return _until_done(client, shared, attempt)
