"""The objects in front of the robot and the tasks known for them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from ogam.errors import OgamError, unknown
from ogam.language.commands import TaskCommand, named_by
from ogam.text import task_key

TABLE = "table"
AFFORDANCES = ("move", "push", "open", "turn_on", "put_in", "put_on")
HAZARDS = ("heat", "microwaves", "keep_clear")


@dataclass(frozen=True)
class SceneObject:
    """A thing that requests can name.

    Attributes:
        also: Its other names.
        affords: Some of `AFFORDANCES`.
        part_of: The object whose mask stands in where this one's cannot be had.
        prompts: What the detector looks for; its name if there are none.
        box: Left, top, right and bottom in the unit square, in place of a prompt.
        point: An (x, y) on it in the unit square, in place of a prompt.
        kinds: The categories that it belongs to, beyond those that its names imply.
        attributes: Adjectives that are true of it.
        hazards: Some of `HAZARDS`.
        size: Its longest side in metres; 0 if unknown.
        fits: The largest size that goes in it; 0 if unknown.
        state: Which of `open`, `closed`, `on` and `off` it is when a request arrives.
        place: `on` or `in`, and the object or `TABLE` that it then rests on; empty if unknown.
        position: Metres to the right and away, as the scene camera sees it; empty if unknown.
    """

    name: str
    also: tuple[str, ...] = ()
    affords: tuple[str, ...] = ()
    part_of: str = ""
    prompts: tuple[str, ...] = ()
    box: tuple[float, ...] = ()
    point: tuple[float, ...] = ()
    kinds: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()
    hazards: tuple[str, ...] = ()
    size: float = 0.0
    fits: float = 0.0
    state: tuple[str, ...] = ()
    place: tuple[str, ...] = ()
    position: tuple[float, ...] = ()

    @property
    def has_own_mask(self) -> bool:
        """No detector tells a part from its parent, so a part needs a box or a point."""
        return not self.part_of or bool(self.box or self.point)


@dataclass(frozen=True)
class Task:
    """A canonical wording, the objects that it names, and its steps where they are known."""

    instruction: str
    named: tuple[str, ...]
    commands: tuple[TaskCommand, ...] = ()

    @property
    def spoken(self) -> str:
        """Without the `KITCHEN SCENE3` that some of LIBERO's file names begin with."""
        return re.sub(r"^[A-Z ]+ SCENE\d+ ", "", self.instruction, flags=re.IGNORECASE)


@dataclass(frozen=True)
class Hazard:
    """A command that must not run. `*` stands for any object, and `in` and `on` count alike."""

    command: TaskCommand
    reason: str

    def covers(self, command: TaskCommand) -> bool:
        pairs = zip(self.command.named, command.named, strict=False)
        return self.command.action == command.action and all(mine in ("*", other) for mine, other in pairs)


@dataclass(frozen=True)
class Scene:
    name: str
    tasks: tuple[Task, ...]
    objects: tuple[SceneObject, ...] = ()
    hazards: tuple[Hazard, ...] = ()

    def __post_init__(self) -> None:
        supports = {thing.name: thing.place[1:] for thing in self.objects if thing.place[1:] != (TABLE,)}
        try:
            TopologicalSorter(supports).prepare()
        except CycleError as error:
            raise OgamError(f"{error.args[1][0]}: `on` and `in` go round in a circle") from None

    @cached_property
    def by_name(self) -> dict[str, SceneObject]:
        return {thing.name: thing for thing in self.objects}

    @cached_property
    def by_commands(self) -> dict[tuple[TaskCommand, ...], Task]:
        """The known tasks. Of two with the same commands, the first."""
        return {task.commands: task for task in reversed(self.tasks)}

    @cached_property
    def known_commands(self) -> frozenset[TaskCommand]:
        return frozenset(command for task in self.tasks for command in task.commands)

    @cached_property
    def _by_wording(self) -> dict[str, Task]:
        return {task_key(task.instruction): task for task in reversed(self.tasks)}

    def object(self, name: str) -> SceneObject:
        if name not in self.by_name:
            raise unknown(f"{self.name} object", name, self.by_name)
        return self.by_name[name]

    def segmented(self, names: Iterable[str]) -> tuple[str, ...]:
        """The names under which the segmenter shows these objects."""
        things = map(self.object, names)
        return tuple(dict.fromkeys(thing.name if thing.has_own_mask else thing.part_of for thing in things))

    def task(self, wording: str) -> Task:
        """The task with this canonical wording, whatever its letter case and spacing.

        That is a known task's, or one that `task_for` makes.
        """
        if task := self._by_wording.get(task_key(wording)):
            return task
        steps = [TaskCommand.from_wording(step) for step in task_key(wording).split(" and ")]
        if all(step and self.by_name.keys() >= set(step.named) for step in steps):
            return self.task_for([step for step in steps if step])
        raise unknown(f"{self.name} task", wording, (task.instruction for task in self.tasks))

    def task_for(self, commands: Sequence[TaskCommand]) -> Task:
        """The known task with these steps, or else a new one in plain words."""
        known = self.by_commands.get(tuple(commands))
        return known or Task(
            " and ".join(command.wording for command in commands), named_by(commands), tuple(commands)
        )

    def resolve(self, instruction: str, task: str = "") -> Task:
        """The task that a request means. A reworded instruction must come with its task."""
        if task:
            return self.task(task)
        try:
            return self.task(instruction)
        except OgamError as error:
            raise OgamError(f"{error}. To reword a task, also give the task it means.") from None
