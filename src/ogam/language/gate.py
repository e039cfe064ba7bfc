"""The request gate: from free text to a verdict, and to subgoals if it is feasible."""

import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress

from ogam.errors import OgamError
from ogam.language.chat import Chat
from ogam.language.commands import TaskCommand
from ogam.language.llm import ask_model
from ogam.language.parser import Parse, Parser
from ogam.language.rules import complete, judge
from ogam.language.scene import Scene, Task
from ogam.language.verdict import Absence, Doubt, Refusal, Subgoal, Verdict, refusal
from ogam.text import LONGEST_REQUEST, task_key


class Gate:
    """With `llm`, a language model reads every request that the local parser has no firm ground to refuse."""

    def __init__(self, scene: Scene, llm: Chat | None = None) -> None:
        self._scene, self._llm, self._parser = scene, llm, Parser(scene)
        self._known = {task_key(task.spoken): task for task in scene.tasks[::-1]}
        self._known |= {task_key(task.instruction): task for task in scene.tasks}

    def check(self, text: str, meaning: Task | None = None) -> Verdict:
        """`meaning` settles words that are not understood, and must agree with those that are."""
        if not text.strip():
            return Verdict("unclear", "the request is empty")
        if len(text) > LONGEST_REQUEST:
            return Verdict("unclear", f"the request is longer than {LONGEST_REQUEST} characters")
        text = unicodedata.normalize("NFKC", text).strip()
        try:
            task, words = self._understand(text, meaning)
        except Refusal as problem:
            return problem.verdict
        verdict, reason = judge(self._scene, task.commands)
        if verdict != "feasible":
            return Verdict(verdict, reason, task.commands)
        if task not in self._scene.tasks:
            task = self._task_for(task.commands)
        if meaning and task != meaning:
            if task.commands != complete(self._scene, meaning.commands):
                reason = f"the words ask to {task.instruction!r}, not to {meaning.instruction!r}"
                return Verdict("unclear", reason, task.commands)
            task = meaning if meaning in self._scene.tasks else task
        is_known = task in self._scene.tasks
        subgoals = (Subgoal(text, task),) if is_known else tuple(self._subgoals(task.commands, words, text))
        return Verdict(verdict, reason, task.commands, task, task.instruction if is_known else None, subgoals)

    def _understand(self, text: str, meaning: Task | None) -> tuple[Task, list[tuple[TaskCommand, str]]]:
        """The task, and the user's words for each of its commands that has some."""
        if task := self._known.get(task_key(text)):
            return task, []
        reading = self._parser.read(text)
        verdict, reason = judge(self._scene, reading.commands)
        if verdict == "hazardous":
            raise Refusal(Verdict(verdict, reason, reading.commands))
        exact = self._exact(text)
        # Canonical wording joins even opposed subgoals with a plain `and`, so a stated task settles that.
        if exact and reading.problem and (isinstance(reading.problem, Doubt) or exact == meaning):
            return exact, []
        if reading.problem and not isinstance(reading.problem, Doubt):
            raise reading.problem
        if reading.problem and meaning and reading.could_mean(meaning, self._scene):
            return meaning, []
        if self._llm and not exact and verdict == "feasible" and not isinstance(reading.problem, Absence):
            reading = self._second_opinion(self._llm, text, reading)
        if reading.problem:
            raise reading.problem
        return self._scene.task_for(reading.commands), [*zip(reading.commands, reading.words, strict=False)]

    def _exact(self, text: str) -> Task | None:
        """For wording that `Scene.task_for` makes, or a command such as `move(bowl, plate)`."""
        with suppress(OgamError):
            text = TaskCommand.parse(text).wording
        with suppress(OgamError):
            return self._scene.task(text)
        return None

    def _second_opinion(self, llm: Chat, text: str, local: Parse) -> Parse:
        commands = ask_model(llm, self._scene, text)
        task = self._scene.task_for(complete(self._scene, commands))
        if local.problem and local.could_mean(task, self._scene):
            return Parse(commands)
        if not local.problem and task.commands == complete(self._scene, local.commands):
            return local
        verdict, reason = judge(self._scene, commands)
        if verdict != "feasible":
            raise Refusal(Verdict(verdict, reason, commands))
        raise refusal("unclear", f"the model reads {task.instruction!r}, which the words do not bear out")

    def _task_for(self, commands: Sequence[TaskCommand]) -> Task:
        return self._scene.task_for(complete(self._scene, commands))

    def _subgoals(
        self, commands: tuple[TaskCommand, ...], words: list[tuple[TaskCommand, str]], text: str
    ) -> Iterator[Subgoal]:
        """Each subgoal is the longest run of commands that is a known task, or else one command."""
        runs = self._scene.by_commands
        start = 0
        while start < len(commands):
            end = next(
                (end for end in range(len(commands), start, -1) if commands[start:end] in runs), start + 1
            )
            task = self._scene.task_for(commands[start:end])
            own = [words.pop(0)[1] for command in task.commands if words and words[0][0] == command]
            if len(commands) == 1:
                yield Subgoal(text, task)
            else:
                yield Subgoal(" and ".join(own) if own and all(own) else task.instruction, task)
            start = end
