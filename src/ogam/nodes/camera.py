"""Decodes, rectifies and shrinks the cameras' pictures once, for every other node."""

import time
from functools import partial
from typing import Any

import cv2
import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.qos import QoSProfile
from sensor_msgs.msg import CameraInfo, Image

from ogam.errors import OgamError
from ogam.nodes import conversions, topics
from ogam.nodes.base import LATCHED, RELIABLE, OgamNode
from ogam.nodes.camera_inputs import CameraLocator, CameraReader
from ogam.safety.messages import Cause, Stop
from ogam.settings import Settings


class CameraNode(OgamNode):
    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        cv2.setNumThreads(1)
        self._readers = [
            self._open(settings.image_topic, settings.info_topic, topics.IMAGE, topics.CAMERA_INFO)
        ]
        if settings.wrist_image_topic:
            wrist = settings.wrist_image_topic, settings.wrist_info_topic
            self._readers.append(self._open(*wrist, topics.WRIST_IMAGE, topics.WRIST_INFO))
        if settings.judges_completion:
            depths = self.create_publisher(Image, topics.DEPTH, QoSProfile(depth=4))
            publish = partial(_publish_depth, depths)
            self._readers.append(
                CameraReader(self, settings, settings.depth_topic, settings.info_topic, publish, True)
            )
        self._locator = CameraLocator(self, settings)
        self._published_pose: list[float] = []
        self._unlocated = "the camera's pose is not known yet"
        self._poses = self.create_publisher(PoseStamped, topics.CAMERA_POSE, LATCHED)
        self.create_timer(0.25, self._publish_pose)

    def fault(self) -> Stop | None:
        now = time.monotonic()
        faults = (reader.feed.fault(now) for reader in self._readers)
        unlocated = Stop(Cause.INPUT_MISSING, self._unlocated) if self._unlocated else None
        return next(filter(None, faults), unlocated)

    def _open(self, image_in: str, info_in: str | None, image_out: str, info_out: str) -> CameraReader:
        images = self.create_publisher(Image, image_out, QoSProfile(depth=4))
        infos = self.create_publisher(CameraInfo, info_out, RELIABLE) if info_in else None
        return CameraReader(self, self.settings, image_in, info_in, partial(_publish, images, infos))

    def _publish_pose(self) -> None:
        try:
            pose = self._locator.pose(self._readers[0].frame_id)
        except OgamError as error:
            self._unlocated = str(error)
            return
        self._unlocated = ""
        if pose.values() != self._published_pose:
            self._published_pose = pose.values()
            self._poses.publish(conversions.pose_message(pose, 0, conversions.WORLD_FRAME))


def _publish(images: Any, infos: Any, picture: np.ndarray, intrinsics: np.ndarray, stamp: int) -> None:
    if infos:  # first, so that the masks are under way before the picture is
        infos.publish(conversions.info_message(intrinsics, picture.shape, stamp))
    images.publish(conversions.image_message(picture, stamp))


def _publish_depth(depths: Any, metres: np.ndarray, _: np.ndarray, stamp: int) -> None:
    depths.publish(conversions.depth_message(metres, stamp))
