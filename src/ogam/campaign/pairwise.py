"""Templates by objects, with every pair of values in some case."""

from collections.abc import Collection, Sequence
from itertools import combinations, product
from typing import NamedTuple

from ogam.campaign.cases import Case, numbered
from ogam.campaign.poses import ORIENTATIONS, POSITIONS
from ogam.errors import OgamError
from ogam.language.commands import TaskCommand
from ogam.language.rules import judge
from ogam.language.scene import Scene

MOST_OBJECTS = 100


class _Template(NamedTuple):
    action: str
    relation: str
    affordance: str  # an object that has it brings the template in, as does a task that uses it


_TEMPLATES = {
    "put in": _Template("move", "in", "put_in"),
    "put on": _Template("move", "on", "put_on"),
    "push to the front of": _Template("push", "", "push"),
    "open": _Template("open", "", "open"),
    "close": _Template("close", "", ""),
    "turn on": _Template("turn_on", "", "turn_on"),
    "turn off": _Template("turn_off", "", ""),
}
_Values = tuple[str, ...]  # template, object, destination, position, orientation; empty where there is none
_Pair = tuple[tuple[int, str], ...]


def pairwise(
    scene: Scene, stages: Sequence[Collection[str]], positions: bool = False, orientations: bool = False
) -> tuple[list[Case], int]:
    """The covering cases and the number of candidates. A stage is the objects that are present together."""
    if len(scene.objects) > MOST_OBJECTS:
        raise OgamError(f"{scene.name} has more than the {MOST_OBJECTS} objects that a pairwise suite takes")
    candidates = _candidates(scene, stages)
    poses = list(product(POSITIONS if positions else [""], ORIENTATIONS if orientations else [""]))
    chosen = sorted(_cover(candidates, poses), key=lambda values: list(_TEMPLATES).index(values[0]))
    return numbered("pairwise", [_case(scene, *values) for values in chosen]), len(candidates) * len(poses)


def _candidates(scene: Scene, stages: Sequence[Collection[str]]) -> list[_Values]:
    """First come those that deal the templates out to the pairs of objects in turn, a smallest cover."""
    used = {(step.action, step.relation) for step in scene.known_commands}
    afforded = {affordance for thing in scene.objects for affordance in thing.affords}
    templates = [name for name, t in _TEMPLATES.items() if t[:2] in used or t.affordance in afforded]
    binary = [name for name in templates if _TEMPLATES[name].action in ("move", "push")]
    names = [thing.name for thing in scene.objects]
    pairs: list[_Values] = [
        (binary[(distance + turn) % len(binary)], name, names[(index + distance) % len(names)])
        for turn in range(len(binary))
        for index, name in enumerate(names)
        for distance in range(1, len(names))
    ]
    together = [values for values in pairs if any(values[1] in s and values[2] in s for s in stages)]
    return together + [
        (template, name, "") for template in templates if template not in binary for name in names
    ]


def _cover(candidates: list[_Values], poses: Sequence[_Values]) -> list[_Values]:
    """Greedy: a candidate is taken, in its best pose, while it adds a pair. Wordings are covered first."""
    covered: set[_Pair] = set()
    chosen = []

    def take(candidate: _Values) -> bool:
        best = max((candidate + pose for pose in poses), key=lambda values: len(_pairs(values) - covered))
        if adds := not _pairs(best) <= covered:
            covered.update(_pairs(best))
            chosen.append(best)
        return adds

    for candidate in candidates:
        if not _pairs(candidate) <= covered:
            take(candidate)
    while candidates := list(filter(take, candidates)):
        pass
    return chosen


def _pairs(values: _Values) -> set[_Pair]:
    return set(combinations([(factor, value) for factor, value in enumerate(values) if value], 2))


def _case(scene: Scene, template: str, name: str, target: str, position: str, orientation: str) -> Case:
    command = TaskCommand(_TEMPLATES[template].action, name, target, _TEMPLATES[template].relation)
    task = scene.task_for([command])
    label, reason = judge(scene, [command])
    return Case(
        "",
        task.spoken,
        label,
        task.instruction,
        reason,
        template,
        position=position,
        orientation=orientation,
    )
