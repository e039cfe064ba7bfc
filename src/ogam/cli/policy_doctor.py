"""`ogam doctor --policy`: checks a policy without ROS or a robot."""

import json
import time
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, cast

from ogam.cli.output import Output, of_findings
from ogam.config import load_settings, parse_assignments
from ogam.errors import OgamError
from ogam.findings import Finding, attempt
from ogam.policy import checks
from ogam.policy.interface import Policy, decide
from ogam.policy.registry import is_served, load_unmirrored
from ogam.policy.remote.local import read_until, start_server, stop_server
from ogam.policy.vla.catalogue import VLAS
from ogam.settings import Settings

if TYPE_CHECKING:
    from ogam.policy.vla.base import Vla

_REPORT = '{"checks": '


def doctor(arguments: Namespace) -> Output:
    settings = load_settings("monitor", parse_assignments(arguments.assignments))
    try:
        elsewhere = settings.policy_python and not is_served(settings)
        findings = _in_own_environment(settings) if elsewhere else _examine(settings)
    except OgamError as error:
        findings = [Finding("loading", False, str(error))]
    return of_findings(findings)


def _in_own_environment(settings: Settings) -> list[Finding]:
    process = start_server(settings, "--check", "--json")
    try:
        return [Finding(**check) for check in json.loads(_REPORT + read_until(process, _REPORT))["checks"]]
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
    return [attempt(name, test) for name, test in tests.items()]


def _latency(policy: Policy) -> str:
    policy.reset(0)
    observation, times = checks.sample(), [time.monotonic()]
    decide(policy, observation, lambda _: times.append(time.monotonic()))
    return f"actions after {times[1] - times[0]:.3f} s, the rest after {time.monotonic() - times[0]:.3f} s"
