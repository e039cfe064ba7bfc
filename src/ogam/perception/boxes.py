"""Which of a detector's boxes belongs to which object. A box is left, top, right, bottom, from 0 to 1."""

import numpy as np
from scipy.optimize import linear_sum_assignment

_SAME_THING = 0.5  # intersection over union
_ON_ROBOT = 0.4  # of a box's area
_LARGEST = 0.5  # of the picture; more is the table or the wall
_CANDIDATES = 60


def assign(
    boxes: np.ndarray, scores: np.ndarray, threshold: float, robot: np.ndarray, taken: np.ndarray
) -> dict[int, np.ndarray]:
    """A box for each column of `scores` that has one, with no two on the same thing.

    Args:
        scores: One row a box, one column an object.
        robot: True where the robot is. Detectors take it for all sorts of things.
        taken: Boxes that the user has given to other objects.
    """
    # Some prompts score higher than others on anything, so each is judged against its own best.
    usable = (scores >= threshold).any(axis=1) & (area(boxes) < _LARGEST)
    usable[usable] = [_share(robot, box) < _ON_ROBOT for box in boxes[usable]]
    usable &= (overlap(boxes, taken) < _SAME_THING).all(axis=1)
    if not usable.any():
        return {}
    boxes, scores = boxes[usable], scores[usable]
    things = _group(boxes, (scores / scores.max(axis=0).clip(min=1e-9)).max(axis=1))
    best = np.array([members[scores[members].argmax(axis=0)] for members in things])
    fit = np.take_along_axis(scores, best, axis=0)
    gain = np.log(np.maximum(fit / threshold, 1.0))
    return {
        int(column): boxes[best[row, column]]
        for row, column in zip(*linear_sum_assignment(gain, maximize=True), strict=True)
        if fit[row, column] >= threshold
    }


def area(boxes: np.ndarray) -> np.ndarray:
    return np.prod(np.clip(boxes[..., 2:] - boxes[..., :2], 0, None), axis=-1)


def overlap(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """The intersection over union of every pair."""
    one, other = these[:, None], those[None]
    shared = area(np.dstack([np.maximum(one, other)[..., :2], np.minimum(one, other)[..., 2:]]))
    return shared / np.maximum(area(one) + area(other) - shared, 1e-9)


def _group(boxes: np.ndarray, merit: np.ndarray) -> list[np.ndarray]:
    """The indices of the boxes around each distinct thing."""
    left = np.argsort(-merit)
    groups: list[np.ndarray] = []
    while len(left) and len(groups) < _CANDIDATES:
        same = overlap(boxes[left[:1]], boxes[left])[0] >= _SAME_THING
        same[0] = True
        groups.append(left[same])
        left = left[~same]
    return groups


def _share(mask: np.ndarray, box: np.ndarray) -> float:
    left, top, right, bottom = (box.clip(0, 1) * np.tile(mask.shape[::-1], 2)).astype(int)
    inside = mask[top : bottom + 1, left : right + 1]
    return float(inside.mean()) if inside.size else 1.0
