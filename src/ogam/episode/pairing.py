"""Which masks belong to an attention map."""

from collections import deque

import numpy as np

from ogam.perception.masks import ARM, BACKGROUND, GRIPPER, Masks
from ogam.safety.messages import Cause, Unsafe

_REMEMBERED = 256  # frames: over 8 s at 30 Hz, for a slow policy's map to come back


class MaskHistory:
    """The recent masks of one source."""

    def __init__(self, source: str, max_age: float) -> None:
        self._source, self._max_age = source, max_age
        self._masks: deque[Masks] = deque(maxlen=_REMEMBERED)

    def add(self, masks: Masks) -> None:
        if self._masks and masks.stamp < self._masks[-1].stamp:  # time has gone back
            self._masks.clear()
        self._masks.append(masks)

    def has_reached(self, stamp: int) -> bool:
        return bool(self._masks) and self._masks[-1].stamp >= stamp

    def at(self, stamp: int) -> Masks:
        """The newest masks of a picture no later than `stamp`."""
        masks = next((masks for masks in reversed(self._masks) if masks.stamp <= stamp), None)
        if masks is None or stamp - masks.stamp > self._max_age * 1e9:
            raise Unsafe(Cause.MASKS_SILENT, f"no {self._source} masks for the policy's picture")
        return masks


def merge(objects: Masks | None, robot: Masks | None) -> Masks:
    """The objects' masks, with the gripper from `robot` winning any pixel that both claim."""
    if robot is None:
        assert objects is not None
        return objects
    if objects is None:
        objects = Masks(np.zeros_like(robot.labels), (), robot.stamp)
    if objects.labels.shape != robot.labels.shape:
        raise Unsafe(Cause.MASKS_SILENT, "the object and gripper masks differ in size")
    labels = objects.labels.copy()
    labels[(labels == GRIPPER) | (labels == ARM)] = BACKGROUND
    labels[(labels == BACKGROUND) & (robot.labels == ARM)] = ARM  # it may be behind an object
    labels[robot.labels == GRIPPER] = GRIPPER
    return Masks(labels, objects.names, objects.stamp)
