"""A camera driver's topics, for the camera node and for `ogam doctor`."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from ogam.arm import Pose
from ogam.errors import OgamError
from ogam.nodes.base import SENSOR
from ogam.nodes.conversions import depth_of
from ogam.perception.frames import StaticFrames
from ogam.perception.images import decode_compressed, decode_raw
from ogam.perception.rectification import Lens, Rectifier
from ogam.recording.codec import nanoseconds
from ogam.safety.feed import Feed
from ogam.settings import Settings


class CameraReader:
    """Calls `on_frame` with each new picture, rectified and shrunk. A bad frame counts as none."""

    def __init__(
        self,
        node: Node,
        settings: Settings,
        image_topic: str,
        info_topic: str | None,
        on_frame: Callable[[np.ndarray, np.ndarray, int], None],
        is_depth: bool = False,
    ) -> None:
        self.feed = Feed(image_topic, settings.image_timeout, settings.max_clock_jump)
        self.frame_id = ""
        self.reliability: ReliabilityPolicy | None = None
        self._node, self._size, self._on_frame = node, settings.image_size, on_frame
        self._topic, self._info_topic = image_topic, info_topic
        self._is_depth, self._compressed = is_depth, image_topic.endswith("/compressed") and not is_depth
        self._lens: Lens | None = None
        self._rectifier: Rectifier | None = None
        self._subscription = None
        if info_topic:
            node.create_subscription(CameraInfo, info_topic, self._on_info, SENSOR)
        node.create_timer(0.25, self._match_publisher)

    def _match_publisher(self) -> None:
        """Best effort matches any publisher, but loses large frames, so be reliable where it is."""
        offered = {i.qos_profile.reliability for i in self._node.get_publishers_info_by_topic(self._topic)}
        best_effort = ReliabilityPolicy.BEST_EFFORT in offered
        wanted = ReliabilityPolicy.BEST_EFFORT if best_effort else ReliabilityPolicy.RELIABLE
        if offered and wanted != self.reliability:
            if self._subscription:
                self._node.destroy_subscription(self._subscription)
            self.reliability = wanted
            self._subscription = self._node.create_subscription(
                CompressedImage if self._compressed else Image,
                self._topic,
                self._on_image,
                QoSProfile(depth=4, reliability=wanted),
            )

    def _on_info(self, info: Any) -> None:
        self.frame_id = info.header.frame_id
        if "rect" in self._topic and info.p[0]:  # the driver has rectified it, and P describes it
            self._lens = Lens(info.width, info.height, tuple(np.reshape(info.p, (3, 4))[:, :3].ravel()))
        else:
            self._lens = Lens(info.width, info.height, tuple(info.k), info.distortion_model, tuple(info.d))

    def _on_image(self, message: Any) -> None:
        try:
            picture = self._decode(message)
            rectifier = self._rectifier_for(picture)
            picture = rectifier(picture)
        except OgamError as error:
            self.feed.reject(str(error))
            return
        stamp = nanoseconds(message.header.stamp)
        if self.feed.accept(stamp / 1e9, time.monotonic()):
            self._on_frame(picture, rectifier.intrinsics, stamp)

    def _decode(self, message: Any) -> np.ndarray:
        if self._is_depth:
            return depth_of(message)
        if self._compressed:
            return decode_compressed(message.data, message.format)
        return decode_raw(
            message.data, message.encoding, message.width, message.height, message.step, message.is_bigendian
        )

    def _rectifier_for(self, picture: np.ndarray) -> Rectifier:
        lens = self._lens
        if self._info_topic is None:  # nothing is projected into this camera, so it is only shrunk
            lens = Lens(picture.shape[1], picture.shape[0], tuple(np.eye(3).ravel()))
        if lens is None:
            raise OgamError(f"nothing on {self._info_topic}")
        if self._rectifier is None or self._rectifier.lens != lens:
            self._rectifier = Rectifier(lens, self._size)
        return self._rectifier


class CameraLocator:
    """The scene camera's pose in the world, from the config or from `/tf_static`."""

    def __init__(self, node: Node, settings: Settings) -> None:
        self._settings = settings
        self._frames = StaticFrames()
        if settings.camera_pose is None:
            from tf2_msgs.msg import TFMessage

            qos = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
            node.create_subscription(TFMessage, "/tf_static", self._on_transforms, qos)

    def pose(self, optical_frame: str) -> Pose:
        settings = self._settings
        if settings.camera_pose:
            return Pose.from_values(settings.camera_pose)
        in_base = self._frames.pose(optical_frame, settings.base_frame)
        if in_base is None:
            raise OgamError(
                f"/tf_static does not link {settings.base_frame} to the camera's frame {optical_frame!r};"
                " publish your hand-eye calibration there, or set `camera_pose`"
            )
        return Pose.from_matrix(Pose.from_values(settings.base_pose).matrix() @ in_base.matrix())

    def _on_transforms(self, message: Any) -> None:
        for entry in message.transforms:
            shift, turn = entry.transform.translation, entry.transform.rotation
            values = [shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w]
            if np.isfinite(values).all() and any(values[3:]):
                self._frames.add(entry.header.frame_id, entry.child_frame_id, Pose.from_values(values))
