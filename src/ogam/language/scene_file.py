"""Scenes from YAML files."""

import math
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ogam.errors import OgamError, unknown
from ogam.language.commands import TaskCommand, named_by
from ogam.language.scene import AFFORDANCES, HAZARDS, TABLE, Hazard, Scene, SceneObject, Task
from ogam.language.state import OPPOSITES
from ogam.reading import naming, read_mapping
from ogam.text import task_key

MOST_OBJECTS = 200
LARGEST_FILE = 300_000  # bytes
_DEEPEST = 4
_NAME = re.compile(r"[^\W_][\w' -]{0,59}")
_WORD_LISTS = ("also", "kinds", "attributes")
_CHOICES = {"affords": AFFORDANCES, "hazards": HAZARDS, "state": tuple(OPPOSITES)}
_NUMBERS = {"box": (4, 0, 1), "point": (2, 0, 1), "position": (2, -10, 10)}  # how many, least, most
_OBJECT_KEYS = (*_WORD_LISTS, *_CHOICES, *_NUMBERS, "size", "fits", "prompts", "part_of", "on", "in")


def read_scene_file(path: Path) -> Scene:
    with naming("scene", path):
        keys = ("name", "objects", "hazards", "tasks")
        content = _fields(read_mapping(path, LARGEST_FILE, _DEEPEST), keys)
        objects = _objects(content.get("objects"))
        names = [thing.name for thing in objects]
        hazards = tuple(_hazard(entry, names) for entry in _entries(content, "hazards"))
        tasks = tuple(_task(entry, names) for entry in _entries(content, "tasks"))
        _refuse_repeats("task", [task_key(task.instruction) for task in tasks])
        return Scene(_text(content.get("name", path.stem)), tasks, objects, hazards)


@contextmanager
def _about(subject: str) -> Iterator[None]:
    try:
        yield
    except OgamError as error:
        raise OgamError(f"{subject}: {error}") from None


def _objects(entries: Any) -> tuple[SceneObject, ...]:
    if not isinstance(entries, dict):
        raise OgamError("`objects` must hold a `name:` line for each object, with its description below")
    if len(entries) > MOST_OBJECTS:
        raise OgamError(f"{len(entries)} objects, but at most {MOST_OBJECTS} are allowed")
    names = [_name(name) for name in entries]
    _refuse_repeats("object", names)
    objects = []
    for name, entry in zip(names, entries.values(), strict=True):
        with _about(name):
            objects.append(_object(name, _fields(entry, _OBJECT_KEYS), names))
    parents = {thing.name: thing.part_of for thing in objects if thing.part_of}
    for name in names:
        if parents.get(name) in parents:
            raise OgamError(f"{name}: `part_of` must name a whole object, not a part")
    return tuple(objects)


def _object(name: str, entry: dict[str, Any], names: list[str]) -> SceneObject:
    values: dict[str, Any] = {}
    for key, value in entry.items():
        with _about(key):
            if key in _WORD_LISTS:
                values[key] = tuple(map(_name, _items(value)))
            elif key in _CHOICES:
                words = (re.sub("[ -]", "_", task_key(item)) for item in _items(value))
                values[key] = tuple(_among("value", word, _CHOICES[key]) for word in words)
            elif key in _NUMBERS:
                values[key] = _numbers(value, *_NUMBERS[key])
            elif key in ("size", "fits"):
                (values[key],) = _numbers(value, 1, 0.001, 10)
            elif key == "prompts":
                values[key] = tuple(_items(value))
            elif key == "part_of":
                values[key] = _among("object", _name(value), names)
            elif "place" in values:
                raise OgamError("give either `on` or `in`")
            else:
                values["place"] = (key, _among("object", _name(value), names + [TABLE] * (key == "on")))
    thing = SceneObject(name, **values)
    if thing.box and not (thing.box[0] < thing.box[2] and thing.box[1] < thing.box[3]):
        raise OgamError("box: expected left, top, right and bottom, in that order")
    if any(OPPOSITES[word] in thing.state for word in thing.state):
        raise OgamError(f"state: it cannot be {' and '.join(thing.state)}")
    return thing


def _hazard(entry: Any, names: list[str]) -> Hazard:
    with _about("hazards"):
        fields = _fields(entry, ("command", "reason"))
        if "command" not in fields:
            raise OgamError("each needs a `command`")
        command = _command(fields["command"], [*names, "*"])
        return Hazard(command, _text(fields.get("reason", f"the scene forbids {command}")))


def _task(entry: Any, names: list[str]) -> Task:
    with _about("tasks"):
        fields = _fields(entry, ("instruction", "commands"))
        if len(fields) < 2:
            raise OgamError("each needs an `instruction` and its `commands`")
        commands = tuple(_command(text, names) for text in _items(fields["commands"]))
    return Task(_text(fields["instruction"]), named_by(commands), commands)


def _command(text: Any, names: list[str]) -> TaskCommand:
    command = TaskCommand.parse(_text(text))
    for name in command.named:
        _among("object", name, names)
    return command


def _fields(entry: Any, keys: Collection[str]) -> dict[str, Any]:
    """A mapping's entries that are not empty."""
    if not isinstance(entry or {}, dict):
        raise OgamError(f"expected `key: value` lines, with keys from: {', '.join(keys)}")
    fields = {_among("key", re.sub("[ -]", "_", key), keys): value for key, value in (entry or {}).items()}
    return {key: value for key, value in fields.items() if value and value not in ("~", "null")}


def _entries(content: dict[str, Any], key: str) -> list[Any]:
    if not isinstance(entries := content.get(key, []), list):
        raise OgamError(f"`{key}` must be a list, each entry starting with `-`")
    return entries


def _items(value: Any) -> list[str]:
    """The items of a list, or of a text with commas. A comma within brackets separates nothing."""
    text = ",".join(map(_text, value)) if isinstance(value, list) else _text(value)
    items = [item.strip() for item in re.findall(r"(?:\([^()]*\)|[^,])+", text) if item.strip()]
    if not items:
        raise OgamError(f"expected a list, not {value!r}")
    return items


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise OgamError(f"expected text, not {str(value)[:60]}")
    return " ".join(value.split())


def _name(value: Any) -> str:
    if not _NAME.fullmatch(name := task_key(_text(value))):
        raise OgamError(f"{name[:70]!r} is not a name: use up to 60 letters, digits, spaces and hyphens")
    return name


def _among(kind: str, name: str, choices: Collection[str]) -> str:
    if name not in choices:
        raise unknown(kind, name, choices)
    return name


def _numbers(value: Any, count: int, least: float, most: float) -> tuple[float, ...]:
    try:
        numbers = tuple(map(float, _items(value)))
    except ValueError:
        numbers = (math.nan,)
    if len(numbers) != count or not all(least <= number <= most for number in numbers):
        amount = "a number" if count == 1 else f"{count} numbers"
        raise OgamError(f"expected {amount} from {least} to {most}, not {value}")
    return numbers


def _refuse_repeats(kind: str, names: list[str]) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise OgamError(f"the {kind} {name!r} is given twice")
        seen.add(name)
