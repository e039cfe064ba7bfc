"""Scripted solutions of the ten LIBERO-Goal tasks, from true object poses."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ogam.actions import LIBERO
from ogam.arm import ArmState, Command, Pose
from ogam.sim.world import World
from ogam.skills import manipulation as skills
from ogam.skills.manipulation import Grip, hand_pose


class Intent(NamedTuple):
    """The expert's command, and the two places that it rests on."""

    command: Command
    subject: np.ndarray
    destination: np.ndarray


# Where the hand goes relative to each object's origin, the hand's lean, and the width held.
_GRIPS = {
    "bowl": ([0.0, 0.044, 0.036], 0.35, 0.010),
    "cream cheese": ([0.0, 0.0, 0.002], 0.0, 0.042),
    "wine bottle": ([0.0, 0.0, 0.135], 0.0, 0.014),
    "top drawer": ([0.003, 0.104, 0.186], 1.25, 0.018),
    "middle drawer": ([0.003, 0.104, 0.112], 1.25, 0.018),
}
# Where an object's origin should be let go, relative to its support's, and the height to travel at.
_RESTS = {
    ("bowl", "plate"): ([0.0, 0.0, 0.008], 0.07),
    ("bowl", "stove"): ([0.15, 0.0, 0.025], 0.07),
    ("bowl", "cabinet"): ([0.0, 0.0, 0.222], 0.05),
    ("bowl", "top drawer"): ([0.0, 0.005, 0.170], 0.09),
    ("cream cheese", "bowl"): ([0.0, 0.0, 0.040], 0.07),
    ("wine bottle", "cabinet"): ([0.0, 0.02, 0.222], 0.05),
    ("wine bottle", "rack"): ([0.0, 0.055, 0.240], 0.07),
}
_RACK_SLOPE = -0.8  # as near to the rack's slope as the hand can lean without touching it
_DRAWER_TRAVEL = 0.16
_STOVE_FRONT = np.array([-0.05, 0.21])


def knows(task: str) -> bool:
    return task in _EXPERTS


def intend(world: World, arm: ArmState) -> Intent:
    """What the expert would do now, in whatever state the world is."""
    return _EXPERTS[world.problem.task.instruction](world, arm)


def expert_action(world: World) -> np.ndarray:
    arm = world.arm()
    return skills.action_towards(intend(world, arm).command, arm.hand, LIBERO)


def _grip(world: World, name: str) -> Grip:
    offset, lean, width = _GRIPS[name]
    if name == "wine bottle":  # the only object that is carried tilted
        offset = world.data.body("wine_bottle_1_main").xmat.reshape(3, 3) @ offset
    return Grip(hand_pose(world.position(name) + offset, lean), width)


def _move(name: str, support: str, world: World, arm: ArmState) -> Intent:
    grip, position = _grip(world, name), world.position(name)
    offset, clearance = _RESTS[name, support]
    rest = world.position(support) + offset
    if skills.holds(arm, grip):
        lean = _GRIPS[name][1]
        if support == "rack":  # lift clear of the table before tilting
            lean = _RACK_SLOPE * float(np.clip((arm.hand.position[2] - 1.10) / 0.08, 0, 1))
        upright = hand_pose(rest, lean)
        in_hand = arm.hand.rotation.apply(arm.hand.position - position, inverse=True)
        goal = Pose(rest + upright.rotation.apply(in_hand), upright.quaternion)
        command = skills.place(arm, goal, clearance)
    elif np.linalg.norm(position - rest) < 0.045:
        command = skills.withdraw(arm, Grip(Pose(grip.pose.position, arm.hand.quaternion), grip.width))
    else:
        command = skills.grasp(arm, grip)
    return Intent(command, position, rest)


def _opened(world: World, drawer: str) -> float:
    return float(world.position(drawer)[1] - world.position("cabinet")[1])


def _open(drawer: str, world: World, arm: ArmState) -> Intent:
    handle = _grip(world, drawer)
    travel = np.array([0.0, _DRAWER_TRAVEL - _opened(world, drawer), 0.0])
    if travel[1] < 0.012:
        command = skills.withdraw(arm, handle)
    else:
        command = skills.pull(arm, handle, travel + [0.0, 0.02, 0.0])
    return Intent(command, handle.pose.position, handle.pose.position + travel)


def _open_and_fill(world: World, arm: ArmState) -> Intent:
    handle, opened = _grip(world, "top drawer"), _opened(world, "top drawer")
    at_handle = np.linalg.norm(arm.hand.position - handle.pose.position) < 0.05
    if not skills.holds(arm, _grip(world, "bowl")) and (opened < 0.12 or at_handle):
        return _open("top drawer", world, arm)
    intent = _move("bowl", "top drawer", world, arm)
    bowl = world.position("bowl")
    overhang = handle.pose.position[1] + 0.075 - bowl[1]
    if skills.holds(arm, _grip(world, "bowl")) and bowl[2] < 1.04 and overhang > 0:
        # Straight up would catch the bowl under the open drawer.
        clear = arm.hand.position + [0.0, overhang + 0.02, max(0.0, 0.98 - bowl[2])]
        return intent._replace(command=Command(hand_pose(clear, _GRIPS["bowl"][1]), True))
    return intent


def _push_plate(world: World, arm: ArmState) -> Intent:
    plate = world.position("plate")
    travel = np.append(_STOVE_FRONT - plate[:2], 0.0)
    contact = hand_pose(plate + [0.0, 0.0, 0.012])
    if np.linalg.norm(travel) < 0.015:
        command = Command(hand_pose(plate + [0.0, 0.0, 0.12]), close_gripper=True)
    else:
        command = skills.push(arm, contact, travel, reach=0.06)
    return Intent(command, plate, plate + travel)


def _turn_on_stove(world: World, arm: ArmState) -> Intent:
    angle = float(world.data.joint("flat_stove_1_button").qpos[0])
    position = world.position("stove") + [0.0, 0.0, 0.032]
    knob = Grip(hand_pose(position, yaw=angle), width=0.026)
    command = skills.withdraw(arm, knob) if angle > 0.8 else skills.turn(arm, knob, 0.3)
    return Intent(command, position, position)


_EXPERTS: dict[str, Callable[[World, ArmState], Intent]] = {
    "open the middle drawer of the cabinet": partial(_open, "middle drawer"),
    "open the top drawer and put the bowl inside": _open_and_fill,
    "push the plate to the front of the stove": _push_plate,
    "put the bowl on the plate": partial(_move, "bowl", "plate"),
    "put the bowl on the stove": partial(_move, "bowl", "stove"),
    "put the bowl on top of the cabinet": partial(_move, "bowl", "cabinet"),
    "put the cream cheese in the bowl": partial(_move, "cream cheese", "bowl"),
    "put the wine bottle on the rack": partial(_move, "wine bottle", "rack"),
    "put the wine bottle on top of the cabinet": partial(_move, "wine bottle", "cabinet"),
    "turn on the stove": _turn_on_stove,
}
