"""Commands in the form that each ROS controller takes."""

from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import PoseStamped, TwistStamped, Vector3
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from ogam.arm import ArmState, Command, Pose
from ogam.kinematics import Kinematics
from ogam.nodes.base import OgamNode
from ogam.nodes.conversions import header, pose_message
from ogam.settings import Settings

_BRAKING_TIME = 0.1  # seconds that a trajectory controller gets to return to the held pose


def command_topic(settings: Settings) -> str:
    jogs = settings.scale.space == "joint_velocity"
    return settings.command_topic or {
        "pose_target": "/target_pose",
        "servo": f"{settings.servo_node}/delta_{'joint' if jogs else 'twist'}_cmds",
        "trajectory": f"/{settings.controller}/joint_trajectory",
    }.get(settings.arm, "")


class Format:
    """Builds messages and publishes nothing."""

    kind: Any

    def __init__(self, node: OgamNode, kinematics: Kinematics) -> None:
        self.settings, self.joint_names = node.settings, kinematics.joint_names
        self.to_base = np.linalg.inv(Pose.from_values(self.settings.base_pose).matrix())
        self._clock = node.get_clock()

    def move(self, command: Command, arm: ArmState) -> Any:
        raise NotImplementedError

    def hold(self, command: Command) -> Any:
        raise NotImplementedError

    def pause(self) -> Any:
        """None where the last step ends by itself."""
        return None

    def now(self) -> int:
        return int(self._clock.now().nanoseconds)


class PoseTarget(Format):
    """CRISP keeps pulling towards its last target, which is never more than a step away."""

    kind = PoseStamped

    def move(self, command: Command, arm: ArmState) -> Any:
        return self.hold(command)

    def hold(self, command: Command) -> Any:
        target = Pose.from_matrix(self.to_base @ command.target.matrix())
        return pose_message(target, self.now(), self.settings.base_frame)


class Trajectory(Format):
    """One point a message. An empty trajectory would be rejected, and the arm would go on."""

    kind = JointTrajectory

    def move(self, command: Command, arm: ArmState) -> Any:
        return self._reach(command, self.settings.command_period)

    def hold(self, command: Command) -> Any:
        return self._reach(command, _BRAKING_TIME)

    def _reach(self, command: Command, seconds: float) -> Any:
        point = JointTrajectoryPoint(
            positions=command.joints.tolist(), time_from_start=Duration(nanosec=round(seconds * 1e9))
        )
        return JointTrajectory(joint_names=self.joint_names, points=[point])  # stamp 0 means now


class ServoTwist(Format):
    """Velocities in metres and radians a second. Servo halts once a command's stamp is 0.1 s old."""

    kind = TwistStamped
    command_type = 1  # moveit_msgs/ServoCommandType

    def move(self, command: Command, arm: ArmState) -> Any:
        delta = arm.hand.delta_to(command.target).reshape(2, 3) @ self.to_base[:3, :3].T
        message = self.pause()
        message.twist.linear, message.twist.angular = (
            Vector3(x=x, y=y, z=z) for x, y, z in (delta / self.settings.command_period).tolist()
        )
        return message

    def hold(self, command: Command) -> Any:
        return self.pause()

    def pause(self) -> Any:
        return TwistStamped(header=header(self.now(), self.settings.base_frame))


class ServoJog(ServoTwist):
    command_type = 0

    def __init__(self, node: OgamNode, kinematics: Kinematics) -> None:
        super().__init__(node, kinematics)
        from control_msgs.msg import JointJog

        self.kind = JointJog

    def move(self, command: Command, arm: ArmState) -> Any:
        return self._jog((command.joints - arm.joint_positions) / self.settings.command_period)

    def pause(self) -> Any:
        return self._jog(np.zeros(7))

    def _jog(self, velocities: np.ndarray) -> Any:
        stamped = header(self.now(), self.settings.base_frame)
        return self.kind(header=stamped, joint_names=self.joint_names, velocities=velocities.tolist())


def format_for(node: OgamNode, kinematics: Kinematics) -> Format:
    servo = ServoJog if node.settings.scale.space == "joint_velocity" else ServoTwist
    formats = {"pose_target": PoseTarget, "trajectory": Trajectory, "servo": servo}
    return formats[node.settings.arm](node, kinematics)
