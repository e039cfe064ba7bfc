"""`ogam demo`: the bundled policy in LIBERO, once getting it right and once not."""

import os
import tempfile
from argparse import Namespace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ogam.cli.output import Output
from ogam.config import load_settings
from ogam.errors import OgamError, missing_extras
from ogam.monitor.profile import Profile
from ogam.nodes.runner import Graph, private_network
from ogam.recording.bag_reader import Recorded
from ogam.recording.bag_writer import BagWriter
from ogam.recording.sources import stream_episodes
from ogam.report.animation import save_animation
from ogam.resources import BUNDLED_PROFILE
from ogam.settings import Settings

# The second asks for the same thing with a word that the policy was never taught.
REQUESTS: list[dict[str, Any]] = [
    {"instruction": "put the bowl on the plate", "task": "", "seed": 1},
    {"instruction": "put the bowl on the saucer", "task": "put the bowl on the plate", "seed": 1},
]
_START_TIMEOUT = 600.0  # seconds; the first run downloads the sentence encoder

_Ending = tuple[str, float, str]  # outcome, time, reason


def demo(arguments: Namespace) -> Output:
    if absent := [module for module in ("libero", "torch") if not find_spec(module)]:
        raise missing_extras(absent)
    has_ros = not arguments.in_process and all(find_spec(name) for name in ("rclpy", "ogam.msg"))
    print("Starting the node graph..." if has_ros else "Running in one process, without ROS...")
    with tempfile.TemporaryDirectory() as folder:
        settings = load_settings("libero", {"record": folder})
        endings = _through_graph(settings) if has_ros else _in_process(settings, Path(folder))
        recorded = [item for item in stream_episodes([Path(folder)]) if isinstance(item, Recorded)]
    save_animation(recorded, Profile.load(BUNDLED_PROFILE), arguments.output)

    episodes, lines = [], []
    for request, (outcome, time, reason) in zip(REQUESTS, endings, strict=True):
        stop_time = time if outcome == "stopped" else None
        result = {"outcome": outcome, "stop_time": stop_time, "budget": settings.budget, "reason": reason}
        episodes.append(request | result)
        lines.append(
            f"{request['instruction']!r}\n    {outcome} at {time:.1f} s of {settings.budget:g}: {reason}"
        )
    data = {"episodes": episodes, "animation": str(arguments.output), "ros": has_ros}
    return Output(data, "\n".join([*lines, f"Wrote {arguments.output}"]))


def _through_graph(settings: Settings) -> list[_Ending]:
    from ogam.nodes.client import Client

    endings = []
    with private_network() as network:
        os.environ.update(network)
        with Graph(settings) as graph, Client() as client:
            client.wait_until_ready(_START_TIMEOUT, lambda: any(c.poll() for c in graph.children.values()))
            for request in REQUESTS:
                result = client.execute(**request)
                if result.outcome == "refused":
                    raise OgamError(result.reason)
                endings.append((result.outcome, result.time, result.reason))
                client.reset()
            client.spin_until(lambda: False, 0.3)  # for the last outcome to reach the recorder
    return endings


def _in_process(settings: Settings, folder: Path) -> list[_Ending]:
    from ogam.sim.rollout import Request, Rollouts

    rollouts = Rollouts(settings)
    with BagWriter(folder) as bag:
        outcomes = [rollouts.run(Request(**request), bag.write) for request in REQUESTS]
    return [(outcome.outcome, outcome.ending.time, outcome.ending.detail) for outcome in outcomes]
