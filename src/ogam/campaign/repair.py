"""The repair suite, and one trial of it."""

from functools import cache, partial
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from ogam.campaign.cases import Case, numbered
from ogam.campaign.trial import Trial, TrialResult, not_run
from ogam.language.scene import Scene, Task
from ogam.progress import progress
from ogam.recording.records import Record
from ogam.settings import Settings
from ogam.sim.workers import core_count, worker_pool

if TYPE_CHECKING:
    from ogam.sim.rollout import Rollouts
    from ogam.sim.world import World

_MOST_WORKERS = 4  # each holds a simulator of 1.5 GB


def repair(scene: Scene, seeds: range) -> tuple[list[Case], int]:
    """The admitted cases of a LIBERO suite, and how many solved states were tried."""
    from ogam.sim.fixtures import can_be_solved

    tasks = [t for t in scene.tasks if can_be_solved(t.instruction) and any(c.target for c in t.commands)]
    states = list(product(tasks, seeds))
    with worker_pool(min(core_count(), _MOST_WORKERS)) as pool:
        cases = list(progress(pool.map(partial(_case, scene.name), states), "fixtures", len(states)))
    return numbered("repair", [case for case in cases if case]), len(states)


def _case(suite: str, state: tuple[Task, int]) -> Case | None:
    from ogam.sim.fixtures import admit_fixture

    task, seed = state
    if not (admitted := admit_fixture(_world(suite), task.instruction, seed)):
        return None
    fixture, distance = admitted
    reason = f"the {fixture.displaced} is {distance * 100:.0f} cm out of place"
    saved = {"target": fixture.displaced, "fixture": fixture.text, "digest": fixture.digest}
    return Case("", task.spoken, "feasible", task.instruction, reason, **saved)


@cache
def _world(suite: str) -> "World":
    from ogam.sim.world import World

    return World(suite)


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
