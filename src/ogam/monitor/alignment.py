"""Open-end dynamic time warping, one row at a time (the paper's equations 3 to 5)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

_FAR = 1e300  # stands for infinity, which fast-math code may not hold


class References:
    """Courses of (samples, channels), laid end to end with the channels first so that costs vectorise."""

    def __init__(self, courses: Sequence[np.ndarray]) -> None:
        self.courses = list(courses)
        self.lengths = np.array([len(course) for course in courses])
        self.starts = np.concatenate([[0], np.cumsum(self.lengths)])
        self.channels = np.ascontiguousarray(np.concatenate(courses).T)


class Matches(NamedTuple):
    """Each is (samples, references)."""

    track: np.ndarray  # the least normalised cost over the reference's prefixes
    completion: np.ndarray  # the least so far against the whole reference
    position: np.ndarray  # the length of the best prefix


class Aligner:
    """Aligns one growing course with each reference, in O(reference length) time and memory."""

    def __init__(self, references: References) -> None:
        self._references = references
        self._rows = np.full(references.starts[-1], _FAR)
        self._completion = np.full(len(references.lengths), _FAR)
        self._seen = 0

    def extend(self, samples: np.ndarray) -> Matches:
        """The result does not depend on how the samples are split over calls."""
        references = self._references
        matches = _advance(
            references.channels, references.starts, self._rows, self._completion, self._seen, samples
        )
        self._seen += len(samples)
        return Matches(*matches)


@njit(cache=True, fastmath={"nnan", "ninf", "nsz"}, error_model="numpy")
def _advance(
    channels: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
    completion: np.ndarray,
    seen: int,
    samples: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    shape = len(samples), len(completion)
    tracks, completions, positions = np.empty(shape), np.empty(shape), np.empty(shape, np.int64)
    costs = np.empty(len(rows))
    longest = np.diff(starts).max()
    inverse = 1.0 / np.arange(seen + 2, seen + len(samples) + longest + 2)
    for i in range(len(samples)):
        costs[:] = 0.0
        for channel in range(len(channels)):
            value, line = samples[i, channel], channels[channel]
            for j in range(len(costs)):
                costs[j] += abs(line[j] - value)
        weights = inverse[i:]  # 1 / (k + j), both counting from 1
        for reference in range(len(completion)):
            row = rows[starts[reference] : starts[reference + 1]]
            cost = costs[starts[reference] : starts[reference + 1]]
            diagonal = 0.0 if seen + i == 0 else _FAR
            left = best = _FAR
            position = 0
            for j in range(len(row)):
                above = row[j]
                left = cost[j] + min(left, min(above, diagonal))
                row[j], diagonal = left, above
                if left * weights[j] < best:
                    best, position = left * weights[j], j
            completion[reference] = min(completion[reference], left * weights[len(row) - 1])
            tracks[i, reference], positions[i, reference] = best, position + 1
            completions[i, reference] = completion[reference]
    return tracks, completions, positions


def distances(course: np.ndarray, references: References) -> np.ndarray:
    """D(N, M) / (N + M) to each reference."""
    aligner = Aligner(references)
    aligner.extend(course)
    return aligner._rows[references.starts[1:] - 1] / (len(course) + references.lengths)
