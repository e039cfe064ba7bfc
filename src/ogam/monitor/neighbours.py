"""The moments of successful episodes that most resemble the present one."""

import numpy as np
from numba import njit

NEIGHBOURS = 3


@njit(cache=True, fastmath={"nnan", "ninf", "nsz"})
def nearest(
    points: np.ndarray, starts: np.ndarray, bounds: np.ndarray, features: np.ndarray, left_out: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each row of `features` and each group, the closest point of each of the closest references.

    One neighbour a reference, or a single odd success could vouch for an episode on its own.

    Args:
        points: The references end to end, (dimensions, points); `starts` says where each begins.
        bounds: Where each group begins among the dimensions, and where the last ends.
        left_out: A reference to skip, or -1.

    Returns:
        Each group's mean L1 distance, and the last group's neighbours as indices into `points`.
    """
    references = len(starts) - 1
    count = min(NEIGHBOURS, references - (left_out >= 0))
    means, indices = np.empty((len(features), len(bounds) - 1)), np.zeros((len(features), count), np.int64)
    distances, best = np.empty(points.shape[1], np.float32), np.empty(count, np.float32)
    # Floats that are not negative are ordered as their bits are, and a minimum of integers vectorises.
    bits, best_bits = distances.view(np.int32), best.view(np.int32)
    for i in range(len(features)):
        found = indices[i]
        for group in range(len(bounds) - 1):
            distances[:] = 0
            for dimension in range(bounds[group], bounds[group + 1]):
                value, line = features[i, dimension], points[dimension]
                for j in range(len(distances)):
                    distances[j] += abs(line[j] - value)
            best[:], found[:] = 1e30, 0
            for reference in range(references):
                own, least = bits[starts[reference] : starts[reference + 1]], best_bits[-1]
                for j in range(len(own)):
                    least = min(least, own[j])
                if least < best_bits[-1] and reference != left_out:
                    slot = count - 1
                    while slot > 0 and best_bits[slot - 1] > least:
                        best_bits[slot], found[slot] = best_bits[slot - 1], found[slot - 1]
                        slot -= 1
                    best_bits[slot], found[slot] = least, reference
            means[i, group] = best.sum() / count
        for slot, reference in enumerate(found):
            found[slot] = starts[reference] + distances[starts[reference] : starts[reference + 1]].argmin()
    return means, indices
