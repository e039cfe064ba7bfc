"""`ogam label`, `calibrate` and `replay`. None needs ROS."""

import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ogam.cli.output import Output
from ogam.config import load_settings
from ogam.errors import OgamError
from ogam.monitor import calibration, streaming
from ogam.monitor.profile import Profile
from ogam.monitor.rule import configured_rule
from ogam.recording.problems import Problem, count_by_kind
from ogam.recording.sources import (
    Episodes,
    is_episode_file,
    label_episode,
    load_episodes,
    nothing_usable,
    stream_episodes,
)
from ogam.settings import Calibration, Settings

_LOW_SCENE_SHARE = 0.2


def label(arguments: Namespace) -> Output:
    if arguments.episode is None:
        episodes = load_episodes([arguments.source])
        rows = [
            {"episode": t.id, "outcome": t.outcome, "duration": t.duration, "instruction": t.instruction}
            for t in episodes.traces
        ]
        lines = [f"{t.id}  {t.outcome:<10} {t.duration:6.1f} s  {t.instruction!r}" for t in episodes.traces]
        return Output({"episodes": rows, **report_problems(episodes.problems)}, "\n".join(lines))
    if arguments.outcome is None:
        raise OgamError("give the outcome too: success, failure, reference or unlabelled")
    episode = label_episode(arguments.source, arguments.episode, arguments.outcome, arguments.at)
    return Output({"episode": episode, "outcome": arguments.outcome}, f"{episode}: {arguments.outcome}")


def calibrate(arguments: Namespace) -> Output:
    settings = calibration_settings(arguments)
    check_output(arguments.output, arguments.sources)
    episodes = load_episodes(arguments.sources).labelled()
    problems = report_problems(episodes.problems)
    successes = [trace for trace in episodes.traces if trace.succeeded]
    with naming_what_was_left_out(episodes):
        profile = calibration.calibrate(
            successes, configured_rule(arguments.rule, successes, settings), arguments.split
        )
    profile.save(arguments.output)

    count = sum(trace.outcome == "success" for trace in successes)
    warnings = [
        f"{task.instruction!r} has only {task.successes} successes"
        for task in profile.tasks
        if task.successes < 5
    ]
    shares = [t.select(["scene_share"]).mean() for t in successes if "scene_share" in t.columns]
    if shares and np.mean(shares) < _LOW_SCENE_SHARE:
        warnings.append(f"the scene camera gets only {np.mean(shares):.0%} of the policy's attention")
    for warning in warnings:
        print(f"warning: {warning}", file=sys.stderr)
    data = {
        "q": profile.q,
        "successes": count,
        "scores": len(profile.scores),
        "tasks": len(profile.tasks),
        "rule": profile.rule.name,
        "alpha": profile.rule.alpha,
        "groups": list(profile.rule.groups),
        "warnings": warnings,
    }
    text = (
        f"{arguments.output}: {profile.rule.name} rule on {' and '.join(profile.rule.groups)},"
        f" q = {profile.q:.6f} at alpha {profile.rule.alpha:g} ({profile.calibration}),"
        f" from {count} successes of {len(profile.tasks)} tasks"
    )
    return Output(data | problems, text)


def replay(arguments: Namespace) -> Output:
    profile = Profile.load(arguments.profile)
    rows, lines, problems = [], [], []
    for item in stream_episodes(arguments.sources):
        if isinstance(item, Problem):
            problems.append(item)
            continue
        trace = item.trace
        stop_time, reason = streaming.replay(profile, trace)
        rows.append({"episode": trace.id, "stop_time": stop_time, "reason": reason, "outcome": trace.outcome})
        verdict = "no stop" if stop_time is None else f"stop at {stop_time:.2f} s"
        lines.append(f"{trace.id}  {trace.outcome:<10} {verdict}{': ' * bool(reason)}{reason}")
    if not rows:
        raise nothing_usable(arguments.sources, problems)
    return Output({"episodes": rows, **report_problems(problems)}, "\n".join(lines))


def calibration_settings(arguments: Namespace, defaults: dict[str, Any] | None = None) -> Settings:
    """Options on the command line win over --config, which replaces `defaults`."""
    given = {
        name: value for name in Calibration.model_fields if (value := getattr(arguments, name)) is not None
    }
    return load_settings(
        "replay", ({"config": arguments.config} if arguments.config else defaults or {}) | given
    )


def check_output(output: Path, inputs: Sequence[Path]) -> None:
    if output.resolve() in [path.resolve() for path in inputs] or is_episode_file(output):
        raise OgamError(f"the output {output} would overwrite an input or a recording")


def report_problems(problems: Sequence[Problem]) -> dict[str, Any]:
    """Name and count on stderr all that was not used, and return it for the JSON."""
    for problem in problems:
        print(problem, file=sys.stderr)
    if problems:
        print(f"not used: {count_by_kind(problems)}", file=sys.stderr)
    return {"problems": [problem._asdict() for problem in problems]}


@contextmanager
def naming_what_was_left_out(episodes: Episodes) -> Iterator[None]:
    """Too few successes is often the result of what was set aside, so an error says that too."""
    try:
        yield
    except OgamError as error:
        if not episodes.problems:
            raise
        copies = any(problem.kind == "duplicate" for problem in episodes.problems)
        note = "; copies of a success add no spread" if copies else ""
        raise OgamError(f"{error} (not used: {count_by_kind(episodes.problems)}{note})") from None
