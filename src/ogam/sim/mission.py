"""Scores a request of several steps from the simulator's state, and logs its failures. It changes nothing."""

from collections import Counter, deque
from typing import TYPE_CHECKING, Any

import numpy as np

from ogam.language.commands import TaskCommand, lasting
from ogam.language.scene import Task
from ogam.recording.records import Choice, Record

if TYPE_CHECKING:
    from ogam.sim.world import World

FAILURES = ("wrong object", "wrong place", "regression", "stuck")
_MOVED = 0.03  # metres
_PATIENCE = 10  # steps for which something must stay wrong
_STUCK_STEPS, _STUCK_REACH = 60, 0.02


class Mission:
    """Pass `watch` and `record` to a rollout."""

    def __init__(self, task: Task) -> None:
        self._commands, self._lasting = task.commands, lasting(task.commands)
        self._reached: list[TaskCommand] = []
        self._holding: dict[TaskCommand, bool] = {}
        self._failures: list[tuple[str, TaskCommand]] = []
        self._wrong_for = Counter[tuple[str, str]]()
        self._hand: deque[np.ndarray] = deque(maxlen=_STUCK_STEPS)
        self._rests: dict[str, np.ndarray] = {}
        self._judgements: list[tuple[bool, bool]] = []  # the loop's, and the simulator's
        self.choices: list[Choice] = []
        self.entered = False

    @property
    def is_complete(self) -> bool:
        """Whether every step has been done, and all that should last holds now."""
        return len(self._reached) == len(self._commands) and all(self._holding[c] for c in self._lasting)

    def watch(self, world: "World") -> None:
        self._world = world
        self._holding = {command: world.holds(command) for command in self._commands}
        for command in self._next_for_each_object():
            if self._holding[command]:
                self._reached.append(command)
        self.entered |= self.is_complete
        self._log_objects(world)
        self._hand.append(world.arm().hand.position)
        if len(self._hand) == _STUCK_STEPS and np.ptp(self._hand, axis=0).max() < _STUCK_REACH:
            self._hand.clear()
            self._fail("stuck")
        going_on = {command.object for command in self._next_for_each_object()}
        for command in lasting(self._reached):
            is_lost = not self._holding[command] and command.object not in going_on
            if self._persists(("regression", str(command)), is_lost):
                self._fail("regression", command)

    def record(self, record: Record) -> None:
        if isinstance(record, Choice):
            self.choices.append(record)
            if record.choice in ("done", "not done"):
                commands = lasting(self._world.scene.task(record.why).commands)
                self._judgements.append((record.choice == "done", all(map(self._world.holds, commands))))

    def summary(self) -> dict[str, Any]:
        """A failure is recovered if the step that it befell ends up done."""
        done = [c for c in self._reached if self._holding[c] or c not in self._lasting]
        return {
            "failures": [[kind, command in done] for kind, command in self._failures],
            "judgements": len(self._judgements),
            "falsely_done": sum(said and not true for said, true in self._judgements),
            "falsely_not_done": sum(true and not said for said, true in self._judgements),
            "choices": [[round(choice.time, 2), choice.choice, choice.why] for choice in self.choices],
        }

    def _next_for_each_object(self) -> list[TaskCommand]:
        """Steps about different objects may be done in any order."""
        waiting = (command for command in reversed(self._commands) if command not in self._reached)
        return list({command.object: command for command in waiting}.values())

    def _log_objects(self, world: "World") -> None:
        touched = world.touched_by_robot()
        wanted = {c.object for c in (*self._next_for_each_object(), *self._reached) if not self._holding[c]}
        for name in world.loose_objects():
            position = world.position(name)
            has_moved = np.linalg.norm(position - self._rests.setdefault(name, position)) > _MOVED
            is_placed = any(self._holding[c] for c in self._commands if c.object == name and c.target)
            if has_moved and name in touched and not any(c.object == name for c in self._commands):
                self._fail("wrong object")
            if self._persists(("let go", name), bool(has_moved) and name not in touched):
                self._rests[name] = position
                if name in wanted and not is_placed and not self._holding.get(TaskCommand("put_back", name)):
                    self._fail("wrong place")

    def _persists(self, what: tuple[str, str], now: bool) -> bool:
        self._wrong_for[what] = self._wrong_for[what] + 1 if now else 0
        return self._wrong_for[what] == _PATIENCE

    def _fail(self, kind: str, command: TaskCommand | None = None) -> None:
        command = command or next((c for c in self._commands if c not in self._reached), None)
        if command and (kind, command) not in self._failures:
            self._failures.append((kind, command))
