"""Splitting items in space into sets that are farther apart than a given height."""

from functools import partial
from typing import Any

import numpy as np

from .._runtime.arrays import Ints
from .._runtime.cluster import Shared
from .._runtime.job import Job
from .._runtime.unionfind import number_sets, unite_all
from .codes import Screen
from .screen import build_screen
from .sweep import Linking, sweep


def separate(items: Any, score: float, job: Job) -> Ints:
    """Labels that are the same for any two items within this score.

    Only the screen is consulted, so items that are a little farther apart may share a label too.
    """
    screen, link = build_screen(items, job), partial(_link_part, score=score)
    return number_sets(Shared(screen).reduce(job, link, _join, items.n * screen.words.size))


def _link_part(screen: Screen, part: tuple[int, int], job: Job, score: float) -> Ints:
    parent = np.arange(len(screen.item))
    sweep(Linking(parent), screen, np.full(len(parent), score), part, job)
    return parent


def _join(first: Ints, second: Ints) -> Ints:
    parent = np.array(first)  # a cluster's results may be read-only, and may be needed again
    unite_all(parent, np.arange(len(parent)), np.array(second))
    return parent
