"""An arm behind franka_ros2."""

import math
import time
from collections import deque
from typing import Any

import numpy as np
from geometry_msgs.msg import WrenchStamped
from rclpy.duration import Duration
from rclpy.qos import QoSProfile

from ogam.arm import ArmState, Command
from ogam.kinematics import Kinematics
from ogam.nodes.base import SENSOR, OgamNode
from ogam.nodes.polling import Poller
from ogam.nodes.robot_inputs import JointReader
from ogam.nodes.safety.link import GRIPPER_TIMEOUT, Sample
from ogam.recording.codec import nanoseconds
from ogam.safety.feed import Feed
from ogam.safety.messages import Cause, Stop

_WRENCHES = QoSProfile(depth=12, reliability=SENSOR.reliability)  # all that come in one loop, at 1 kHz


class RosLink:
    """In a dry run it only listens: it has no publisher, and calls no service."""

    def __init__(self, node: OgamNode, kinematics: Kinematics) -> None:
        settings = self._settings = node.settings
        self.name = settings.joint_states_topic
        self._poller = Poller()
        self._joints = JointReader(node, settings, kinematics, self._on_arm, poller=self._poller)
        self._arm: tuple[int, np.ndarray, np.ndarray] | None = None
        self._force, self._forces = 0.0, deque[float](maxlen=_WRENCHES.depth)
        self._wrench: Feed | None = None
        if settings.wrench_topic:
            self._wrench = Feed(settings.wrench_topic, settings.state_timeout, settings.max_clock_jump)
            node.create_subscription(
                WrenchStamped, settings.wrench_topic, self._on_wrench, _WRENCHES, callback_group=self._poller
            )
        self._outputs = None
        if not settings.dry_run:
            from ogam.nodes.safety.ros_outputs import Outputs

            self._outputs = Outputs(node, kinematics)

    def sample(self) -> Sample | None:
        self._poller.poll()
        if self._arm is None:
            return None
        arm, self._arm = self._arm, None
        if self._forces:
            self._force = float(np.max(self._forces))  # NaN if any is
            self._forces.clear()
        return Sample(*arm, self._joints.opening, self._force)

    def move(self, command: Command, arm: ArmState) -> None:
        if self._outputs:
            self._outputs.publish(self._outputs.format.move(command, arm))
            self._outputs.gripper.set(command.close_gripper)

    def pause(self) -> None:
        if self._outputs:
            self._outputs.publish(self._outputs.format.pause())

    def hold(self, command: Command) -> None:
        if self._outputs:
            self._outputs.publish(self._outputs.format.hold(command))

    def poll(self, now: float, estop: bool) -> None:
        if self._outputs:
            self._outputs.poll(now, estop)

    def fault(self, now: float) -> Stop | None:
        if self._wrench and (fault := self._wrench.fault(now)):
            return fault
        if now - self._joints.opening_seen_at > GRIPPER_TIMEOUT:
            never = math.isinf(self._joints.opening_seen_at)
            cause = Cause.INPUT_MISSING if never else Cause.INPUT_STALE
            return Stop(cause, f"nothing on {self._settings.gripper}/joint_states")
        return self._outputs.fault(now) if self._outputs else None

    async def reactivate(self) -> None:
        if self._outputs:
            await self._outputs.manager.reactivate()

    def close(self) -> None:
        if self._outputs:  # the last hold must leave before the process does
            self._outputs.publisher.wait_for_all_acked(Duration(seconds=0.3))

    def _on_arm(self, stamp: int, positions: np.ndarray, velocities: np.ndarray) -> None:
        self._arm = stamp, positions, velocities

    def _on_wrench(self, message: Any) -> None:
        assert self._wrench is not None
        force = message.wrench.force
        self._forces.append(math.hypot(force.x, force.y, force.z))
        self._wrench.accept(nanoseconds(message.header.stamp) / 1e9, time.monotonic())
