"""Publishes the objects' masks. The models run in a thread, so that the heartbeat goes on."""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from sensor_msgs.msg import Image

from ogam.errors import OgamError
from ogam.nodes import topics
from ogam.nodes.base import FRAMES, OgamNode, Sender, listen
from ogam.nodes.conversions import rgb_of
from ogam.perception.masks import Masks
from ogam.perception.segmenter import Segmenter
from ogam.recording.codec import nanoseconds
from ogam.safety.messages import Cause, Stop
from ogam.settings import Settings
from ogam.sim.scenes import load_scene
from ogam.srv import FindObjects

_UNPAIRED = 30  # pictures, or robot masks, waiting for the other

_Frame = tuple[np.ndarray, Masks]


class SegmenterNode(OgamNode):
    """On a robot it takes the newest picture. In LIBERO it takes every one, so that runs repeat."""

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        assert settings.scene is not None
        self._segmenter = Segmenter(load_scene(settings.scene), settings)
        self._worker = ThreadPoolExecutor(1)
        self._job: Future[Masks] | None = None
        self._failure: Stop | None = None
        self._finding = False
        self._images: deque[Any] = deque(maxlen=_UNPAIRED)
        self._robots: deque[Masks] = deque(maxlen=_UNPAIRED)
        self._frames: deque[_Frame] = deque(maxlen=1000 if settings.graph == "libero" else 1)
        self._last: _Frame | None = None
        self._send = Sender(self, Masks, topics.MASKS["objects"])
        self.create_subscription(Image, topics.IMAGE, self._on_image, FRAMES)
        listen(self, Masks, topics.MASKS["robot"], self._on_robot)
        self.create_service(FindObjects, topics.FIND_OBJECTS, self._find, callback_group=self.concurrent)
        self.create_timer(0.01, self._follow)

    def fault(self) -> Stop | None:
        return self._failure

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)

    def _on_image(self, message: Any) -> None:
        self._images.append(message)
        self._pair(nanoseconds(message.header.stamp))

    def _on_robot(self, masks: Masks) -> None:
        self._robots.append(masks)
        self._pair(masks.stamp)

    def _pair(self, stamp: int) -> None:
        image = next((m for m in self._images if nanoseconds(m.header.stamp) == stamp), None)
        robot = next((masks for masks in self._robots if masks.stamp == stamp), None)
        if image and robot and not (self._last and self._last[1].stamp == stamp):
            self._last = rgb_of(image), robot
            self._frames.append(self._last)

    def _follow(self) -> None:
        if self._frames and not self._finding and (self._job is None or self._job.done()):
            self._job = self._worker.submit(self._segment, self._segmenter.follow, self._frames.popleft())

    def _segment(self, method: Callable[..., Masks], frame: _Frame) -> Masks:
        began = time.monotonic()
        try:
            masks = method(*frame)
        except Exception as error:  # such as out of memory
            self._failure = Stop(Cause.MASKS_SILENT, f"the segmenter failed: {type(error).__name__}: {error}")
            raise OgamError(self._failure.detail) from error
        self._failure, self.latency = None, time.monotonic() - began
        self._send(masks)
        return masks

    async def _find(self, request: Any, response: Any) -> Any:
        not_before, self._finding = nanoseconds(request.not_before), True
        try:
            await self.until(
                lambda: self._last and self._last[1].stamp >= not_before, self.settings.image_timeout
            )
            if self._last is None or self._last[1].stamp < not_before:
                raise OgamError("the segmenter gets no pictures")
            self._frames.clear()
            job = self._job = self._worker.submit(self._segment, self._segmenter.begin, self._last)
            if not await self.until(job.done, self.settings.detection_timeout):
                raise OgamError("finding the objects takes longer than `detection_timeout`")
            job.result().require(tuple(request.named))
            if self._frames:  # those masks are as old as the search was long, so catch up first
                job = self._job = self._worker.submit(
                    self._segment, self._segmenter.follow, self._frames.popleft()
                )
                await self.until(job.done, self.settings.masks_timeout)
        except OgamError as error:
            response.refusal = str(error)
        finally:
            self._finding = False
        return response
