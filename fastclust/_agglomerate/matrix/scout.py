"""A second thread that reads down columns for the first.

Most of the matrix engine's time goes to that, and one core can wait for only so many cache lines at
once. The scout starts from the other end of the log and reports how far it has come. Nobody waits
for it: what it has not done, the first thread does itself, and what it does too late is ignored.
On 10,000 tied rows and two cores, it saves 20 to 30% of the time.
"""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator

import numpy as np

from ..._runtime.arrays import Ints
from ..._runtime.atomics import poll, publish
from ..._runtime.jit import kernel
from .table import BATCH, SCOUTED, TICKET, Memory, view_table

# Of a core, for the first thread. With less, it loses about as much as a scout can save.
_LEAST_SHARE = 0.8


@kernel
def _scout(memory: Memory, stop: Ints) -> None:
    table, ticket = view_table(memory), 0
    state, last = table.state, np.uint64(len(table.pool) - 1)
    while poll(stop, 0) == 0:
        if poll(state, TICKET) == ticket:
            continue
        ticket = poll(state, TICKET)
        column, stride = state[TICKET + 1], state[TICKET + 2]
        at, end = state[TICKET + 3], state[TICKET + 4]
        while at + BATCH <= end and poll(state, TICKET) == ticket:
            for entry in range(np.uint64(at), np.uint64(at + BATCH)):
                row = table.row[np.uint64(table.log[entry] & 0xFFFFFFFF)]
                # Late work can pair a new row with an old stride.
                table.scouted[entry] = table.pool[min(np.uint64(row * stride + column), last)]
            at += BATCH
            publish(state, SCOUTED, (ticket << 32) + at)


@contextlib.contextmanager
def scouting(memory: Memory, advance: Callable[[], int]) -> Iterator[Callable[[], int]]:
    """Run a scout beside the calls to `advance` that go through the function that this yields.

    The scout spins, which helps only on a core that is otherwise idle. So it is sent home as soon
    as the first thread is seen to wait for a core.
    """
    _scout(memory, np.ones(1, np.int64))  # compile here, where Ctrl-C is heard
    stop = np.zeros(1, np.int64)
    thread = threading.Thread(target=_scout, args=(memory, stop))
    began, used = time.perf_counter(), time.thread_time()

    def watched() -> int:
        done = advance()
        if time.thread_time() - used < _LEAST_SHARE * (time.perf_counter() - began):
            stop[0] = 1
        return done

    try:
        with contextlib.suppress(RuntimeError):  # no more threads can start
            thread.start()
        yield watched
    finally:
        stop[0] = 1
    if thread.is_alive():
        thread.join()
