"""What a request asks for, in a scene's own names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ogam.errors import OgamError

_WORDINGS = {
    "move": "put the {object} {relation} the {target}",
    "push": "push the {object} to the front of the {target}",
    "put_back": "put the {object} back",
    "open": "open the {object}",
    "close": "close the {object}",
    "turn_on": "turn on the {object}",
    "turn_off": "turn off the {object}",
}
ACTIONS = tuple(_WORDINGS)
_SYNTAX = re.compile(r"(\w+)\(([^,()]+)(?:,([^,()]+))?(?:,\s*(in|on)\s*)?\)")


@dataclass(frozen=True)
class TaskCommand:
    """One step. `move` and `push` have a `target`; `relation`, `in` or `on`, belongs to `move`."""

    action: str
    object: str
    target: str = ""
    relation: str = ""

    @classmethod
    def parse(cls, text: str) -> "TaskCommand":
        """From `open(top_drawer)`, `move(bowl, plate)` or `move(cream_cheese, bowl, in)`."""
        found = _SYNTAX.fullmatch(text.strip().lower())
        if not found or found[1] not in ACTIONS or bool(found[3]) != (found[1] in ("move", "push")):
            raise OgamError(f"{text!r} is not a command such as move(bowl, plate) or open(top_drawer)")
        subject, target = (name.strip().replace("_", " ") for name in (found[2], found[3] or ""))
        return cls(found[1], subject, target, (found[4] or "on") if found[1] == "move" else "")

    @classmethod
    def from_wording(cls, wording: str) -> "TaskCommand | None":
        """The inverse of `wording`."""
        slots = {"object": "(?P<object>.+?)", "target": "(?P<target>.+)", "relation": "(?P<relation>in|on)"}
        for action, template in _WORDINGS.items():
            if found := re.fullmatch(template.format(**slots), wording):
                return cls(action, **found.groupdict())
        return None

    @property
    def named(self) -> tuple[str, ...]:
        return (self.object, self.target) if self.target else (self.object,)

    @property
    def aspect(self) -> str:
        """What it changes about its object. A later command with the same aspect undoes it."""
        return {"open": "door", "close": "door", "turn_on": "power", "turn_off": "power"}.get(
            self.action, "place"
        )

    @property
    def wording(self) -> str:
        return _WORDINGS[self.action].format(**vars(self))

    def __str__(self) -> str:
        terms = [name.replace(" ", "_") for name in self.named] + ["in"] * (self.relation == "in")
        return f"{self.action}({', '.join(terms)})"


def named_by(commands: Sequence[TaskCommand]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for command in commands for name in command.named))


def lasting(commands: Sequence[TaskCommand]) -> tuple[TaskCommand, ...]:
    """Those whose effect no later one undoes."""
    last = {(command.object, command.aspect): command for command in commands}
    return tuple(last.values())
