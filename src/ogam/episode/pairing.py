"""Which masks belong to an attention map."""

from collections import deque

import numpy as np

from ogam.perception.masks import BACKGROUND, GRIPPER, ROBOT, Masks
from ogam.safety.messages import Cause, Unsafe
from ogam.settings import Settings

_REMEMBERED = 256  # frames: over 8 s at 30 Hz, for a slow policy's map to come back


class MaskHistory:
    """The recent masks of one source."""

    def __init__(self, source: str, max_age: float) -> None:
        self._source, self._max_age = source, max_age
        self._masks: deque[Masks] = deque(maxlen=_REMEMBERED)

    def add(self, masks: Masks) -> None:
        if masks.stamp < self.newest:  # time has gone back
            self._masks.clear()
        self._masks.append(masks)

    @property
    def newest(self) -> int:
        return self._masks[-1].stamp if self._masks else -1

    def at(self, stamp: int) -> Masks:
        """The newest masks of a picture no later than `stamp`."""
        masks = next((masks for masks in reversed(self._masks) if masks.stamp <= stamp), None)
        if masks is None or stamp - masks.stamp > self._max_age * 1e9:
            raise Unsafe(Cause.MASKS_SILENT, f"no {self._source} masks for the policy's picture")
        return masks


class MaskSources:
    """The recent masks of the `sources` that a graph has, `objects` and `robot`."""

    def __init__(self, settings: Settings) -> None:
        # A simulator or a bag waits, so there only a picture's own masks will do.
        on_robot, played = settings.graph == "monitor", settings.graph == "replay"
        self.sources: dict[str, MaskHistory] = {}
        if played or settings.object_masks != "off":
            self.sources["objects"] = MaskHistory("object", settings.masks_timeout * on_robot)
        if settings.draws_gripper and not played:
            self.sources["robot"] = MaskHistory("gripper", settings.image_timeout * on_robot)

    @property
    def newest(self) -> int:
        return min(history.newest for history in self.sources.values())

    def add(self, source: str, masks: Masks) -> None:
        self.sources[source].add(masks)

    def at(self, stamp: int) -> Masks:
        found = {source: history.at(stamp) for source, history in self.sources.items()}
        return merge(found.get("objects"), found.get("robot"))


def merge(objects: Masks | None, robot: Masks | None) -> Masks:
    """The objects' masks, with the gripper from `robot` winning any pixel that both claim."""
    if robot is None:
        assert objects is not None
        return objects
    if objects is None:
        objects = Masks(np.zeros_like(robot.labels), (), robot.stamp)
    if objects.labels.shape != robot.labels.shape:
        raise Unsafe(Cause.MASKS_SILENT, "the object and gripper masks differ in size")
    labels = np.where(np.isin(objects.labels, (BACKGROUND, *ROBOT)), robot.labels, objects.labels)
    labels[robot.labels == GRIPPER] = GRIPPER
    return Masks(labels, objects.names, objects.stamp)
