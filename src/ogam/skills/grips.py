"""How to hold a thing and where to let it go, from what the camera sees."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ogam.arm import Pose
from ogam.errors import OgamError
from ogam.perception.shapes import SMALL, Shape
from ogam.skills.manipulation import UP, Grip, hand_pose

_WIDEST = 0.062  # metres that the fingers take with room to spare
_RIM = 0.01
_BITE = 0.018  # how far below a top the fingertips go
# The palm and the open fingers: half sides across, and the extent behind the fingertips.
_HAND = (0.04, 0.11, 0.035, 0.25), (0.014, 0.056, -0.008, 0.035)
_TOUCHING = 6  # points; fewer are noise
_FAR, _PITCH = (0.7, 0.82), 0.5  # metres from the base, and radians
_FLAT = 0.035
_DROP = 0.006
_STANDOFF = 0.04


class Transfer(NamedTuple):
    grip: Grip
    release: Pose


def resting_place(target: Shape, inside: bool, others: np.ndarray) -> np.ndarray:
    """Where on or in `target` the bottom of something should go."""
    if target.span < SMALL or inside:
        place = target.lid[0]
        floor = target.points[np.linalg.norm(target.points[:, :2] - place, axis=1) < 0.03, 2]
        # A deep thing's floor may be out of sight.
        return np.append(place, np.median(floor) if len(floor) else (target.top + target.bottom) / 2)
    return np.append(target.level.roomiest(others), target.level.top)


def plan_transfer(thing: Shape, rest: np.ndarray, obstacles: np.ndarray, base: np.ndarray) -> Transfer:
    """The plainest grip with which the hand touches nothing else, here or at `rest`."""
    start = np.append(thing.centre, thing.top)
    pitch = max(
        _pitch(start, base), _pitch(rest + [0, 0, thing.top - thing.bottom], base), key=np.linalg.norm
    )
    for upright in _grips(thing):
        grip = replace(upright, pose=upright.pose.moved(pitch))
        if is_clear(grip.pose, obstacles, thing.bottom) and (
            release := release_pose(grip.pose, thing, rest, obstacles)
        ):
            return Transfer(grip, release)
    raise OgamError("the hand has no room to take it and put it down")


def reaching(hand: Pose, thing: Shape, rest: np.ndarray, base: np.ndarray) -> Pose:
    """How a hand that already holds `thing` should lean at `rest`. Only a flat thing may be tilted."""
    is_upright = hand.rotation.apply(UP)[2] < -0.97
    return hand.moved(_pitch(rest, base)) if is_upright and thing.top - thing.bottom < _FLAT else hand


def release_pose(hand: Pose, thing: Shape, rest: np.ndarray, obstacles: np.ndarray) -> Pose | None:
    """Where the hand that now holds `thing` lets go: as low as there is room for."""
    shift = rest - np.append(thing.centre, thing.bottom)
    poses = (Pose(hand.position + shift + [0, 0, _DROP + up], hand.quaternion) for up in np.arange(6) * 0.012)
    return next((pose for pose in poses if is_clear(pose, obstacles, rest[2])), None)


def is_clear(hand: Pose, obstacles: np.ndarray, ground: float) -> bool:
    near = obstacles[(obstacles[:, 2] > ground + 0.012) & (np.abs(obstacles - hand.position) < 0.3).all(1)]
    x, y, back = (hand.rotation.apply(near - hand.position, inverse=True) * [1, 1, -1]).T
    inside = [(abs(x) < dx) & (abs(y) < dy) & (back > low) & (back < high) for dx, dy, low, high in _HAND]
    return bool(np.count_nonzero(np.any(inside, axis=0)) < _TOUCHING)


def highest_between(start: np.ndarray, end: np.ndarray, obstacles: np.ndarray, reach: float) -> float:
    """The top of whatever stands within `reach` of the straight way, seen from above."""
    way, offsets = (end - start)[:2], obstacles[:, :2] - start[:2]
    along = np.clip(offsets @ way / max(float(way @ way), 1e-9), 0, 1)
    heights = np.sort(obstacles[np.linalg.norm(offsets - along[:, None] * way, axis=1) < reach, 2])
    return float(heights[-_TOUCHING]) if len(heights) >= _TOUCHING else -np.inf


def _pitch(place: np.ndarray, base: np.ndarray) -> np.ndarray:
    """Near the end of its reach the arm cannot point straight down, so the wrist leans towards the base."""
    way = place - base
    angle = np.interp(np.linalg.norm(way), _FAR, (0, _PITCH))
    return np.r_[0, 0, 0, angle * np.cross(way, UP) / np.linalg.norm(way[:2])]


def _grips(thing: Shape) -> Iterator[Grip]:
    centre, length, width, heading = thing.lid
    height = max(thing.top - _BITE, thing.bottom + 0.008)
    if width < _WIDEST:
        is_round = length < 1.4 * width or length < 0.03
        yaws = np.radians([0, 45, -45, 90]) if is_round else [(heading + np.pi / 2) % np.pi - np.pi / 2]
        # Beside a flat thing, the lower of two leaning fingers would meet the ground first.
        for lean in (0.0,) if thing.top - thing.bottom < _FLAT else (0.0, 0.35, -0.35):
            for yaw in yaws:
                yield Grip(_hand(np.append(centre, height), yaw, lean), width, _STANDOFF)
        return
    # Too wide to take whole, so by its rim, with the wrist leaning outwards as a wall does.
    radius = (length + width) / 4 - _RIM
    for lean in (0.35, 0.0):
        for degrees in (0, 45, -45, 90, -90):
            for side in (1, -1):
                yaw = np.radians(degrees)
                place = centre + side * radius * np.array([-np.sin(yaw), np.cos(yaw)])
                yield Grip(_hand(np.append(place, height), yaw, side * lean), _RIM, _STANDOFF)


def _hand(position: np.ndarray, yaw: float, lean: float) -> Pose:
    return Pose(position, (Rotation.from_euler("z", yaw) * hand_pose(position, lean).rotation).as_quat())
