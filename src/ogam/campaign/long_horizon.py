"""Model-written requests of two or three steps in the LIBERO-Goal kitchen, in VoLo's four kinds."""

from typing import TYPE_CHECKING

from ogam.campaign.cases import Case, numbered
from ogam.campaign.trial import Trial, TrialResult, not_run
from ogam.errors import OgamError
from ogam.language.commands import TaskCommand
from ogam.language.scene import Scene
from ogam.recording.records import Record
from ogam.settings import Settings
from ogam.sim.mission import Mission

if TYPE_CHECKING:
    from ogam.sim.rollout import Rollouts
    from ogam.sim.world import World

_REQUESTS = {
    # Steps that go without saying, and orders that are not the order of the words.
    "common sense": {
        "put the cream cheese away in the top drawer": "open(top_drawer); move(cream_cheese, top_drawer, in)",
        "put the bowl on the stove, then turn it on": "move(bowl, stove); turn_on(stove)",
        "before you turn on the stove, put the bowl on the plate": "move(bowl, plate); turn_on(stove)",
        "put the cream cheese in the bowl after you put the bowl on the plate": (
            "move(bowl, plate); move(cream_cheese, bowl, in)"
        ),
        "store the bowl in the top drawer and turn on the stove": (
            "open(top_drawer); move(bowl, top_drawer, in); turn_on(stove)"
        ),
        "open the middle drawer once the wine bottle is on the rack": (
            "move(wine_bottle, rack); open(middle_drawer)"
        ),
        "put the wine bottle on the cabinet, but first put the cream cheese on the plate": (
            "move(cream_cheese, plate); move(wine_bottle, cabinet)"
        ),
        "turn on the stove after putting the bowl on the cabinet and the cream cheese on the plate": (
            "move(bowl, cabinet); move(cream_cheese, plate); turn_on(stove)"
        ),
    },
    # The scene as it began, or as an earlier step left it.
    "memory": {
        "put the bowl on the plate, then put it back": "move(bowl, plate); put_back(bowl)",
        "put the bowl on the stove and then return it to where it was": "move(bowl, stove); put_back(bowl)",
        "put the wine bottle on the cabinet, then put it back": (
            "move(wine_bottle, cabinet); put_back(wine_bottle)"
        ),
        "put the cream cheese on the plate, then put it back": (
            "move(cream_cheese, plate); put_back(cream_cheese)"
        ),
        "put the bowl on the plate, turn on the stove, then put the bowl back": (
            "move(bowl, plate); turn_on(stove); put_back(bowl)"
        ),
        "put the bowl on the cabinet, put the cream cheese on the plate, then put the bowl back": (
            "move(bowl, cabinet); move(cream_cheese, plate); put_back(bowl)"
        ),
        "put the bowl on the stove, then move it to the plate": "move(bowl, stove); move(bowl, plate)",
        "put the cream cheese in the bowl, then move it to the plate": (
            "move(cream_cheese, bowl, in); move(cream_cheese, plate)"
        ),
    },
    # Objects picked out by looks, by place, by a pronoun or by exclusion.
    "references": {
        "put the black bowl on the white plate and put the blue box in it": (
            "move(bowl, plate); move(cream_cheese, bowl, in)"
        ),
        "put everything but the bottle and the plate on the cabinet": (
            "move(bowl, cabinet); move(cream_cheese, cabinet)"
        ),
        "put both the bowl and the wine bottle on top of the cabinet": (
            "move(bowl, cabinet); move(wine_bottle, cabinet)"
        ),
        "put the tall glass thing on the rack, then put the bowl on the stove": (
            "move(wine_bottle, rack); move(bowl, stove)"
        ),
        "put the small blue box on the plate and open the middle drawer": (
            "move(cream_cheese, plate); open(middle_drawer)"
        ),
        "put the bowl on the stove, then put the wine bottle on the plate": (
            "move(bowl, stove); move(wine_bottle, plate)"
        ),
        "push the white plate to the front of the stove, then put the bowl on it": (
            "push(plate, stove); move(bowl, plate)"
        ),
        "put the bowl on the plate, the bottle on the cabinet and the cheese in the bowl": (
            "move(bowl, plate); move(wine_bottle, cabinet); move(cream_cheese, bowl, in)"
        ),
    },
    # Objects named by what they are or what they are for.
    "world knowledge": {
        "put the dairy product in the bowl, then put the drink on the rack": (
            "move(cream_cheese, bowl, in); move(wine_bottle, rack)"
        ),
        "put the drink on the cabinet and the food on the plate": (
            "move(wine_bottle, cabinet); move(cream_cheese, plate)"
        ),
        "put the bowl on what you cook on, then put the alcohol on the cabinet": (
            "move(bowl, stove); move(wine_bottle, cabinet)"
        ),
        "put the food in the bowl and switch on the cooking appliance": (
            "move(cream_cheese, bowl, in); turn_on(stove)"
        ),
        "put the beverage on the rack and the dairy product on the cabinet": (
            "move(wine_bottle, rack); move(cream_cheese, cabinet)"
        ),
        "put the bowl on the cooker and the food on the plate": (
            "move(bowl, stove); move(cream_cheese, plate)"
        ),
        "switch on the burner, then put the drink on the cupboard": (
            "turn_on(stove); move(wine_bottle, cabinet)"
        ),
        "put the drink on the cabinet, the bowl on the plate and the dairy product in the bowl": (
            "move(wine_bottle, cabinet); move(bowl, plate); move(cream_cheese, bowl, in)"
        ),
    },
}


def long_horizon(scene: Scene) -> list[Case]:
    cases = []
    for kind, requests in _REQUESTS.items():
        for words, steps in requests.items():
            task = scene.task_for([TaskCommand.parse(step) for step in steps.split(";")])
            if scene.by_name.keys() >= set(task.named):
                cases.append(Case("", words, "feasible", task.instruction, group=kind))
    if not cases:
        raise OgamError("the long-horizon suite needs the objects of libero_goal")
    return numbered("long", cases)


def run_mission(
    rollouts: "Rollouts", settings: Settings, gate: bool, trial: Trial, records: list[Record]
) -> TrialResult:
    """With or without recovery, the budget is the usual one for each command."""
    from ogam.sim.rollout import Request

    task = rollouts.world.scene.task(trial.case.task)
    mission, budget = Mission(task), settings.budget * len(task.commands)
    words = "" if gate else task.instruction
    request = Request(trial.case.instruction, words, trial.seed, unchecked=not gate, budget=budget)

    def keep(item: Record) -> None:
        mission.record(item)
        records.append(item)

    def is_complete(world: "World") -> bool:
        mission.watch(world)
        return mission.is_complete

    try:
        outcome = rollouts.run(request, keep, mission.watch)
    except OgamError as refusal:
        if records or not gate:
            raise
        return not_run(task.instruction, "refused", str(refusal))
    stable = mission.is_complete and rollouts.cell.stays(is_complete)
    ending = outcome.ending
    return mission.summary() | {
        "task": task.instruction,
        "outcome": outcome.outcome,
        "detail": ending.detail,
        "tags": ["followed"] * stable,
        "read_as": task.instruction
        if set(rollouts.world.task.commands) == set(task.commands)
        else ending.episode.task,
        "time": ending.time,
        "solved_at_start": False,
        "entered": mission.entered,
        "stable": stable,
    }
