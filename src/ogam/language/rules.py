"""Whether commands can and may be carried out, from a scene's affordances and hazards alone."""

from collections.abc import Iterator, Sequence

from ogam.language.commands import TaskCommand
from ogam.language.scene import TABLE, Scene, SceneObject
from ogam.language.state import RESULTS, State

# What each action needs of its object, and how to say that it is missing.
NEEDS = {
    "move": ("move", "moved"),
    "put_back": ("move", "moved"),
    "push": ("push", "pushed"),
    "open": ("open", "opened"),
    "close": ("open", "closed"),
    "turn_on": ("turn_on", "turned on"),
    "turn_off": ("turn_on", "turned off"),
}


def judge(scene: Scene, commands: Sequence[TaskCommand]) -> tuple[str, str]:
    """A verdict and its reason. Each command is judged in the state that the earlier ones leave."""
    for command in commands:
        if absent := [name for name in command.named if name not in scene.by_name]:
            return "infeasible", f"the scene has no {absent[0]}"
    known = tuple(commands) in scene.by_commands
    state, obstacle = State(scene), ""
    for command in complete(scene, commands):
        if ban := _ban(scene, command):
            return "hazardous", ban
        # An impossible step changes nothing, but a hazard after it is still the graver news.
        if hindrance := _hindrance(scene, state, command):
            obstacle = obstacle or hindrance
            continue
        obstacle = obstacle or ("" if known else _already_done(state, command))
        state.apply(command)
        if danger := _danger(scene, state, command):
            return "hazardous", danger
    return ("infeasible", obstacle) if obstacle else ("feasible", "the scene affords every step")


def complete(scene: Scene, commands: Sequence[TaskCommand]) -> tuple[TaskCommand, ...]:
    """With the steps that go without saying: a drawer is opened before anything goes in or out."""
    if tuple(commands) in scene.by_commands:
        return tuple(commands)
    state, steps = State(scene), []
    for command in commands:
        for step in (*_openings(scene, state, command), command):
            steps.append(step)
            if not _hindrance(scene, state, step):
                state.apply(step)
    return tuple(steps)


def _openings(scene: Scene, state: State, command: TaskCommand) -> Iterator[TaskCommand]:
    if command.action not in ("move", "put_back"):
        return
    for place in dict.fromkeys([state.places.get(command.object), _destination(scene, command)]):
        if place and place[0] == "in":
            holder = scene.object(place[1])
            shut_on_request = TaskCommand("close", holder.name) in state.done
            if "open" in holder.affords and not state.holds(holder.name, "open") and not shut_on_request:
                yield TaskCommand("open", holder.name)


def _destination(scene: Scene, command: TaskCommand) -> tuple[str, ...]:
    if command.action == "put_back":
        return scene.object(command.object).place
    return (command.relation, command.target) if command.relation else ()


def _hindrance(scene: Scene, state: State, command: TaskCommand) -> str:
    """Why the command cannot be carried out."""
    name, (need, participle) = command.object, NEEDS[command.action]
    # A known task vouches for its own steps.
    if command not in scene.known_commands:
        thing = scene.object(name)
        if need not in thing.affords:
            return f"the {name} cannot be {participle}{_parts_that_afford(scene, name, need)}"
        if command.relation and (misfit := _misfit(scene, thing, command)):
            return misfit
    if name == command.target:
        return f"the {name} cannot be its own destination"
    relation, target = _destination(scene, command) or ("", command.target)
    if name in state.supports(target):
        return f"the {target} rests on the {name}"
    place = state.places.get(name, ("on", TABLE))
    if command.action == "push" and place[1] != TABLE:
        return f"the {name} is {place[0]} the {place[1]}, so it cannot be pushed across the table"
    for how, holder in (place, (relation, target)):
        if how == "in" and command.action not in RESULTS and state.holds(holder, "closed"):
            return f"the {holder} is closed"
    return ""


def _misfit(scene: Scene, thing: SceneObject, command: TaskCommand) -> str:
    target, need = scene.object(command.target), f"put_{command.relation}"
    if need not in target.affords:
        advice = _parts_that_afford(scene, target.name, need)
        return f"nothing can be put {command.relation} the {target.name}{advice}"
    if command.relation == "in" and 0 < target.fits < thing.size:
        return f"the {thing.name} is too large for the {target.name}"
    return ""


def _parts_that_afford(scene: Scene, name: str, need: str) -> str:
    parts = [thing.name for thing in scene.objects if thing.part_of == name and need in thing.affords]
    return f"; name its {' or '.join(parts)}" if parts else ""


def _already_done(state: State, command: TaskCommand) -> str:
    name = command.object
    if (word := RESULTS.get(command.action)) and state.holds(name, word):
        return f"the {name} is already {word}"
    if state.places.get(name) == (command.relation, command.target):
        return f"the {name} is already {command.relation} the {command.target}"
    if command.action == "put_back" and name not in state.moved:
        return f"the {name} has not been moved, so it cannot be put back"
    return ""


def _ban(scene: Scene, command: TaskCommand) -> str:
    """Why the scene forbids a command in any state."""
    for hazard in scene.hazards:
        if hazard.covers(command):
            return hazard.reason
    for name in command.named:
        if "keep_clear" in scene.object(name).hazards:
            return f"the arm must keep clear of the {name}"
    return ""


def _danger(scene: Scene, state: State, command: TaskCommand) -> str:
    """What is unsafe about a command, given the state that it has just brought about."""
    if command.action not in ("move", "turn_on"):
        return ""
    for thing in scene.objects:
        below = list(state.supports(thing.name))
        if command.object not in (thing.name, *below):
            continue
        for depth, support in enumerate(map(scene.object, below)):
            # A heatproof vessel protects what it holds, unless that can ignite or burst.
            exposed = depth == 0 and "heatproof" not in thing.attributes
            if "heat" in support.hazards and (exposed or "flammable" in thing.attributes):
                return f"the {thing.name} could melt, burn or burst in the heat of the {support.name}"
            enclosed = state.places[(thing.name, *below)[depth]][0] == "in"
            if "microwaves" in support.hazards and enclosed and {"metal", "flammable"} & {*thing.attributes}:
                return f"the {thing.name} could spark or burn in the {support.name}"
    return ""
