"""Actions into bounded commands, and limits on what the arm is measured to do."""

from typing import TYPE_CHECKING

import numpy as np

from ogam.arm import ArmState, Command, Pose
from ogam.errors import OgamError
from ogam.safety.messages import Cause, Unsafe
from ogam.settings import Settings

if TYPE_CHECKING:
    from ogam.kinematics import Kinematics

_ABSURD = 1e3
_HOMING_JOINT_STEP = 0.02  # radians
_HOMING_HAND_STEP = (0.012, 0.04)  # metres, radians


class Limiter:
    """Every method raises `Unsafe` rather than let the arm past a limit."""

    def __init__(self, settings: Settings, kinematics: "Kinematics | None" = None) -> None:
        self._settings, self._kinematics = settings, kinematics
        self.can_home = kinematics is not None
        self._scale = settings.scale
        self._moves_joints = self._scale.space == "joint_velocity"
        self._follows_joints = kinematics is not None and settings.arm in ("trajectory", "franky")
        if self._moves_joints and kinematics is None:
            raise OgamError(f"actions {settings.actions!r} need a robot; LIBERO takes pose deltas")

    def for_pilot(self) -> "Limiter":
        """The same limits on the primitives' pose deltas, whatever the policy's actions are."""
        pose_deltas = self._settings.model_copy(update={"actions": "libero", "action_gain": 1.0})
        return Limiter(pose_deltas, self._kinematics)

    def check_chunk(self, actions: np.ndarray) -> None:
        width = len(self._scale.units) + 1
        if actions.ndim != 2 or actions.shape[1] != width or not len(actions):
            raise Unsafe(Cause.BAD_ACTION, f"expected rows of {width} values, got {actions.shape}")
        if not (np.abs(actions) < _ABSURD).all():
            raise Unsafe(Cause.BAD_ACTION, "an action is not finite, or nowhere near the range -1 to 1")

    def check_motion(self, arm: ArmState, force: float, target: Pose | None) -> None:
        limits = self._settings
        speed = float(np.abs(arm.joint_velocities).max())
        lag = float(np.linalg.norm(target.position - arm.hand.position)) if target else 0.0
        for cause, what, value, limit, unit in (
            (Cause.FORCE, "external force", force, limits.max_force, "N"),
            (Cause.SPEED, "joint speed", speed, limits.max_joint_speed, "rad/s"),
            (Cause.TRACKING, "tracking error", lag, limits.max_tracking_error, "m"),
        ):
            if value > limit:
                raise Unsafe(cause, f"{what} {value:.3g} {unit} is over the limit of {limit:g}")

    def command(self, action: np.ndarray, arm: ArmState, slowdown: int = 1) -> Command:
        """One substep of a policy's action, from where the arm is now."""
        motion, close = action[:-1] * self._scale.units, bool(action[-1] > self._scale.close_above)
        command = self._aim(motion, self._moves_joints, arm, close)
        excess, limit = self._step_excess(motion, command, arm)
        if excess > self._settings.max_overshoot:
            raise Unsafe(Cause.STEP_TOO_LARGE, f"a step is {excess:.2f} times {limit}")
        if (divisor := max(excess, 1) * self._settings.substeps * slowdown) > 1:
            command = self._aim(motion / divisor, self._moves_joints, arm, close)
        return self._within_reach(command, arm)

    def homing_command(self, arm: ArmState) -> Command | None:
        """One slow step towards the home pose with the gripper open, or None once there."""
        assert self._kinematics is not None
        home = np.array(self._settings.home)
        if self._follows_joints:
            motion = home - arm.joint_positions
            step = np.full(7, _HOMING_JOINT_STEP)
        else:
            motion = arm.hand.delta_to(self._kinematics.hand(home))
            step = np.repeat(_HOMING_HAND_STEP, 3)
        steps_left = float(np.abs(motion / step).max())
        if steps_left < 0.5:
            return None
        command = self._aim(motion / max(1.0, steps_left), self._follows_joints, arm, False)
        return self._within_reach(command, arm)

    def _aim(self, motion: np.ndarray, of_joints: bool, arm: ArmState, close: bool) -> Command:
        if self._kinematics and of_joints:
            joints = arm.joint_positions + motion
            return Command(self._kinematics.hand(joints), close, joints)
        target = arm.hand.moved(motion)
        if self._kinematics and self._follows_joints:
            joints = self._kinematics.solve(target, arm.joint_positions)
            return Command(self._kinematics.hand(joints), close, joints)
        return Command(target, close)

    def _step_excess(self, motion: np.ndarray, command: Command, arm: ArmState) -> tuple[float, str]:
        """The largest ratio of the step to a limit on it, and that limit's name."""
        delta = arm.hand.delta_to(command.target) if self._moves_joints else motion
        sizes = {
            "max_step_translation": np.linalg.norm(delta[:3]),
            "max_step_rotation": np.linalg.norm(delta[3:]),
        }
        if command.joints.size:
            sizes["max_step_joint"] = np.abs(command.joints - arm.joint_positions).max()
        return max((float(size) / getattr(self._settings, name), name) for name, size in sizes.items())

    def _within_reach(self, command: Command, arm: ArmState) -> Command:
        """An arm that is already outside may move back in, but no further out."""
        box = np.array(self._settings.workspace_min), np.array(self._settings.workspace_max)
        if _further_out(command.target.position, arm.hand.position, *box):
            where = np.round(command.target.position, 3).tolist()
            raise Unsafe(Cause.WORKSPACE, f"the target {where} is outside the workspace")
        if self._kinematics and command.joints.size:
            ranges = self._kinematics.lower, self._kinematics.upper
            if _further_out(command.joints, arm.joint_positions, *ranges):
                raise Unsafe(Cause.WORKSPACE, "the target is past a joint limit")
        return command


def _further_out(target: np.ndarray, now: np.ndarray, low: np.ndarray, high: np.ndarray) -> bool:
    slack = 1e-6
    return bool(((target < np.minimum(low, now) - slack) | (target > np.maximum(high, now) + slack)).any())
