"""Solved scenes with one object knocked out of place, admitted only if they can be repaired."""

import base64
import binascii
import hashlib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from ogam.arm import Command
from ogam.errors import OgamError
from ogam.perception.shapes import View
from ogam.recovery.cell import Pilot
from ogam.recovery.loop import STILL_STEPS
from ogam.sim import experts
from ogam.sim.world import IDLE, Start, World
from ogam.skills import grips, primitives

BUDGET = 128  # actions
PRESERVED = 0.005  # metres that the other objects may move
_DISTANCES, _DIRECTIONS = (0.03, 0.05, 0.08, 0.12, 0.18, 0.25), 6
_FEWEST_PIXELS = 100
_OVERLAP = 0.004  # metres; a deeper one would throw things about
_LETTING_GO = 12  # actions
_EXPERT_TRIES = 3  # at each distance
# Without an expert for the whole task, objects are set down here: at a site, an offset from it, and a turn.
_SOLVED: dict[str, dict[str, tuple[str, tuple[float, float, float], float | None]]] = {
    "KITCHEN SCENE8 put both moka pots on the stove": {
        "moka pot 1": ("flat_stove_1_cook_region", (0.0, 0.05, 0.09), np.pi / 2),
        "moka pot 2": ("flat_stove_1_cook_region", (0.0, -0.05, 0.09), np.pi / 2),
    },
    "STUDY SCENE1 pick up the book and place it in the back compartment of the caddy": {
        "black book": ("desk_caddy_1_back_contain_region", (0.0, 0.0, 0.0), None),
    },
}


@dataclass(frozen=True)
class Fixture:
    task: str
    displaced: str
    start: Start

    @property
    def text(self) -> str:
        """Every bit of the state, in a form that a spreadsheet leaves alone."""
        return f"s{self.start.seed}:{base64.b64encode(np.array(self.start.joints, '<f8').tobytes()).decode()}"

    @property
    def digest(self) -> str:
        return "d" + hashlib.sha256(f"{self.task}|{self.displaced}|{self.text}".encode()).hexdigest()[:16]

    @classmethod
    def read(cls, task: str, displaced: str, text: str, digest: str) -> "Fixture":
        seed, _, state = text.partition(":")
        try:
            joints = np.frombuffer(base64.b64decode(state), "<f8")
            fixture = cls(task, displaced, Start(int(seed[1:]), tuple(joints.tolist())))
            if fixture.digest == digest.lower():
                return fixture
        except (ValueError, binascii.Error):
            pass
        raise OgamError("the fixture does not match its digest; make the suite again")


def can_be_solved(task: str) -> bool:
    return task in _SOLVED or experts.knows(task)


def admit_fixture(world: World, task: str, seed: int) -> tuple[Fixture, float] | None:
    """The fixture with the smallest displacement that passes, and that displacement in metres."""
    world.reset(task, seed, "stock")
    moved = [command.object for command in world.task.commands if command.action in ("move", "push")]
    if not moved:
        return None
    name = moved[seed % len(moved)]
    table_height, arm_at_home = world.position(name)[2], world.joints()[: world.robot_joints]
    if not _solve(world):
        return None
    solved = Start(seed, arm_at_home + world.joints()[world.robot_joints :])
    world.reset(task, seed, "stock", start=solved)
    picture, home = world.camera.image().astype(int), world.position(name)
    others = {other: world.position(other) for other in world.loose_objects() if other != name}
    tries = Counter[float]()
    for planned, place in _places(home, table_height, np.random.default_rng(seed)):
        if tries[planned] == _EXPERT_TRIES:
            continue
        world.restore(solved.joints)
        world.place(name, place)
        world.restore(world.joints())  # which finds the contacts
        if world.data.contact.dist.min(initial=0) < -_OVERLAP:
            continue
        _idle(world, 2 * STILL_STEPS)
        # If it slid, fell or hit something on its way, this is not the displacement that was meant.
        if (
            world.succeeded()
            or np.linalg.norm(world.position(name) - place) > 0.02
            or not is_preserved(world, others)
        ):
            continue
        fixture = Fixture(task, name, Start(seed, world.joints()))
        world.reset(task, seed, "stock", start=fixture.start)
        if (
            world.succeeded()
            or (np.abs(world.camera.image() - picture).max(axis=2) > 16).sum() < _FEWEST_PIXELS
        ):
            continue
        distance = float(np.linalg.norm(world.position(name) - home))
        if _repairs(world, name, home):
            return fixture, distance
        tries[planned] += 1
    return None


def is_preserved(world: World, positions: dict[str, np.ndarray]) -> bool:
    return all(np.linalg.norm(world.position(name) - at) <= PRESERVED for name, at in positions.items())


def _places(
    home: np.ndarray, table_height: float, rng: np.random.Generator
) -> Iterator[tuple[float, np.ndarray]]:
    heights = [home[2] + 0.003] + [table_height + 0.003] * bool(home[2] - table_height > 0.015)
    for distance in _DISTANCES:
        for angle in rng.uniform(0, 2 * np.pi) + rng.permutation(_DIRECTIONS) * 2 * np.pi / _DIRECTIONS:
            for height in heights:
                yield (
                    distance,
                    np.append(home[:2] + distance * np.array([np.cos(angle), np.sin(angle)]), height),
                )


def _solve(world: World) -> bool:
    if (places := _SOLVED.get(world.task.instruction)) is None:
        reached = _run(world, lambda: experts.expert_action(world), 3 * BUDGET)
        for _ in range(STILL_STEPS):  # it lets go and backs off
            world.act(experts.expert_action(world))
        return reached and world.succeeded()
    for name, (site, offset, yaw) in places.items():
        turn = _across(world, name) if yaw is None else yaw
        world.place(name, world.data.site(site).xpos + offset, turn)
    # LIBERO counts a book as in its compartment only until it has sunk the last 4 mm to the floor.
    entered = _run(world, lambda: IDLE, STILL_STEPS)
    _idle(world, 2 * STILL_STEPS)
    return entered


def _across(world: World, name: str) -> float:
    """The turn that lays a thin thing's length along y."""
    shape = _view(world).shape(name)
    return 0.0 if shape is None else float(np.pi / 2 - shape.lid[3])


def _repairs(world: World, name: str, home: np.ndarray) -> bool:
    """Within the budget, through LIBERO's own actions, and for good."""
    try:
        known = experts.knows(world.task.instruction)
        next_action = (lambda: experts.expert_action(world)) if known else _carry_back(world, name, home)
        letting_go = _LETTING_GO * known
        if not _run(world, next_action, BUDGET - letting_go):
            return False
        for _ in range(letting_go):  # held at its first touch, a thing touches only now and then
            world.act(next_action())
    except OgamError:
        return False
    arm = world.arm()
    hold = Command(arm.hand, arm.opening < primitives.OPEN, arm.joint_positions)
    for _ in range(STILL_STEPS):
        world.step(hold)
        if not world.succeeded():
            return False
    return True


def _carry_back(world: World, name: str, home: np.ndarray) -> Callable[[], np.ndarray]:
    """The grasp and place primitives, told the true place."""
    view = _view(world)
    if (thing := view.shape(name)) is None:
        raise OgamError(f"the {name} is out of sight")
    rest, obstacles = (
        np.append(thing.centre, thing.bottom) + home - world.position(name),
        view.surroundings(name),
    )
    plan = grips.plan_transfer(thing, rest, obstacles, world.data.body("robot0_base").xpos)
    pilot = Pilot(partial(primitives.transfer, plan=plan, thing=thing, obstacles=obstacles))

    def next_action() -> np.ndarray:
        if (action := pilot.action(world.arm())) is None:
            raise OgamError(pilot.failure)
        return action

    return next_action


def _run(world: World, next_action: Callable[[], np.ndarray], steps: int) -> bool:
    for _ in range(steps):
        world.act(next_action())
        if world.succeeded():
            return True
    return False


def _idle(world: World, steps: int) -> None:
    for _ in range(steps):
        world.act(IDLE)


def _view(world: World) -> View:
    camera = world.camera
    return camera.view(camera.image(), camera.masks())
