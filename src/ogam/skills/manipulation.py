"""Scripted skills: poses in, the next command out.

No skill keeps state. Each is a funnel that leads to its goal from wherever the hand is, so it can
take over from a policy at any moment and corrects itself after a slip.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from ogam.actions import ActionScale
from ogam.arm import ArmState, Command, Pose

UP = np.array([0.0, 0.0, 1.0])
_POINTING_DOWN = Rotation.from_euler("x", np.pi)
_GAIN = np.array([1.3, 1.3, 1.3, 1.0, 1.0, 1.0])
_FASTEST_MOVE, _FASTEST_TURN = 0.75, 0.35  # of the action range
_METRES_PER_RADIAN = 0.08  # how a wrong orientation weighs against a wrong position


@dataclass(frozen=True)
class Grip:
    """A way to hold something: the hand's pose, the width held, and how far back to line up."""

    pose: Pose
    width: float
    standoff: float = 0.10


def hand_pose(position: np.ndarray, lean: float = 0.0, yaw: float = 0.0) -> Pose:
    """The hand pointing down, turned by `yaw`, then with its wrist leaning `lean` towards +y."""
    return Pose(position, (Rotation.from_euler("zx", [yaw, -lean]) * _POINTING_DOWN).as_quat())


def action_towards(command: Command, hand: Pose, scale: ActionScale) -> np.ndarray:
    """The bounded action that heads straight for a command's target."""
    action = scale.action(command, hand)
    action[:6] *= _GAIN
    action[:3] /= max(1.0, np.abs(action[:3]).max() / _FASTEST_MOVE)
    action[3:6] /= max(1.0, np.abs(action[3:6]).max() / _FASTEST_TURN)
    return action


def holds(arm: ArmState, grip: Grip) -> bool:
    """Whether the fingers have closed on the grip."""
    near = np.linalg.norm(arm.hand.position - grip.pose.position) < 0.03
    return bool(near and 0.4 * grip.width - 0.002 < arm.opening < grip.width + 0.01)


def grasp(arm: ArmState, grip: Grip) -> Command:
    """Line up behind the grip, move in along the hand's axis, and close."""
    back = -grip.pose.rotation.apply(UP)
    height, aside = _split(arm.hand.position - grip.pose.position, back)
    miss = aside + _METRES_PER_RADIAN * _angle(arm.hand, grip.pose)
    empty_fist = arm.opening < grip.width + 0.01
    if miss < 0.02 and height < 0.014 and not empty_fist:
        return Command(grip.pose, close_gripper=True)
    keep_back = grip.standoff * _ramp(miss, 0.012, 0.06)
    if empty_fist:
        keep_back = max(keep_back, 0.05)
    return Command(_funnel(arm.hand, grip.pose, back, keep_back), close_gripper=False)


def place(arm: ArmState, goal: Pose, clearance: float) -> Command:
    """Carry what is held to the hand pose `goal`, travelling `clearance` above it, and let go."""
    height, aside = _split(arm.hand.position - goal.position, UP)
    miss = aside + _METRES_PER_RADIAN * _angle(arm.hand, goal)
    if miss < 0.025 and height < 0.012:
        return Command(goal, close_gripper=False)
    target = _funnel(arm.hand, goal, UP, clearance * _ramp(miss, 0.012, 0.06))
    return Command(target, close_gripper=True)


def withdraw(arm: ArmState, grip: Grip) -> Command:
    """Open, then back away from a grip along the hand's axis."""
    distance = grip.standoff * _ramp(arm.opening, min(grip.width + 0.015, 0.06), 0.07)
    back = -grip.pose.rotation.apply(UP)
    return Command(Pose(grip.pose.position + distance * back, grip.pose.quaternion), False)


def pull(arm: ArmState, handle: Grip, travel: np.ndarray) -> Command:
    """Grasp a handle and move it by `travel`."""
    if not holds(arm, handle):
        return grasp(arm, handle)
    return Command(Pose(handle.pose.position + travel, handle.pose.quaternion), True)


def turn(arm: ArmState, knob: Grip, angle: float) -> Command:
    """Grasp a knob and turn it by `angle` about the vertical."""
    if not holds(arm, knob):
        return grasp(arm, knob)
    return Command(knob.pose.moved(np.r_[0.0, 0.0, 0.0, angle * UP]), close_gripper=True)


def push(arm: ArmState, contact: Pose, travel: np.ndarray, reach: float) -> Command:
    """Press closed fingers on a flat object within `reach` of `contact`, and slide it by `travel`."""
    height, aside = _split(arm.hand.position - contact.position, UP)
    if height < 0.015 and aside < reach:
        slide = travel * min(1.0, 0.03 / max(float(np.linalg.norm(travel)), 1e-9))
        position = np.append(arm.hand.position[:2], contact.position[2] - 0.008) + slide
        return Command(Pose(position, contact.quaternion), close_gripper=True)
    return Command(_funnel(arm.hand, contact, UP, 0.10 * _ramp(aside, 0.02, 0.07)), True)


def _funnel(hand: Pose, goal: Pose, back: np.ndarray, keep_back: float) -> Pose:
    """Head for `keep_back` behind `goal`, backing off first where the hand is too far in."""
    offset = hand.position - goal.position
    height = float(offset @ back)
    too_far_in = _ramp(keep_back - height, 0.02, 0.08)
    position = goal.position + keep_back * back + too_far_in * (offset - height * back)
    return Pose(position, goal.quaternion)


def _split(offset: np.ndarray, axis: np.ndarray) -> tuple[float, float]:
    """The length of `offset` along `axis` and across it."""
    along = float(offset @ axis)
    return along, float(np.linalg.norm(offset - along * axis))


def _angle(one: Pose, other: Pose) -> float:
    return 2 * float(np.arccos(min(1.0, abs(float(one.quaternion @ other.quaternion)))))


def _ramp(value: float, low: float, high: float) -> float:
    return min(1.0, max(0.0, (value - low) / (high - low)))
