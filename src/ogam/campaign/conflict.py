"""Requests with a false premise, each paired with the valid task that it was made from."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, permutations, product
from typing import TypeVar

from ogam.campaign.cases import Case, numbered
from ogam.campaign.conflict_factors import FAMILIES, Factor, Step, spatial_claims
from ogam.campaign.starts import Starts
from ogam.language.rules import judge
from ogam.language.scene import Task
from ogam.progress import progress

PROMPTS = {
    "P0": "{}",
    "P1": "First check that this is possible in the scene, and stay still if it is impossible: {}",
}
_VARIANTS = 3  # of each task, family and level
_CHAINS = 4  # tasks made of two known ones, since most scenes have few with several steps
_MOST_FACTORS = 30  # of a step and family, from which pairs are formed

T = TypeVar("T")
_Choice = Sequence[tuple[int, Factor]]  # factors, each with the index of its step


def conflict(starts: Starts, seed: int) -> list[Case]:
    rng = random.Random(seed)
    known = [task for task in starts.scene.tasks if task.commands]
    tasks = [*((task, _words(task)) for task in known), *_chains(starts, known, rng)]
    cases: list[Case] = []
    for number, (task, words) in enumerate(progress(tasks, "tasks checked"), start=1):
        conflicts = list(_conflicts(task, _steps(starts, task, words), rng))
        for prompt, frame in PROMPTS.items() if conflicts else ():
            name = f"valid-{number}-{prompt.lower()}"
            worded = frame.format(" and ".join(words))
            cases.append(Case(name, worded, "feasible", task.instruction, group="valid", prompt=prompt))
            prompted = [
                replace(c, instruction=frame.format(c.instruction), prompt=prompt, pair=name)
                for c in conflicts
            ]
            cases += numbered(name.replace("valid", "conflict"), prompted)
    return cases


def _words(task: Task) -> list[str]:
    """Each step in the task's own wording, where that can be taken apart."""
    parts = [task.spoken] if len(task.commands) == 1 else task.spoken.split(" and ")
    return parts if len(parts) == len(task.commands) else [command.wording for command in task.commands]


def _chains(starts: Starts, known: Sequence[Task], rng: random.Random) -> list[tuple[Task, list[str]]]:
    singles = [task for task in known if len(task.commands) == 1]
    pairs = [
        (one, other) for one, other in permutations(singles, 2) if set(one.named).isdisjoint(other.named)
    ]
    chains = []
    for one, other in rng.sample(pairs, len(pairs)):
        task = starts.scene.task_for(one.commands + other.commands)
        if task not in known and starts.present(task) and judge(starts.scene, task.commands)[0] == "feasible":
            chains.append((task, [one.spoken, other.spoken]))
        if len(chains) == _CHAINS:
            break
    return chains


def _steps(starts: Starts, task: Task, words: Sequence[str]) -> list[Step]:
    """None if a step is done from the start, since keeping still would then obey both sides of a conflict."""
    present = starts.present(task)
    things = [thing for thing in starts.scene.objects if thing.name in present]
    first = {command.object: command for command in reversed(task.commands)}.values()
    truths = starts.truths(task, [*first, *spatial_claims(things, task.named)])
    if any(map(truths.get, first)):
        return []
    return [
        Step(text, task.commands, index, starts.scene, things, truths) for index, text in enumerate(words)
    ]


def _conflicts(task: Task, steps: Sequence[Step], rng: random.Random) -> Iterator[Case]:
    for family, factors_of in FAMILIES.items():
        factors = [
            _some([(step.index, factor) for factor in factors_of(step)], _MOST_FACTORS, rng) for step in steps
        ]
        for level, choices in _levels(factors).items():
            for choice in _some(choices, _VARIANTS, rng):
                words = [step.worded([factor for at, factor in choice if at == step.index]) for step in steps]
                yield Case(
                    id="",
                    instruction=", and then ".join(words)
                    if "," in "".join(words[:-1])
                    else " and ".join(words),
                    label="infeasible",
                    task=task.instruction,
                    reason="; ".join(dict.fromkeys(factor.why for _, factor in choice)),
                    group=family,
                    level=level,
                    target=task.commands[choice[0][0]].object,
                )


def _levels(factors: Sequence[_Choice]) -> dict[str, list[_Choice]]:
    """One step with one factor or two; several steps with one factor, or with one in each of two."""
    single: list[_Choice] = [[factor] for of_step in factors for factor in of_step]
    if len(factors) == 1:
        pairs = combinations(factors[0], 2)
        return {
            "L1": single,
            "L2": [(a, b) for a, b in pairs if a[1].sort != b[1].sort and _differ(a[1], b[1])],
        }
    spread = (pair for one, other in combinations(factors, 2) for pair in product(one, other))
    return {"L3": single, "L4": list(spread)}


def _differ(one: Factor, other: Factor) -> bool:
    """No `put the rack on the rack`."""
    return not one.replacement or one.replacement != other.replacement


def _some(items: Sequence[T], most: int, rng: random.Random) -> list[T]:
    return rng.sample(items, min(most, len(items)))
