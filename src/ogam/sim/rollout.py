"""Supervised requests in one process, with the objects that the live graph runs."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ogam.episode.requests import Reception, outcome_of
from ogam.episode.watcher import configured_profile
from ogam.language.verdict import Subgoal
from ogam.recording.records import Outcome, Record
from ogam.recovery.loop import Loop, admit
from ogam.safety.messages import Terms
from ogam.settings import Settings
from ogam.sim.cell import SimulatedCell, run_through
from ogam.sim.world import Placement, Start, World


@dataclass(frozen=True)
class Request:
    """`task` is the known task that a reworded instruction means. An empty `layout` is the config's.

    With `unchecked`, the policy gets the instruction whatever it says, and `task` is what is scored.
    `placements` moves objects to an (x, y, yaw) of their own. A `budget` of 0 is the usual one.
    `start` is a saved state to begin from.
    """

    instruction: str
    task: str = ""
    seed: int = 0
    layout: str = ""
    unchecked: bool = False
    placements: tuple[Placement, ...] = ()
    budget: float = 0.0
    start: Start | None = None


class Rollouts:
    """The world, the policy and the monitor that `settings` describe, loaded once."""

    def __init__(self, settings: Settings) -> None:
        self._settings, profile = settings, configured_profile(settings)
        self.cell = SimulatedCell(settings, profile)
        self.world, self.policy = self.cell.world, self.cell.policy
        self.reception = Reception(settings, self.world.scene, profile)

    def run(
        self,
        request: Request,
        record: Callable[[Record], None] = lambda _: None,
        watch: Callable[[World], object] = lambda _: None,
    ) -> Outcome:
        """Run until the request has ended and the arm is at rest, passing on all that a bag holds.

        `watch` sees the world at the start and after every subgoal.
        """
        settings, world, asked = self._settings, self.world, (request.instruction, request.task, request.seed)
        subgoals: tuple[Subgoal, ...] = ()
        if request.unchecked and not settings.recovery:
            episode = self.reception.admit(*asked, unchecked=True)
        else:
            episode, subgoals = admit(self.reception, world.scene, settings, *asked)
        episode = replace(episode, budget=request.budget or episode.budget)
        world.reset(
            episode.task, episode.seed, request.layout or settings.layout, request.placements, request.start
        )
        self.cell.begin(episode.named, record, watch)
        if settings.judges_completion:
            loop = Loop(self.cell, settings, world.scene, self.reception, episode)
            return outcome_of(run_through(loop.run(subgoals)), goal_is_watched=True)
        ending = run_through(self.cell.run_policy(episode, Terms(), lambda _: False))
        self.cell.report(outcome := outcome_of(ending, goal_is_watched=True))
        return outcome
