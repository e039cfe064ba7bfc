"""The objects in front of the robot and the tasks known for them."""

from dataclasses import dataclass

from ogam.errors import OgamError, unknown
from ogam.text import task_key


@dataclass(frozen=True)
class Task:
    """A known task: its canonical wording and the objects that it names."""

    instruction: str
    named: tuple[str, ...]


@dataclass(frozen=True)
class Scene:
    """A named set of known tasks."""

    name: str
    tasks: tuple[Task, ...]

    def task(self, wording: str) -> Task:
        """The task with this canonical wording, whatever its letter case and spacing."""
        for task in self.tasks:
            if task_key(task.instruction) == task_key(wording):
                return task
        raise unknown(f"{self.name} task", wording, (task.instruction for task in self.tasks))

    def resolve(self, instruction: str, task: str = "") -> Task:
        """The task that a request means. A reworded instruction must come with its task."""
        if task:
            return self.task(task)
        try:
            return self.task(instruction)
        except OgamError as error:
            raise OgamError(f"{error}. To reword a task, also give the task it means.") from None
