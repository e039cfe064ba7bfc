"""From signals at query times to samples on an even grid."""

import numpy as np
from numba import njit

from ogam.errors import OgamError

MOST_SAMPLES = 20_000  # per episode; aligning two costs the product of their lengths
SAME_TIME = 1e-6  # seconds


class Grid:
    """Sample k lies at k * dt after the first query, between the queries on either side.

    It can be computed only once the later one has arrived, and is dated at that query.
    """

    def __init__(self, dt: float, width: int) -> None:
        self._dt = dt
        self._last = np.zeros(1 + width)  # the previous query's time and values
        self._count = 0

    def extend(self, times: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The samples that these queries complete, and for each the index of the query that dates it."""
        total = int((times[-1] + SAME_TIME) / self._dt) + 1
        if total > MOST_SAMPLES:
            raise OgamError(f"an episode has over {MOST_SAMPLES} samples of {self._dt:g} s; raise --dt")
        first, self._count = self._count, total
        return _interpolate(self._last, first, total, self._dt, times, values)


@njit(cache=True)
def _interpolate(
    last: np.ndarray, first: int, total: int, dt: float, times: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    samples = np.empty((total - first, values.shape[1]))
    dates = np.empty(total - first, np.int64)
    k = first
    for query in range(len(times)):
        while k <= int((times[query] + SAME_TIME) / dt):
            ahead = times[query] - k * dt
            back = ahead / (times[query] - last[0]) if ahead > SAME_TIME else 0.0
            for channel in range(values.shape[1]):
                value = values[query, channel]
                samples[k - first, channel] = value + back * (last[1 + channel] - value)
            dates[k - first] = query
            k += 1
        last[0] = times[query]
        last[1:] = values[query]
    return samples, dates
