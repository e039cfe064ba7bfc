"""`ogam campaign`."""

import sys
from argparse import Namespace
from contextlib import closing
from pathlib import Path

from ogam.campaign.cases import Suite, read_suite
from ogam.campaign.folder import Folder
from ogam.campaign.pools import LocalPool, Pool, RayPool
from ogam.campaign.results import Results, gather
from ogam.campaign.runner import Campaign, load_workers, run_missing
from ogam.campaign.starts import is_simulated
from ogam.cli.arguments.testing import SUITE_KINDS
from ogam.cli.output import Output
from ogam.config import load_settings, parse_assignments
from ogam.errors import OgamError, unknown
from ogam.report import campaign as report
from ogam.report.sections import comparison, describe, sections
from ogam.settings import Settings


def campaign(arguments: Namespace) -> Output:
    suite = read_suite(arguments.suite)
    if suite.kind not in SUITE_KINDS:
        raise unknown("kind of suite", suite.kind, SUITE_KINDS)
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    plan = Campaign(suite, _settings(arguments, suite), not arguments.no_gate, seeds)
    other = Results.load(arguments.compare) if arguments.compare else None
    if other and {row["key"] for row in other.rows}.isdisjoint(trial.key for trial in plan.trials()):
        raise OgamError(
            f"{arguments.compare} has no trial in common with this run; compare runs of one suite"
        )
    folder = Folder(arguments.output or Path(f"{arguments.suite.stem}-campaign"))
    page = folder.path / "report.html"
    with folder.locked():
        folder.check(plan.facts())  # before the policy takes its time to load
        with closing(_pool(arguments)) as pool:
            loaded = load_workers(plan, pool)
            folder.begin(plan.facts() | loaded)
            ran, failures = run_missing(plan, folder, pool)
        results = gather(plan, folder)
        results.save(folder.path)
        tables = [*sections(results), *([comparison(results, other)] if other else [])]
        report.save_page(page, results, tables)
    if failures:
        print(*failures[1:], sep="\n", end="\n" * (len(failures) > 1), file=sys.stderr)
        raise OgamError(
            f"{failures[0]}. {len(results.rows)} of {results.planned} trials are in {page};"
            " the same command tries the others again"
        )
    data = {"trials": len(results.rows), "ran": ran, "folder": str(folder.path), "page": str(page)}
    text = f"{describe(results)}; {ran} run now.\n\n{report.as_text(tables)}\n\nWrote {page}"
    return Output(data | {"sections": report.as_json(tables)}, text)


def _settings(arguments: Namespace, suite: Suite) -> Settings:
    options = {name: getattr(arguments, name) for name in ("policy", "checkpoint", "profile", "config")}
    overrides = {"scene": suite.scene} | parse_assignments(arguments.set)
    overrides |= {name: value for name, value in options.items() if value}
    if arguments.no_monitor:
        overrides["mode"] = "observe"
    if not is_simulated(overrides["scene"]):
        raise OgamError(
            f"a campaign runs in a LIBERO suite, which {overrides['scene']} is not;"
            " name one with the same objects, as in --set scene:=libero_goal"
        )
    if overrides["scene"].lower() != "libero_goal":
        overrides.setdefault("layout", "stock")
    return load_settings("libero", overrides)


def _pool(arguments: Namespace) -> Pool:
    if arguments.ray:
        return RayPool(arguments.ray, arguments.workers, arguments.gpus)
    if arguments.gpus:
        raise OgamError("--gpus goes with --ray; local workers share the parameter `device`")
    return LocalPool(arguments.workers)
