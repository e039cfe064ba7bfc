"""The LIBERO graph across processes, with the bundled policy and profile."""

import json
import os
import pty
import select
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image

pytest.importorskip("ogam.msg")

from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState

from commands import OGAM, ogam, ogam_json
from fakes.cell import child, isolated, libero_graph
from ogam.cli.demo import REQUESTS
from ogam.config import load_settings
from ogam.nodes.client import Client
from ogam.recording.bag_writer import BagWriter
from ogam.recording.codec import decode
from ogam.recording.records import TOPICS, Choice
from ogam.recording.sources import load_episodes
from ogam.recording.storage import read_messages
from ogam.resources import BUNDLED_PROFILE, BUNDLED_WEIGHTS
from ogam.safety.messages import Cause, Phase
from ogam.sim.rollout import Request, Rollouts

GOOD, BAD = REQUESTS


def test_the_graph_stops_at_the_same_step_as_a_rollout_and_a_replay(tmp_path):
    live_bags, joints, clock = tmp_path / "live", [], []
    with libero_graph(record=live_bags) as (graph, client):
        client.node.create_subscription(JointState, "/joint_states", joints.append, 1000)
        client.node.create_subscription(Clock, "/clock", clock.append, 1)
        success = ogam_json("do", GOOD["instruction"], "--seed", GOOD["seed"])
        stopped = client.execute(**BAD)
        assert (success["outcome"], stopped.outcome, stopped.cause) == ("success", "stopped", "monitor")
        assert stopped.at_rest and stopped.time < stopped.budget / 2

        client.spin_until(lambda: False, 1.5)
        speeds = [np.abs(message.velocity).max() for message in joints]
        assert max(speeds[-20:]) > 0.3 and speeds[-1] < 0.05
        assert clock[-1].clock == joints[-1].header.stamp
        assert "/ogam/reset" in client.execute(**GOOD).reason
        assert ogam_json("reset") == {"reset": True}
        assert "hazardous" in client.execute("put the cream cheese on the stove").reason
        assert client.execute(**BAD).time == stopped.time
        client.spin_until(lambda: False, 1.0)
        graph.children["recorder"].kill()

    rollouts = Rollouts(load_settings("libero"))
    with BagWriter(tmp_path / "own") as bag:
        endings = [rollouts.run(Request(**request), bag.write).ending for request in REQUESTS]
    assert [(e.time, e.detail) for e in endings] == [
        (success["time"], success["reason"]),
        (stopped.time, stopped.reason),
    ]
    live, own = (load_episodes([folder]).traces for folder in (live_bags, tmp_path / "own"))
    assert [(t.outcome, t.digest) for t in live] == [(t.outcome, t.digest) for t in (*own, own[1])]

    replayed = ogam_json("replay", live_bags, "--profile", BUNDLED_PROFILE)["episodes"]
    assert [(e["stop_time"], e["reason"]) for e in replayed[:2]] == [
        (None, ""),
        (stopped.time, stopped.reason),
    ]
    with isolated():
        played = ogam("up", "replay", f"bag:={live_bags}", f"profile:={BUNDLED_PROFILE}")
    assert played.returncode == 0, played.stderr
    assert f"{success['episode']}: no stop" in played.stderr
    assert f"{stopped.episode}: stop at {stopped.time:.2f} s: {stopped.reason}" in played.stderr


def test_silence_of_policy_masks_or_monitor_stops_the_simulated_arm():
    deadlines = {"image_timeout": 1, "node_timeout": 3, "policy_timeout": 5}
    with libero_graph(mode="observe", gripper_mask="kinematic", **deadlines) as (graph, client):
        assert client.execute(**GOOD).outcome == "success"
        for node, causes in [
            ("gripper_mask", {"masks_silent"}),
            ("monitor", {"monitor_silent"}),
            ("vla", {"policy_silent", "attention_silent"}),
        ]:

            def freeze(status, node=node):
                if status.query == 2:
                    graph.children[node].send_signal(signal.SIGSTOP)

            result = client.execute(**GOOD, on_status=freeze)
            assert result.cause in causes and result.at_rest and result.time < 2
            graph.children[node].send_signal(signal.SIGCONT)
            client.reset()
            client.wait_until_ready(30)


def test_recovery_live_waits_for_confirmation_obeys_a_halt_and_repeats_a_rollout(tmp_path):
    with libero_graph(recovery=True, confirm_motions=True, record=tmp_path) as (_, client):
        choices, waiting = [], []

        def hear(choice):
            choices.append(choice)
            waiting.extend([choice] * (choice.choice == "confirm"))

        def halt():
            if waiting:
                assert client.safety.phase is not Phase.RUNNING
                client.halt()
                waiting.clear()

        assert not client.confirm(), "a confirmation cannot be given ahead"
        halted = client.execute(**BAD, on_choice=hear, each_turn=halt)
        assert (halted.outcome, halted.at_rest, choices[-2].choice) == ("stopped", True, "confirm")
        assert client.safety.stop.cause is Cause.OPERATOR and halted.cause == "operator"
        client.reset()

        choices.clear()
        result = client.execute(
            **BAD, on_choice=hear, each_turn=lambda: waiting and waiting.pop() and client.confirm()
        )
        assert result.outcome == "success", (result.reason, choices)
        client.spin_until(lambda: False, 1.2)
    (bag,) = tmp_path.glob("*/*.mcap")
    assert [decode(Choice, data) for _, data in read_messages(bag, [TOPICS[Choice]])][
        -len(choices) :
    ] == choices

    own = []
    Rollouts(load_settings("libero", {"recovery": True})).run(Request(**BAD), own.append)
    assert [(c.choice, c.time) for c in choices if c.choice != "confirm"] == [
        (c.choice, c.time) for c in own if isinstance(c, Choice)
    ]


@pytest.mark.models
@pytest.mark.timeout(900)
def test_the_segmenter_node_refuses_what_it_cannot_see_and_its_silence_stops_the_arm(tmp_path):
    sam2 = {"masks": "sam2", "detector": "google/owlvit-base-patch32", "mode": "observe", "masks_timeout": 8}
    with libero_graph(record=tmp_path, **sam2) as (graph, client):
        assert client.execute(**GOOD).outcome == "success"

        def freeze(status):
            if status.query == 2:
                graph.children["segmenter"].send_signal(signal.SIGSTOP)

        assert client.execute(**GOOD, on_status=freeze).cause in ("masks_silent", "node_silent")
    with libero_graph(detector_threshold=0.9, **sam2) as (_, client):
        refused = client.execute(**GOOD)
        assert refused.outcome == "refused" and "cannot see the bowl or the plate" in refused.reason
    assert load_episodes([tmp_path]).traces[0].setup["mask source"] == "sam2 with kinematic gripper"


@contextmanager
def in_a_terminal(*arguments):
    """Yields a function that waits for some text and presses a key. The command must then end well."""
    keyboard, terminal = pty.openpty()
    shown = bytearray()

    def answer(text, key=""):
        while text.encode() not in shown:
            assert select.select([keyboard], [], [], 60)[0], shown.decode()
            shown.extend(os.read(keyboard, 4096))
        del shown[: shown.index(text.encode()) + 1]
        os.write(keyboard, key.encode())

    with child(*OGAM, *map(str, arguments), stdin=terminal, stdout=terminal, stderr=terminal) as process:
        yield answer
        assert process.wait(20) == 0


@pytest.mark.slow
def test_collect_counts_successes_and_a_key_halts(tmp_path):
    with (
        libero_graph(mode="observe", record=tmp_path),
        in_a_terminal("collect", GOOD["instruction"], "--record", tmp_path, "--successes", 1) as answer,
    ):
        answer("1 x put the bowl")
        answer("Enter runs", "\n")
        answer("observed", " ")
        answer("r resets", "r")
        answer("Enter runs", "\n")
        answer("observed", "s")
        answer("Done")
    assert [trace.outcome for trace in load_episodes([tmp_path]).traces] == ["stopped", "success"]


@pytest.mark.slow
def test_a_key_and_a_command_each_confirm_one_motion():
    with libero_graph(recovery=True, confirm_motions=True):
        assert "no motion is waiting" in ogam("confirm").stderr
        with in_a_terminal("do", BAD["instruction"], "--seed", BAD["seed"]) as answer:
            answer("(c confirms)", "c")  # the arm withdraws
            answer("(c confirms)")
            assert ogam_json("confirm") == {"confirmed": True}  # the policy tries again
            answer("success after")


def test_a_profile_for_other_weights_is_refused_at_start_up(tmp_path):
    weights = bytearray(BUNDLED_WEIGHTS.read_bytes())
    weights[-2] ^= 1
    (tmp_path / "other.safetensors").write_bytes(weights)
    with isolated():
        done = ogam("up", "libero", f"checkpoint:={tmp_path / 'other.safetensors'}")
    assert done.returncode == 2
    assert "weights digest is" in done.stderr and "Traceback" not in done.stderr


def launcher():
    pytest.importorskip("launch.actions")
    script = Path(__file__).parents[1] / "launch" / "libero.launch.py"
    return (
        "-c",
        "import launch, sys; service = launch.LaunchService(); service.include_launch_description("
        f"launch.actions.IncludeLaunchDescription({str(script)!r}, launch_arguments=[('mode', 'observe')]));"
        "sys.exit(service.run())",
    )


@pytest.mark.parametrize(
    ("command", "how"),
    [
        (lambda: (*OGAM, "up", "libero"), signal.SIGINT),
        (lambda: (*OGAM, "up", "libero"), signal.SIGKILL),
        (launcher, signal.SIGINT),
    ],
    ids=["ogam up, Ctrl-C", "ogam up, killed", "ros2 launch, Ctrl-C"],
)
def test_no_process_is_left_behind(command, how):
    arguments = command()
    with (
        isolated(),
        child(*arguments, start_new_session=True, stderr=subprocess.PIPE) as process,
        Client() as client,
    ):
        client.wait_until_ready(200, process.poll)
        nodes = psutil.Process(process.pid).children(recursive=True)
        assert len(nodes) >= 6
        os.killpg(process.pid, how)
        assert b"Traceback" not in process.communicate(timeout=30)[1]
        deadline = time.monotonic() + 10
        while any(node.is_running() and node.status() != psutil.STATUS_ZOMBIE for node in nodes):
            assert time.monotonic() < deadline
            time.sleep(0.1)


def test_ctrl_c_while_the_nodes_are_being_started_ends_the_graph():
    script = (
        "import os, signal, sys; from ogam.cli.main import main;"
        "os.register_at_fork(after_in_parent=lambda: signal.raise_signal(signal.SIGINT));"
        "sys.exit(main(['up', 'libero']))"
    )
    with isolated():
        done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")


def test_the_safety_controller_loads_no_torch():
    script = "import sys, json, ogam.nodes.safety.robot, ogam.nodes.safety.ros_link"
    script += "; print(json.dumps(list(sys.modules)))"
    modules = json.loads(
        subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    )
    assert "rclpy" in modules and not {"torch", "mujoco", "transformers"} & set(modules)


def test_the_demo(tmp_path):
    report = ogam_json("demo", "--output", tmp_path / "demo.gif")
    good, bad = report["episodes"]
    assert report["ros"] and (good["outcome"], good["stop_time"], bad["outcome"]) == (
        "success",
        None,
        "stopped",
    )
    assert 0 < bad["stop_time"] < bad["budget"] / 2
    assert Image.open(tmp_path / "demo.gif").n_frames > 15


@pytest.mark.slow
def test_the_demos_stopped_episode_fails_when_left_alone():
    assert Rollouts(load_settings("libero", {"mode": "observe"})).run(Request(**BAD)).outcome == "failure"
