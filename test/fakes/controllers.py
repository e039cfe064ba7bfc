"""ROS controllers, each with the habits that make it hard to stop."""

import time

import numpy as np
from control_msgs.msg import JointJog
from geometry_msgs.msg import PoseStamped, TwistStamped
from moveit_msgs.srv import ServoCommandType
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory

from ogam.arm import Pose
from ogam.recording.codec import from_message, nanoseconds


class Crisp:
    """Pulls towards its last target for ever, and ignores all targets if there are two publishers."""

    def __init__(self, robot):
        self.robot, self.arm = robot, robot.arm
        robot.create_subscription(PoseStamped, "/target_pose", self.receive, 1)

    def activate(self):
        self.target = self.arm.kinematics.hand(self.arm.joints)

    def receive(self, message):
        if self.robot.accepts() and self.robot.count_publishers("/target_pose") == 1:
            self.target = from_message(Pose, message.pose)

    def update(self, close, dt):
        self.arm.pull_towards(self.target, close, dt)


class Trajectory:
    """Finishes its last trajectory, and rejects an empty one or one that lacks a joint."""

    def __init__(self, robot):
        self.robot, self.arm = robot, robot.arm
        robot.create_subscription(JointTrajectory, "/arm_controller/joint_trajectory", self.receive, 1)

    def activate(self):
        self.goal, self.due = self.arm.joints, 0.0

    def receive(self, message):
        if self.robot.accepts() and message.points and len(message.joint_names) == 7:
            point = message.points[-1]
            self.goal = self.arm.kinematics.pick(dict(zip(message.joint_names, point.positions, strict=True)))
            self.due = time.monotonic() + nanoseconds(point.time_from_start) / 1e9

    def update(self, close, dt):
        self.arm.drive((self.goal - self.arm.joints) / max(self.due - time.monotonic(), 0.05), close, dt)


class Servo:
    """Takes commands only once started or given their type, and halts once a stamp is 0.1 s old."""

    def __init__(self, robot):
        self.robot, self.arm, self.selected = robot, robot.arm, set()
        robot.create_subscription(TwistStamped, "/servo_node/delta_twist_cmds", self.twist, 1)
        robot.create_subscription(JointJog, "/servo_node/delta_joint_cmds", self.jog, 1)
        if robot.distro == "humble":
            robot.create_service(Trigger, "/servo_node/start_servo", self.select)
        else:
            robot.create_service(ServoCommandType, "/servo_node/switch_command_type", self.select)

    def activate(self):
        self.velocities, self.stamp = np.zeros(7), 0

    def select(self, request, response):
        self.selected = {request.command_type} if hasattr(request, "command_type") else {0, 1}
        response.success = True
        return response

    def twist(self, message):
        if self.robot.accepts() and ServoCommandType.Request.TWIST in self.selected:
            twist = [
                getattr(v, axis) for v in (message.twist.linear, message.twist.angular) for axis in "xyz"
            ]
            ahead = self.arm.kinematics.hand(self.arm.joints).moved(0.1 * np.array(twist))
            self.velocities = (self.arm.kinematics.solve(ahead, self.arm.joints) - self.arm.joints) / 0.1
            self.stamp = nanoseconds(message.header.stamp)

    def jog(self, message):
        if self.robot.accepts() and ServoCommandType.Request.JOINT_JOG in self.selected:
            self.velocities, self.stamp = (np.array(message.velocities), nanoseconds(message.header.stamp))

    def update(self, close, dt):
        self.arm.drive(self.velocities * (time.time_ns() - self.stamp < 1e8), close, dt)


CONTROLLERS = {"pose_target": Crisp, "trajectory": Trajectory, "servo": Servo}
