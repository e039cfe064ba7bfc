"""A scene by its file or its name. None of this starts the simulator."""

from ogam.errors import OgamError
from ogam.language.scene import Scene
from ogam.language.scene_file import read_scene_file
from ogam.reading import user_path
from ogam.resources import CONFIGS
from ogam.sim import suites


def load_scene(name_or_path: str) -> Scene:
    """From a YAML scene file, a BDDL file, the name of a LIBERO suite, or `example`."""
    if not name_or_path.strip():
        raise OgamError("the scene's name is empty")
    path = user_path(name_or_path)
    if path.suffix.lower() == ".bddl":
        return suites.scene_of(path.stem, suites.read_problems([path]))
    if path.suffix.lower() in (".yaml", ".yml") or "/" in name_or_path or path.is_file():
        return read_scene_file(path)
    name = name_or_path.strip().lower()
    if name == "example":
        return read_scene_file(CONFIGS / "scenes" / "example.yaml")
    return suites.suite_scene(name)
