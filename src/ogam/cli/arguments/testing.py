"""The commands that check requests and test a policy."""

from pathlib import Path
from typing import Any

from ogam.cli.arguments.numbers import gpu_share, whole

SUITE_KINDS = ("pairwise", "paraphrase", "conflict", "repair", "long-horizon")


def add_commands(command: Any) -> None:
    add = command("check", "check:check", "say whether requests are feasible in a scene, and what they mean")
    add("text", nargs="?", metavar="TEXT", help="one request")
    add("--file", type=Path, metavar="LINES", help="a text file with one request a line")
    add("--scene", required=True, help="a scene file, a BDDL file, a LIBERO suite, or `example`")
    add("--llm-url", metavar="URL", help="an OpenAI-compatible endpoint that parses and labels requests")
    add("--llm-model", metavar="NAME", help="its model")
    add("--llm-timeout", metavar="SECONDS", help="a later reply counts as a refusal (10)")

    add = command("suite", "suite:suite", "write test cases for a scene, as a CSV file to review")
    add("kind", type=str.lower, choices=SUITE_KINDS)
    add("--scene", default="libero_goal", help="a LIBERO suite, a BDDL file or a scene file (%(default)s)")
    add("--output", type=Path, metavar="SUITE", help="a new file; without it, the suite is printed")
    add("--positions", action="store_true", help="pairwise: the object's position is a further factor")
    add("--orientations", action="store_true", help="pairwise: so is its orientation")
    add("--from", dest="source", type=Path, metavar="CSV", help="paraphrase: read LIBERO-Para's file")
    add("--states", type=whole(1, 50), default=2, metavar="N", help="repair: solved states of each task (2)")
    add("--sample", type=whole(1, 10**6), metavar="N", help="keep N cases, spread evenly over the groups")
    add("--seed", type=whole(0, 10**9), default=0, help="for the sample, the conflicts and the first state")

    add = command("campaign", "campaign:campaign", "run a suite in LIBERO, or resume it, and write a report")
    add("suite", type=Path, metavar="SUITE", help="from `ogam suite`")
    add("--output", type=Path, metavar="DIR", help="results, bags and report (the suite's name + -campaign)")
    add("--policy", help="as the parameter `policy` (mini)")
    add("--checkpoint", help="its weights")
    add("--profile", help="for the monitor; the bundled policy has its own")
    add("--no-gate", action="store_true", help="give every request to the policy")
    add("--no-monitor", action="store_true", help="stop nothing early, as calibration needs")
    add("--config", help="a config file")
    add("--set", action="append", default=[], metavar="name:=value", help="see docs/parameters.md")
    add("--seeds", type=whole(1, 10**6), default=1, metavar="N", help="start states for each case (1)")
    add("--first-seed", type=whole(0, 10**9), default=0, metavar="SEED", help="the first of them (0)")
    add("--compare", type=Path, metavar="DIR", help="test against another campaign of this suite")
    add("--workers", type=whole(1, 4096), metavar="N", help="trials at a time (one for each core)")
    add("--ray", metavar="ADDRESS", help="run on Ray: HOST:PORT, `auto`, or `local` to start one here")
    add("--gpus", type=gpu_share, default=0.0, help="on Ray: GPUs for each worker, such as 1 or 0.5 (0)")
