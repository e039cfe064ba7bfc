"""Kinematics and the robot's masks, against LIBERO's own model."""

import numpy as np
import pytest

from fakes.arms import HOME, ORIGIN, fr3_urdf
from ogam.actions import PI05_DROID
from ogam.arm import Pose
from ogam.errors import OgamError
from ogam.kinematics import Kinematics
from ogam.perception.frames import StaticFrames
from ogam.perception.joint_history import JointHistory
from ogam.perception.masks import GRIPPER
from ogam.perception.robot_masks import ARM, RobotMasker
from ogam.safety.limits import Limiter
from ogam.safety.messages import Unsafe
from ogam.settings import Settings
from simulated import expert_states

BASE = Pose.from_values([-0.66, 0, 0.912, 0, 0, 0, 1])


@pytest.fixture(scope="module")
def fr3():
    return Kinematics(fr3_urdf(), ORIGIN)


@pytest.mark.parametrize("robot", ["panda", "fr3"])
def test_the_hand_and_its_mask_match_liberos(world, robot):
    from ogam.sim.description import panda_urdf

    urdf = panda_urdf() if robot == "panda" else fr3_urdf()
    kinematics = Kinematics(urdf, BASE)
    masker, camera, overlaps = RobotMasker(urdf, kinematics), world.camera, []
    for task in ("put the bowl on the stove", "open the middle drawer of the cabinet"):
        for arm in expert_states(world, task, every=6):
            # robosuite's grip site lies 7 mm short of Franka's.
            assert np.abs(kinematics.hand(arm.joint_positions).delta_to(arm.hand)).max() < 0.008
            drawn = masker.masks(
                arm.joint_positions, arm.opening, camera.pose(), camera.intrinsics(), (256, 256)
            )
            ours, true = drawn.labels == GRIPPER, camera.masks().labels == GRIPPER
            overlaps.append((ours & true).sum() / (ours | true).sum())
            assert (drawn.labels == ARM).any()
    assert np.mean(overlaps) > 0.85


def test_custom_fingers_are_part_of_the_gripper():
    prong = """<link name="prong"><collision><geometry><cylinder radius="0.01" length="0.2"/></geometry>
    </collision></link><joint name="prong" type="fixed"><parent link="fr3_leftfinger"/>
    <child link="prong"/><origin xyz="0 0 0.15"/></joint></robot>"""
    camera = Pose.from_values([1.3, 0, 0.5, 0.5, 0.5, -0.5, -0.5])
    intrinsics = np.array([[300, 0, 160], [0, 300, 120], [0, 0, 1.0]])

    def lowest_gripper_row(urdf):
        masks = RobotMasker(urdf, Kinematics(urdf, ORIGIN)).masks(HOME, 0.08, camera, intrinsics, (240, 320))
        return np.nonzero(masks.labels == GRIPPER)[0].max()

    # The prong ends 0.196 m below the fingertips, about a metre from the camera.
    assert lowest_gripper_row(fr3_urdf().replace("</robot>", prong)) - lowest_gripper_row(
        fr3_urdf()
    ) == pytest.approx(59, abs=3)


def test_solving_reaches_a_nearby_pose_from_a_turned_base():
    kinematics = Kinematics(fr3_urdf(), Pose.from_values([1, 2, 3, 0, 0.6, 0, 0.8]))
    target = kinematics.hand(HOME).moved(np.array([0.03, -0.02, 0.04, 0.1, -0.2, 0.1]))
    assert np.abs(kinematics.hand(kinematics.solve(target, HOME)).delta_to(target)).max() < 1e-4


def test_droid_actions_are_joint_steps_and_half_closes_the_gripper(fr3):
    limiter, arm = (Limiter(Settings(actions="pi05_droid"), fr3), fr3.arm_state(HOME, np.zeros(7), 0.08))
    command = limiter.command(np.r_[0.5, np.zeros(6), 0.4], arm)
    np.testing.assert_allclose(command.joints - HOME, np.r_[0.1, np.zeros(6)])
    assert not command.close_gripper and limiter.command(np.r_[np.zeros(7), 0.6], arm).close_gripper
    assert PI05_DROID.period == pytest.approx(1 / 15)


def test_workspace_and_joint_limits_hold_for_joint_actions(fr3):
    limiter = Limiter(Settings(actions="pi05_droid", workspace_max=(1, 0.02, 1)), fr3)
    with pytest.raises(Unsafe, match="outside the workspace"):
        limiter.command(np.r_[0.5, np.zeros(7)], fr3.arm_state(HOME, np.zeros(7), 0))
    with pytest.raises(Unsafe, match="joint limit"):
        limiter.command(
            np.r_[np.zeros(6), 1, 0], fr3.arm_state(np.r_[HOME[:6], fr3.upper[6] - 0.01], np.zeros(7), 0)
        )


def test_joints_are_found_by_name(fr3):
    shuffled = dict(reversed(list(zip(fr3.joint_names, HOME, strict=True)))) | {"turntable": 9.0}
    np.testing.assert_array_equal(fr3.pick(shuffled), HOME)
    assert fr3.pick({"fr3_finger_joint1": 0.04}) is None


@pytest.mark.parametrize("urdf", ["not xml", '<robot name="r"><link name="a"/></robot>'])
def test_a_description_without_a_franka_is_refused(urdf):
    with pytest.raises(OgamError, match="URDF"):
        Kinematics(urdf, ORIGIN)


def test_joint_history_interpolates_and_starts_over_when_time_goes_back():
    history = JointHistory()
    history.add(100, np.array([0.0]))
    history.add(200, np.array([1.0]))
    assert [history.at(stamp)[0] for stamp in (100, 125, 200, 10**12, 5)] == [0, 0.25, 1, 1, 1]
    history.add(150, np.array([7.0]))
    assert history.at(125)[0] == 7


def test_static_frames_chain_through_a_common_root_and_survive_a_loop():
    frames = StaticFrames()
    frames.add("world", "base", Pose.from_values([1, 0, 0, 0, 0, 1, 0]))
    frames.add("/world", "camera", Pose.from_values([3, 1, 0, 0, 0, 0, 1]))
    np.testing.assert_allclose(frames.pose("camera", "base").position, [-2, -1, 0], atol=1e-12)
    frames.add("a", "b", ORIGIN)
    frames.add("b", "a", ORIGIN)
    assert frames.pose("a", "base") is None
