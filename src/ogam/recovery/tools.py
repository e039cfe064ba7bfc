"""The primitives, aimed at what the camera sees."""

from functools import partial

import numpy as np

from ogam.arm import Pose
from ogam.errors import OgamError
from ogam.language.commands import TaskCommand
from ogam.perception.shapes import Shape
from ogam.recovery.completion import Sight
from ogam.skills import grips, primitives
from ogam.skills.primitives import Primitive


def withdrawal(sight: Sight, home: Pose) -> Primitive:
    return partial(
        primitives.withdraw, home=home, obstacles=sight.view.surroundings(), is_holding=bool(sight.held())
    )


def transfer(sight: Sight, command: TaskCommand, base: np.ndarray) -> Primitive:
    """Grasp and place, with the robot at `base`. Raises OgamError if no way shows."""
    thing, obstacles = _subject(sight, command.object)
    plan = grips.plan_transfer(thing, _destination(sight, command, obstacles), obstacles, base)
    return partial(primitives.transfer, plan=plan, thing=thing, obstacles=obstacles)


def placement(sight: Sight, command: TaskCommand, base: np.ndarray) -> Primitive:
    """Take what the hand holds to its place if `command` is about it, and else back where it was."""
    held, hand = sight.held(), sight.arm.hand
    thing, obstacles = _subject(sight, held)
    if held == command.object and command.action in ("move", "put_back"):
        rest = _destination(sight, command, obstacles)
    else:
        rest = _footing(sight.whole(held), held)
    if sight.arm.opening > primitives.AROUND_A_RIM:  # the hand hides some of it, but is at its middle
        rest = rest + np.append(thing.centre - hand.position[:2], 0)
    if (
        release := grips.release_pose(grips.reaching(hand, thing, rest, base), thing, rest, obstacles)
    ) is None:
        raise OgamError(f"the hand has no room to put the {held} down")
    hanging = primitives.hanging_below(hand, thing)
    return partial(primitives.place, release=release, hanging=hanging, obstacles=obstacles)


def _subject(sight: Sight, name: str) -> tuple[Shape, np.ndarray]:
    if (thing := sight.seen(name)) is None:
        raise OgamError(f"the {name} is out of sight")
    return thing, sight.view.surroundings(sight.mask_name(name))


def _destination(sight: Sight, command: TaskCommand, obstacles: np.ndarray) -> np.ndarray:
    if command.action == "put_back":
        return _footing(sight.start(command.object), command.object)
    if (target := sight.whole(command.target)) is None:
        raise OgamError(f"the {command.target} is out of sight")
    return grips.resting_place(target, command.relation == "in", obstacles)


def _footing(shape: Shape | None, name: str) -> np.ndarray:
    if shape is None:
        raise OgamError(f"the {name} was not seen in its old place")
    return np.append(shape.centre, shape.bottom)
