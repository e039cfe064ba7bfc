"""`ogam check`: the request gate, without a robot."""

from argparse import Namespace
from typing import Any

from ogam.cli.output import Output
from ogam.errors import OgamError
from ogam.language.chat import Chat
from ogam.language.gate import Gate
from ogam.language.verdict import Verdict
from ogam.reading import naming, read_text
from ogam.sim.scenes import load_scene

_LARGEST_FILE = 5_000_000  # bytes


def check(arguments: Namespace) -> Output:
    requests = _requests(arguments)
    gate = Gate(load_scene(arguments.scene), _chat(arguments))
    rows = [_row(text, gate.check(text)) for text in requests]
    return Output({"requests": rows}, "\n".join(_describe(row, len(rows) > 1) for row in rows))


def _requests(arguments: Namespace) -> list[str]:
    if (arguments.text is None) == (arguments.file is None):
        raise OgamError("give either one request or --file")
    if arguments.file is None:
        if not arguments.text.strip():
            raise OgamError("the request is empty")
        return [arguments.text]
    with naming("request file", arguments.file):
        lines = read_text(arguments.file, _LARGEST_FILE).replace("\r", "\n").split("\n")
        if not (requests := [" ".join(line.split()) for line in lines if line.strip()]):
            raise OgamError("it holds no requests")
    return requests


def _chat(arguments: Namespace) -> Chat | None:
    given = {name: value for name, value in vars(arguments).items() if name.startswith("llm_") and value}
    if not given:
        return None
    from ogam.config import load_settings

    settings = load_settings("monitor", given)
    if settings.llm_url is None:
        raise OgamError("a language model needs --llm-url")
    return Chat(settings.llm_url, settings.llm_model, settings.llm_timeout)


def _row(text: str, verdict: Verdict) -> dict[str, Any]:
    return {
        "request": text,
        "verdict": verdict.verdict,
        "command": "; ".join(map(str, verdict.commands)) or None,
        "canonical": verdict.canonical,
        "reason": verdict.reason,
        "subgoals": [
            {"words": subgoal.words, "task": subgoal.task.instruction} for subgoal in verdict.subgoals
        ],
    }


def _describe(row: dict[str, Any], with_request: bool) -> str:
    lines = [f"{row['verdict']}: {row['reason']}"]
    lines += [f"{key}: {row[key]}" for key in ("command", "canonical") if row[key]]
    if len(row["subgoals"]) > 1:
        lines += [
            f"subgoal {number}: {subgoal['words']}" for number, subgoal in enumerate(row["subgoals"], 1)
        ]
    return "\n  ".join([repr(row["request"])] * with_request + lines)
