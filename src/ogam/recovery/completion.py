"""Whether a command's effect is in place, from masks, depth and the gripper. It reads no simulator."""

import numpy as np

from ogam.arm import ArmState
from ogam.language.commands import TaskCommand
from ogam.language.scene import Scene
from ogam.perception.shapes import SMALL, Shape, View

_CENTRED = 0.035  # metres between a thing and a small support
_RESTING = 0.03
_BACK = 0.035
_OPEN, _CLOSED = 0.14, 0.015  # how far a drawer stands out
_TURNED = 0.5  # radians
_IN_FRONT, _ASIDE = (0.08, 0.32), 0.1
_IN_HAND = 0.03
_FINGER_RANGE = 0.002, 0.066  # between an empty fist and an open hand
_WHOLE = 0.7  # of the points with which a thing was last seen whole


class Sight:
    """Remembers the scene as it began, and each thing as it was last seen whole."""

    def __init__(self, scene: Scene, view: View, arm: ArmState) -> None:
        self.scene, self.first = scene, view
        self.view, self.arm = view, arm
        self._whole: dict[str, Shape] = {}
        self._now: dict[str, Shape | None] = {}
        self._turns: dict[str, float] = {}
        self._gripped: tuple[str, ArmState] | None = None
        self._starts = {thing.name: self.seen(thing.name) for thing in scene.objects}
        self.remember()

    def update(self, view: View, arm: ArmState) -> None:
        self.view, self.arm, self._now = view, arm, {}
        # A knob under the hand cannot be seen, but the hand turns with it.
        held = self.held(fixed=True)
        if self._gripped and self._gripped[0] == held:
            self._turns[held] = self._turns.get(held, 0.0) + self._gripped[1].hand.delta_to(arm.hand)[5]
        self._gripped = (held, arm) if held else None

    def remember(self) -> None:
        """Call with the arm out of the way."""
        for thing in self.scene.objects:
            if thing.name != self.held() and (now := self.seen(thing.name)):
                old = self._whole.get(thing.name)
                covered = (
                    old and len(now.points) < _WHOLE * len(old.points) and old.depth_inside(now.centre) > 0
                )
                if not covered:
                    self._whole[thing.name] = now

    def mask_name(self, name: str) -> str:
        return name if name in self.view.masks.names else self.scene.segmented([name])[0]

    def seen(self, name: str) -> Shape | None:
        if name not in self._now:
            self._now[name] = self.view.shape(self.mask_name(name))
        return self._now[name]

    def whole(self, name: str) -> Shape | None:
        return self._whole.get(name)

    def start(self, name: str) -> Shape | None:
        return self._starts[name]

    def held(self, fixed: bool = False) -> str:
        """The loose thing between the fingers, or with `fixed` the switch; empty if there is none."""
        if not _FINGER_RANGE[0] < self.arm.opening < _FINGER_RANGE[1]:
            return ""
        gaps = {
            thing.name: np.linalg.norm(shape.points - self.arm.hand.position, axis=1).min()
            for thing in self.scene.objects
            if ("turn_on" if fixed else "move") in thing.affords
            and (shape := self.whole(thing.name) if fixed else self.seen(thing.name))
        }
        return min((name for name in gaps if gaps[name] < _IN_HAND), key=gaps.__getitem__, default="")

    def is_where_it_was(self, name: str) -> bool:
        now, before = self.seen(name), self.whole(name)
        return bool(now and before and _is_back(before, now))

    def holds(self, command: TaskCommand, in_hand: bool = False) -> bool | None:
        """None if what would tell is out of sight. With `in_hand`, a thing need not have been let go."""
        name, action = command.object, command.action
        now, start, state = self.seen(name), self.start(name), self.scene.object(name).state
        if action in ("turn_on", "turn_off"):
            is_on = (abs(self._turns.get(name, 0.0)) > _TURNED) != ("on" in state)
            return is_on == (action == "turn_on")
        if now is None:
            return None
        if action in ("open", "close"):
            return None if start is None else _has_slid(start, now, action, "open" in state)
        if not in_hand and self.held() == name:
            return False
        if action == "put_back":
            return None if start is None else _is_back(start, now)
        if (target := self.whole(command.target)) is None:
            return None
        if action == "push":
            return self._is_in_front(now, target)
        if command.relation == "in" and self.scene.object(command.target).part_of:
            target = self.seen(command.target) or target  # a drawer has moved since it was last whole
        return _rests_on(now, target, command.relation == "in")

    def _is_in_front(self, thing: Shape, target: Shape) -> bool:
        facing = -self.view.camera.rotation.apply([0, 0, 1])[:2]
        x, y = facing / np.linalg.norm(facing)
        ahead, aside = np.array([[x, y], [-y, x]]) @ (thing.centre - target.level.centre)
        return bool(_IN_FRONT[0] < ahead < _IN_FRONT[1] and abs(aside) < _ASIDE)


def _rests_on(thing: Shape, target: Shape, inside: bool) -> bool:
    middle = np.median(thing.points[:, :2], axis=0)
    if target.span < SMALL:  # the top of a tilted thing is not over its middle
        centred = np.linalg.norm([thing.centre, middle] - target.centre, axis=1).min() < _CENTRED
        return bool(
            centred and target.bottom - 0.01 < thing.bottom < target.top + (0 if inside else _RESTING)
        )
    under = target.points[np.linalg.norm(target.points[:, :2] - middle, axis=1) < 0.06, 2]
    if target.depth_inside(middle) < 0.005 or not len(under):
        return False
    if inside:
        return target.bottom - 0.01 < thing.bottom < target.top + 0.005
    return bool(np.median(under) - 2 * _RESTING < thing.bottom < under.max() + _RESTING)


def _is_back(start: Shape, now: Shape) -> bool:
    return bool(np.linalg.norm(now.centre - start.centre) < _BACK and abs(now.top - start.top) < 0.02)


def _has_slid(start: Shape, now: Shape, action: str, began_open: bool) -> bool:
    angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    before, after = ((s.points[:, :2] @ [np.cos(angles), np.sin(angles)]).max(axis=0) for s in (start, now))
    stands_out = _OPEN - (before - after).max() if began_open else (after - before).max()
    return bool(stands_out >= _OPEN - 0.002 if action == "open" else stands_out < _CLOSED)
