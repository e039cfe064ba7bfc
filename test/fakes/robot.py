"""A Franka cell as ROS shows it, in standard messages only: `python -m fakes.robot ARM DISTRO MECHANICS`.

A test flips its `Switches` by sending JSON to /fake/set, and reads the truth from /fake/truth.
"""

import json
import sys
import time
from array import array
from dataclasses import dataclass

import numpy as np
import rclpy
from controller_manager_msgs.msg import ControllerState
from controller_manager_msgs.srv import ListControllers, SwitchController
from franka_msgs.action import Grasp, Move
from franka_msgs.msg import FrankaRobotState
from geometry_msgs.msg import TransformStamped, Vector3, WrenchStamped
from rclpy.action import ActionServer
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future
from sensor_msgs.msg import CameraInfo, Image, JointState
from std_msgs.msg import String
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

from fakes.arms import HOME, KinematicArm, LiberoArm
from fakes.controllers import CONTROLLERS
from ogam.nodes.base import LATCHED, SENSOR
from ogam.nodes.conversions import header, image_message, info_message, pose_message
from ogam.recording.codec import typestore


@dataclass
class Switches:
    joints: str = "ok"  # silent, repeat (old values, new stamps), nan, no_velocity, same_stamp
    camera: str = "ok"  # silent, same_stamp, truncated
    switching: str = "ok"  # mute (never answers), fault (takes the hardware down)
    manager_dead: bool = False
    gripper_blocks: bool = False
    arm_clock: float = 0.0
    camera_clock: float = 0.0
    camera_shift: float = 0.0
    force: float = 0.0
    bump: float = 0.0  # newtons in one message, which the next follows at once, as at 1 kHz
    runaway: float = 0.0  # rad/s of the first joint, whatever an active controller is told
    jitter: float = 0.0  # the longest random hiccup, in seconds
    reflex: bool = False
    guiding: float = 0.0  # rad/s at which a person turns the first joint


class FakeRobot(Node):
    def __init__(self, controller, distro, arm):
        super().__init__("fake_robot")
        self.arm, self.distro, self.switches, self.serial = arm, distro, Switches(), 0
        self.controller = CONTROLLERS[controller](self)
        self.controller.activate()
        self.active, self.hardware_up, self.closing = True, True, False
        self.counts = dict.fromkeys(
            ["commands", "switches", "reflexes_cleared", "gripper_goals", "gripper_stops"], 0
        )
        self.rng, self.ticks, self.ticked_at, self.moved_at = (
            np.random.default_rng(0),
            0,
            time.monotonic(),
            0.0,
        )
        self.last_state = self.frozen_stamp = None
        self.prefix = arm.kinematics.joint_names[0].removesuffix("joint1")

        broadcaster, waits = "/franka_robot_state_broadcaster", ReentrantCallbackGroup()
        self.states = self.create_publisher(JointState, "/franka/joint_states", SENSOR)
        self.fingers = self.create_publisher(JointState, "/franka_gripper/joint_states", 1)
        self.wrench = self.create_publisher(
            WrenchStamped, f"{broadcaster}/external_wrench_in_base_frame", SENSOR
        )
        self.modes = self.create_publisher(FrankaRobotState, f"{broadcaster}/robot_state", 1)
        self.images = self.create_publisher(Image, "/camera/camera/color/image_raw", 1)
        self.infos = self.create_publisher(CameraInfo, "/camera/camera/color/camera_info", 1)
        self.depths = self.create_publisher(Image, "/camera/camera/aligned_depth_to_color/image_raw", 1)
        self.transforms = self.create_publisher(TFMessage, "/tf_static", LATCHED)
        self.description = self.create_publisher(String, "/robot_description", LATCHED)
        self.truth = self.create_publisher(String, "/fake/truth", 1)
        self.description.publish(String(data=arm.urdf))
        self.publish_transform()
        self.create_subscription(String, "/fake/set", self.set, 10)
        self.create_service(
            ListControllers, "/controller_manager/list_controllers", self.list, callback_group=waits
        )
        self.create_service(
            SwitchController, "/controller_manager/switch_controller", self.switch, callback_group=waits
        )
        self.create_service(Trigger, "/franka_gripper/stop", self.stop_gripper)
        self.servers = [
            ActionServer(self, kind, f"/franka_gripper/{name}", self.grip, callback_group=waits)
            for kind, name in ((Grasp, "grasp"), (Move, "move"))
        ]
        # Left to their first use, these would hold the joint states up, as no real driver does.
        typestore(), arm.picture()
        self.create_timer(arm.period, self.tick)

    def accepts(self):
        self.counts["commands"] += 1
        return self.active

    def set(self, message):
        changes = json.loads(message.data)
        self.serial = changes.pop("serial")
        if changes.pop("restore", False):
            self.switches, self.hardware_up, self.active = Switches(), True, True
            self.controller.activate()
        if (turn := changes.pop("teleport", None)) is not None:
            self.arm.joints = HOME + np.r_[turn, np.zeros(6)]
            self.controller.activate()
        if (seed := changes.pop("scene", None)) is not None:
            self.arm.reset(seed)
            self.closing = False
            self.controller.activate()
        for name, value in changes.items():
            assert hasattr(self.switches, name), name
            setattr(self.switches, name, value)
        self.active &= not self.switches.reflex
        self.publish_transform()

    async def list(self, _, response):
        if self.switches.manager_dead:
            await Future()
        state = "active" if self.active else "inactive"
        response.controller = [
            ControllerState(name="joint_state_broadcaster", state="active"),
            ControllerState(
                name="arm_controller", state=state, claimed_interfaces=["fr3_joint1/effort"] * self.active
            ),
        ]
        return response

    async def switch(self, request, response):
        self.counts["switches"] += 1
        if self.switches.switching == "mute" or self.switches.manager_dead:
            await Future()
        response.ok = True
        if "arm_controller" in request.deactivate_controllers:
            response.ok = self.active or request.strictness != request.STRICT
            self.active = False
            self.hardware_up = self.switches.switching != "fault"
        if "arm_controller" in request.activate_controllers:
            self.counts["reflexes_cleared"] += self.switches.reflex  # as the real driver does
            self.switches.reflex, self.active = False, True
            self.controller.activate()
        return response

    async def grip(self, goal):
        self.counts["gripper_goals"] += 1
        self.closing = isinstance(goal.request, Grasp.Goal)
        if self.switches.gripper_blocks:
            await Future()
        goal.succeed()
        return (Grasp if isinstance(goal.request, Grasp.Goal) else Move).Result(success=True)

    def stop_gripper(self, _, response):
        self.counts["gripper_stops"] += 1
        self.closing = False  # it lets go
        return response

    def tick(self):
        switches, arm = self.switches, self.arm
        if switches.jitter and self.rng.random() < 0.03:
            time.sleep(self.rng.uniform(0, switches.jitter))
        now = time.monotonic()
        dt, self.ticked_at, self.ticks = min(now - self.ticked_at, 0.05), now, self.ticks + 1
        forced = switches.guiding or switches.runaway * self.active
        if self.active and not forced:
            self.controller.update(self.closing, dt)
        else:
            arm.drive(np.r_[forced, np.zeros(6)], self.closing, dt)
        if np.abs(arm.velocities).max() > 0.02:
            self.moved_at = now
        if self.hardware_up:
            self.publish_arm()
        if self.ticks % arm.frame_every == 0:
            self.publish_camera()
            names = [f"{self.prefix}finger_joint{n}" for n in (1, 2)]
            self.fingers.publish(JointState(name=names, position=[arm.opening / 2] * 2))
            truth = {
                "serial": self.serial,
                "time": now,
                "moved_at": self.moved_at,
                "hand": arm.kinematics.hand(arm.joints).position.tolist(),
                "joints": arm.joints.tolist(),
                "active": self.active,
                "closing": self.closing,
                "succeeded": arm.succeeded(),
            }
            self.truth.publish(String(data=json.dumps(truth | self.counts)))

    def publish_arm(self):
        mode, arm = self.switches.joints, self.arm
        stamp = self.stamp(self.switches.arm_clock, mode)
        if mode != "repeat":
            order = self.rng.permutation(7)  # the order of joints is not guaranteed
            self.last_state = JointState(
                name=[arm.kinematics.joint_names[index] for index in order] + ["turntable"],
                position=[*(arm.joints + self.rng.normal(0, 1e-6, 7))[order], 0.0],
                velocity=[]
                if mode == "no_velocity"
                else [*arm.velocities[order] * (np.nan if mode == "nan" else 1), 9.0],
            )
        self.last_state.header = header(stamp)
        if mode != "silent":
            self.states.publish(self.last_state)
        wrench = WrenchStamped(header=header(self.stamp(self.switches.arm_clock, "ok")))
        if self.switches.bump:
            wrench.wrench.force.z, self.switches.bump = self.switches.bump, 0.0
            self.wrench.publish(wrench)
        wrench.wrench.force.z = self.switches.force
        self.wrench.publish(wrench)
        if self.modes.get_subscription_count():
            self.modes.publish(
                FrankaRobotState(robot_mode=4 if self.switches.reflex else 2 if self.active else 1)
            )

    def publish_camera(self):
        mode = self.switches.camera
        stamp, picture = self.stamp(self.switches.camera_clock, mode), self.arm.picture()
        image, info = (
            image_message(picture[..., ::-1], stamp),
            info_message(self.arm.intrinsics, picture.shape, stamp),
        )
        image.encoding, info.header.frame_id = "bgr8", "camera_color_optical_frame"
        if mode == "truncated":
            image.data = image.data[:-100]
        if mode != "silent":
            self.infos.publish(info)
            self.images.publish(image)
        if mode != "silent" and self.depths.get_subscription_count():
            depth = Image(header=image.header, height=image.height, width=image.width, encoding="16UC1")
            depth.step, depth.data = 2 * image.width, array("B", self.arm.depth().tobytes())
            self.depths.publish(depth)

    def stamp(self, offset, mode):
        if mode == "same_stamp":
            return self.frozen_stamp
        now = time.time_ns()
        if "same_stamp" not in (self.switches.joints, self.switches.camera):
            self.frozen_stamp = now
        return now + round(offset * 1e9)

    def publish_transform(self):
        pose = pose_message(self.arm.camera, 0, f"{self.prefix}link0")
        mount = TransformStamped(header=pose.header, child_frame_id="camera_link")
        place = pose.pose.position
        mount.transform.translation = Vector3(x=place.x + self.switches.camera_shift, y=place.y, z=place.z)
        optical = TransformStamped(
            header=header(0, "camera_link"), child_frame_id="camera_color_optical_frame"
        )
        optical.transform.rotation = pose.pose.orientation
        self.transforms.publish(TFMessage(transforms=[mount, optical]))


if __name__ == "__main__":
    rclpy.init()
    rclpy.spin(FakeRobot(*sys.argv[1:3], LiberoArm() if sys.argv[3] == "libero" else KinematicArm()))
