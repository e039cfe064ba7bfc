"""Open-end dynamic time warping, one row at a time (the paper's equations 3 to 5)."""

from collections.abc import Sequence

import numpy as np
from numba import njit

_FAR = 1e300  # stands for infinity, which fast-math code may not hold


class Aligner:
    """Aligns a growing course with a reference, in O(reference length) time and memory a sample.

    Both are (samples, channels).
    """

    def __init__(self, reference: np.ndarray) -> None:
        self.reference = reference
        self._channels = np.ascontiguousarray(reference.T)  # so that costs vectorise
        self._row = _first_row(len(reference))
        self._completion = _FAR
        self._seen = 0

    def extend(self, samples: np.ndarray) -> np.ndarray:
        """Each sample's on-track and completion readouts, however the samples are split over calls."""
        readouts = _advance(self._channels, self._row, self._completion, self._seen, samples)
        self._seen += len(samples)
        self._completion = readouts[-1, 1]
        return readouts

    def prefix_costs(self) -> np.ndarray:
        """D(k, j) / (k + j) for the course so far and each prefix of the reference."""
        return self._row[1:-1] / (self._seen + np.arange(1, len(self.reference) + 1))


def distances(courses: Sequence[np.ndarray]) -> np.ndarray:
    """D(N, M) / (N + M) for every pair."""
    starts = np.cumsum([0, *map(len, courses)])
    return np.asarray(_distances(np.concatenate(courses), starts))


@njit(cache=True)
def _first_row(length: int) -> np.ndarray:
    row = np.full(length + 2, _FAR)  # D(k, 0) to D(k, M), and room for an odd M
    row[0] = 0.0
    return row


@njit(cache=True)
def _distances(samples: np.ndarray, starts: np.ndarray) -> np.ndarray:
    table = np.zeros((len(starts) - 1, len(starts) - 1))
    for other in range(len(table)):
        reference = np.ascontiguousarray(samples[starts[other] : starts[other + 1]].T)
        length = reference.shape[1]
        for one in range(other):
            course, row = samples[starts[one] : starts[one + 1]], _first_row(length)
            _advance(reference, row, _FAR, 0, course)
            table[one, other] = table[other, one] = row[length] / (len(course) + length)
    return table


@njit(cache=True, fastmath={"nnan", "ninf", "nsz"}, error_model="numpy")
def _advance(
    reference: np.ndarray, row: np.ndarray, completion: float, seen: int, samples: np.ndarray
) -> np.ndarray:
    length = reference.shape[1]
    readouts = np.empty((len(samples), 2))
    inverse = 1.0 / np.arange(seen + 2, seen + len(samples) + length + 2)
    costs, entered = np.zeros(length + 1), np.full(length + 1, _FAR)
    for i in range(len(samples)):
        value, line = samples[i, 0], reference[0]
        for j in range(length):
            costs[j] = abs(line[j] - value)
        for channel in range(1, len(reference)):
            value, line = samples[i, channel], reference[channel]
            for j in range(length):
                costs[j] += abs(line[j] - value)
        # Entering a cell from the last row depends on nothing in this one, so it vectorises.
        for j in range(length):
            entered[j] = costs[j] + min(row[j], row[j + 1])
        row[0] = left = _FAR
        # Entering from the left is a serial chain. Two cells a link halve its length.
        weights, track = inverse[i:], _FAR  # 1 / (k + j), both counting from 1
        for pair in range((length + 1) // 2):
            j = 2 * pair
            row[j + 1] = min(left + costs[j], entered[j])
            left = min(left + (costs[j] + costs[j + 1]), min(entered[j] + costs[j + 1], entered[j + 1]))
            row[j + 2] = left
        for j in range(length):
            track = min(track, row[j + 1] * weights[j])
        completion = min(completion, row[length] * weights[length - 1])
        readouts[i, 0], readouts[i, 1] = track, completion
    return readouts
