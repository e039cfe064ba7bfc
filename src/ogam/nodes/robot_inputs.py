"""The robot's description and joint states, for every node that needs them."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from ogam.arm import Pose
from ogam.errors import OgamError
from ogam.kinematics import Kinematics, resolve_mesh_paths
from ogam.nodes.base import LATCHED, SENSOR
from ogam.nodes.polling import Poller
from ogam.recording.codec import nanoseconds
from ogam.settings import Settings

_DESCRIPTION_TIMEOUT = 60.0  # seconds


def load_robot(
    node: Node, settings: Settings, timeout: float = _DESCRIPTION_TIMEOUT
) -> tuple[str, Kinematics]:
    """The URDF and its kinematics. Blocks until the description has been published."""
    if settings.urdf:
        try:
            urdf = settings.urdf.read_text("utf-8-sig")
        except (OSError, UnicodeDecodeError) as error:
            raise OgamError(f"cannot read the URDF {settings.urdf}: {error}") from error
        urdf = resolve_mesh_paths(urdf, settings.urdf.parent)
    else:
        urdf = _wait_for_description(node, settings.description_topic, timeout)
    return urdf, Kinematics(urdf, Pose.from_values(settings.base_pose), settings.hand_frame)


def _wait_for_description(node: Node, topic: str, timeout: float) -> str:
    # A node of its own, since spinning the caller would start its heartbeat before it is ready.
    waiter = rclpy.create_node(
        f"{node.get_name()}_urdf", context=node.context, start_parameter_services=False
    )
    executor = SingleThreadedExecutor(context=node.context)
    executor.add_node(waiter)
    received: list[str] = []
    waiter.create_subscription(String, topic, lambda message: received.append(message.data), LATCHED)
    deadline = time.monotonic() + timeout
    while not received and time.monotonic() < deadline:
        executor.spin_once(timeout_sec=0.1)
    executor.shutdown()
    waiter.destroy_node()
    if not received:
        raise OgamError(f"no URDF on {topic}; start the robot's bringup, or set `urdf`")
    return received[0]


class JointReader:
    """Looks joints up by name. The fingers may come with the arm or on the gripper's own topic."""

    def __init__(
        self,
        node: Node,
        settings: Settings,
        kinematics: Kinematics,
        on_arm: Callable[[int, np.ndarray, np.ndarray], None],
        qos: QoSProfile = SENSOR,
        poller: Poller | None = None,
    ) -> None:
        self.opening = 0.0
        self.opening_seen_at = -math.inf
        self._kinematics, self._on_arm = kinematics, on_arm
        subscribe = partial(node.create_subscription, JointState, callback_group=poller)
        subscribe(f"{settings.gripper}/joint_states", self._read_fingers, SENSOR)
        subscribe(settings.joint_states_topic, self._receive, qos)

    def _receive(self, message: Any) -> None:
        self._read_fingers(message)
        positions = self._kinematics.pick(dict(zip(message.name, message.position, strict=False)))
        if positions is not None:
            velocities = self._kinematics.pick(dict(zip(message.name, message.velocity, strict=False)))
            # An absent velocity must not read as standing still.
            self._on_arm(
                nanoseconds(message.header.stamp),
                positions,
                np.full(7, np.nan) if velocities is None else velocities,
            )

    def _read_fingers(self, message: Any) -> None:
        named = zip(message.name, message.position, strict=False)
        if fingers := [abs(position) for name, position in named if "finger_joint" in name]:
            self.opening, self.opening_seen_at = 2 * sum(fingers) / len(fingers), time.monotonic()
