"""The robot graph over DDS, against a fake Franka with the real controllers' habits."""

import json
import signal
import subprocess
import time

import numpy as np
import PIL.Image
import pytest

pytest.importorskip("ogam.msg")

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import Image
from std_msgs.msg import Bool, Header
from visualization_msgs.msg import MarkerArray

from commands import OGAM, ogam_json
from fakes.cell import Cell, child, table_scene
from ogam.errors import OgamError
from ogam.nodes import topics
from ogam.nodes.base import LATCHED, message_class
from ogam.nodes.graph import node_names
from ogam.recording.codec import encode
from ogam.recording.records import TOPICS, Attention, Roles, Status
from ogam.report.overlay import ROLE_COLOURS
from ogam.safety.messages import Cause, Chunk, Phase

BRAKING = 1.0  # seconds that docs/safety.md allows after a deadline
# These run in real time, and a stall of the machine or of DDS can stop the arm first, for another cause.
pytestmark = pytest.mark.flaky(reruns=2)


@pytest.fixture(scope="module")
def running_cell(tmp_path_factory):
    wrist, bags = "/camera/camera/color/image_raw", tmp_path_factory.mktemp("bags")
    with Cell(wrist_image_topic=wrist, workspace_min="0.1 -0.6 0.35", record=bags) as cell:
        yield cell


@pytest.fixture
def cell(running_cell):
    running_cell.restore()
    return running_cell


def collect(cell, kind, topic, qos=10):
    messages = []
    subscription = cell.client.node.create_subscription(kind, topic, messages.append, qos)
    return messages, lambda: cell.client.node.destroy_subscription(subscription)


def run_beside(cell, command):
    """The cell's client goes on beating meanwhile."""
    with child(*OGAM, command, stderr=subprocess.PIPE) as process:
        cell.wait_for(lambda: process.poll() is not None, 30)
    assert (process.returncode, process.stderr.read()) == (0, b"")


def test_a_halt_freezes_the_arm_keeps_the_grasp_and_latches(cell):
    goals = cell.truth["gripper_goals"]
    result = cell.run("grasp and sweep, with the wrist camera", once_moving=cell.client.halt)
    assert (result.outcome, result.cause, result.at_rest) == ("stopped", "operator", True)
    assert cell.wait_for_rest() < BRAKING
    assert cell.truth["closing"] and cell.truth["active"]
    assert cell.truth["gripper_stops"] == 0
    assert cell.truth["gripper_goals"] == goals + 1
    assert cell.client.execute("sweep").outcome == "refused"


def test_the_halt_command_stops_a_running_episode(cell):
    result = cell.run(once_moving=lambda: run_beside(cell, "halt"))
    assert (result.cause, result.at_rest) == ("operator", True)


def test_cancelling_a_request_stops_the_arm(cell):
    result = cell.run(once_moving=cell.client.cancel)
    assert (result.cause, result.reason, result.at_rest) == ("operator", "the request was cancelled", True)
    assert cell.wait_for_rest() < BRAKING


def test_a_blocked_gripper_does_not_delay_the_stop(cell):
    cell.run("sweep", once_moving=lambda: cell.client.finish("failure"))
    cell.set(gripper_blocks=True)
    cell.run("grasp and sweep", once_moving=cell.client.halt)
    assert cell.wait_for_rest() < BRAKING


def test_finish_ends_the_episode_without_a_latch(cell):
    result = cell.run(once_moving=lambda: cell.client.finish("success"))
    assert (result.outcome, result.at_rest) == ("success", True)
    assert cell.client.safety.phase is Phase.HOLD


def test_nothing_from_before_a_stop_comes_out_after_the_reset(cell):
    cell.run(once_moving=cell.client.halt)
    cell.wait_for_rest()
    held = cell.truth["hand"]
    cell.client.reset()
    cell.pass_time(0.7)
    np.testing.assert_allclose(cell.truth["hand"], held, atol=1e-3)


@pytest.mark.parametrize(
    ("switches", "cause"),
    [
        ({"joints": "silent"}, "input_stale"),
        ({"joints": "same_stamp"}, "input_frozen"),
        ({"joints": "repeat"}, "input_frozen"),
        ({"joints": "nan"}, "input_not_finite"),
        ({"joints": "no_velocity"}, "input_not_finite"),
        ({"arm_clock": 10.0}, "input_future"),
        ({"camera": "silent"}, "input_stale"),
        ({"camera": "truncated"}, "input_stale"),
        ({"camera": "same_stamp"}, "input_frozen"),
        ({"camera_clock": 10.0}, "input_future"),
        ({"camera_clock": -10.0}, "input_stale"),
        ({"force": 45.0}, "force"),
        ({"runaway": 2.0}, "speed"),
    ],
    ids=str,
)
def test_bad_input_stops_the_arm_with_its_own_reason(cell, switches, cause):
    result = cell.run(once_moving=lambda: cell.send(**switches))
    assert (result.outcome, result.cause) == ("stopped", cause), result.reason
    cell.wait_for_rest()
    if "joints" in switches:  # without a usable velocity, rest must not be claimed
        assert not result.at_rest
        assert cell.client.safety.stop.cause is Cause.UNCONFIRMED


@pytest.mark.parametrize(
    ("instruction", "cause"),
    [
        ("nan", "bad_action"),
        ("crash", "bad_action"),
        ("lunge", "step_too_large"),
        ("sink", "workspace"),
        ("blind", "bad_attention"),
    ],
)
def test_a_misbehaving_policy_is_stopped_in_observe_mode(cell, instruction, cause):
    result = cell.run(instruction)
    assert (result.cause, result.at_rest) == (cause, True), result.reason
    assert cell.truth["hand"][2] > 0.34


def test_a_force_that_lasts_one_message_stops_the_arm(cell):
    result = cell.run(once_moving=lambda: cell.send(bump=45.0))
    assert result.cause == "force", result.reason


def test_oversized_and_malformed_messages_end_no_node(cell):
    node, huge = cell.client.node, "x" * 5_000_000
    _, stop_watching = collect(cell, Image, topics.OVERLAY)
    _, stop_reading = collect(cell, MarkerArray, topics.MARKERS)
    kinds = [(kind, TOPICS[kind]) for kind in (Attention, Roles, Status)] + [(Chunk, topics.CHUNK)]
    publishers = [node.create_publisher(message_class(kind), topic, 1) for kind, topic in kinds]
    cell.wait_for(lambda: all(publisher.get_subscription_count() for publisher in publishers))
    cell.pass_time(0.5)
    for publisher in publishers:
        publisher.publish(b"\0\1\0\0" + b"\xff" * 60)
    publishers[-1].publish(encode(Chunk("other", 0, np.zeros((100_000, 7)))))
    assert "longer than 2000" in cell.client.execute(huge).reason
    with pytest.raises(OgamError, match="null character"):
        cell.client.execute("sweep\0, or rather do not")

    result = cell.run(once_moving=lambda: cell.client.halt(huge))
    assert (result.cause, result.reason, result.at_rest) == ("operator", huge[:2000], True)
    assert [child.poll() for child in cell.graph.children.values()] == [None] * len(cell.graph.children)
    stop_watching(), stop_reading(), list(map(node.destroy_publisher, publishers))


def test_steady_clock_offsets_and_small_steps_back_stop_nothing(cell):
    cell.set(arm_clock=-3600.0, camera_clock=42.0)
    cell.pass_time(1.3)

    def step_back_then_finish():
        cell.send(arm_clock=-3600.1, camera_clock=41.9)
        cell.pass_time(1.5)
        cell.client.finish("success")

    assert cell.run(once_moving=step_back_then_finish).outcome == "success"


def test_a_second_publisher_stops_the_arm(cell):
    rivals = []
    node = cell.client.node
    result = cell.run(
        once_moving=lambda: rivals.append(node.create_publisher(PoseStamped, "/target_pose", 1))
    )
    node.destroy_publisher(rivals[0])
    assert result.cause == "second_publisher"
    cell.wait_for_rest()


def test_an_unconfirmed_hold_escalates_to_estop_and_drops_the_heartbeat(cell):
    beats, stop_listening = collect(cell, Header, topics.HEARTBEAT)
    flags, stop_reading = collect(cell, Bool, topics.ESTOP, LATCHED)
    cell.wait_for(lambda: beats and flags)
    assert not flags[-1].data

    def ignore_the_hold():
        cell.set(runaway=0.1)
        cell.client.halt()

    cell.run(once_moving=ignore_the_hold)
    cell.wait_for(lambda: not cell.truth["active"])
    cell.wait_for_rest()
    assert (cell.client.safety.phase, cell.client.safety.stop.cause) == (Phase.ESTOP, Cause.UNCONFIRMED)
    assert flags[-1].data
    beats.clear()
    cell.pass_time(0.3)
    assert not beats
    stop_listening(), stop_reading()


def test_a_dead_manager_is_noticed_and_its_return_resumes_nothing(cell):
    result = cell.run(once_moving=lambda: cell.send(manager_dead=True))
    assert result.cause == "robot_fault"
    cell.wait_for_rest()
    cell.set(manager_dead=False)
    moved_at = cell.truth["moved_at"]
    cell.pass_time(2)
    assert cell.truth["moved_at"] == moved_at
    assert cell.client.safety.phase is Phase.STOPPED


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
@pytest.mark.parametrize(
    ("node", "cause", "deadline"),
    [
        # The fake's joint states can wait behind its write to the dead camera node.
        ("camera", {"node_silent", "masks_silent", "input_stale"}, "node_timeout"),
        ("gripper_mask", {"node_silent", "masks_silent"}, "node_timeout"),
        ("vla", {"policy_silent", "attention_silent"}, "policy_timeout"),
        ("monitor", {"monitor_silent"}, "node_timeout"),
        ("supervisor", {"node_silent"}, "node_timeout"),
        ("safety_controller", {"node_silent"}, None),
    ],
)
def test_losing_any_node_brings_the_arm_to_rest(cell, node, cause, deadline, how):
    process = cell.graph.children[node]

    def lose_it():
        process.send_signal(how)
        allowed = (getattr(cell.settings, deadline) if deadline else 0) + BRAKING
        assert cell.wait_for_rest(still_for=1.5) < allowed
        cell.wait_for(lambda: time.monotonic() - cell.acted_at > cell.settings.node_timeout + 0.5)
        rested_at = cell.truth["moved_at"]
        if deadline:
            cell.wait_for(lambda: cell.client.safety.stop)
        if how == signal.SIGSTOP:
            process.send_signal(signal.SIGCONT)
        else:
            process.wait()
            cell.graph.start(node)
        cell.wait_for(lambda: cell.client.safety.stop, 60)
        assert cell.client.safety.stop.cause.value in cause
        cell.pass_time(0.5)
        assert cell.truth["moved_at"] == rested_at, "the node's return moved the arm"
        raise TimeoutError  # a new supervisor would never answer the old request

    with pytest.raises(TimeoutError):
        cell.run(once_moving=lose_it)
    if how == signal.SIGSTOP:
        cell.restart(node)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_losing_recorder_and_overlay_neither_causes_nor_delays_a_stop(cell, how):
    bystanders = {name: cell.graph.children[name] for name in ("overlay", "recorder")}

    def lose_them_then_halt():
        for process in bystanders.values():
            process.send_signal(how)
        cell.pass_time(1.5)
        cell.acted_at = time.monotonic()
        cell.client.halt()

    result = cell.run(once_moving=lose_them_then_halt)
    assert result.cause == "operator", result.reason
    assert cell.wait_for_rest() < BRAKING
    cell.client.reset()
    assert cell.run().reason == "the recorder is not running"
    cell.restart(*bystanders)


def test_the_client_dying_stops_the_arm(cell):
    began = time.monotonic()
    with child(*OGAM, "do", "sweep", stdin=subprocess.DEVNULL):
        cell.wait_for(
            lambda: cell.truth["moved_at"] > began + 0.5 and cell.client.safety.phase is Phase.RUNNING, 30
        )
    cell.wait_for(lambda: cell.client.safety.stop)
    assert cell.client.safety.stop.cause is Cause.CLIENT_LOST


def test_home_opens_the_gripper_and_drives_there(cell):
    cell.run("grasp and sweep", once_moving=lambda: cell.client.finish("failure"))
    cell.set(teleport=0.3)
    assert ogam_json("home")["outcome"] == "success"
    cell.pass_time(0.3)
    assert not cell.truth["closing"]
    np.testing.assert_allclose(cell.truth["hand"], [0.307, 0.0, 0.487], atol=0.01)


def test_the_stop_test_measures_time_and_distance(cell):
    cell.set(teleport=0.6)
    stop = ogam_json("doctor", "--stop-test", *cell.assignments())
    assert stop["confirmed"] and stop["speed"] > 0.02
    assert 0 < stop["time"] < BRAKING and 0 < stop["distance"] < 0.03


def test_doctor_passes_a_healthy_cell_and_says_what_to_fix(cell, tmp_path):
    report = ogam_json("doctor", "--picture", tmp_path / "view.png", *cell.assignments())
    assert report["ok"], json.dumps(report, indent=1)
    assert (tmp_path / "view.png").stat().st_size > 0

    cell.set(joints="no_velocity", camera="truncated")
    wrong = ["controller:=other", "wrench_topic:=/wrench", "mode:=enforce", "base_frame:=elsewhere"]
    report = ogam_json("doctor", *cell.assignments(), *wrong)
    advice = {check["check"]: check["detail"] for check in report["checks"] if not check["ok"]}
    assert "do not make 240 rows" in advice["scene camera"]
    assert "no velocities" in advice["joint states"]
    assert "commanded by arm_controller" in advice["controller"]
    assert "`wrench_topic`" in advice["external force"]
    assert "`camera_pose`" in advice["camera pose"]
    assert "needs profile" in advice["profile"]


@pytest.mark.slow
def test_doctor_draws_what_the_segmenter_finds(cell, tmp_path):
    picture = tmp_path / "found.png"
    report = ogam_json("doctor", "--picture", picture, f"scene:={table_scene(tmp_path)}", *cell.assignments())
    (objects,) = (check for check in report["checks"] if check["check"] == "objects")
    assert objects["ok"] and "found block, mat" in objects["detail"], objects
    outline = np.asarray(PIL.Image.open(picture)) == ROLE_COLOURS["named"]
    assert outline.all(axis=2).sum() > 40


def test_rviz_gets_pictures_markers_and_every_nodes_diagnostics(cell):
    pictures, *_ = listeners = collect(cell, Image, topics.OVERLAY)
    markers, stop_markers = collect(cell, MarkerArray, topics.MARKERS)
    reports, stop_reports = collect(cell, DiagnosticArray, "/diagnostics", 100)
    cell.run(once_moving=lambda: (cell.wait_for(lambda: pictures), cell.client.halt("testing")))
    cell.wait_for(lambda: markers and markers[-1].markers[1].text == "stopped: testing")
    assert (pictures[-1].width, pictures[-1].height, pictures[-1].encoding) == (320, 240, "rgb8")
    everyone = {f"ogam: {name}" for name in node_names(cell.settings)}
    cell.wait_for(lambda: {report.status[0].name for report in reports} == everyone)
    listeners[1](), stop_markers(), stop_reports()
