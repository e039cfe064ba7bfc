"""The moments of successful episodes that most resemble the present one."""

import numpy as np
from numba import njit

NEIGHBOURS = 3


@njit(cache=True, fastmath={"nnan", "ninf", "nsz"})
def nearest(
    points: np.ndarray, starts: np.ndarray, features: np.ndarray, left_out: int, most: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each row of `features`, the closest point of each of the closest references.

    One neighbour a reference, or a single odd success could vouch for an episode on its own.

    Args:
        points: The references end to end, (dimensions, points); `starts` says where each begins.
        left_out: A reference to skip, or -1.

    Returns:
        The mean L1 distance, and the neighbours' indices into `points`.
    """
    references = len(starts) - 1
    count = min(most, references - (left_out >= 0))
    means, indices = np.empty(len(features)), np.zeros((len(features), count), np.int64)
    distances, best = np.empty(points.shape[1], np.float32), np.empty(count, np.float32)
    for i in range(len(features)):
        distances[:] = 0
        for dimension in range(len(points)):
            value, line = features[i, dimension], points[dimension]
            for j in range(len(distances)):
                distances[j] += abs(line[j] - value)
        best[:] = 1e30
        for reference in range(references):
            if reference == left_out:
                continue
            own = distances[starts[reference] : starts[reference + 1]]
            least, at = best[-1], -1
            for j in range(len(own)):
                if own[j] < least:
                    least, at = own[j], j
            if at >= 0:
                slot = count - 1
                while slot > 0 and best[slot - 1] > least:
                    best[slot], indices[i, slot] = best[slot - 1], indices[i, slot - 1]
                    slot -= 1
                best[slot], indices[i, slot] = least, starts[reference] + at
        means[i] = best.sum() / count
    return means, indices
