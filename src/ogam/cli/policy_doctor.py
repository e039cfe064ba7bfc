"""`ogam doctor --policy`: checks a policy without ROS or a robot."""

import json
import time
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from ogam.cli.output import Output
from ogam.config import load_settings, parse_assignments
from ogam.errors import OgamError
from ogam.policy import checks
from ogam.policy.interface import Policy, decide
from ogam.policy.registry import is_served, load_unmirrored
from ogam.policy.remote.local import read_until, start_server, stop_server
from ogam.policy.vla.catalogue import VLAS
from ogam.settings import Settings

if TYPE_CHECKING:
    from ogam.policy.vla.base import Vla

Finding = dict[str, Any]
_REPORT = '{"checks": '


def doctor(arguments: Namespace) -> Output:
    settings = load_settings("monitor", parse_assignments(arguments.assignments))
    try:
        elsewhere = settings.policy_python and not is_served(settings)
        findings = _in_own_environment(settings) if elsewhere else _examine(settings)
    except OgamError as error:
        findings = [{"check": "loading", "ok": False, "detail": str(error)}]
    lines = [f"{'ok  ' if f['ok'] else 'FIX '} {f['check']}: {f['detail']}" for f in findings]
    return Output({"checks": findings, "ok": all(f["ok"] for f in findings)}, "\n".join(lines))


def _in_own_environment(settings: Settings) -> list[Finding]:
    process = start_server(settings, "--check", "--json")
    try:
        return json.loads(_REPORT + read_until(process, _REPORT))["checks"]
    finally:
        stop_server(process)


def _examine(settings: Settings) -> list[Finding]:
    policy = load_unmirrored(settings)
    info = policy.info
    tests: dict[str, Callable[[], str]] = {
        "loading": lambda: f"{info.name}, weights {info.digest[:12]}, {info.actions} actions",
        "image": partial(checks.sees_the_image, policy),
        "attention": partial(checks.gives_a_map, policy),
    }
    if settings.policy in VLAS:
        vla = cast("Vla", policy)
        tests |= {
            "actions": partial(checks.actions_are_unchanged, vla),
            "reference": partial(checks.map_equals_reference, vla),
            "geometry": partial(checks.marker_lands, vla, mirror=False),
            "mirrored geometry": partial(checks.marker_lands, vla, mirror=True),
        }
    tests["latency"] = partial(_latency, policy)
    return [_attempt(name, test) for name, test in tests.items()]


def _attempt(name: str, test: Callable[[], str]) -> Finding:
    try:
        return {"check": name, "ok": True, "detail": test()}
    except Exception as error:  # such as out of memory, in the full backward pass
        cause = str(error) if isinstance(error, OgamError) else f"{type(error).__name__}: {error}"
        return {"check": name, "ok": False, "detail": cause}


def _latency(policy: Policy) -> str:
    policy.reset(0)
    observation, times = checks.sample(), [time.monotonic()]
    decide(policy, observation, lambda _: times.append(time.monotonic()))
    return f"actions after {times[1] - times[0]:.3f} s, the rest after {time.monotonic() - times[0]:.3f} s"
