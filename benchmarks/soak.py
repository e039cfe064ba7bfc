"""Episodes back to back through a ROS graph, enforcing and recording, at the shipped deadlines.

`monitor` is the robot's graph beside the fake Franka, in real time, with a fault in about a third of the
episodes. `libero` is the bundled policy on plain, reworded and moved requests.
"""

import argparse
import random
import tempfile
import time
from collections import Counter, defaultdict
from itertools import count
from pathlib import Path

import numpy as np
import psutil
from rows import Row, report

from fakes.cell import Cell, libero_graph
from ogam.monitor.profile import Profile
from ogam.monitor.streaming import replay
from ogam.recording.sources import load_episodes
from ogam.resources import BUNDLED_PROFILE
from ogam.sim.episode_sets import KINDS, request_for
from sweeping import SHIPPED, recorded_profile, sweep

# Each fault: the policy's instruction, what befalls the cell, and the causes that may stop the arm for it.
FAULTS = [
    ("veer", None, {"monitor"}),
    ("veer", None, {"monitor"}),
    ("nan", None, {"bad_action"}),
    ("blind", None, {"bad_attention"}),
    ("sweep", lambda cell: cell.client.halt(), {"operator"}),
    ("sweep", lambda cell: cell.send(force=45.0), {"force"}),
    ("sweep", lambda cell: cell.send(camera="silent"), {"input_stale"}),
]


class Log:
    def __init__(self, minutes):
        self.runs, self.homings = [], []  # each a result, and the causes that were due
        self.memory = defaultdict(list)
        self._seconds, self._began = 60 * minutes, time.monotonic()

    def seeds(self, graph):
        """One for each episode that there is time for. Notes each node's own memory between two."""
        for seed in count(50_000):
            if (elapsed := time.monotonic() - self._began) > self._seconds:
                return
            for name, child in graph.children.items():
                pages = psutil.Process(child.pid).memory_info()
                self.memory[name].append((elapsed / self._seconds, (pages.rss - pages.shared) / 1e6))
            yield seed


def on_the_robot(folder, minutes):
    profile, rng = recorded_profile(folder), random.Random(0)
    with Cell(mode="enforce", profile=profile, record=folder / "soak", **SHIPPED) as cell:
        log = Log(minutes)
        for seed in log.seeds(cell.graph):
            log.homings.append((cell.client.execute(home=True), set()))
            cell.restore(teleport=None)
            words, fault, due = rng.choice(FAULTS) if rng.random() < 1 / 3 else ("sweep", None, set())
            log.runs.append((sweep(cell, words, seed, fault and (lambda fault=fault: fault(cell))), due))
            cell.restore(teleport=None)
        cell.pass_time(1)
    return log, profile


def in_libero(folder, minutes):
    with libero_graph(record=folder / "soak") as (graph, client):
        log = Log(minutes)
        for seed in log.seeds(graph):
            asked = request_for(KINDS[seed % len(KINDS)], seed)
            result = client.execute(asked.instruction, task=asked.task, seed=asked.seed, layout=asked.layout)
            if not result.reason.startswith("the request is"):  # the gate's refusal, which is no episode
                log.runs.append((result, set()))
            client.reset()
        client.spin_until(lambda: False, 1)
    return log, BUNDLED_PROFILE


def measure(graph, minutes):
    with tempfile.TemporaryDirectory() as folder:
        log, profile = {"monitor": on_the_robot, "libero": in_libero}[graph](Path(folder), minutes)
        traces = {trace.id: trace for trace in load_episodes([Path(folder, "soak")]).traces}
        profile = Profile.load(profile)
    alarms = {name for name, trace in traces.items() if replay(profile, trace).stop_time is not None}
    started = [(result, due) for result, due in log.runs if result.outcome != "refused"]

    everything = log.runs + log.homings
    false = Counter(
        f"{result.cause or 'refused'}: {result.reason}"
        for result, due in everything
        if result.outcome in ("stopped", "refused") and result.cause not in {"monitor", *due}
    )
    note = f"of {len(log.runs)} episodes and {len(log.homings)} homings in {minutes:g} min; {dict(false)}"
    yield Row("false watchdog stops and refusals", false.total(), len(everything), "", note)

    stops_due = [result for result, due in started if due or result.episode in alarms]
    missed = [result for result in stops_due if result.outcome != "stopped" or not result.at_rest]
    note = (
        f"of those due to a fault, or to an alarm in the bag's replay: {Counter(r.cause for r in stops_due)}"
    )
    yield Row("missed stops", len(missed), len(stops_due), "", note)

    lost = sum(r.episode not in traces or traces[r.episode].outcome != r.outcome for r, _ in started)
    yield Row("episodes that the bag lacks, or has with another outcome", lost, len(started), "")

    if graph == "monitor":
        healthy = [result.cause == "monitor" for result, due in started if not due]
        yield Row("monitor stops where no fault was injected", sum(healthy), len(healthy), "")

    for name, samples in log.memory.items():
        progress, megabytes = np.transpose(samples)
        early, late = (np.median(megabytes[(progress * 6).astype(int) == sixth]) for sixth in (1, 5))
        yield Row(f"{name}: memory in the last sixth against the second", late, early, "MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("graph", nargs="?", choices=["monitor", "libero"], default="monitor")
    parser.add_argument("--minutes", type=float, default=60)
    report(measure, __doc__, parser)
