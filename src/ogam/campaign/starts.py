"""What is there and what is true when a task begins, for checking cases against."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ogam.language.commands import TaskCommand
from ogam.language.scene import Scene, Task
from ogam.language.state import RESULTS, State
from ogam.sim.scenes import load_scene
from ogam.sim.suites import load_problems

if TYPE_CHECKING:
    from ogam.sim.world import World

_SEEDS = range(5)


class Starts:
    """As a scene file states them."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene

    def stages(self) -> list[set[str]]:
        """Each set of objects that are present together."""
        return [{thing.name for thing in self.scene.objects}]

    def present(self, task: Task) -> set[str]:
        return next((stage for stage in self.stages() if stage.issuperset(task.named)), set())

    def truths(self, task: Task, claims: Sequence[TaskCommand]) -> dict[TaskCommand, bool]:
        """Whether the effect of each command is in place already. What is not known is left out."""
        state, truths = State(self.scene), {}
        for claim in claims:
            if claim.action in RESULTS:
                truths[claim] = state.holds(claim.object, RESULTS[claim.action])
            elif claim.action == "move" and claim.object in state.places:
                truths[claim] = claim.target in state.supports(claim.object)
        return {claim: truth for claim, truth in truths.items() if truth is not None}


class SimulatedStarts(Starts):
    """As the simulator has them. A claim is false only if it is so from each of five start states."""

    def stages(self) -> list[set[str]]:
        return [set(problem.terms) for problem in load_problems(self.scene.name).values()]

    def present(self, task: Task) -> set[str]:
        problem = load_problems(self.scene.name).get(task.instruction)
        return set(problem.terms) if problem else super().present(task)

    def truths(self, task: Task, claims: Sequence[TaskCommand]) -> dict[TaskCommand, bool]:
        truths = dict.fromkeys(claims, False)
        for seed in _SEEDS:
            self._world.reset(task.instruction, seed, "stock")
            truths = {claim: truth or self._world.holds(claim) for claim, truth in truths.items()}
        return truths

    @cached_property
    def _world(self) -> "World":
        from ogam.sim.world import World

        return World(self.scene.name)


def is_simulated(scene: str) -> bool:
    """Whether the name is a LIBERO suite's, and not a file's."""
    return bool(re.fullmatch(r"libero\w*(\.\d+)?", scene.lower()))


def load_starts(name_or_path: str) -> Starts:
    return (SimulatedStarts if is_simulated(name_or_path) else Starts)(load_scene(name_or_path))
