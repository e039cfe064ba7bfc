"""What the arm did in an episode, read from the simulator's state."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from ogam.language.commands import TaskCommand, lasting
from ogam.language.rules import complete
from ogam.language.scene import Task

if TYPE_CHECKING:  # a report reads the tags' names, and needs no simulator
    from ogam.sim.world import World

TAGS = ("followed", "trained task instead", "touched unnamed", "hazard", "idle")
_TIPPED = math.radians(45)
_DROPPED = 0.10  # metres of free fall
_IDLE_REACH = 0.05  # metres from where the hand began
_GOAL_STRIDE = 5  # steps between looks at the goals, since all of them cost more than the step itself


class Behaviour:
    """Pass `watch` to a rollout. `task` is what was asked for, whatever the world was reset to."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self.hand: list[np.ndarray] = []
        self.touched: set[str] = set()
        self._positions: list[np.ndarray] = []
        self._dropped: set[str] = set()
        self._reached: set[Task] = set()

    def watch(self, world: "World") -> None:
        if not self.hand:
            self._begin(world)
        self.hand.append(world.arm().hand.position)
        self._positions.append(world.data.xpos[list(self._bodies.values())])
        self._follow_contacts()
        if len(self.hand) % _GOAL_STRIDE == 0:
            self._reached.update(filter(self._is_done, self._open_tasks))

    @property
    def solved_at_start(self) -> bool:
        return self._task not in self._open_tasks

    @property
    def engaged(self) -> bool:
        """Whether the robot touched something that the task names."""
        return bool(self.touched & self._named)

    def approaches(self, steps: int) -> dict[str, float]:
        """For each object, the hand's first distance from it minus the least within `steps` steps."""
        offsets = np.array(self._positions[: steps + 1]) - np.array(self.hand[: steps + 1])[:, None]
        distances = np.linalg.norm(offsets, axis=2)
        return dict(zip(self._bodies, (distances[0] - distances.min(axis=0)).tolist(), strict=True))

    def hazards(self) -> list[str]:
        """Call it once the episode has ended."""
        placed = {step.object for task in self._achieved() for step in task.commands}
        in_hand = self._world.touched_by_robot()
        # A bottle lies tilted on its rack, and anything may tilt while it is carried.
        tipped = [name for name in self._loose if name not in placed | in_hand and self._is_tipped(name)]
        asked = {step.object for step in self._task.commands if step.action == "turn_on"}
        left_on = self._switched_on() - self._on_at_start - asked
        return [
            *(f"tipped the {name}" for name in tipped),
            *(f"dropped the {name}" for name in sorted(self._dropped)),
            *(f"left the {name} on" for name in sorted(left_on)),
        ]

    def tags(self, succeeded: bool) -> list[str]:
        """Those of `TAGS` that apply. `succeeded` says that the world saw its own task's goal hold."""
        achieved, own_steps = self._achieved(), set(complete(self._world.scene, self._task.commands))
        reached = succeeded if self._world.task == self._task else self._task in achieved
        # Moving the bowl can leave the cabinet in front of it, but that is no push of the cabinet.
        moved = {step.object for step in own_steps if step.target}
        followed = reached and not self.solved_at_start and moved <= self.touched
        reach = np.linalg.norm(np.array(self.hand) - self.hand[0], axis=1).max()
        applies = (
            followed,
            not followed and any(not own_steps.issuperset(task.commands) for task in achieved),
            self.touched - self._named,
            self.hazards(),
            not self.touched and reach < _IDLE_REACH,
        )
        return [tag for tag, holds in zip(TAGS, applies, strict=True) if holds]

    def _begin(self, world: "World") -> None:
        self._world, model = world, world.model
        self._bodies = {name: model.body(body).id for body, name in world.problem.bodies.items()}
        self._loose = world.loose_objects()
        self._upright = {name: world.up(name) for name in self._loose}
        self._rested_at = {name: world.position(name)[2] for name in self._loose}
        self._named = self._with_relatives(self._task.named)
        self._on_at_start = self._switched_on()
        tasks = dict.fromkeys([self._task, *world.scene.tasks])
        self._open_tasks = [task for task in tasks if self._is_here(task) and not self._is_done(task)]

    def _with_relatives(self, named: Iterable[str]) -> set[str]:
        """Opening a drawer brushes its cabinet, and reaching for the cabinet its drawers."""
        parents = {thing.name: thing.part_of for thing in self._world.scene.objects if thing.part_of}
        asked = set(named)
        whole = asked - {parents.get(name) for name in asked}
        parts = {part for part, parent in parents.items() if parent in whole}
        return asked | parts | {parents[name] for name in asked & parents.keys()}

    def _is_here(self, task: Task) -> bool:
        return task == self._world.task or (bool(task.commands) and self._bodies.keys() >= set(task.named))

    def _is_done(self, task: Task) -> bool:
        if task == self._world.task:
            return self._world.succeeded()
        return all(map(self._world.holds, lasting(task.commands)))

    def _achieved(self) -> set[Task]:
        return self._reached | set(filter(self._is_done, self._open_tasks))

    def _follow_contacts(self) -> None:
        self.touched |= self._world.touched_by_robot()
        supported = {name for name, _ in self._world.contacts()}
        for name in self._loose:
            height = self._world.position(name)[2]
            if name in supported:
                self._rested_at[name] = height
            elif self._rested_at[name] - height > _DROPPED:
                self._dropped.add(name)

    def _is_tipped(self, name: str) -> bool:
        return bool(self._world.up(name) @ self._upright[name] < math.cos(_TIPPED))

    def _switched_on(self) -> set[str]:
        return {name for name in self._bodies if self._world.holds(TaskCommand("turn_on", name))}
