"""Whole motions. Each is sent the arm's state and yields a command, so it can be dropped at any step."""

from collections.abc import Callable, Generator

import numpy as np

from ogam.arm import ArmState, Command, Pose
from ogam.errors import OgamError
from ogam.perception.shapes import Shape
from ogam.skills import manipulation
from ogam.skills.grips import Transfer, highest_between
from ogam.skills.manipulation import UP, Grip

Motion = Generator[Command, ArmState, ArmState]
Primitive = Callable[[ArmState], Motion]

_CLEARANCE = 0.025  # metres over whatever is passed
_LIFT = 0.022
_PASSING, _ARRIVING = 0.025, 0.004
OPEN, AROUND_A_RIM, _LOOSE = 0.07, 0.03, 0.002  # metres between the fingers; more than what they held
_STALL = 12  # steps without headway
_LONGEST = 400  # steps of one leg


def stay(arm: ArmState, steps: int, close_gripper: bool) -> Motion:
    command = Command(arm.hand, close_gripper)
    for _ in range(steps):
        arm = yield command
    return arm


def withdraw(arm: ArmState, home: Pose, obstacles: np.ndarray, is_holding: bool) -> Motion:
    """Let go, back off along the hand's axis, and return to `home` over the top of things."""
    if _error(arm.hand, home) > 2 * _PASSING:
        if is_holding and arm.opening > AROUND_A_RIM:  # a policy leaves the fingers deep in a container
            lifted = Pose(arm.hand.position + _LIFT * UP, arm.hand.quaternion)
            arm = yield from _reach(arm, lifted, True, 2 * _ARRIVING)
        arm = yield from _let_go(arm)
        arm = yield from _cross(arm, home, obstacles, 0.0, False)
    return (yield from _reach(arm, home, False, _ARRIVING))


def flex(arm: ArmState, opening: float) -> Motion:
    """Bring open fingers back to a slightly smaller `opening`, which they pass only while they open."""
    hand = arm.hand
    for close in (True, False):
        for _ in range(_STALL):
            if (arm.opening < opening - 0.001) == close:
                break
            arm = yield Command(hand, close)
    return (yield Command(hand, False))


def grasp(arm: ArmState, grip: Grip, obstacles: np.ndarray) -> Motion:
    standoff = Pose(grip.pose.position - grip.standoff * grip.pose.rotation.apply(UP), grip.pose.quaternion)
    arm = yield from _cross(arm, standoff, obstacles, 0.0, False)
    arm = yield from _follow(arm, lambda now: manipulation.grasp(now, grip), until_closing=True)
    arm = yield from _until_fingers_rest(arm, Command(grip.pose, True), np.inf)
    if not manipulation.holds(arm, grip):
        raise OgamError("the fingers closed on nothing")
    return arm


def place(arm: ArmState, release: Pose, hanging: float, obstacles: np.ndarray) -> Motion:
    """Carry what reaches `hanging` metres below the fingertips, and let it go."""
    above = Pose(release.position + _CLEARANCE * UP, release.quaternion)
    arm = yield from _cross(arm, above, obstacles, hanging, True)
    arm = yield from _reach(arm, above, True, 3 * _ARRIVING)
    arm = yield from _reach(arm, release, True, _ARRIVING, may_fall_short=True)
    arm = yield from _let_go(arm)
    return (yield from _until_fingers_rest(arm, Command(arm.hand, False), OPEN))


def transfer(arm: ArmState, plan: Transfer, thing: Shape, obstacles: np.ndarray) -> Motion:
    arm = yield from grasp(arm, plan.grip, np.vstack([obstacles, thing.points]))
    release = Pose(
        plan.release.position + arm.hand.position - plan.grip.pose.position, plan.release.quaternion
    )
    return (yield from place(arm, release, hanging_below(arm.hand, thing), obstacles))


def hanging_below(hand: Pose, thing: Shape) -> float:
    return max(0.0, float(hand.position[2]) - thing.bottom)


def _let_go(arm: ArmState) -> Motion:
    """Back off as soon as the fingers are clear: wide open, they would wedge in a bowl and lift it."""
    clear = np.clip(arm.opening + _LOOSE, AROUND_A_RIM, OPEN)
    arm = yield from _until_fingers_rest(arm, Command(arm.hand, False), clear)
    back = arm.hand.position - 0.055 * arm.hand.rotation.apply(UP)
    return (yield from _reach(arm, Pose(back, arm.hand.quaternion), False, _PASSING, may_fall_short=True))


def _cross(arm: ArmState, goal: Pose, obstacles: np.ndarray, hanging: float, close: bool) -> Motion:
    """Up, over and no further down than is clear."""
    start, reach = arm.hand.position, 0.11 if close else 0.05
    # The palm is wider than the fingers, but higher.
    tops = [highest_between(start, goal.position, obstacles, wide) for wide in (reach, 0.11)]
    height = max(tops[0] + hanging + _CLEARANCE, tops[1])
    if start[2] < height - _PASSING / 2:
        up = Pose(np.append(start[:2], height), arm.hand.quaternion)
        # Close to the base the elbow can fold no further, and only going on frees it.
        arm = yield from _reach(arm, up, close, _PASSING / 2, may_fall_short=not close)
    over = Pose(np.append(goal.position[:2], max(height, goal.position[2])), goal.quaternion)
    return (yield from _reach(arm, over, close, _PASSING))


def _reach(arm: ArmState, goal: Pose, close: bool, tolerance: float, may_fall_short: bool = False) -> Motion:
    least, stalled = np.inf, 0
    while (error := _error(arm.hand, goal)) > tolerance:
        least, stalled = (error, 0) if error < least - 0.001 else (least, stalled + 1)
        if stalled > (_STALL // 4 if may_fall_short else _STALL):
            if may_fall_short or error < 1.5 * tolerance + 2 * _ARRIVING:
                break
            raise OgamError("the hand is blocked, or its goal is out of reach")
        arm = yield Command(goal, close)
    return arm


def _follow(arm: ArmState, skill: Callable[[ArmState], Command], until_closing: bool) -> Motion:
    trail = [arm.hand.position]
    while (command := skill(arm)).close_gripper != until_closing:
        arm = yield command
        trail.append(arm.hand.position)
        if len(trail) > _LONGEST or (len(trail) > _STALL and np.ptp(trail[-_STALL:], axis=0).max() < 0.002):
            raise OgamError("the hand is blocked")
    return arm


def _until_fingers_rest(arm: ArmState, command: Command, enough: float) -> Motion:
    """Or until they are `enough` apart. A real gripper takes a few steps to start."""
    openings = [arm.opening]
    while len(openings) < _LONGEST and arm.opening < enough:
        arm = yield command
        openings.append(arm.opening)
        started = abs(openings[-1] - openings[0]) > 0.003 or len(openings) > _STALL
        if started and np.ptp(openings[-3:]) < 0.0005:
            break
    return arm


def _error(hand: Pose, goal: Pose) -> float:
    delta = hand.delta_to(goal)
    return float(np.linalg.norm(delta[:3]) + 0.08 * np.linalg.norm(delta[3:]))
