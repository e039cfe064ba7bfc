"""Every parameter, declared once. `docs/parameters.md` is generated from this file."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from ogam.actions import PRESETS, ActionScale
from ogam.arm import READY_JOINTS


def _text(default: Any, description: str) -> Any:
    return Field(default, description=description)


def _number(default: Any, unit: str, low: float, high: float, description: str) -> Any:
    return Field(default, ge=low, le=high, description=description, json_schema_extra={"unit": unit})


def _has_unit_quaternion(pose: tuple[float, ...]) -> tuple[float, ...]:
    if abs(sum(value**2 for value in pose[3:]) - 1) > 0.02:
        raise ValueError("the last four values must be a unit quaternion: qx, qy, qz, qw")
    return pose


def _values(count: int) -> Any:
    return Field(min_length=count, max_length=count)


Point = Annotated[tuple[float, ...], _values(3)]
Joints = Annotated[tuple[float, ...], _values(7)]
PoseValues = Annotated[tuple[float, ...], _values(7), AfterValidator(_has_unit_quaternion)]
_ORIGIN = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Supervision(_Section):
    """Supervision"""

    mode: Literal["enforce", "observe"] = _text(
        "enforce", "In `observe` the monitor only reports; faults and the operator still stop."
    )
    stop_mode: Literal["hold", "estop"] = _text("hold", "What a stop does.")
    profile: Path | None = _text(None, "From `ogam calibrate`. `enforce` needs one.")
    scene: str | None = _text(
        None, "A scene file or a LIBERO suite. Without one no request is checked, and each is its own task."
    )
    budget: float = _number(30.0, "s", 0.1, 3600, "Time allowed for an episode.")
    record: Path | None = _text(None, "A folder in which each run writes a new bag.")
    rviz: bool = _text(False, "Open RViz with the shipped layout.")
    bag: Path | None = _text(None, "What `replay` plays: a bag, or a folder of them.")
    nodes: tuple[str, ...] = _text((), "Start only these nodes, to split the graph over machines.")


class Policies(_Section):
    """Policy"""

    policy: str = _text(
        "mini",
        "`mini`, `openvla`, `openvla-oft`, `univla`, `pi05`, `smolvla`, a server's `ws://HOST:PORT`,"
        " an entry point's name, or `package.module:factory`.",
    )
    checkpoint: str | None = _text(None, "A folder, a file, or a name on the hub.")
    policy_python: Path | None = _text(None, "Serve the policy from this interpreter's environment.")
    allow_remote_code: bool = _text(False, "Let the checkpoint run its own code, as OpenVLA's must.")
    statistics: str | None = _text(None, "Which of the checkpoint's action statistics, if it has several.")
    tokenizer: str | None = _text(
        None, "For pi0.5, in place of PaliGemma's: a folder, a hub name or a SentencePiece file."
    )
    executed: int | None = _number(None, "steps", 1, 100, "Run of each chunk. The policy's own if empty.")
    mirror: bool | None = _text(
        None, "Mirror the policy's pictures, as LIBERO's data sets do. If empty: for large VLAs in LIBERO."
    )
    device: str = _text("auto", "For the policy and the segmenter: `cpu`, `cuda`, `cuda:1`, or `auto`.")


class Requests(_Section):
    """Requests"""

    rewrite: bool = _text(False, "Give the policy the canonical wording instead of the user's.")
    campaign: Path | None = _text(None, "A campaign's results, to warn of commands that it found unreliable.")
    llm_url: str | None = _text(None, "An OpenAI-compatible endpoint that parses and labels requests.")
    llm_model: str = _text("default", "Its model's name. A key is read from `OGAM_LLM_KEY`.")
    llm_timeout: float = _number(10.0, "s", 0.1, 600, "A later reply counts as a refusal.")


class Recovery(_Section):
    """Recovery"""

    recovery: bool = _text(False, "Run requests subgoal by subgoal, and MOVE THE ARM after a monitor stop.")
    judge_completion: bool = _text(
        False, "End an episode when masks and depth show its goal. `recovery` does."
    )
    recovery_tools: Literal["all", "policy", "primitives"] = _text("all", "What may move things.")
    recovery_attempts: int = _number(5, "", 0, 20, "For each subgoal, after the first try.")
    recovery_speed: float = _number(0.5, "", 0.05, 1, "Of the usual speed, for every motion after a stop.")
    confirm_motions: bool = _text(True, "After a stop, each motion waits for `/ogam/confirm`.")
    confirm_timeout: float = _number(120.0, "s", 1, 3600, "Without a confirmation the arm stays stopped.")
    vlm_url: str | None = _text(None, "An OpenAI-compatible endpoint that plans in place of the rules.")
    vlm_model: str = _text("default", "Its model's name. A key is read from `OGAM_LLM_KEY`.")
    vlm_timeout: float = _number(20.0, "s", 0.1, 600, "After this the arm is left to the operator.")


class Calibration(_Section):
    """Calibration (`ogam calibrate --config`)"""

    alpha: float = _number(0.05, "", 0.0001, 0.5, "The share of successes that may be stopped.")
    dt: float = _number(0.2, "s", 0.01, 10, "The spacing of the monitor's samples.")
    burn_in: float = _number(2.0, "s", 0, 600, "Paper rule: time ignored at the start.")
    sustain: float = _number(3.0, "s", 0.01, 600, "Paper rule: how long an excess must last.")


class Simulation(_Section):
    """LIBERO"""

    rendering: Literal["fast", "stock"] = _text("fast", "Pretrained VLAs need `stock`.")
    layout: Literal["stock", "random", "moved"] = _text(
        "random", "Where objects start. Suites other than `libero_goal` have only `stock`."
    )
    gripper_mask: Literal["simulator", "kinematic"] = _text(
        "simulator", "Where the gripper's mask comes from. On a robot and with `sam2` it is always kinematic."
    )


class Segmentation(_Section):
    """Object masks"""

    masks: Literal["auto", "sam2", "off"] = _text(
        "auto", "`auto` is the simulator's in LIBERO, and on a robot `sam2` if there is a scene."
    )
    detector: str = _text(
        "IDEA-Research/grounding-dino-base", "Grounding DINO or OWL-ViT: a name on the hub, or a folder."
    )
    detector_threshold: float | None = _number(
        None, "", 0.001, 1, "The least score of a find. If empty, 0.25, or 0.008 for OWL-ViT."
    )
    tracker: str = _text("facebook/sam2.1-hiera-tiny", "SAM 2.1: a name on the hub, or a folder.")
    tracker_size: Annotated[int, Field(multiple_of=128)] = _number(
        256, "px", 128, 1024, "The size at which it works, a multiple of 128. Raise it on a GPU."
    )
    segmenter_threads: int = _number(1, "", 1, 64, "Processor threads for both.")


class Actions(_Section):
    """Actions"""

    actions: Literal["libero", "pi05_droid"] = _text("libero", "What the policy's numbers mean.")
    action_gain: float = _number(1.0, "", 0.01, 2, "Scales the distance of every step.")
    speed: float = _number(1.0, "", 0.02, 1, "Each action is split into 1/speed smaller steps, rounded up.")
    dry_run: bool = _text(False, "Run everything, but send nothing to the arm or the gripper.")
    home: Joints = _text(READY_JOINTS, "Joint angles for `ogam home`, in radians.")


class Limits(_Section):
    """Limits"""

    workspace_min: Point = _text((0.1, -0.6, 0.0), "One corner of the hand's box, in metres.")
    workspace_max: Point = _text((0.85, 0.6, 0.9), "The opposite corner.")
    max_step_translation: float = _number(0.09, "m", 0.0001, 0.2, "Of the hand, per step.")
    max_step_rotation: float = _number(0.9, "rad", 0.001, 1.5, "Of the hand, per step.")
    max_step_joint: float = _number(0.2, "rad", 0.001, 0.5, "Of any joint, per step.")
    max_overshoot: float = _number(
        1.5, "", 1, 5, "A step up to this many times its limit is clipped; a larger one stops."
    )
    max_joint_speed: float = _number(1.5, "rad/s", 0.01, 20, "Measured, of any joint.")
    max_force: float = _number(30.0, "N", 1, 200, "External force on the hand.")
    max_tracking_error: float = _number(0.12, "m", 0.001, 0.5, "From the hand to its target.")
    rest_speed: float = _number(0.02, "rad/s", 0.001, 0.2, "The arm rests below this joint speed.")
    rest_timeout: float = _number(
        1.0, "s", 0.2, 10, "A hold that is not confirmed in this time becomes an `estop`."
    )


class Deadlines(_Section):
    """Deadlines"""

    state_timeout: float = _number(0.2, "s", 0.02, 5, "For joint states and external force.")
    image_timeout: float = _number(0.5, "s", 0.05, 60, "For pictures, and for the gripper's masks.")
    masks_timeout: float = _number(2.0, "s", 0.05, 60, "How far the segmenter may lag behind the policy.")
    detection_timeout: float = _number(60.0, "s", 1, 600, "For finding the objects, before the arm moves.")
    node_timeout: float = _number(0.5, "s", 0.2, 120, "For each node's heartbeat.")
    policy_timeout: float = _number(
        1.0, "s", 0.05, 600, "For actions and attention, or 4 times the policy's measured latency."
    )
    max_clock_jump: float = _number(0.5, "s", 0.05, 5, "A stamp may run this far ahead of the last.")


class Robot(_Section):
    """Robot"""

    arm: Literal["pose_target", "servo", "trajectory", "franky"] = _text(
        "pose_target", "CRISP, MoveIt Servo, a joint trajectory controller, or libfranka."
    )
    command_topic: str | None = _text(None, "The arm's usual topic if empty.")
    controller: str = _text("cartesian_impedance_controller", "What `estop` deactivates.")
    controller_manager: str = _text("/controller_manager", "Its namespace.")
    servo_node: str = _text("/servo_node", "MoveIt Servo's namespace.")
    robot_host: str | None = _text(None, "The robot's address, for `franky`.")
    realtime: bool = _text(True, "For `franky`: insist on a real-time kernel.")
    joint_states_topic: str = _text("/franka/joint_states", "Not the merged `/joint_states`.")
    wrench_topic: str | None = _text(
        "/franka_robot_state_broadcaster/external_wrench_in_base_frame",
        "External force. Empty only if the arm reports none.",
    )
    robot_state_topic: str | None = _text(
        "/franka_robot_state_broadcaster/robot_state",
        "Checked before a reset reactivates the controller. Empty only with fake hardware.",
    )
    gripper: str = _text("/franka_gripper", "The namespace of the gripper's actions and state.")
    grasp_force: float = _number(20.0, "N", 1, 70, "Of the fingers.")
    urdf: Path | None = _text(None, "Read from `description_topic` if empty.")
    description_topic: str = _text("/robot_description", "The URDF.")
    hand_frame: str | None = _text(None, "The frame between the fingertips; `*_hand_tcp` if empty.")
    base_frame: str = _text("fr3_link0", "The arm's base in `/tf_static` and in commands.")
    base_pose: PoseValues = _text(_ORIGIN, "The arm's base in the policy's world frame.")


class Cameras(_Section):
    """Cameras"""

    image_topic: str = _text(
        "/camera/camera/color/image_raw", "The scene camera; compressed if it ends in `/compressed`."
    )
    info_topic: str = _text("/camera/camera/color/camera_info", "Its calibration.")
    depth_topic: str = _text(
        "/camera/camera/aligned_depth_to_color/image_raw", "Aligned with it; read only to judge completion."
    )
    wrist_image_topic: str | None = _text(None, "The wrist camera, if the policy uses one.")
    wrist_info_topic: str | None = _text(None, "Its calibration.")
    image_size: int = _number(448, "px", 32, 2048, "Pictures are shrunk to this longer side.")
    camera_pose: PoseValues | None = _text(
        None, "The optical frame in the world: x, y, z, qx, qy, qz, qw. From `/tf_static` if empty."
    )


class Settings(
    Supervision,
    Policies,
    Requests,
    Recovery,
    Actions,
    Robot,
    Cameras,
    Segmentation,
    Limits,
    Deadlines,
    Simulation,
    Calibration,
):
    """All parameters, in one flat namespace."""

    graph: Literal["monitor", "libero", "replay"] = _text("monitor", "Set by the launch file.")

    @property
    def object_masks(self) -> str:
        """`simulator`, `sam2` or `off`."""
        if self.masks != "auto":
            return self.masks
        return "simulator" if self.graph != "monitor" else "sam2" if self.scene else "off"

    @property
    def judges_completion(self) -> bool:
        return self.recovery or self.judge_completion

    @property
    def draws_gripper(self) -> bool:
        return self.object_masks != "simulator" or self.gripper_mask == "kinematic"

    @property
    def mask_source(self) -> str:
        if self.object_masks == "off":
            return "kinematic gripper"
        return self.object_masks + " with kinematic gripper" * self.draws_gripper

    def policy_deadline(self, latency: float) -> float:
        return max(self.policy_timeout, 4 * latency)

    @property
    def substeps(self) -> int:
        """Commands per action. A nearer target slows an impedance controller; waiting would not."""
        return math.ceil(1 / self.speed - 1e-9)

    @property
    def command_period(self) -> float:
        return PRESETS[self.actions].period

    @property
    def scale(self) -> ActionScale:
        preset = PRESETS[self.actions]
        return replace(
            preset,
            translation=preset.translation * self.action_gain,
            rotation=preset.rotation * self.action_gain,
            period=preset.period * self.substeps,
        )


SECTIONS: tuple[Any, ...] = Settings.__bases__
