"""The kinematic gripper mask against LIBERO's true one, over an expert episode of each task."""

import time

import numpy as np
from rows import Row, report

from fakes.arms import fr3_urdf
from ogam.arm import Pose
from ogam.config import load_settings
from ogam.evaluation.statistics import bootstrap
from ogam.kinematics import Kinematics
from ogam.perception.masks import GRIPPER
from ogam.perception.robot_masks import RobotMasker
from ogam.sim.description import panda_urdf
from ogam.sim.world import World
from simulated import expert_states


def measure():
    world, base = World(), Pose.from_values(load_settings("libero").base_pose)
    camera = world.camera
    for name, urdf in (("Panda", panda_urdf()), ("FR3", fr3_urdf())):
        masker, times, episodes = RobotMasker(urdf, Kinematics(urdf, base)), [], []
        for task in world.scene.tasks:
            overlaps, first = [], None
            for arm in expert_states(world, task.instruction, seed=30_000, every=2):
                view = camera.pose(), camera.intrinsics(), (256, 256)
                began = time.perf_counter()
                ours = masker.masks(arm.joint_positions, arm.opening, *view).labels == GRIPPER
                drawn = time.perf_counter()
                true = camera.masks().labels == GRIPPER
                times.append((drawn - began, time.perf_counter() - drawn))
                first = true if first is None else first
                if (ours | true).any():
                    overlaps.append([(mask & true).sum() / (mask | true).sum() for mask in (ours, first)])
            episodes.append(np.mean(overlaps, axis=0))
        iou, fixed = bootstrap(np.mean, np.array(episodes)[:, 0]), np.mean(episodes, axis=0)[1]
        note = f"IoU {iou.percent()} over {len(times)} frames; baseline: the first true mask, kept"
        yield Row(f"{name} URDF, 1 - IoU", 1 - iou.value, 1 - fixed, "", note)
        ours, theirs = 1e3 * np.mean(times, axis=0)
        note = f"slowest {1e3 * np.max(times, axis=0)[0]:.2f} ms; baseline: MuJoCo rendering the masks"
        yield Row(f"{name} URDF, time a frame", ours, theirs, "ms", note)


if __name__ == "__main__":
    report(measure, __doc__)
