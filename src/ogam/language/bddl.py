"""BDDL files, read without LIBERO, whose own reader needs the simulator and evaluates text as code."""

import re
from pathlib import Path
from typing import Any

from ogam.errors import OgamError
from ogam.language.scene_file import LARGEST_FILE, MOST_OBJECTS
from ogam.reading import naming, read_text

_DEEPEST = 12
_ARGUMENTS = {"on": 2, "in": 2, "open": 1, "close": 1, "turnon": 1, "turnoff": 1}


def read_bddl(path: Path) -> dict[str, Any]:
    """The problem's name, objects, fixtures, regions, start and goal, under the keys that LIBERO uses."""
    with naming("BDDL file", path):
        tree = _nest(read_text(path, LARGEST_FILE))
        try:
            ((define, *groups),) = tree
            sections = {key: values for key, *values in groups}
            if define != "define" or not {"problem", ":goal"} <= set(sections):
                raise ValueError
            (goal,) = sections[":goal"]
            parsed = {
                "problem_name": sections["problem"][0],
                "objects": _instances(sections.get(":objects", [])),
                "fixtures": _instances(sections.get(":fixtures", [])),
                "regions": dict(map(_region, sections.get(":regions", []))),
                "obj_of_interest": sections.get(":obj_of_interest", []),
                "initial_state": _predicates(sections.get(":init", [])),
                "goal_state": _predicates(goal[1:] if goal[0] == "and" else [goal]),
            }
        except (ValueError, TypeError, LookupError):
            raise OgamError("expected (define (problem ...) ...) with objects, regions and a goal") from None
        count = sum(len(names) for key in ("objects", "fixtures") for names in parsed[key].values())
        if count > MOST_OBJECTS:
            raise OgamError(f"{count} objects, but at most {MOST_OBJECTS} are allowed")
        return parsed


def _nest(text: str) -> list[Any]:
    stack: list[list[Any]] = [[]]
    for token in re.findall(r"[()]|[^\s()]+", re.sub(r";[^\r\n]*", "", text.lower())):
        if token == "(":
            if len(stack) > _DEEPEST:
                raise OgamError(f"nests deeper than {_DEEPEST} levels")
            stack.append([])
        elif token != ")":
            stack[-1].append(token)
        elif len(stack) == 1:
            raise OgamError("a bracket is closed that was never opened")
        else:
            closed = stack.pop()
            stack[-1].append(closed)
    if len(stack) > 1:
        raise OgamError("a bracket is never closed")
    return stack[0]


def _instances(words: list[str]) -> dict[str, list[str]]:
    """From `a b - kind c - other`."""
    kinds: dict[str, list[str]] = {}
    *groups, rest = re.split(r" - (\S+)", " ".join(words))
    if rest:
        raise OgamError(f"{rest.strip()} has no kind")
    for names, kind in zip(groups[::2], groups[1::2], strict=True):
        kinds.setdefault(kind, []).extend(names.split())
    return kinds


def _region(group: list[Any]) -> tuple[str, dict[str, Any]]:
    name, *entries = group
    fields = {key: value for key, value, *_ in entries}
    ranges = [[float(x0), float(y0), float(x1), float(y1)] for x0, y0, x1, y1 in fields.get(":ranges", [])]
    yaws = fields.get(":yaw_rotation", [])  # left as text, and only compared
    return "_".join([fields[":target"], name]), {"target": fields[":target"], "ranges": ranges, "yaws": yaws}


def _predicates(groups: list[Any]) -> list[list[str]]:
    for group in groups:
        plain = isinstance(group, list) and all(isinstance(term, str) for term in group)
        if not plain or len(group) != 1 + _ARGUMENTS.get(group[0], max(1, len(group) - 1)):
            raise OgamError(f"expected a predicate such as (on bowl_1 plate_1), not {str(group)[:60]}")
    return groups
