"""The robot graph beside a fake robot, each in its own processes, on a private loopback domain."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest import mock

from std_msgs.msg import String

from fakes.arms import KinematicArm
from ogam.config import load_settings
from ogam.errors import OgamError
from ogam.nodes.client import Client
from ogam.nodes.environment import default_environment
from ogam.nodes.runner import Graph, private_network

TESTS = Path(__file__).resolve().parents[1]
INTERFACES = TESTS.parent / "ros2_ws" / "fakes"
# Far above the shipped deadlines: every process shares two cores, on a machine that may itself stall.
PARAMETERS = {
    "policy": "fakes.policies:Sweep",
    "mode": "observe",
    "controller": "arm_controller",
    "speed": 1,
    "state_timeout": 1.5,
    "node_timeout": 2.0,
    "image_timeout": 2.0,
    "policy_timeout": 2.5,
    "rest_timeout": 2.0,
    "max_clock_jump": 2.0,
}


def fake_environment(distro="jazzy"):
    """Puts the stand-in interface packages on the paths. Humble's differ only in the manager's."""
    prefixes = [INTERFACES / name for name in dict.fromkeys([distro, "jazzy"])]
    paths = {
        "PYTHONPATH": [*(path for prefix in prefixes for path in prefix.glob("**/*-packages")), TESTS],
        "LD_LIBRARY_PATH": [prefix / "lib" for prefix in prefixes],
        "AMENT_PREFIX_PATH": prefixes,
    }
    return {
        name: os.pathsep.join([*map(str, entries), *filter(None, [os.environ.get(name)])])
        for name, entries in paths.items()
    }


@contextmanager
def isolated(distro="jazzy"):
    """This process and its children, on a domain of their own."""
    with (
        private_network() as network,
        mock.patch.dict(os.environ, network | fake_environment(distro) | default_environment()),
    ):
        yield


@contextmanager
def libero_graph(**parameters):
    with isolated(), Graph(load_settings("libero", parameters)) as graph, Client() as client:
        client.wait_until_ready(200, lambda: any(child.poll() for child in graph.children.values()))
        yield graph, client


@contextmanager
def child(*arguments, **options):
    process = subprocess.Popen([sys.executable, *arguments], **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def table_scene(folder):
    """A scene file for what the fake camera shows."""
    arm, affords = KinematicArm(), {"block": ["move"], "mat": ["put_on"]}
    objects = {name: {"affords": affords[name], "point": arm.where(name).tolist()} for name in affords}
    (folder / "table.yaml").write_text(json.dumps({"objects": objects}))
    return folder / "table.yaml"


class Cell(ExitStack):
    def __init__(self, distro="jazzy", mechanics="kinematic", peers=(), **parameters):
        """Each of `peers` is the arguments of one more Python process."""
        super().__init__()
        self.parameters = PARAMETERS | parameters
        self.settings = load_settings("monitor", self.parameters)
        self.truth, self._serial = {}, 0
        self._distro, self._mechanics, self._peers = distro, mechanics, peers

    def __enter__(self):
        try:
            self.enter_context(isolated(self._distro))
            # Beside franky-sim, only the fake's camera is of use.
            controller = self.settings.arm.replace("franky", "pose_target")
            self.enter_context(child("-m", "fakes.robot", controller, self._distro, self._mechanics))
            for arguments in self._peers:
                self.enter_context(child(*arguments))
            self.graph = self.enter_context(Graph(self.settings))
            self.client = self.enter_context(Client())
            self._set = self.client.node.create_publisher(String, "/fake/set", 10)
            self.client.node.create_subscription(String, "/fake/truth", self._on_truth, 1)
            self.client.wait_until_ready(120, give_up=self.graph.exit_status)
            self.wait_for(lambda: self.truth and self._set.get_subscription_count())
        except BaseException:
            self.close()
            raise
        return self

    def assignments(self):
        return [f"{name}:={value}" for name, value in self.parameters.items()]

    def wait_for(self, condition, timeout=10):
        assert self.client.spin_until(condition, timeout), (self.client.safety, self.truth)

    def pass_time(self, seconds):
        self.client.spin_until(lambda: False, seconds)

    def send(self, **switches):
        self._serial += 1
        self._set.publish(String(data=json.dumps(switches | {"serial": self._serial})))

    def set(self, **switches):
        self.send(**switches)
        self.wait_for(lambda: self.truth["serial"] == self._serial)

    def restore(self, teleport=0.0):
        """Back to a healthy robot at home and a graph that is ready, whatever the last test did."""
        self.set(restore=True, teleport=teleport)
        self.wait_for(lambda: self.client.safety.at_rest, 30)
        self.wait_for(self._tries_reset, 30)
        self.pass_time(0.2)
        self.client.wait_until_ready(60)

    def restart(self, *nodes):
        """A process that was frozen for seconds may never hear from DDS again, so it is replaced."""
        boot = self.client.safety.boot
        for node in nodes:
            self.graph.children[node].kill()
            self.graph.children[node].wait()
            self.graph.start(node)
        self.pass_time(self.settings.node_timeout + 0.3)  # until no node goes by the old heartbeats
        began = time.monotonic()
        self.wait_for(lambda: all(self.client.heartbeats.silence(node, began) < 0 for node in nodes), 60)
        if "safety_controller" in nodes:  # the supervisor latches its stop again
            self.wait_for(lambda: self.client.safety.boot != boot and self.client.safety.stop, 60)

    def run(self, instruction="sweep", once_moving=None, **goal):
        """Run an episode, and call `once_moving` when the arm is well under way."""
        began, self.acted_at, moving = time.monotonic(), None, []

        def each_turn():
            if self.truth["moved_at"] > began:
                moving.append(self.truth["moved_at"])
            if once_moving and self.acted_at is None and moving and moving[-1] > moving[0] + 0.5:
                self.acted_at = time.monotonic()
                once_moving()

        return self.client.execute(instruction, each_turn=each_turn, **goal)

    def wait_for_rest(self, still_for=0.5):
        """How long after `once_moving` the arm truly came to rest."""
        self.wait_for(lambda: self.truth["time"] - self.truth["moved_at"] > still_for, 20)
        return self.truth["moved_at"] - self.acted_at

    def _tries_reset(self):
        try:
            self.client.reset()
        except OgamError:
            self.pass_time(0.2)
            return False
        return True

    def _on_truth(self, message):
        self.truth = json.loads(message.data)
