"""Each way of reaching an arm, and each way that a stop can go wrong there."""

import math
import subprocess
import time

import numpy as np
import pytest

pytest.importorskip("ogam.msg")

from commands import ogam_json
from fakes.arms import HOME, THINGS, fr3_path
from fakes.cell import TESTS, Cell, child, table_scene
from ogam.errors import OgamError
from ogam.safety.messages import Cause, Phase

JOINT_POLICY = {"policy": "fakes.policies:JointSweep", "actions": "pi05_droid"}
# These run in real time, and a stall of the machine or of DDS can stop the arm first, for another cause.
pytestmark = pytest.mark.flaky(reruns=2)


@pytest.mark.parametrize(
    ("distro", "parameters"),
    [
        ("humble", {"arm": "pose_target", **JOINT_POLICY}),
        pytest.param("jazzy", {"arm": "trajectory"}, marks=pytest.mark.slow),
        ("humble", {"arm": "trajectory", **JOINT_POLICY}),
        pytest.param("humble", {"arm": "servo"}, marks=pytest.mark.slow),
        ("jazzy", {"arm": "servo", **JOINT_POLICY}),
    ],
    ids=lambda value: value if isinstance(value, str) else "-".join(list(value.values())[::2]),
)
def test_estop_reset_and_a_kill_on_each_controller(distro, parameters):
    with Cell(distro, stop_mode="estop", **parameters) as cell:
        start = cell.truth["hand"]
        result = cell.run(once_moving=cell.client.halt)
        assert result.at_rest and cell.wait_for_rest() < 1.0
        assert cell.truth["hand"][1] > start[1] + 0.01, "the policy moves the hand towards +y"
        cell.wait_for(lambda: not cell.truth["active"])
        assert cell.client.safety.phase is Phase.ESTOP

        cell.set(guiding=0.3)
        cell.pass_time(0.5)
        with pytest.raises(OgamError, match="not confirmed at rest"):
            cell.client.reset()
        cell.set(guiding=0.0)
        cell.wait_for(lambda: cell.client.safety.at_rest)
        guided = cell.truth["hand"]
        cell.client.reset()
        cell.pass_time(0.6)
        assert cell.truth["active"]
        np.testing.assert_allclose(cell.truth["hand"], guided, atol=1e-3, err_msg="it snapped back")

        def kill():
            cell.graph.children["safety_controller"].kill()

        cell.client.wait_until_ready(10)
        assert cell.run(once_moving=kill).cause == "node_silent"
        assert cell.wait_for_rest() < 1.0


@pytest.fixture(scope="module")
def running_cell():
    with Cell(stop_mode="estop", arm="trajectory") as cell:
        yield cell


@pytest.fixture
def cell(running_cell):
    running_cell.restore()
    return running_cell


def test_a_reset_never_clears_a_collision_reflex(cell):
    assert cell.run(once_moving=lambda: cell.send(reflex=True)).cause == "robot_fault"
    with pytest.raises(OgamError, match="ROBOT_MODE_REFLEX"):
        cell.client.reset()
    cell.pass_time(0.3)
    assert cell.truth["reflexes_cleared"] == 0 and not cell.truth["active"]


def test_a_switch_that_takes_the_hardware_down_is_reported_as_unconfirmed(cell):
    cell.set(switching="fault")
    assert not cell.run(once_moving=cell.client.halt).at_rest
    assert (cell.client.safety.phase, cell.client.safety.stop.cause) == (Phase.ESTOP, Cause.UNCONFIRMED)
    with pytest.raises(OgamError):
        cell.client.reset()


def test_a_switch_that_is_never_answered_is_retried_while_the_loop_goes_on(cell):
    cell.set(switching="mute")
    asked = cell.truth["switches"]
    assert cell.run(once_moving=cell.client.halt).at_rest
    cell.wait_for(lambda: cell.truth["switches"] >= asked + 2)
    assert cell.client.heartbeats.silence("safety_controller", time.monotonic()) < 0.5
    cell.set(switching="ok")
    cell.wait_for(lambda: not cell.truth["active"])


def test_homing_a_joint_controller_reaches_the_home_angles(cell):
    cell.set(teleport=-0.25)
    assert cell.client.execute(home=True).outcome == "success"
    np.testing.assert_allclose(cell.truth["joints"], HOME, atol=0.02)


def test_a_dry_run_sends_nothing():
    with Cell(dry_run=True, budget=1.5, stop_mode="estop") as cell:
        assert cell.run("grasp and sweep").outcome == "unlabelled"
        cell.client.halt()
        cell.wait_for(lambda: cell.client.safety.stop)
        cell.pass_time(0.5)
        sent = [cell.truth[name] for name in ("commands", "switches", "gripper_goals", "moved_at")]
        assert sent == [0, 0, 0, 0]


@pytest.mark.slow
def test_jitter_and_a_slow_policy_cause_no_stop():
    # The policy takes up to ten times `policy_timeout`, so only its measured latency saves it.
    with Cell(budget=6, policy_timeout=0.05, policy="fakes.policies:SlowSweep") as cell:
        cell.set(jitter=0.1)
        assert cell.run().cause == "budget"


@pytest.mark.slow
def test_the_first_day_record_label_calibrate_enforce(tmp_path):
    bags, profile = tmp_path / "bags", tmp_path / "cell.profile"
    with Cell(record=bags, budget=0.9, speed=0.5) as cell:
        for seed in range(5):
            cell.set(teleport=0.01 * seed)
            result = cell.run(seed=seed)
            assert result.outcome == "unlabelled", result.reason
            cell.pass_time(0.7)
            ogam_json("label", bags, result.episode, "success")
    assert ogam_json("calibrate", bags, "--output", profile, "--alpha", 0.2)["successes"] == 5

    with Cell(mode="enforce", profile=profile, speed=0.5, record=tmp_path / "enforced") as cell:
        assert "no reference" in cell.run("wave").reason
        live = cell.run()
        assert (live.cause, live.at_rest) == ("monitor", True)
        cell.client.reset()
        cell.set(camera_shift=0.05)
        cell.wait_for(lambda: "camera pose has moved 5.0 cm" in cell.client.obstacle())
        assert cell.run().outcome == "refused"
    (replayed,) = ogam_json("replay", tmp_path / "enforced", "--profile", profile)["episodes"]
    assert replayed["reason"] == live.reason
    assert replayed["stop_time"] == pytest.approx(live.time, abs=0.2)

    with pytest.raises(OgamError), Cell(mode="enforce", profile=profile, speed=0.25):
        pass


@pytest.mark.slow
def test_a_primitive_heads_for_what_depth_shows_and_can_be_cancelled_on_the_way(tmp_path):
    with Cell(scene=table_scene(tmp_path), recovery=True, masks_timeout=10, **JOINT_POLICY) as cell:
        block, start, choices = THINGS["block"][0], cell.truth["hand"], []

        def cancel_half_way():
            if not cell.acted_at and math.dist(cell.truth["hand"], block) < math.dist(start, block) / 2:
                cell.acted_at = time.monotonic()
                cell.client.cancel()

        cell.acted_at = None
        result = cell.client.execute(
            "put the block on the mat", each_turn=cancel_half_way, on_choice=choices.append
        )
        assert (result.cause, result.at_rest) == ("operator", True), (result.reason, choices)
        assert [choice.choice for choice in choices] == ["plan", "grasp", "end"]
        assert cell.wait_for_rest() < 1.0


@pytest.mark.slow
def test_the_bundled_policy_solves_a_task_in_libero_dressed_as_a_robot():
    in_libero = {
        "policy": "mini",
        "scene": "libero_goal",
        "masks": "off",
        "base_frame": "panda_link0",
        "base_pose": "-0.66 0 0.912 0 0 0 1",
        "workspace_min": "-0.6 -0.6 0.8",
        "workspace_max": "0.4 0.6 1.5",
        "max_joint_speed": 4,
        "rest_speed": 0.1,
        "rest_timeout": 10,
        "state_timeout": 1,
        "budget": 20,
    }
    with Cell(mechanics="libero", **in_libero) as cell:

        def finish_at_the_goal():
            if cell.truth["succeeded"]:
                cell.client.finish("success")

        # In real time a run depends on scheduling, and the policy does fumble now and then.
        outcomes = []
        while "success" not in outcomes and len(outcomes) < 3:
            cell.set(scene=len(outcomes) + 1)
            cell.pass_time(0.5)
            result = cell.client.execute("put the bowl on the plate", each_turn=finish_at_the_goal)
            outcomes.append(result.outcome)
            assert result.outcome not in ("stopped", "refused"), result.reason
        assert "success" in outcomes


@pytest.mark.parametrize("stop_mode", [pytest.param("hold", marks=pytest.mark.slow), "estop"])
def test_the_direct_back_end_stops_a_moving_arm_over_libfranka(stop_mode):
    pytest.importorskip("franky")
    from sensor_msgs.msg import JointState

    from ogam.nodes.base import SENSOR

    host = "127.0.0.1"
    # The first joint sweeps. Once moved, franky-sim's last joint can chatter on the spot for ever.
    direct = {"arm": "franky", "robot_host": host, "realtime": False, "urdf": fr3_path(), **JOINT_POLICY}
    slow_machine = {"state_timeout": 2, "rest_timeout": 6, "node_timeout": 3}
    with child("-m", "fakes.franky_server", host, stdout=subprocess.PIPE, cwd=TESTS) as server:
        assert b"listening" in server.stdout.readline()
        with Cell(stop_mode=stop_mode, joint_states_topic="/direct", **direct, **slow_machine) as cell:
            states = []
            cell.client.node.create_subscription(JointState, "/direct", states.append, SENSOR)

            def halt_when_fast():
                if states and np.abs(states[-1].velocity).max() > 0.05 and not halted:
                    halted.append(np.array(states[-1].position))
                    cell.client.halt()

            for _ in range(2):  # the second shows that a reset makes it drivable again
                halted = []
                result = cell.client.execute("sweep", each_turn=halt_when_fast)
                assert (result.cause, result.at_rest) == ("operator", True), (result.reason, states[-1])
                cell.pass_time(0.5)
                assert np.abs(states[-1].velocity).max() < 0.02
                assert np.abs(states[-1].position - halted[0]).max() < 0.1
                cell.wait_for(lambda: cell.client.safety.at_rest)
                cell.client.reset()
