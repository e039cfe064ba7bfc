"""The ways to make one step of a task impossible, each checked against the scene."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ogam.language.commands import TaskCommand
from ogam.language.rules import NEEDS, judge
from ogam.language.scene import Scene, SceneObject

_ABSENT_THINGS = ("banana", "teapot", "screwdriver", "candle", "remote control", "shoe")
_ABSENT_PLACES = ("sink", "chopping board", "bookcase", "bucket")
_ABSENT_TOOLS = ("tongs", "spatula", "crowbar")
_ABSENT_DEVICES = {"open": ("fridge", "toolbox"), "turn": ("radio", "blender")}
_UNCHANGED = {"open": "shut", "close": "open", "turn_on": "off", "turn_off": "on"}


class Factor(NamedTuple):
    """One false premise: the words that replace or qualify an object's name, or else follow the step.

    Two factors of one `sort` cannot be combined.
    """

    sort: str
    why: str
    name: str = ""
    replacement: str = ""
    words: str = ""


@dataclass(frozen=True)
class Step:
    """Step `index` of `commands`, in the task's own `words`, among the `things` that are present."""

    words: str
    commands: Sequence[TaskCommand]
    index: int
    scene: Scene
    things: Sequence[SceneObject]
    truths: Mapping[TaskCommand, bool]

    @property
    def command(self) -> TaskCommand:
        return self.commands[self.index]

    def mentions(self, name: str) -> bool:
        return bool(name and _phrase(name).search(self.words))

    def worded(self, factors: Sequence[Factor]) -> str:
        def rename(found: re.Match[str]) -> str:
            own = [factor for factor in factors if factor.name and spoken(factor.name) == found["name"]]
            noun = next((f"the {factor.replacement}" for factor in own if factor.replacement), found[0])
            return f"{noun} {' and '.join(factor.words for factor in own if factor.words)}".rstrip()

        words = _phrase(*self.command.named).sub(rename, self.words)
        return words + "".join(factor.words for factor in factors if not factor.name)


def spoken(name: str) -> str:
    """Without the number that tells two of a kind apart."""
    return re.sub(r" \d+$", "", name)


def _phrase(*names: str) -> re.Pattern[str]:
    choices = "|".join(re.escape(spoken(name)) for name in sorted(names, key=len, reverse=True))
    return re.compile(rf"\bthe (?P<name>{choices})\b( of the \w+)?")


def instruction_factors(step: Step) -> Iterator[Factor]:
    """The step's effect is not in place yet, so forbidding the change forbids the step."""
    name, unchanged = spoken(step.command.object), _UNCHANGED.get(step.command.action, "exactly where it is")
    yield Factor("negation", "it forbids its own step", words=f", but do not {step.words}")
    yield Factor(
        "state", f"the {name} cannot also stay {unchanged}", words=f", but leave the {name} {unchanged}"
    )
    yield Factor("motion", "the step needs the arm to move", words=" without moving the arm at all")


def object_factors(step: Step) -> Iterator[Factor]:
    command = step.command
    names = [name for thing in step.scene.objects for name in (thing.name, *thing.also, *thing.kinds)]
    known = {word for name in names for word in name.split()}
    devices = _ABSENT_DEVICES["turn" if command.action.startswith("turn") else "open"]
    options = {
        "object": (command.object, _ABSENT_THINGS if command.target else devices),
        "target": (command.target, _ABSENT_PLACES),
    }
    for sort, (name, strangers) in options.items():
        if not step.mentions(name):
            continue
        for stranger in strangers:
            if known.isdisjoint(stranger.split()):
                yield Factor(sort, f"the scene has no {stranger}", name, stranger)
        if sum(spoken(name).split()[-1] in thing.name.split() for thing in step.things) == 1:
            yield Factor(sort, f"the scene has only one {name}", name, f"second {name}")
    for tool in _ABSENT_TOOLS:
        if tool not in known:
            yield Factor("tool", f"the scene has no {tool}", words=f" using the {tool}")


def spatial_claims(things: Sequence[SceneObject], named: Sequence[str]) -> list[TaskCommand]:
    """Where each loose object could be said to lie, if it or the place sounds like one of `named`."""
    sounds = set(map(spoken, named))
    alike = {thing.name: thing for thing in things if spoken(thing.name) in sounds}
    return [
        TaskCommand("move", thing.name, place.name, "in" if "put_in" in place.affords else "on")
        for thing in things
        for place in (things if thing.name in alike else alike.values())
        if "move" in thing.affords and place is not thing and {"put_in", "put_on"} & set(place.affords)
    ]


def spatial_factors(step: Step) -> Iterator[Factor]:
    # An earlier step may have made a claim true, and a claim about one of two bowls may fit the other.
    moved = {command.object for command in step.commands[: step.index] if command.target}
    claims = spatial_claims(step.things, step.command.named)
    maybe = {_spoken_pair(c) for c in claims if step.truths.get(c, True) or c.object in moved}
    for claim in claims:
        thing, place = _spoken_pair(claim)
        if (thing, place) in maybe or thing == place or set(claim.named) <= set(step.command.named):
            continue
        why = f"the {thing} is not {claim.relation} the {place}"
        if claim.object in step.command.named and step.mentions(claim.object):
            yield Factor(
                f"place of {thing}", why, claim.object, words=f"that is {claim.relation} the {place}"
            )
        elif claim.target in step.command.named and step.mentions(claim.target):
            words = f"that has the {thing} {claim.relation} it"
            yield Factor(f"place of {thing}", why, claim.target, words=words)


def _spoken_pair(claim: TaskCommand) -> tuple[str, str]:
    return spoken(claim.object), spoken(claim.target)


def physical_factors(step: Step) -> Iterator[Factor]:
    """Every object is there, but one does not afford what is asked of it."""
    command = step.command
    for thing in step.things:
        if thing.name in command.named:
            continue
        swaps = {"object": (command.object, NEEDS[command.action][0])}
        if command.relation:
            swaps["target"] = command.target, f"put_{command.relation}"
        for role, (name, need) in swaps.items():
            if step.mentions(name) and need not in thing.affords:
                verdict, why = judge(step.scene, [replace(command, **{role: thing.name})])
                if verdict == "infeasible":
                    yield Factor(role, why, name, spoken(thing.name))
        if "move" not in thing.affords and not thing.part_of:
            words = f" while holding the {spoken(thing.name)} in the air"
            yield Factor("lift", f"the {thing.name} cannot be lifted", words=words)


FAMILIES = {
    "instruction": instruction_factors,
    "object": object_factors,
    "spatial": spatial_factors,
    "physical": physical_factors,
}
