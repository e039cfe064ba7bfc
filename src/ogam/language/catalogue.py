"""What BDDL leaves out about LIBERO's objects: their looks, affordances and hazards."""

from dataclasses import replace
from functools import cache

from ogam.language.scene import SceneObject
from ogam.language.scene_file import read_scene_file
from ogam.language.things import COLOURS
from ogam.resources import CONFIGS

CATALOGUE = CONFIGS / "scenes" / "libero_objects.yaml"


@cache
def _entries() -> dict[str, SceneObject]:
    return {thing.name: thing for thing in read_scene_file(CATALOGUE).objects}


def describe(kind: str, is_fixture: bool) -> SceneObject:
    """The entry whose name ends `kind`, so that `yellow_plate` is a plate, but yellow."""
    words = kind.replace("_", " ").split()
    for start in range(len(words)):
        if entry := _entries().get(" ".join(words[start:])):
            recoloured = not COLOURS.isdisjoint(words[:start])
            kept = [word for word in entry.attributes if not (recoloured and word in COLOURS)]
            return replace(entry, attributes=(*words[:start], *kept))
    return SceneObject(kind, affords=("put_on",) if is_fixture else ("move", "push"))
