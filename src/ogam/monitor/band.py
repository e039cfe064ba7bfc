"""Task means, the pooled spread, and their leave-one-out versions (equations 6 to 9).

Readouts are (samples, readouts) per success. A finished success keeps its last readouts.
"""

from collections.abc import Sequence

import numpy as np
from numba import njit

SPREAD_FLOOR = 1e-6


class Band:
    """Fitted in time linear in the number of samples. Leaving a success out is a subtraction."""

    def __init__(self, readouts: Sequence[Sequence[np.ndarray]]) -> None:
        everyone = [readout for task in readouts for readout in task]
        length = max(len(readout) for readout in everyone)
        self._counts = [len(task) for task in readouts]
        overall = _mean(everyone, length)
        self.means = np.array([_mean(task, length) if task else overall for task in readouts])
        self._squares = [
            _squared_deviations(task, mean) for task, mean in zip(readouts, self.means, strict=True)
        ]
        self._total = sum(map(_against_others, self._squares, self._counts), np.zeros_like(overall))
        self._members = sum(count for count in self._counts if count > 1)
        self.spread = _spread(self._total, self._members)

    def held_out_excess(self, task: int, readout: np.ndarray) -> np.ndarray:
        """A success's excess in spreads, with the mean and the spread fitted without it."""
        count, length = self._counts[task], len(readout)
        deviation = readout - self.means[task, :length]
        excess = deviation * (count / (count - 1))
        squares = self._squares[task][:length]
        total = self._total[:length] - _against_others(squares, count)
        total += _against_others(squares - deviation * excess, count - 1)
        return excess / _spread(total, self._members - (1 if count > 2 else 2))


@njit(cache=True)
def sustained(recent: np.ndarray, seen: int, first: int, excess: np.ndarray) -> np.ndarray:
    """For each new sample, the highest level that one readout has kept through the whole window.

    `recent` is the window, a ring of (samples, readouts). Samples before `first` score minus infinity.
    """
    scores = np.full(len(excess), -np.inf)
    for i in range(len(excess)):
        recent[(seen + i) % len(recent)] = excess[i]
        if seen + i >= first:
            for readout in range(recent.shape[1]):
                scores[i] = max(scores[i], recent[:, readout].min())
    return scores


def _padded_sum(series: Sequence[np.ndarray], length: int) -> np.ndarray:
    total, finished = np.zeros((2, length + 1, series[0].shape[1]))
    for values in series:
        total[: len(values)] += values
        finished[len(values)] += values[-1]
    return (total + finished.cumsum(axis=0))[:length]


def _mean(readouts: Sequence[np.ndarray], length: int) -> np.ndarray:
    return _padded_sum(readouts, length) / len(readouts)


def _squared_deviations(readouts: Sequence[np.ndarray], mean: np.ndarray) -> np.ndarray:
    if not readouts:
        return np.zeros_like(mean)
    squares = _padded_sum([readout**2 for readout in readouts], len(mean))
    return squares - len(readouts) * mean**2


def _against_others(squares: np.ndarray, count: int) -> np.ndarray:
    """A task's squared deviations from its mean, as each one's from the mean of the others."""
    return squares * ((count / (count - 1)) ** 2 if count > 1 else 0.0)


def _spread(total: np.ndarray, members: int) -> np.ndarray:
    # Each task's excesses sum to zero, so their squares are their squared deviations.
    return np.sqrt(np.maximum(total / max(members - 1, 1), SPREAD_FLOOR**2))
