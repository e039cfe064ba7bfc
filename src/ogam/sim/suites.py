"""LIBERO's task suites, read from their BDDL files."""

import logging
import os
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ogam.errors import OgamError, unknown
from ogam.language.bddl import read_bddl
from ogam.language.catalogue import describe
from ogam.language.scene import TABLE, Scene, SceneObject, Task
from ogam.sim.goals import goal_commands, owner

_EVERYDAY_NAMES = {
    "akita_black_bowl": "bowl",
    "flat_stove": "stove",
    "white_cabinet": "cabinet",
    "wine_rack": "rack",
    "wooden_cabinet": "cabinet",
}
_DRAWER_REGION = re.compile(r"(.*cabinet_\d+)_(top|middle|bottom)_region")


@dataclass(frozen=True)
class BddlProblem:
    """One BDDL file. `bodies` maps each MuJoCo body that starts an object to the object's name,
    and `terms` each object's name to BDDL's.
    """

    task: Task
    path: Path
    parsed: dict[str, Any]
    bodies: dict[str, str]
    terms: dict[str, str]

    @property
    def goal(self) -> list[list[str]]:
        return list(self.parsed["goal_state"])

    def shares_scene_with(self, other: "BddlProblem") -> bool:
        keys = ("problem_name", "fixtures", "objects", "regions", "initial_state")
        return all(self.parsed[key] == other.parsed[key] for key in keys)

    def stock_states(self) -> np.ndarray:
        """The benchmark's own start states, one flattened MuJoCo state a row."""
        folder = self.path.parents[2] / "init_files" / self.path.parent.name
        path = folder / f"{self.path.stem}.pruned_init.npz"
        if not path.is_file():
            raise OgamError(f"LIBERO ships no start states for {self.task.instruction!r}")
        with np.load(path) as archive:
            return np.asarray(archive[archive.files[0]])


@cache
def import_libero() -> Any:
    """Import LIBERO's environments headless, without robosuite's set-up advice on stderr."""
    os.environ.setdefault("MUJOCO_GL", "egl")
    # Triton comes with PyPI's torch, and its LLVM crashes the process if Mesa's was loaded first.
    with suppress(ImportError):
        import triton  # noqa: F401
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings():  # it turns on every library's deprecation warnings
            import libero.libero.envs.env_wrapper as wrapper
    finally:
        logging.disable(logging.NOTSET)
    return wrapper


@cache
def load_problems(suite: str) -> dict[str, BddlProblem]:
    """The problems of a suite such as `libero_goal`, by canonical instruction."""
    from libero.libero import get_libero_path

    folders = {path.name: path for path in Path(get_libero_path("bddl_files")).iterdir()}
    if suite not in folders:
        raise unknown("LIBERO suite", suite, sorted(folders))
    problems = read_problems(sorted(folders[suite].glob("*.bddl")))
    return {problem.task.instruction: problem for problem in problems}


def read_problems(paths: Iterable[Path]) -> list[BddlProblem]:
    parsed = {path: read_bddl(path) for path in paths}
    goal_terms = {term for bddl in parsed.values() for goal in bddl["goal_state"] for term in goal}
    return [_problem(path, bddl, goal_terms) for path, bddl in parsed.items()]


@cache
def suite_scene(suite: str) -> Scene:
    return scene_of(suite, load_problems(suite).values())


def scene_of(name: str, problems: Collection[BddlProblem]) -> Scene:
    """The objects of all the problems, with only those facts about their start on which all agree."""
    objects: dict[str, SceneObject] = {}
    for problem in problems:
        for thing in _objects(problem):
            first = objects.setdefault(thing.name, thing)
            objects[thing.name] = replace(
                first,
                attributes=tuple(word for word in first.attributes if word in thing.attributes),
                state=tuple(word for word in first.state if word in thing.state),
                place=first.place if first.place == thing.place else (),
                position=first.position if first.position == thing.position else (),
            )
    return Scene(name, tuple(problem.task for problem in problems), tuple(objects.values()))


def _objects(problem: BddlProblem) -> Iterator[SceneObject]:
    parsed, names = problem.parsed, {term: name for name, term in problem.terms.items()}
    kinds = {term: kind for kind, terms in (parsed["objects"] | parsed["fixtures"]).items() for term in terms}
    for term, name in names.items():
        if term not in kinds:
            thing = replace(describe("drawer", is_fixture=True), part_of=names[term.rsplit("_", 2)[0]])
        else:
            thing = describe(kinds[term], is_fixture=kinds[term] in parsed["fixtures"])
        start = {fact[0]: fact[-1] for fact in parsed["initial_state"] if fact[1] == term}
        state = ["open" if "open" in start else "closed"] * ("open" in thing.affords)
        state += ["on" if "turnon" in start else "off"] * ("turn_on" in thing.affords)
        thing = replace(thing, name=name, state=tuple(state))
        relation = "in" if "in" in start else "on"
        if support := owner(start.get(relation, ""), parsed, names):
            thing = replace(thing, place=(relation, support))
        elif ranges := parsed["regions"].get(start.get(relation), {}).get("ranges"):
            x0, y0, x1, y1 = ranges[0]  # the camera looks along -x, with y to its right
            thing = replace(thing, place=("on", TABLE), position=((y0 + y1) / 2, -(x0 + x1) / 2))
        yield thing


def _problem(path: Path, parsed: dict[str, Any], goal_terms: set[str]) -> BddlProblem:
    names = _object_names(parsed)
    bodies = {f"{instance}_main": name for instance, name in names.items()}
    # A drawer is an object of its own once some task in the suite is about it.
    for term in sorted(goal_terms):
        if (drawer := _DRAWER_REGION.fullmatch(term)) and drawer[1] in names:
            names[term] = bodies[f"{drawer[1]}_cabinet_{drawer[2]}"] = f"{drawer[2]} drawer"

    instruction = path.stem.replace("_", " ")
    named = [owner(term, parsed, names) for _, *terms in parsed["goal_state"] for term in terms]
    # A goal region on the table, such as the front of the stove, hides the object that defines it.
    named += [name for name in names.values() if f" {name} " in f" {instruction} "]
    commands = goal_commands(instruction, parsed, names)
    task = Task(instruction, tuple(dict.fromkeys(filter(None, named))), commands)
    return BddlProblem(task, path, parsed, bodies, {name: term for term, name in names.items()})


def _object_names(parsed: dict[str, Any]) -> dict[str, str]:
    kinds = {
        instance: _EVERYDAY_NAMES.get(kind, kind.replace("_", " "))
        for kind, instances in (parsed["objects"] | parsed["fixtures"]).items()
        for instance in instances
        if not kind.endswith(("table", "floor"))
    }
    total, seen = Counter(kinds.values()), Counter[str]()
    names = {}
    for instance, kind in kinds.items():
        seen[kind] += 1
        names[instance] = kind if total[kind] == 1 else f"{kind} {seen[kind]}"
    return names
