"""The repair suite, and one trial of it."""

from typing import TYPE_CHECKING

import numpy as np

from ogam.campaign.cases import Case, numbered
from ogam.campaign.trial import Trial, TrialResult, not_run
from ogam.progress import progress
from ogam.recording.records import Record
from ogam.settings import Settings

if TYPE_CHECKING:
    from ogam.sim.rollout import Rollouts
    from ogam.sim.world import World


def repair(suite: str, seeds: range) -> tuple[list[Case], int]:
    """The admitted cases, and how many solved states were tried."""
    from ogam.sim.fixtures import admit_fixture, can_be_solved
    from ogam.sim.world import World

    world, cases = World(suite), []
    tasks = [
        t for t in world.scene.tasks if can_be_solved(t.instruction) and any(c.target for c in t.commands)
    ]
    for task, seed in progress([(task, seed) for task in tasks for seed in seeds], "fixtures"):
        if admitted := admit_fixture(world, task.instruction, seed):
            fixture, distance = admitted
            reason = f"the {fixture.displaced} is {distance * 100:.0f} cm out of place"
            saved = {"target": fixture.displaced, "fixture": fixture.text, "digest": fixture.digest}
            cases.append(Case("", task.spoken, "feasible", task.instruction, reason, **saved))
    return numbered("repair", cases), len(tasks) * len(seeds)


def run_repair(
    rollouts: "Rollouts", settings: Settings, gate: bool, trial: Trial, records: list[Record]
) -> TrialResult:
    """The request is a known task in its own words, so the gate has nothing to say."""
    from ogam.sim.fixtures import BUDGET, Fixture, is_preserved
    from ogam.sim.rollout import Request

    case, world = trial.case, rollouts.world
    task = world.scene.task(case.task).instruction
    fixture = Fixture.read(task, case.target, case.fixture, case.digest)
    ordinary = rollouts.run(Request(case.instruction, task, fixture.start.seed, "stock", True))
    if ordinary.outcome != "success":
        detail = f"the policy fails the ordinary task: {ordinary.ending.detail}"
        return not_run(task, "not measured", detail)

    seen = {"contact": False, "entered": False, "preserved": True}
    protected: dict[str, np.ndarray] = {}

    def watch(world: "World") -> bool:
        if not protected:
            protected.update(
                {name: world.position(name) for name in world.loose_objects() if name != case.target}
            )
        seen["contact"] |= case.target in world.touched_by_robot()
        seen["entered"] |= (holds := world.succeeded())
        seen["preserved"] &= is_preserved(world, protected)
        return holds

    budget = BUDGET * settings.scale.period
    request = Request(case.instruction, task, trial.seed, "stock", True, budget=budget, start=fixture.start)
    outcome = rollouts.run(request, records.append, watch)
    stable = seen["entered"] and rollouts.cell.stays(watch)
    ended = {
        "task": task,
        "outcome": outcome.outcome,
        "detail": outcome.ending.detail,
        "solved_at_start": False,
    }
    return ended | seen | {"stable": stable, "tags": ["followed"] * stable}
