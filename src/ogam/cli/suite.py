"""`ogam suite`."""

from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ogam.campaign.cases import MOST_CASES, Case, Suite
from ogam.campaign.conflict import conflict
from ogam.campaign.long_horizon import long_horizon
from ogam.campaign.pairwise import pairwise
from ogam.campaign.paraphrase import paraphrase, published
from ogam.campaign.repair import repair
from ogam.campaign.starts import Starts, is_simulated, load_starts
from ogam.cli.output import Output
from ogam.errors import OgamError
from ogam.files import write_atomically
from ogam.language.scene import Scene

_Generated = tuple[list[Case], dict[str, Any]]  # and further keys for the JSON


def _pairwise(starts: Starts, arguments: Namespace) -> _Generated:
    cases, candidates = pairwise(starts.scene, starts.stages(), arguments.positions, arguments.orientations)
    return cases, {"candidates": candidates}


def _paraphrase(starts: Starts, arguments: Namespace) -> _Generated:
    return (published(starts.scene, arguments.source) if arguments.source else paraphrase(starts.scene)), {}


def _conflict(starts: Starts, arguments: Namespace) -> _Generated:
    return conflict(starts, arguments.seed), {}


def _repair(starts: Starts, arguments: Namespace) -> _Generated:
    if not is_simulated(arguments.scene):
        raise OgamError("repair fixtures are simulator states, so --scene must be a LIBERO suite")
    cases, tried = repair(starts.scene, range(arguments.seed, arguments.seed + arguments.states))
    return cases, {"candidates": tried}


_GENERATORS: dict[str, Callable[[Starts, Namespace], _Generated]] = {
    "pairwise": _pairwise,
    "paraphrase": _paraphrase,
    "conflict": _conflict,
    "repair": _repair,
    "long-horizon": lambda starts, _: (long_horizon(starts.scene), {}),
}


def suite(arguments: Namespace) -> Output:
    kind, scene = arguments.kind, arguments.scene
    if (arguments.positions or arguments.orientations) and kind != "pairwise":
        raise OgamError("--positions and --orientations go with pairwise")
    if arguments.source and kind != "paraphrase":
        raise OgamError("--from goes with paraphrase")
    starts = load_starts(scene)
    cases, data = _GENERATORS[kind](starts, arguments)
    if not cases:
        raise OgamError(f"{scene} gives no {kind} case; it needs tasks with commands, and affordances")
    made = Suite(kind, scene, tuple(cases))
    if arguments.sample:
        made = made.sample(arguments.sample, arguments.seed)
    if len(made.cases) > MOST_CASES:
        raise OgamError(f"{len(made.cases)} cases are more than the {MOST_CASES} of one suite; use --sample")
    data["cases"] = [_as_json(starts.scene, kind, case) for case in made.cases]
    if not arguments.output:
        return Output(data, made.as_csv().rstrip("\n"))
    _save(made, arguments.output)
    labels = ", ".join(f"{n} {label}" for label, n in Counter(case.label for case in made.cases).items())
    text = f"Wrote {len(made.cases)} cases to {arguments.output}: {labels}. Review their labels."
    return Output(data | {"suite": str(arguments.output)}, text)


def _save(made: Suite, path: Path) -> None:
    content = made.as_csv().encode("utf-8-sig")  # the mark tells spreadsheets the encoding
    if path.exists() and not (path.is_file() and path.read_bytes() == content):
        raise OgamError(f"{path} exists and may hold someone's labels; remove it, or give another --output")
    write_atomically(path, content)


def _as_json(scene: Scene, kind: str, case: Case) -> dict[str, Any]:
    cells = {name: value for name, value in asdict(case).items() if value}
    if kind != "pairwise":
        return cells
    task = scene.task(case.task)
    return cells | {
        "template": case.group,
        "objects": task.commands[0].named,
        "canonical": task.commands in scene.by_commands,
    }
