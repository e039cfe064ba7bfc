"""Whether a claim about where something is holds."""

import math
from collections.abc import Sequence
from itertools import product

from ogam.language.scene import Scene
from ogam.language.state import State

_NEAR = 0.18  # metres between centres
_FARTHEST = 0.4  # at which one thing is still to the left of another, or in front of it
_DIRECTIONS = {"right": (1, 0), "left": (-1, 0), "behind": (0, 1), "front": (0, -1)}


def is_true(
    scene: Scene, state: State, name: str, relation: str, groups: Sequence[Sequence[str]]
) -> bool | None:
    """None if the scene does not say. Each group holds the objects that one landmark could be."""
    truths = {_holds(scene, state, name, relation, others) for others in product(*groups)}
    return True if True in truths else (False if truths == {False} else None)


def _holds(scene: Scene, state: State, name: str, relation: str, others: Sequence[str]) -> bool | None:
    other = others[0]
    if name in others:
        return False
    if relation in ("under", "holding"):
        return _rests(state, other, "from", name)
    if relation in ("on", "in", "from", "above"):
        parent = next((thing.part_of for thing in scene.objects if thing.name == name), "")
        return (parent == other and relation in ("in", "from")) or _rests(state, name, relation, other)
    if not all(thing in state.positions for thing in (name, *others)):
        return None
    (x, y), (x0, y0) = state.positions[name], state.positions[other]
    if relation == "between" and len(others) == 2:
        here, ends = (x, y), [state.positions[thing] for thing in others]
        return sum(math.dist(here, end) for end in ends) < 1.1 * math.dist(*ends)
    if math.dist((x, y), (x0, y0)) > _FARTHEST:
        return False
    if relation in _DIRECTIONS:  # within 45 degrees of that direction
        right, away = _DIRECTIONS[relation]
        return right * (x - x0) + away * (y - y0) > abs(away * (x - x0) + right * (y - y0))
    return math.dist((x, y), (x0, y0)) < _NEAR if relation in ("near", "to") else None


def _rests(state: State, name: str, relation: str, support: str) -> bool | None:
    if name not in state.places:
        return None
    how, what = state.places[name]
    return what == support and relation in (how, "from", "above")
