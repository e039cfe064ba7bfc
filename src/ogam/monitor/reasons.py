"""Why the monitor stopped the arm, in words."""

import numpy as np

from ogam.monitor.rule import Departure, Rule
from ogam.monitor.trace import MOTION_PREFIX

_SUBJECTS = {"x": "the hand", "y": "the hand", "z": "the hand", "opening": "the gripper"}
_DIRECTIONS = {
    "x": ("further back", "further forward"),
    "y": ("further to the robot's right", "further to the robot's left"),
    "z": ("lower", "higher"),
    "opening": ("more closed", "more open"),
}


def explain(departure: Departure, rule: Rule, named: tuple[str, ...], competitor: str) -> str:
    if departure.kind == "late" or departure.change is None:
        return "the task is not getting done: successes are further along by now"
    change = dict(zip(rule.groups[departure.group], departure.change.tolist(), strict=True))
    if departure.group == "attention":
        return _attention(change, named, competitor)
    column = max(change, key=lambda name: np.abs(change[name]))
    if departure.group == "objects":
        first, last = (f"the {named[0]}", f"the {named[-1]}") if named else ("the object", "its goal")
        anchor = "the gripper" if column.startswith("reach") else last
        return f"{first} is not where successes have it, relative to {anchor}"
    signal, is_above = column.removeprefix(MOTION_PREFIX), change[column] > 0
    if signal in _SUBJECTS:
        return f"{_SUBJECTS[signal]} is {_DIRECTIONS[signal][is_above]} than in successes at this stage"
    return (
        f"{signal.replace('_', ' ')} is {'higher' if is_above else 'lower'} than in successes at this stage"
    )


def _attention(change: dict[str, float], named: tuple[str, ...], competitor: str) -> str:
    places = {
        "named": " and ".join(f"the {name}" for name in named) or "the named objects",
        "competitor": f"the {competitor}" if competitor else "another object",
        "rest": "other objects",
        "gripper": "the gripper",
    }
    lost, gained = min(change, key=change.__getitem__), max(change, key=change.__getitem__)
    if change[gained] <= 0.25 * -change[lost]:
        return f"attention left {places[lost]}"
    if -change[lost] <= 0.25 * change[gained] or lost == "competitor":
        return f"attention is on {places[gained]} more than in successes at this stage"
    return f"attention left {places[lost]} for {places[gained]}"
