"""The arguments of `ogam check`."""

from pathlib import Path
from typing import Any


def add_commands(command: Any) -> None:
    add = command("check", "check:check", "say whether requests are feasible in a scene, and what they mean")
    add("text", nargs="?", metavar="TEXT", help="one request")
    add("--file", type=Path, metavar="LINES", help="a text file with one request a line")
    add("--scene", required=True, help="a scene file, a BDDL file, a LIBERO suite, or `example`")
    add("--llm-url", metavar="URL", help="an OpenAI-compatible endpoint that parses and labels requests")
    add("--llm-model", metavar="NAME", help="its model")
    add("--llm-timeout", metavar="SECONDS", help="a later reply counts as a refusal (10)")
