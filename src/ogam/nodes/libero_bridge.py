"""LIBERO in place of the camera driver and the arm."""

from collections.abc import Callable, Iterator
from typing import Any

from geometry_msgs.msg import PoseStamped
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, JointState
from std_msgs.msg import String

from ogam.errors import OgamError
from ogam.nodes import conversions, topics
from ogam.nodes.base import FRAMES, LATCHED, NEWEST, RELIABLE, OgamNode, Sender, listen
from ogam.perception.masks import Masks
from ogam.policy.interface import PolicyInfo
from ogam.safety.lockstep import PILOTED_FRAME_PERIOD, SimCommand, SimState
from ogam.safety.messages import Query
from ogam.settings import Settings
from ogam.sim.description import JOINT_NAMES, panda_urdf
from ogam.sim.world import configured_world
from ogam.srv import Render, ResetScene


class LiberoBridge(OgamNode):
    """Takes one step per command, so a slow machine changes no result.

    It renders only when asked, so that the segmenter sees the same frames on every run.
    """

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        self._world = configured_world(settings)
        self._world.reset(self._world.scene.tasks[0].instruction, 0, settings.layout)
        self._frame: list[tuple[Callable[[Any], None], Any]] = []
        self._frame_stamp = -1
        self._send_state = Sender(self, SimState, topics.SIM_STATE)
        self._send_masks = Sender(self, Masks, topics.MASKS["objects"])
        self._clock_out = self.create_publisher(Clock, "/clock", NEWEST)
        self._joints = self.create_publisher(JointState, settings.joint_states_topic, RELIABLE)
        self._images = self.create_publisher(Image, topics.IMAGE, FRAMES)
        self._depths = self.create_publisher(Image, topics.DEPTH, FRAMES)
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
        listen(self, Query, topics.PILOT_QUERY, self._on_pilot_query)
        self.create_service(Render, topics.RENDER, self._render)
        self.create_timer(1.0, self._repeat)

    def close(self) -> None:
        self._world.close()

    def _on_policy(self, info: PolicyInfo) -> None:
        if info.wrist and self._wrist_images is None:
            self._wrist_images = self.create_publisher(Image, topics.WRIST_IMAGE, NEWEST)
            self._frame_stamp = -1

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
        return self._render(request, response)

    def _repeat(self) -> None:
        """For nodes that have only just started."""
        self._publish_state()
        self._publish_frame(anew=self._frame_stamp < 0)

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

    def _on_pilot_query(self, query: Query) -> None:
        if self.settings.object_masks == "sam2" and query.index % PILOTED_FRAME_PERIOD == 0:
            self._publish_frame()

    def _render(self, _: Any, response: Any) -> Any:
        self._publish_frame()
        response.stamp = conversions.time_message(self._world.stamp)
        return response

    def _publish_frame(self, anew: bool = True) -> None:
        if anew and self._frame_stamp != self._world.stamp:
            self._frame_stamp, self._frame = self._world.stamp, list(self._draw(self._world.stamp))
        for publish, message in self._frame:
            publish(message)

    def _draw(self, stamp: int) -> Iterator[tuple[Callable[[Any], None], Any]]:
        camera = self._world.camera
        image = camera.image()
        if self._wrist_images:
            yield self._wrist_images.publish, conversions.image_message(camera.image(wrist=True), stamp)
        yield self._images.publish, conversions.image_message(image, stamp)
        yield self._infos.publish, conversions.info_message(camera.intrinsics(), image.shape, stamp)
        if self.settings.object_masks == "simulator":
            yield self._send_masks, camera.masks(stamp)
        if self.settings.judges_completion:
            yield self._depths.publish, conversions.depth_message(camera.depth(), stamp)

    def _publish_camera_pose(self) -> None:
        pose = self._world.camera.pose()
        self._poses.publish(conversions.pose_message(pose, self._world.stamp, conversions.WORLD_FRAME))
