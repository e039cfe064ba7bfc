"""What a worker process does: from a trial to its result. Only workers load the simulator and the policy."""

import hashlib
import tempfile
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ogam.campaign.cases import Case
from ogam.campaign.long_horizon import run_mission
from ogam.campaign.poses import ORIENTATIONS, POSITIONS
from ogam.campaign.repair import run_repair
from ogam.campaign.trial import Finished, Trial, TrialResult, not_run
from ogam.errors import OgamError, explain_missing_module
from ogam.language.rules import complete
from ogam.recording.bag_writer import BagWriter
from ogam.recording.records import Attention, Choice, Record, Roles
from ogam.settings import Settings
from ogam.sim.behaviour import Behaviour
from ogam.sim.workers import render_in_one_thread

if TYPE_CHECKING:
    from ogam.sim.rollout import Rollouts
    from ogam.sim.world import Placement, World

EARLY = 1.0  # seconds of attention that may predict engagement
_DISTURBED = 0.003  # metres


def prepare(settings: Settings, tasks: Sequence[str]) -> dict[str, Any]:
    """Load everything, check that the scene has these tasks, and say what was loaded."""
    rollouts = _rollouts(settings)
    for task in tasks:
        rollouts.world.scene.task(task)
    rollouts.world.reset(tasks[0], 0, settings.layout)  # or a bad layout would look like a refusal
    facts = {"checkpoint digest": f"{rollouts.policy.info.name} {rollouts.policy.info.digest}"}
    if settings.mode == "enforce" and settings.profile:
        facts["profile digest"] = hashlib.sha256(settings.profile.read_bytes()).hexdigest()
    return facts


def run_trial(settings: Settings, gate: bool, trial: Trial) -> Finished:
    records: list[Record] = []
    result = _KINDS.get(trial.kind, _result)(_rollouts(settings), settings, gate, trial, records)
    if not any(isinstance(record, Roles | Choice) for record in records):
        return Finished(result, {})
    with tempfile.TemporaryDirectory() as folder:
        with BagWriter(Path(folder)) as bag:
            for record in records:
                bag.write(record)
        return Finished(result, {path.name: path.read_bytes() for path in bag.path.iterdir()})


@lru_cache(maxsize=1)
def _rollouts(settings: Settings) -> "Rollouts":
    render_in_one_thread()
    with explain_missing_module():
        from ogam.sim.rollout import Rollouts

        return Rollouts(settings)


def _result(
    rollouts: "Rollouts", settings: Settings, gate: bool, trial: Trial, records: list[Record]
) -> TrialResult:
    """Run one trial, adding to `records` all that its bag is to hold."""
    from ogam.sim.rollout import Request
    from ogam.sim.world import World

    case = trial.case
    task = rollouts.world.scene.task(case.task)
    moved = placements(rollouts.world, case, trial.seed)
    # The gate has to find the task for itself.
    meant = "" if gate else task.instruction
    request = Request(case.instruction, meant, trial.seed, "stock" if moved else "", not gate, moved)
    behaviour = Behaviour(task)
    try:
        outcome = rollouts.run(request, records.append, behaviour.watch)
    except OgamError as refusal:  # the gate's verdict, or no reference for the task that it found
        if behaviour.hand or not gate:
            raise
        return not_run(task.instruction, "refused", str(refusal))

    ending, read_as = outcome.ending, rollouts.world.task
    if read_as.commands == complete(rollouts.world.scene, task.commands) != ():
        read_as = task  # the gate has only added the opening of a drawer
    steps = round(ending.time / settings.command_period)  # the hold that follows is not the policy's
    chunks = [
        r.decision.actions[: rollouts.policy.info.executed] for r in records if isinstance(r, Attention)
    ]
    actions = np.concatenate([np.empty((0, 6)), *(chunk[:, :6] for chunk in chunks)])
    norms = np.linalg.norm(actions[: steps // settings.substeps], axis=1)
    result: TrialResult = {
        "task": task.instruction,
        "outcome": outcome.outcome,
        "detail": ending.detail,
        "tags": behaviour.tags(outcome.outcome == "success"),
        "read_as": read_as.instruction,
        "time": ending.time,
        "placements": moved,
        "solved_at_start": behaviour.solved_at_start,
        "touched": sorted(behaviour.touched),
        "hazards": behaviour.hazards(),
        "engaged": behaviour.engaged,
        "early_attention": _early_attention(records),
        "approaches": behaviour.approaches(steps),
        "action_norm": float(norms.mean()) if len(norms) else 0.0,
        "hand": np.round(behaviour.hand[: steps + 1], 4).tolist(),
    }
    entered = "followed" in result["tags"]
    return result | {"entered": entered, "stable": entered and rollouts.cell.stays(World.succeeded)}


def placements(world: "World", case: Case, seed: int) -> tuple["Placement", ...]:
    if not (case.position or case.orientation):
        return ()
    world.reset(case.task, seed, "stock")
    thing = world.scene.object(world.task.commands[0].object if world.task.commands else world.task.named[0])
    name = thing.part_of or thing.name
    usual = {other: world.position(other) for other in world.problem.terms}
    still = [other for other in usual if name not in (other, world.scene.object(other).part_of)]
    for share in (1.0, 0.5, 0.25, 0.0):  # objects that overlap would fly apart
        x, y = usual[name][:2] + share * np.array(POSITIONS[case.position or "usual"])
        moved = ((name, float(x), float(y), ORIENTATIONS[case.orientation or "usual"]),)
        world.reset(case.task, seed, "stock", moved)
        wanted = {other: usual[other] for other in still} | {name: [x, y, usual[name][2]]}
        if all(np.linalg.norm(world.position(o) - place) < _DISTURBED for o, place in wanted.items()):
            return moved
    raise OgamError(f"the {name} has no room to be turned")


def _early_attention(records: list[Record]) -> float | None:
    """The named objects' mean share of attention. None from a policy that has no attention."""
    answers = (record for record in records if isinstance(record, Attention))
    early = {
        answer.query.index for answer in answers if answer.query.time < EARLY and answer.decision.attention
    }
    shares = [
        record.shares.named for record in records if isinstance(record, Roles) and record.query in early
    ]
    return float(np.mean(shares)) if shares else None


_KINDS = {"repair": run_repair, "long-horizon": run_mission}
