"""All that the safety controller sends to franka_ros2: arm commands, gripper goals and switches."""

import time
from typing import Any

from franka_msgs.action import Grasp, Move
from rclpy.action import ActionClient
from std_srvs.srv import Trigger

from ogam.arm import FULL_OPENING
from ogam.kinematics import Kinematics
from ogam.nodes.base import NEWEST, OgamNode
from ogam.nodes.safety.calls import RepeatedCall
from ogam.nodes.safety.controllers import ServoTwist, command_topic, format_for
from ogam.nodes.safety.link import FINGER_SPEED
from ogam.nodes.safety.manager import ControllerManager
from ogam.safety.messages import Cause, Stop

_GRAPH_PERIOD = 0.1  # seconds between looks at who else is on the command topic


class Outputs:
    def __init__(self, node: OgamNode, kinematics: Kinematics) -> None:
        self._node, self._topic = node, command_topic(node.settings)
        self.format = format_for(node, kinematics)
        self.publisher = node.create_publisher(self.format.kind, self._topic, NEWEST)
        self.manager = ControllerManager(node)
        self.gripper = _Gripper(node)
        self._servo = (
            _ServoStarter(node, self.format.command_type) if isinstance(self.format, ServoTwist) else None
        )
        self._looked_at = 0.0
        self._topic_fault: Stop | None = Stop(Cause.ROBOT_FAULT, f"{self._topic} is not connected yet")

    def publish(self, message: Any) -> None:
        if message is not None:
            self.publisher.publish(message)

    def poll(self, now: float, estop: bool) -> None:
        self.manager.poll(now, estop)
        if now - self._looked_at < _GRAPH_PERIOD:
            return
        self._looked_at, self._topic_fault = now, None
        if self._node.count_publishers(self._topic) > 1:
            self._topic_fault = Stop(Cause.SECOND_PUBLISHER, f"another node publishes on {self._topic}")
        elif not self.publisher.get_subscription_count():
            self._topic_fault = Stop(Cause.ROBOT_FAULT, f"no controller listens on {self._topic}")
        elif not self.gripper.is_ready():
            self._topic_fault = Stop(Cause.ROBOT_FAULT, f"no gripper under {self._node.settings.gripper}")
        elif self._servo and not self._servo.is_started():
            self._topic_fault = Stop(Cause.ROBOT_FAULT, "MoveIt Servo has not accepted the command type")

    def fault(self, now: float) -> Stop | None:
        return self._topic_fault or self.manager.fault(now)


class _Gripper:
    """Never stopped or cancelled, since either lets go of what it holds. Nothing waits for it."""

    def __init__(self, node: OgamNode) -> None:
        settings = node.settings
        grasp = Grasp.Goal(width=0.0, speed=FINGER_SPEED, force=settings.grasp_force)
        grasp.epsilon.inner = grasp.epsilon.outer = FULL_OPENING  # any width counts as a grasp
        self._actions = {
            True: (ActionClient(node, Grasp, f"{settings.gripper}/grasp"), grasp),
            False: (
                ActionClient(node, Move, f"{settings.gripper}/move"),
                Move.Goal(width=FULL_OPENING, speed=FINGER_SPEED),
            ),
        }
        self._closed: bool | None = None

    def is_ready(self) -> bool:
        return all(client.server_is_ready() for client, _ in self._actions.values())

    def set(self, close: bool) -> None:
        if close != self._closed:  # every goal is accepted and queued, so only changes are sent
            self._closed = close
            client, goal = self._actions[close]
            client.send_goal_async(goal)


class _ServoStarter:
    """Servo ignores commands until it is started (Humble) or given their type (Jazzy)."""

    def __init__(self, node: OgamNode, command_type: int) -> None:
        import moveit_msgs.srv

        namespace = node.settings.servo_node
        self._ways = [
            (RepeatedCall(node.create_client(Trigger, f"{namespace}/start_servo")), Trigger.Request())
        ]
        if kind := getattr(moveit_msgs.srv, "ServoCommandType", None):
            client = node.create_client(kind, f"{namespace}/switch_command_type")
            self._ways.append((RepeatedCall(client), kind.Request(command_type=command_type)))
        self._started = False

    def is_started(self) -> bool:
        for call, request in self._ways:
            if call.client.service_is_ready():
                if reply := call.poll(time.monotonic(), None if self._started else request):
                    self._started = reply.success
                return self._started
        self._started = False  # a restarted Servo has forgotten
        return False
