"""From `/ogam/stop` published to the hold received, with the whole graph running and the arm moving.

The baseline is a bare rclpy relay, timed in the same trials.
"""

import os
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import rclpy
from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rows import Row, report
from sensor_msgs.msg import CameraInfo

from fakes.cell import Cell, child, isolated
from ogam.action import Execute
from ogam.config import load_settings
from ogam.nodes import topics
from ogam.nodes.base import Sender
from ogam.nodes.client import Client
from ogam.nodes.runner import Graph
from ogam.safety.messages import Cause, Stop

TRIALS, FRAMES = 300, 900
PEERS = str(Path(__file__).with_name("ros_peers.py"))


class Stopwatch:
    """A node and an executor of its own, so that nothing else is in the way of a reply."""

    def __init__(self, context, request_topic, reply_topic):
        node = rclpy.create_node(f"stopwatch{id(self)}", context=context, start_parameter_services=False)
        self._executor, self._arrivals = SingleThreadedExecutor(context=context), []
        self._executor.add_node(node)
        self._send = Sender(node, Stop, request_topic)
        node.create_subscription(
            PoseStamped, reply_topic, lambda _: self._arrivals.append(time.perf_counter()), 1
        )

    def next_reply(self):
        count, deadline = len(self._arrivals), time.monotonic() + 10
        while len(self._arrivals) == count:
            assert time.monotonic() < deadline, "no reply"
            self._executor.spin_once(timeout_sec=0.1)
        return self._arrivals[-1]

    def drain(self):
        for _ in range(3):
            self._executor.spin_once(timeout_sec=0)

    def time_a_stop(self):
        self.drain()
        sent = time.perf_counter()
        self._send(Stop(Cause.OPERATOR, "timing"))
        return 1e3 * (self.next_reply() - sent)


def _latencies(cell, ours, relay, execute):
    rng, times = np.random.default_rng(0), []
    for _ in range(TRIALS):
        accepted = execute.send_goal_async(Execute.Goal(instruction="sweep"))
        cell.wait_for(lambda: cell.client.safety.phase == "running")
        ours.drain()
        ours.next_reply()
        ours.next_reply()
        # The next step is 50 ms away, so the next command to arrive is the hold.
        time.sleep(rng.uniform(0, 0.025))
        stop = ours.time_a_stop()
        time.sleep(rng.uniform(0.005, 0.025))
        times.append((stop, relay.time_a_stop()))
        cell.wait_for(accepted.done)
        cell.wait_for(accepted.result().get_result_async().done)
        cell.client.reset()
    return np.array(times)


def _stop_rows():
    with Cell() as cell, child(PEERS, "relay"):
        context = cell.client.node.context
        ours, relay = (
            Stopwatch(context, topics.STOP, "/target_pose"),
            Stopwatch(context, "/relay/in", "/relay/out"),
        )
        execute = ActionClient(cell.client.node, Execute, topics.EXECUTE)
        cell.pass_time(3)
        for load, hogs in (("idle", 0), ("both cores busy", 2)):
            with ExitStack() as stack:
                for _ in range(hogs):
                    stack.enter_context(child("-c", "while True: pass"))
                times = _latencies(cell, ours, relay, execute)
            note = "median {:.2f} against {:.2f}; slowest {:.1f} against {:.1f}"
            yield Row(
                f"stop to hold, p99, {load}",
                *np.percentile(times, 99, axis=0),
                "ms",
                note.format(*np.median(times, axis=0), *times.max(axis=0)),
            )


def _lost_frames(qos, **environment):
    """Of a driver's 720p frames, those that do not come out of the camera node."""
    settings = load_settings(
        "monitor", {"nodes": "camera", "mode": "observe", "camera_pose": "0 0 0 0 0 0 1"}
    )
    stamps = set()
    with isolated():
        os.environ.update(environment)
        with Graph(settings), Client() as client:
            client.node.create_subscription(
                CameraInfo,
                topics.CAMERA_INFO,
                lambda info: stamps.add(info.header.stamp.nanosec + 10**9 * info.header.stamp.sec),
                1000,
            )
            with child(PEERS, "camera", str(FRAMES), qos) as driver:
                client.spin_until(lambda: driver.poll() is not None, FRAMES / 30 + 60)
    return FRAMES - len(stamps)


def measure():
    yield from _stop_rows()
    for qos in ("reliable", "best_effort"):
        lost, stock = _lost_frames(qos), _lost_frames(qos, FASTRTPS_DEFAULT_PROFILES_FILE="")
        yield Row(
            f"720p frames lost of {FRAMES} at 30 Hz, {qos}",
            lost,
            stock,
            "frames",
            "baseline: Fast DDS as it comes",
        )


if __name__ == "__main__":
    report(measure, __doc__)
