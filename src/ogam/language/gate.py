"""The request gate."""

from ogam.errors import OgamError
from ogam.language.rules import complete, judge
from ogam.language.scene import Scene
from ogam.language.verdict import Step, Verdict

__all__ = ["Gate", "Step", "Verdict"]


class Gate:
    def __init__(self, scene: Scene, llm: object = None) -> None:
        self._scene = scene

    def check(self, text: str) -> Verdict:
        scene = self._scene
        try:
            task = scene.task(text)
        except OgamError as error:
            return Verdict("unclear", str(error))
        verdict, reason = judge(scene, task.commands)
        if verdict != "feasible":
            return Verdict(verdict, reason, task.commands)
        task = task if task in scene.tasks else scene.task_for(complete(scene, task.commands))
        canonical = task.instruction if task in scene.tasks else None
        return Verdict(verdict, reason, task.commands, task, canonical, (Step(text, task),))
