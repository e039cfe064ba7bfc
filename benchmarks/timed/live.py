"""The nodes, the commands that talk to them, and the way from a camera frame to a decision."""

import time
from pathlib import Path

import numpy as np
import psutil

from fakes.arms import KinematicArm
from fakes.cell import Cell, libero_graph
from ogam.nodes import topics
from ogam.recording.records import TOPICS, Attention, Status
from ogam.safety.messages import Chunk
from sweeping import recorded_profile, sweep
from timed.costs import Cost, Timing, ogam, peak_megabytes
from timed.offline import OWL

PEERS = str(Path(__file__).parents[1] / "ros_peers.py")
LOADS = {"usual": (100, 640, 480), "large": (1000, 2048, 1536)}  # joint states a second, and pixels
DRIVEN = {
    "joint_states_topic": "/driver/joint_states",
    "wrench_topic": "/driver/wrench",
    "image_topic": "/driver/image_raw",
    "info_topic": "/driver/camera_info",
    "camera_pose": KinematicArm.camera.values(),
}
EPISODES = 24  # every second one veers, and is stopped


class Meter:
    """Each node's processor time from now on, and its peak memory."""

    def __init__(self, graph):
        self._nodes = {name: psutil.Process(process.pid) for name, process in graph.children.items()}
        self._before = {name: sum(node.cpu_times()[:2]) for name, node in self._nodes.items()}

    def costs(self, per=1.0):
        return {
            name: Cost((sum(node.cpu_times()[:2]) - self._before[name]) / per, peak_megabytes(node.pid))
            for name, node in self._nodes.items()
        }


class Latencies:
    """For each query, from the stamp of the picture that the policy saw."""

    def __init__(self, client):
        self._stamps, self._actions, self._statuses = {}, {}, {}
        client.listen(Attention, TOPICS[Attention], self._on_attention)
        client.listen(Chunk, topics.CHUNK, lambda chunk: self._note(self._actions, chunk))
        client.listen(Status, TOPICS[Status], lambda status: self._note(self._statuses, status))

    def to_actions(self):
        return [
            arrived - self._stamps[key] for key, (arrived, _) in self._actions.items() if key in self._stamps
        ]

    def to_decisions(self, only_stops=False):
        return [
            t - self._stamps[key]
            for key, (t, status) in self._statuses.items()
            if status.stop or not only_stops
        ]

    def _on_attention(self, attention):
        self._stamps[attention.query.episode.id, attention.query.index] = attention.image_stamp / 1e9

    def _note(self, arrivals, message):
        arrivals[message.episode, message.query] = time.time(), message


def start_up(graph, client, node):
    """Alone, until its first heartbeat."""
    graph.children[node].kill()
    graph.children[node].wait()
    client.spin_until(lambda: False, 0.3)
    began = time.monotonic()
    graph.start(node)
    assert client.spin_until(lambda: client.heartbeats.silence(node, began) < 0, 120)
    return time.monotonic() - began


def on_the_robot(folder, latencies):
    """Adds each load's `Latencies` to `latencies`."""

    def cell_under(load, **parameters):
        rate, *size = map(str, LOADS[load])
        peers = [(PEERS, "joints", rate), (PEERS, "camera", "1000000", "reliable", "/driver", *size)]
        return Cell(peers=peers, budget=8, **DRIVEN, **parameters)

    profile, costs = recorded_profile(folder, lambda **parameters: cell_under("usual", **parameters)), {}
    for load in reversed(LOADS):
        began = time.monotonic()
        with cell_under(load, mode="enforce", profile=profile, record=folder / load) as cell:
            meter, ready = Meter(cell.graph), time.monotonic()
            latencies[load] = Latencies(cell.client)
            for number in range(EPISODES):
                result = sweep(cell, "veer" if number % 2 else "sweep", number)
                assert result.cause in ("success", "monitor"), result
                cell.restore()
            costs[load] = meter.costs(per=(time.monotonic() - ready) / 60)
            if load == "usual":
                everyone = sum(cost.megabytes for cost in costs[load].values())
                yield Timing("`ogam up monitor`", "until ready", None, Cost(ready - began, everyone))
                yield from _commands(cell)
                for node, usual in costs[load].items():
                    seconds = start_up(cell.graph, cell.client, node)
                    yield Timing(node, "a minute", seconds, usual, costs["large"][node])


def _commands(cell):
    for command, size, *arguments in (
        ("doctor", "3 s of listening", *cell.assignments()),
        ("home", "1 s to open the hand"),
        ("do", "stopped after 0.4 s", "nan", "--task", "sweep"),
        ("reset", ""),
        ("confirm", ""),
        ("halt", ""),
    ):
        cost = ogam(command, *arguments, may_refuse=command == "confirm", idle=cell.pass_time)
        yield Timing(f"`ogam {command}`", size, None, cost)


def in_libero():
    with libero_graph(masks="sam2", mode="observe", **dict([OWL.split(":=")])) as (graph, client):
        costs = []
        for count in (1, 1, 10):  # the first warms the models up
            meter = Meter(graph)
            for seed in range(count):
                assert client.execute("turn on the stove", seed=seed).outcome != "refused"
            costs.append(meter.costs())
        for node, name in (("libero_bridge", ""), ("segmenter", ""), ("vla", ", with the bundled policy")):
            yield Timing(
                node + name, "1 episode", start_up(graph, client, node), costs[1][node], costs[2][node]
            )


def percentiles(seconds):
    return 1e3 * np.percentile(seconds, [50, 99])
