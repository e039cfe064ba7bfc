"""LIBERO in place of the camera driver and the arm."""

from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, JointState
from std_msgs.msg import String

from ogam.errors import OgamError
from ogam.nodes import conversions, topics
from ogam.nodes.base import LATCHED, NEWEST, RELIABLE, OgamNode, Sender, listen
from ogam.perception.masks import Masks
from ogam.policy.interface import PolicyInfo
from ogam.safety.lockstep import SimCommand, SimState
from ogam.safety.messages import Query
from ogam.settings import Settings
from ogam.sim.description import JOINT_NAMES, panda_urdf
from ogam.sim.world import configured_world
from ogam.srv import ResetScene


class LiberoBridge(OgamNode):
    """Takes one step per command, so a slow machine changes no result.

    It renders when the policy is queried, and once a second for whoever else is watching.
    """

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        self._world = configured_world(settings)
        self._world.reset(self._world.scene.tasks[0].instruction, 0, settings.layout)
        self._frame: tuple[np.ndarray, Masks] | None = None
        self._send_state = Sender(self, SimState, topics.SIM_STATE)
        self._send_masks = Sender(self, Masks, topics.OBJECT_MASKS)
        self._clock_out = self.create_publisher(Clock, "/clock", NEWEST)
        self._joints = self.create_publisher(JointState, settings.joint_states_topic, RELIABLE)
        self._images = self.create_publisher(Image, topics.IMAGE, NEWEST)
        self._wrist_images: Any = None
        self._infos = self.create_publisher(CameraInfo, topics.CAMERA_INFO, RELIABLE)
        self._poses = self.create_publisher(PoseStamped, topics.CAMERA_POSE, LATCHED)
        self._description = self.create_publisher(String, settings.description_topic, LATCHED)
        self._description.publish(String(data=panda_urdf()))
        self._publish_camera_pose()
        listen(self, SimCommand, topics.SIM_COMMAND, self._step)
        listen(self, Query, topics.QUERY, lambda _: self._publish_frame())
        listen(self, PolicyInfo, topics.POLICY, self._on_policy, LATCHED)
        self.create_service(ResetScene, topics.RESET_SCENE, self._reset)
        self.create_timer(1.0, self._repeat)

    def close(self) -> None:
        self._world.close()

    def _on_policy(self, info: PolicyInfo) -> None:
        if info.wrist and self._wrist_images is None:
            self._wrist_images = self.create_publisher(Image, topics.WRIST_IMAGE, NEWEST)

    def _step(self, order: SimCommand) -> None:
        if order.stamp == self._world.stamp:
            self._world.step(order.command)
            self._publish_state()

    def _reset(self, request: Any, response: Any) -> Any:
        try:
            self._world.reset(request.task, request.seed, request.layout)
        except OgamError as error:
            response.refusal = str(error)
            return response
        self._publish_camera_pose()
        self._publish_state()
        response.stamp = conversions.time_message(self._world.stamp)
        return response

    def _repeat(self) -> None:
        self._publish_state()
        self._publish_frame()

    def _publish_state(self) -> None:
        state = self._world.state()
        self._send_state(state)
        self._clock_out.publish(Clock(clock=conversions.time_message(state.stamp)))
        self._joints.publish(
            JointState(
                header=conversions.header(state.stamp),
                name=JOINT_NAMES,
                position=[*state.arm.joint_positions, *[state.arm.opening / 2] * 2],
                velocity=[*state.arm.joint_velocities, 0.0, 0.0],
            )
        )

    def _publish_frame(self) -> None:
        camera, stamp = self._world.camera, self._world.stamp
        if self._frame is None or self._frame[1].stamp != stamp:
            self._frame = camera.image(), camera.masks(stamp)
        image, masks = self._frame
        if self._wrist_images:
            self._wrist_images.publish(conversions.image_message(camera.image(wrist=True), stamp))
        self._images.publish(conversions.image_message(image, stamp))
        self._infos.publish(conversions.info_message(camera.intrinsics(), image.shape, stamp))
        self._send_masks(masks)

    def _publish_camera_pose(self) -> None:
        pose = self._world.camera.pose()
        self._poses.publish(conversions.pose_message(pose, self._world.stamp, conversions.WORLD_FRAME))
