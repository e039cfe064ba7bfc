"""Publishes the gripper's and the arm's masks for each picture."""

import time
from collections import deque
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import CameraInfo

from ogam.arm import Pose
from ogam.nodes import topics
from ogam.nodes.base import LATCHED, RELIABLE, SENSOR, OgamNode, Sender
from ogam.nodes.polling import Poller
from ogam.nodes.robot_inputs import JointReader, load_robot
from ogam.perception.joint_history import JointHistory
from ogam.perception.masks import Masks
from ogam.perception.robot_masks import RobotMasker
from ogam.recording.codec import from_message, nanoseconds
from ogam.safety.messages import Cause, Stop
from ogam.settings import Settings

_PATIENCE = 0.03  # seconds to wait for joint states that reach a picture's stamp
_JOINT_PERIOD = 0.02  # seconds between the joint states that are interpolated


class GripperMaskNode(OgamNode):
    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        urdf, kinematics = load_robot(self, settings)
        self._masker = RobotMasker(urdf, kinematics)
        self._history = JointHistory()
        self._camera: Pose | None = None
        self._pending: deque[tuple[Any, float]] = deque(maxlen=30)
        # The simulator sends each joint state once and waits, so none may be dropped or skipped.
        simulated = settings.graph == "libero"
        self._patience = settings.image_timeout if simulated else _PATIENCE
        self._poller = Poller()
        qos = RELIABLE if simulated else SENSOR
        self._joints = JointReader(self, settings, kinematics, self._on_arm, qos, self._poller)
        self.create_timer(_JOINT_PERIOD, self._poller.poll)
        self._send = Sender(self, Masks, topics.MASKS["robot"])
        self.create_subscription(PoseStamped, topics.CAMERA_POSE, self._on_camera, LATCHED)
        self.create_subscription(CameraInfo, topics.CAMERA_INFO, self._on_info, RELIABLE)

    def fault(self) -> Stop | None:
        if self._camera is None or self._history.newest is None:
            return Stop(Cause.INPUT_MISSING, "the gripper mask needs joint states and the camera's pose")
        return None

    def _on_camera(self, message: Any) -> None:
        self._camera = from_message(Pose, message.pose)

    def _on_arm(self, stamp: int, positions: np.ndarray, _: np.ndarray) -> None:
        values = np.append(positions, self._joints.opening)
        if np.isfinite(values).all():
            self._history.add(stamp, values)
            self._publish_ready()

    def _on_info(self, info: Any) -> None:
        self._pending.append((info, time.monotonic()))
        self._poller.poll()
        self._publish_ready()

    def _publish_ready(self) -> None:
        while self._pending and self._camera and self._history.newest is not None:
            info, arrived = self._pending[0]
            stamp = nanoseconds(info.header.stamp)
            if self._history.newest < stamp and time.monotonic() - arrived < self._patience:
                return
            self._pending.popleft()
            values, shape = self._history.at(stamp), (info.height, info.width)
            intrinsics = np.reshape(info.k, (3, 3))
            self._send(self._masker.masks(values[:7], values[7], self._camera, intrinsics, shape, stamp))
