"""Start-up, time and peak memory of each command, node and Python entry point, at 1 and 10 times its size.

It also prints the table of docs/speed.md. A row's baseline is ten times its cost at the usual size.
"""

import argparse
import tempfile
from pathlib import Path

from rows import Row, report

from timed import calls, live, offline

PARTS = ("robot", "libero", "offline", "calls")


def _seconds(value):
    return (
        ""
        if value is None
        else f"{value:.2g} s"
        if value < 1
        else f"{value:.1f} s"
        if value < 20
        else f"{value:.0f} s"
    )


def _line(*cells):
    return f"| {' | '.join(cells)} |"


def _timing_line(timing):
    costs = list(filter(None, (timing.usual, timing.large)))
    times = [_seconds(cost.seconds) for cost in costs] + [""]
    memory = ", ".join(f"{cost.megabytes:.0f}" for cost in costs)
    return _line(timing.name, timing.size, _seconds(timing.start_up), *times[:2], memory)


def _latency_line(name, by_load):
    usual, large = ("{:.0f} ms ({:.0f})".format(*live.percentiles(by_load[load])) for load in live.LOADS)
    return _line(name, f"{len(by_load['usual'])} of them", "", usual, large, "")


def measure(only):
    latencies, timings = {}, []
    with tempfile.TemporaryDirectory() as path:
        folder = Path(path)
        parts = (
            live.on_the_robot(folder, latencies),
            live.in_libero(),
            offline.measure(folder),
            calls.measure(folder),
        )
        for name, part in zip(PARTS, parts, strict=True):
            for timing in part if name in only else ():
                timings.append(timing)
                print(_timing_line(timing), flush=True)
    for name, read in (
        {
            "Camera frame to actions": live.Latencies.to_actions,
            "Camera frame to the monitor's decision": live.Latencies.to_decisions,
            "Camera frame to a decision to stop": lambda each: each.to_decisions(only_stops=True),
        }.items()
        if latencies
        else ()
    ):
        print(_latency_line(name, {load: read(each) for load, each in latencies.items()}))
    for load, each in reversed(latencies.items()):
        (median, ours), (_, actions) = map(live.percentiles, (each.to_decisions(), each.to_actions()))
        note = f"median {median:.0f}; baseline: to the policy's actions"
        yield Row(f"camera frame to stop decision, p99, {load} load", ours, actions, "ms", note)
    for name, size, _, usual, large in timings:
        if large:
            yield Row(f"{name}, ten times {size}", large.seconds, 10 * usual.seconds, "s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    report(measure, __doc__, parser)
