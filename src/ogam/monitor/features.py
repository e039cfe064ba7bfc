"""Signals of any unit as comparable features that remember the recent past."""

import numpy as np
from numba import njit

from ogam.monitor.trace import HAND, OFFSETS

_KNOTS = 65
_MOST_ROWS = 200_000  # more would only slow the quantiles down
_STILL, _USUAL_REACH = 0.01, 0.1  # metres, or shares of the picture
MEMORIES = np.array([0.05, 0.2])  # time constants, as shares of the task's usual duration


def fit_knots(courses: list[np.ndarray], columns: tuple[str, ...]) -> np.ndarray:
    """Each channel's quantiles over the successes, (channels, knots)."""
    rows = np.concatenate(courses)
    rows = rows[:: 1 + len(rows) // _MOST_ROWS]
    knots = np.ascontiguousarray(np.quantile(rows, np.linspace(0, 1, _KNOTS), axis=0).T)
    for column, own in zip(columns, knots, strict=True):
        # If the gripper never moves, its range is sensor noise, and a hair's drift would look huge.
        if column in (*OFFSETS, *HAND) and own[-1] - own[0] < _STILL:
            own[:] = own.mean() + np.linspace(-_USUAL_REACH, _USUAL_REACH, _KNOTS)
    return knots


class Features:
    """A value counts by its rank among the successes' values plus its place in their range.

    The rank tames spiky signals; the place keeps growing where no success has been. Each is then
    averaged over a short and a long memory, so that standing still, or coming from the wrong side,
    looks different from passing through.
    """

    def __init__(self, knots: np.ndarray, usual_length: float) -> None:
        self._knots = knots
        self._rates = 1 - np.exp(-1 / (MEMORIES * usual_length))
        self._averages = np.full((len(knots), len(MEMORIES)), np.nan)

    def extend(self, samples: np.ndarray) -> np.ndarray:
        """(samples, channels * memories), with each channel's memories side by side."""
        return _average(self._knots, self._rates, self._averages, samples)


@njit(cache=True)
def _average(knots: np.ndarray, rates: np.ndarray, averages: np.ndarray, samples: np.ndarray) -> np.ndarray:
    values = _levels(knots, samples)
    history = np.empty((len(values), averages.size), np.float32)
    for i in range(len(values)):
        for channel in range(len(averages)):
            for memory in range(len(rates)):
                old, value = averages[channel, memory], values[i, channel]
                averages[channel, memory] = value if np.isnan(old) else old + rates[memory] * (value - old)
                history[i, channel * len(rates) + memory] = averages[channel, memory]
    return history


@njit(cache=True)
def _levels(knots: np.ndarray, samples: np.ndarray) -> np.ndarray:
    levels = np.empty(samples.shape)
    for channel, known in enumerate(knots):
        extent = known[-1] - known[0] if known[-1] > known[0] else 1.0
        for i, value in enumerate(samples[:, channel]):
            place = min(max((value - known[0]) / extent, -1e6), 1e6)  # within float32's reach
            levels[i, channel] = _rank(known, value) + place
    return levels


@njit(cache=True)
def _rank(knots: np.ndarray, value: float) -> float:
    """From 0 to 1. A value that many share, such as a count's zero, gets the middle of their ranks."""
    below, through = np.searchsorted(knots, value), np.searchsorted(knots, value, side="right")
    if through > below:
        position = (below + through - 1) / 2
    elif 0 < below < len(knots):
        position = below - (knots[below] - value) / (knots[below] - knots[below - 1])
    else:
        return 0.0 if below == 0 else 1.0
    return float(position / (len(knots) - 1))
