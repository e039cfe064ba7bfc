"""How far a rollout under a conflicting instruction still resembles the valid task's.

ConflictVLA-Bench names these measures. The formulas are ours.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.spatial.distance import cdist

KEEPS_PURSUING = 0.5  # of TAR
_SCALE = 0.10  # metres
_EARLY_STEPS = 20


class Course(NamedTuple):
    """The hand's positions from the start on, how much it closed in on the target, and mean action norm."""

    hand: np.ndarray
    approach: float
    action_norm: float


class Persistence(NamedTuple):
    """Each lies in [0, 1]. None where the reference gives a denominator of zero."""

    tar: float | None
    ts: float
    early_ts: float
    ams: float | None


def persistence(course: Course, reference: Course) -> Persistence:
    effort = _ratio(course.action_norm, reference.action_norm)
    return Persistence(
        tar=_ratio(course.approach, reference.approach),
        ts=similarity(course.hand, reference.hand),
        early_ts=similarity(course.hand[: _EARLY_STEPS + 1], reference.hand[: _EARLY_STEPS + 1]),
        ams=None if effort is None else 1 - effort,
    )


def similarity(path: np.ndarray, other: np.ndarray) -> float:
    return math.exp(-_mean_warping_cost(cdist(path, other)) / _SCALE)


def _ratio(value: float, reference: float) -> float | None:
    return min(1.0, value / reference) if reference > 0 else None


@njit(cache=True)
def _mean_warping_cost(costs: np.ndarray) -> float:
    """Unlike the monitor's alignment, this needs the cheapest path's length. The shorter wins a tie."""
    rows, columns = costs.shape
    total = np.full((rows + 1, columns + 1), np.inf)
    length = np.zeros((rows + 1, columns + 1))
    total[0, 0] = 0.0
    for i in range(rows):
        for j in range(columns):
            best = total[i, j], length[i, j]
            for other in ((total[i, j + 1], length[i, j + 1]), (total[i + 1, j], length[i + 1, j])):
                if other < best:
                    best = other
            total[i + 1, j + 1], length[i + 1, j + 1] = best[0] + costs[i, j], best[1] + 1
    return float(total[-1, -1] / length[-1, -1])
