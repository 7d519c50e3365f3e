"""Seeing which engines build a tree, as users can: in the log."""

import contextlib
import logging
from unittest import mock

from fastclust._agglomerate import plan


class Trace(logging.Handler):
    """`ran` names each engine that started, and `reasons` says why those that gave up did."""

    def __init__(self):
        super().__init__()
        self.ran, self.reasons = [], []

    def emit(self, record):
        engine, reason = record.args
        if "gave up" in record.msg:
            self.reasons.append(reason)
        else:
            self.ran.append(engine)


@contextlib.contextmanager
def traced(small_inputs_too=False, bounded=False):
    """With `small_inputs_too`, inputs of any size get the plan of large ones, or of huge ones."""
    logger, trace = logging.getLogger("fastclust"), Trace()
    logger.addHandler(trace)
    logger.setLevel(logging.DEBUG)
    try:
        with (
            mock.patch.object(plan, "MATRIX_BELOW", 0 if small_inputs_too else plan.MATRIX_BELOW),
            mock.patch.object(plan, "BOUNDED_FROM", 0 if bounded else plan.BOUNDED_FROM),
        ):
            yield trace
    finally:
        logger.removeHandler(trace)
        logger.setLevel(logging.NOTSET)
