"""The scene camera's recent pictures, with their masks and depth."""

from collections import deque
from functools import partial
from typing import Any

import numpy as np
from sensor_msgs.msg import CameraInfo, Image

from ogam.arm import Pose
from ogam.episode.pairing import MaskSources
from ogam.errors import OgamError
from ogam.nodes import topics
from ogam.nodes.base import FRAMES, RELIABLE, OgamNode, listen
from ogam.nodes.conversions import depth_of, rgb_of
from ogam.perception.masks import Masks
from ogam.perception.shapes import View
from ogam.recording.codec import nanoseconds
from ogam.safety.messages import Unsafe

_REMEMBERED = 90  # frames: 3 s at 30 Hz, for the segmenter to catch up
_DEPTH_GAP = 100_000_000  # nanoseconds between a picture and its depth


class Eyes:
    """Without `in_depth` it has only pictures."""

    def __init__(self, node: OgamNode, in_depth: bool) -> None:
        self._node, self._settings = node, node.settings
        self._images: deque[Any] = deque(maxlen=_REMEMBERED if in_depth else 1)
        self._depths: deque[Any] = deque(maxlen=_REMEMBERED)
        self._intrinsics = np.eye(3)
        self._masks = MaskSources(node.settings)
        node.create_subscription(Image, topics.IMAGE, lambda image: self._images.append(image), FRAMES)
        if in_depth:
            node.create_subscription(Image, topics.DEPTH, lambda depth: self._depths.append(depth), FRAMES)
            node.create_subscription(CameraInfo, topics.CAMERA_INFO, self._on_info, RELIABLE)
            for source in self._masks.sources:
                listen(node, Masks, topics.MASKS[source], partial(self._masks.add, source))

    @property
    def newest(self) -> int:
        return _stamp(self._images[-1]) if self._images else -1

    async def picture(self, not_before: int) -> np.ndarray:
        if not await self._node.until(lambda: self.newest >= not_before, self._settings.image_timeout):
            raise OgamError("the camera sends no pictures")
        return rgb_of(self._images[-1])

    async def view(self, not_before: int, camera: Pose) -> View:
        """The first view from `not_before` on that is complete."""

        def is_complete() -> bool:
            has_depth = bool(self._depths) and _stamp(self._depths[-1]) >= not_before
            return self.newest >= not_before and has_depth and self._masks.newest >= not_before

        if not await self._node.until(is_complete, self._settings.masks_timeout):
            raise OgamError(f"pictures, masks or depth have stopped; check {self._settings.depth_topic}")
        try:
            masks = self._masks.at(self._masks.newest)
        except Unsafe as unsafe:
            raise OgamError(unsafe.stop.detail) from None
        image, depth = (
            min(kept, key=lambda m: abs(_stamp(m) - masks.stamp)) for kept in (self._images, self._depths)
        )
        if abs(_stamp(depth) - masks.stamp) > _DEPTH_GAP or (depth.height, depth.width) != masks.labels.shape:
            raise OgamError(f"{self._settings.depth_topic} is not aligned with the pictures in time and size")
        return View(rgb_of(image), masks, depth_of(depth), self._intrinsics, camera)

    def _on_info(self, info: Any) -> None:
        self._intrinsics = np.reshape(info.k, (3, 3))


def _stamp(message: Any) -> int:
    return nanoseconds(message.header.stamp)
