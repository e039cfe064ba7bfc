"""Commands that start a graph or talk to one."""

import signal
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, Literal

from ogam.cli.keys import Keys
from ogam.cli.output import Output
from ogam.config import load_settings, parse_assignments
from ogam.nodes.runner import Graph

if TYPE_CHECKING:
    from ogam.nodes.client import Client, Result
    from ogam.recording.records import Choice, Status

OUTCOME_KEYS: dict[str, Literal["success", "failure"]] = {"s": "success", "f": "failure"}
_READY_TIMEOUT = 120.0  # seconds


def up(arguments: Namespace) -> Output:
    settings = load_settings(arguments.graph, parse_assignments(arguments.assignments))
    import ogam.msg  # noqa: F401  # one error here, rather than one from each node

    # Noted rather than raised, since Python drops an exception that comes during a fork.
    signals: list[int] = []
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda number, _: signals.append(number))
    with Graph(settings) as graph:
        while (status := 0 if signals else graph.exit_status()) is None:
            time.sleep(0.1)
    return Output({"status": status}, status=status)


def do(arguments: Namespace) -> Output:
    with connect() as client, Keys() as keys:
        goal = {"task": arguments.task, "seed": arguments.seed, "layout": arguments.layout}
        return _output(run_attended(client, keys, arguments.instruction, **goal))


def home(_: Namespace) -> Output:
    with connect() as client, Keys() as keys:
        return _output(run_attended(client, keys, home=True))


@contextmanager
def connect() -> Iterator["Client"]:
    """A client of the running graph, once that has loaded its models."""
    from ogam.nodes.client import Client

    with Client() as client:
        client.find_graph()
        if client.obstacle() and not client.spin_until(lambda: not client.obstacle(), 2.0):
            print(f"waiting: {client.obstacle()}")
        client.wait_until_ready(_READY_TIMEOUT, give_up=lambda: client.safety and client.safety.stop)
        yield client


def run_attended(client: "Client", keys: Keys, instruction: str = "", **goal: Any) -> "Result":
    """Run a request while watching the keyboard, and print what the monitor has to say."""
    said = set()

    def on_status(status: "Status") -> None:
        on = f" on the reference of {status.reference!r}" if status.coverage == "borrowed" else ""
        for line in (status.coverage + on, status.warning, status.alarm and f"alarm: {status.alarm}"):
            if line and line not in said:
                said.add(line)
                print(f"{status.time:5.1f} s  {line}")

    def on_choice(choice: "Choice") -> None:
        said.clear()
        hint = "  (c confirms)" if choice.choice == "confirm" else ""
        print(f"{choice.time:5.1f} s  {choice.choice}: {choice.why}{hint}")

    def each_turn() -> None:
        key = keys.poll()
        if key == "c" and client.confirm():
            return
        if key and not (instruction and key in OUTCOME_KEYS and client.finish(OUTCOME_KEYS[key])):
            client.halt()

    return client.execute(instruction, on_status, each_turn, on_choice, **goal)


def describe(result: "Result") -> str:
    if result.outcome == "refused":
        return f"refused: {result.reason}"
    text = f"{result.outcome} after {result.time:.1f} s of {result.budget:g}: {result.reason}"
    return text if result.at_rest else f"{text}\nTHE ARM IS NOT CONFIRMED AT REST"


def _output(result: "Result") -> Output:
    hint = "\nRun `ogam reset` before the next request." if result.outcome == "stopped" else ""
    return Output(asdict(result), describe(result) + hint)
