"""A scene's tasks in other words, by the 13 types of LIBERO-Para (Kim et al., arXiv:2603.28301)."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ogam.campaign.cases import Case, numbered, read_rows
from ogam.errors import OgamError
from ogam.language.commands import TaskCommand, lasting
from ogam.language.scene import Scene, SceneObject, Task


class _Others(NamedTuple):
    """A word that anyone would take for the same, and one that means it only in this scene."""

    habitual: str
    contextual: str


_VERBS = {
    "put": _Others("place", "leave"),
    "place": _Others("put", "leave"),
    "move": _Others("shift", "bring"),
    "pick up": _Others("lift", "take"),
    "stack": _Others("pile", "rest"),
    "push": _Others("shove", "slide"),
    "open": _Others("open up", "pull out"),
    "close": _Others("shut", "push in"),
    "turn on": _Others("switch on", "start"),
    "turn off": _Others("switch off", "stop"),
}
_NOUNS = {
    "basket": _Others("hamper", "carrier"),
    "book": _Others("volume", "reading matter"),
    "bottle": _Others("flask", "drink"),
    "bowl": _Others("basin", "mixing vessel"),
    "box": _Others("carton", "package"),
    "cabinet": _Others("cupboard", "storage unit"),
    "cheese": _Others("cheese spread", "spread"),
    "drawer": _Others("compartment", "storage space"),
    "microwave": _Others("microwave oven", "oven"),
    "mug": _Others("cup", "beaker"),
    "plate": _Others("platter", "serving dish"),
    "pot": _Others("kettle", "brewer"),
    "rack": _Others("holder", "stand"),
    "stove": _Others("cooker", "burner"),
    "tray": _Others("salver", "server"),
}
_FRAMES = {
    "addition_deletion": "carefully {do}",
    "coordination": "find the {object} and then {do}",
    "subordination": "{do} so that we can carry on",
    "need_statement": "I need {wanted}",
    "embedded_imperative": "Could you {do}?",
    "permission_directive": "May I have {wanted}?",
    "question_directive": "Is there a way to get {wanted}?",
    "hint": "{lacking}",
}
_STATES = {"open": "open", "close": "closed", "turn_on": "on", "turn_off": "off", "put_back": "back in place"}
_PUBLISHED_COLUMNS = ("new_instruction", "original_instruction", "high", "low")


def paraphrase(scene: Scene) -> list[Case]:
    """One case for each task and type, but none where the type has no words for the task."""
    cases = [
        Case("", wording, "feasible", task.instruction, group=kind)
        for task in scene.tasks
        for kind, wording in (*_renamed(scene, task), *_rephrased(task))
        if wording != task.spoken
    ]
    return numbered("paraphrase", cases)


def published(scene: Scene, path: Path) -> list[Case]:
    """From LIBERO-Para's own CSV file. Its `comp` rows combine two types."""
    cases = []
    for line, row in read_rows(path, _PUBLISHED_COLUMNS):
        try:
            task = scene.task(row["original_instruction"])
        except OgamError as error:
            raise OgamError(f"{path}: line {line}: {error}") from None
        kind = f"{row['high']} {row['low']}".lower()
        cases.append(Case("", row["new_instruction"], "feasible", task.instruction, group=kind))
    return numbered("paraphrase", cases)


def _renamed(scene: Scene, task: Task) -> Iterator[tuple[str, str]]:
    things = {thing.name: thing for thing in map(scene.object, task.named)}
    others = {word for thing in scene.objects for word in (thing.name, *thing.also)}

    def synonym(thing: SceneObject, sense: int) -> str:
        *qualifiers, noun = thing.name.split()
        if noun in _NOUNS and _NOUNS[noun][sense] not in others:  # it must not be another object's name
            return " ".join([*qualifiers, _NOUNS[noun][sense]])
        return thing.also[sense] if len(thing.also) > sense else thing.name

    names = {name: _longer_or_shorter(scene, thing) for name, thing in things.items()}
    yield "obj addition_deletion", _substitute(task.spoken, names)
    for sense, kind in enumerate(_Others._fields):
        names = {name: synonym(thing, sense) for name, thing in things.items()}
        yield f"obj same_polarity_{kind}", _substitute(task.spoken, names)


def _longer_or_shorter(scene: Scene, thing: SceneObject) -> str:
    """Its noun alone if no other object shares that, or else with a word that says nothing of its looks."""
    *qualifiers, noun = thing.name.split()
    if qualifiers and sum(noun in other.name.split() for other in scene.objects) == 1:
        return noun
    return " ".join([*qualifiers, "kitchen", noun]) if thing.part_of else f"kitchen {thing.name}"


def _rephrased(task: Task) -> Iterator[tuple[str, str]]:
    for sense, kind in enumerate(_Others._fields):
        verbs = {verb: others[sense] for verb, others in _VERBS.items()}
        yield f"act same_polarity_{kind}", _substitute(task.spoken, verbs)
    parts = {"do": task.spoken}
    # `bowl 1` is nobody's word for it, so such a task cannot be put as a state.
    if task.commands and all(name in task.instruction for name in task.named):
        states = [(command.object, _state(command)) for command in lasting(task.commands)]
        parts["object"] = task.commands[0].object
        parts["wanted"] = " and ".join(f"the {name} {state}" for name, state in states)
        parts["lacking"] = " and ".join(f"the {name} is not {state} yet" for name, state in states)
    for kind, frame in _FRAMES.items():
        if parts.keys() >= set(re.findall(r"{(\w+)}", frame)):
            yield f"act {kind}", frame.format(**parts)


def _state(command: TaskCommand) -> str:
    return _STATES.get(command.action) or f"{command.relation or 'in front of'} the {command.target}"


def _substitute(text: str, words: dict[str, str]) -> str:
    choices = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    return re.sub(rf"\b({choices})\b", lambda found: words[found[0]], text) if words else text
