"""Looks at a robot's topics and services as the graph would, and moves nothing."""

import time
from collections.abc import Iterator
from difflib import get_close_matches

import numpy as np
from geometry_msgs.msg import WrenchStamped
from rclpy.qos import ReliabilityPolicy

from ogam.arm import Pose
from ogam.episode.watcher import configured_profile
from ogam.errors import OgamError
from ogam.findings import Finding, attempt
from ogam.kinematics import Kinematics
from ogam.nodes.base import SENSOR
from ogam.nodes.camera_inputs import CameraLocator, CameraReader
from ogam.nodes.client import Client
from ogam.nodes.robot_inputs import JointReader, load_robot
from ogam.nodes.safety.controllers import command_topic
from ogam.perception.masks import GRIPPER, Masks
from ogam.perception.robot_masks import RobotMasker
from ogam.recording.records import cell_facts
from ogam.settings import Settings
from ogam.sim.scenes import load_scene
from ogam.viewpoint import check_view

_LISTENING = 3.0  # seconds
_HEADROOM = 2  # messages that must fit into a deadline


class Checkup:
    """After `run`, `view` holds the camera's picture and the masks found in it, if both could be made."""

    def __init__(self, client: Client, settings: Settings) -> None:
        self.view: tuple[np.ndarray, Masks] | None = None
        self._client, self._node, self._settings = client, client.node, settings
        self._arrivals: dict[str, list[float]] = {}
        self._offsets: dict[str, float] = {}
        self._scene_frame: tuple[np.ndarray, np.ndarray] | None = None
        self._robot: tuple[str, Kinematics] | None = None
        self._joints: JointReader | None = None
        self._arm: tuple[np.ndarray, np.ndarray] | None = None
        self._locator: CameraLocator | None = None
        self._camera: Pose | None = None

    def run(self) -> Iterator[Finding]:
        settings = self._settings
        over_ros = settings.arm != "franky" or self._client.reaches_safety_controller()
        yield attempt("robot description", self._description)
        scene = self._reader(settings.image_topic, settings.info_topic)
        wrist = settings.wrist_image_topic and self._reader(
            settings.wrist_image_topic, settings.wrist_info_topic
        )
        depth = settings.judges_completion and self._reader(settings.depth_topic, settings.info_topic, True)
        locating = attempt("camera pose", self._start_locating)
        if wrench := settings.arm != "franky" and settings.wrench_topic:
            self._node.create_subscription(WrenchStamped, wrench, lambda _: self._arrived(wrench), SENSOR)
        self._client.spin_until(lambda: False, _LISTENING)

        yield attempt("scene camera", lambda: self._pictures(scene))
        if wrist:
            yield attempt("wrist camera", lambda: self._pictures(wrist))
        if depth:
            yield attempt("depth camera", lambda: self._pictures(depth))
        yield attempt("camera pose", lambda: self._locate(scene)) if locating.ok else locating
        if over_ros and self._robot:
            yield attempt("joint states", self._joint_states)
        if self._arm and self._camera and self._scene_frame:
            yield attempt("gripper in view", self._gripper_in_view)
            yield attempt("clocks", self._clocks)
        if wrench:
            yield attempt(
                "external force", lambda: self._rate(wrench, settings.state_timeout, "wrench_topic")
            )
        if settings.arm == "franky":
            yield attempt("robot", self._franky)
        else:
            yield attempt("gripper", self._gripper)
            yield attempt("command topic", self._command_topic)
            yield attempt("controller", self._controller)
        if self.view and settings.object_masks == "sam2":
            yield attempt("objects", self._objects)
        yield attempt("profile", self._profile)

    def _reader(self, image_topic: str, info_topic: str | None, is_depth: bool = False) -> CameraReader:
        def keep(picture: np.ndarray, intrinsics: np.ndarray, stamp: int) -> None:
            if info_topic == self._settings.info_topic and not is_depth:
                self._scene_frame = picture, intrinsics
            self._arrived(image_topic, stamp)

        return CameraReader(self._node, self._settings, image_topic, info_topic, keep, is_depth)

    def _arrived(self, topic: str, stamp: int = 0) -> None:
        self._arrivals.setdefault(topic, []).append(time.monotonic())
        self._offsets[topic] = stamp / 1e9 - time.monotonic()

    def _rate(self, topic: str, deadline: float, parameter: str, why: str = "") -> str:
        arrivals = self._arrivals.get(topic, [])
        if len(arrivals) < 2:
            if self._node.count_publishers(topic):
                raise OgamError(why or f"{topic} has a publisher, but nothing usable arrives")
            topics = [name for name, _ in self._node.get_topic_names_and_types()]
            hint = "".join(
                f" (there is {name})"
                for name in get_close_matches(topic, topics, n=1, cutoff=0.5)
                if name != topic
            )
            raise OgamError(f"nobody publishes {topic}{hint}; start the driver, or correct `{parameter}`")
        gaps = np.diff(arrivals)
        if _HEADROOM * gaps.max() > deadline:
            raise OgamError(
                f"{topic} has gaps of {gaps.max():.2f} s, too near its deadline of {deadline:g} s;"
                " raise its rate, or lighten the machine's load"
            )
        return f"{1 / gaps.mean():.0f} Hz on {topic}"

    def _description(self) -> str:
        def keep(stamp: int, positions: np.ndarray, velocities: np.ndarray) -> None:
            self._arm = positions, velocities
            self._arrived(self._settings.joint_states_topic, stamp)

        self._robot = load_robot(self._node, self._settings, _LISTENING)
        self._joints = JointReader(self._node, self._settings, self._robot[1], keep)
        RobotMasker(*self._robot)
        return f"{self._robot[1].joint_names[0]} to 7, with a gripper"

    def _pictures(self, reader: CameraReader) -> str:
        fault = reader.feed.fault(time.monotonic())
        why = fault.detail if fault else ""
        rate = self._rate(reader.feed.name, self._settings.image_timeout, "image_topic", why)
        if why:
            raise OgamError(why)
        if reader.reliability == ReliabilityPolicy.BEST_EFFORT:
            return f"{rate}, best effort: large frames may be lost, so make the driver reliable if you can"
        return f"{rate}, reliable"

    def _start_locating(self) -> str:
        self._locator = CameraLocator(self._node, self._settings)
        return ""

    def _locate(self, scene: CameraReader) -> str:
        assert self._locator is not None
        self._camera = self._locator.pose(scene.frame_id)
        return f"at {np.round(self._camera.position, 3).tolist()}"

    def _joint_states(self) -> str:
        topic = self._settings.joint_states_topic
        sources = [source.node_name for source in self._node.get_publishers_info_by_topic(topic)]
        if "joint_state_publisher" in sources:
            raise OgamError(
                f"{topic} comes from joint_state_publisher, which repeats old values under new stamps;"
                " set `joint_states_topic` to the broadcaster's, such as /franka/joint_states"
            )
        if self._arm and not np.isfinite(self._arm).all():
            raise OgamError(
                f"{topic} has no velocities, so no stop could be confirmed; use the broadcaster's topic"
            )
        return self._rate(
            topic, self._settings.state_timeout, "joint_states_topic", f"{topic} lacks the URDF's joints"
        )

    def _gripper_in_view(self) -> str:
        assert self._robot and self._arm and self._joints and self._camera and self._scene_frame
        picture, intrinsics = self._scene_frame
        shape = picture.shape[0], picture.shape[1]
        masks = RobotMasker(*self._robot).masks(
            self._arm[0], self._joints.opening, self._camera, intrinsics, shape
        )
        self.view = picture, masks
        if not (masks.labels == GRIPPER).any():
            raise OgamError(
                "by the camera's pose the gripper is out of view; is it the optical frame's (z forward)?"
            )
        return "compare the outline with the picture: --picture FILE"

    def _objects(self) -> str:
        from ogam.perception.segmenter import Segmenter

        assert self.view and self._settings.scene
        scene = load_scene(self._settings.scene)
        self.view = self.view[0], Segmenter(scene, self._settings).begin(*self.view)
        self.view[1].require(scene.segmented(thing.name for thing in scene.objects))
        return f"found {', '.join(self.view[1].names)}; see that each is the right thing: --picture FILE"

    def _clocks(self) -> str:
        apart = self._offsets[self._settings.image_topic] - self._offsets[self._settings.joint_states_topic]
        if abs(apart) > 0.25:
            raise OgamError(
                f"the camera's and the arm's stamps are {apart:+.2f} s apart. That stops nothing, but the"
                " gripper's mask will lag; synchronise the machines with chrony or PTP"
            )
        return f"the camera's stamps are {apart * 1000:+.0f} ms from the arm's"

    def _gripper(self) -> str:
        from franka_msgs.action import Grasp  # noqa: F401

        gripper = self._settings.gripper
        if not self._node.count_publishers(f"{gripper}/grasp/_action/status"):
            raise OgamError(f"no action {gripper}/grasp; start franka_gripper, or correct `gripper`")
        if self._joints and self._joints.opening_seen_at < 0:
            raise OgamError(f"nothing on {gripper}/joint_states; is the hand connected?")
        return gripper

    def _command_topic(self) -> str:
        topic = command_topic(self._settings)
        publishers = {source.node_name for source in self._node.get_publishers_info_by_topic(topic)}
        if others := sorted(publishers - {"safety_controller"}):
            raise OgamError(
                f"{', '.join(others)} publishes on {topic}; stop it, as OGAM must be the only one"
            )
        if not self._node.count_subscribers(topic):
            raise OgamError(
                f"nothing listens on {topic}; load the controller, or correct `arm` or `command_topic`"
            )
        return topic

    def _controller(self) -> str:
        from controller_manager_msgs.srv import ListControllers

        name = self._settings.controller
        service = self._node.create_client(
            ListControllers, f"{self._settings.controller_manager}/list_controllers"
        )
        try:
            listing = self._client.call(service, ListControllers.Request(), _LISTENING).controller
        except OgamError as error:
            raise OgamError(f"{error}; start the bringup, or correct `controller_manager`") from None
        commanding = [c.name for c in listing if c.state == "active" and c.claimed_interfaces]
        if name not in commanding:
            raise OgamError(
                f"`estop` would deactivate {name}, but the arm is commanded by"
                f" {', '.join(commanding) or 'nothing'};"
                f" run `ros2 control switch_controllers --activate {name}`, or correct `controller`"
            )
        return f"{name} is active"

    def _franky(self) -> str:
        import franky  # noqa: F401

        if not self._settings.robot_host:
            raise OgamError("set `robot_host`")
        return "not contacted, since it takes one client at a time; check again with a dry run going"

    def _profile(self) -> str:
        profile = configured_profile(self._settings)
        if profile is None:
            return "none, which `observe` mode allows"
        profile.check_fits(cell_facts(self._settings.mask_source, self._camera, self._settings.scale))
        if profile.view.size and self._scene_frame:
            check_view(profile.view, self._scene_frame[0])
        return f"{len(profile.tasks)} tasks; the policy's weights are compared when the graph starts"
