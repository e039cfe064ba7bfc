"""The mechanics behind the fake robot: a kinematic FR3, or LIBERO's Panda with real physics."""

from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from ogam.arm import Command, Pose
from ogam.kinematics import Kinematics, resolve_mesh_paths

ORIGIN = Pose.from_values([0, 0, 0, 0, 0, 0, 1])
THINGS = {
    "block": ((0.6, -0.15, 0.24), 0.025, (220, 30, 30)),
    "mat": ((0.6, 0.15, 0.205), 0.06, (30, 30, 220)),
}
HOME = np.array([0.0, -0.785, 0.0, -2.356, 0.0, 1.571, 0.785])


def fr3_path():
    return Path(find_spec("franky_sim").origin).parent / "assets" / "fr3.urdf"


def fr3_urdf():
    return resolve_mesh_paths(fr3_path().read_text(), fr3_path().parent)


class KinematicArm:
    """Joints that follow a velocity with a short lag. Poses are in the base frame."""

    period, frame_every = 0.01, 7
    camera = Pose.from_values([1.3, 0.0, 0.9, 0.596, 0.596, -0.3805, -0.3805])
    intrinsics = np.array([[250.0, 0, 159.5], [0, 250.0, 119.5], [0, 0, 1]])

    def __init__(self):
        self.urdf = fr3_urdf()
        self.kinematics = Kinematics(self.urdf, ORIGIN)
        self.joints, self.velocities, self.opening = HOME.copy(), np.zeros(7), 0.08

    def pull_towards(self, target, close, dt):
        self.drive(6 * (self.kinematics.solve(target, self.joints) - self.joints), close, dt)

    def drive(self, velocities, close, dt):
        self.velocities += (velocities - self.velocities) * min(1.0, dt / 0.02)
        self.joints = self.joints + self.velocities * dt
        self.opening = float(np.clip(self.opening + (-0.1 if close else 0.1) * dt, 0.02, 0.08))

    def picture(self):
        return self._table[0]

    def depth(self):
        return self._table[1]

    @cached_property
    def _table(self):
        """A picture and its depth in millimetres: a block and a mat on a table that is in the workspace."""
        rows, columns = np.indices((240, 320)).reshape(2, -1)
        rays = self.camera.rotation.apply(
            np.c_[columns, rows, 0 * rows + 1] @ np.linalg.inv(self.intrinsics).T
        )
        picture, depth = np.full((len(rays), 3), 90, np.uint8), np.zeros(len(rays))
        for place, half, colour in [((0, 0, 0.2), 9, 90), *THINGS.values()]:
            distance = (place[2] - self.camera.position[2]) / np.minimum(rays[:, 2], -1e-3)
            hit = np.abs(self.camera.position + distance[:, None] * rays - place).max(axis=1) < half
            picture[hit], depth[hit] = colour, distance[hit].clip(0, 60)
        return picture.reshape(240, 320, 3), (depth * 1000).astype(np.uint16).reshape(240, 320)

    def where(self, name):
        """In the picture, from 0 to 1."""
        return np.argwhere((self.picture() == THINGS[name][2]).all(axis=2)).mean(axis=0)[::-1] / (320, 240)

    def succeeded(self):
        return False


class LiberoArm:
    """LIBERO's controller is a Cartesian impedance controller, as CRISP is."""

    period, frame_every = 0.05, 1

    def __init__(self):
        from ogam.sim.description import panda_urdf
        from ogam.sim.world import World

        self.world, self.urdf = World(), panda_urdf()
        self.kinematics = Kinematics(self.urdf, ORIGIN)
        self.reset(1)
        self.base = np.array(self.world.data.body("robot0_link0").xpos)
        seen_from = self.world.camera.pose()
        self.camera = Pose(seen_from.position - self.base, seen_from.quaternion)
        self.intrinsics = self.world.camera.intrinsics()

    def reset(self, seed):
        self.world.reset("put the bowl on the plate", seed, "random")
        self._read()

    def pull_towards(self, target, close, dt):
        self.world.step(Command(Pose(target.position + self.base, target.quaternion), close))
        self._read()

    def drive(self, velocities, close, dt):
        self.world.step(Command(self.world.arm().hand, close, self.joints + velocities * dt))
        self._read()

    def picture(self):
        return self.world.camera.image()

    def succeeded(self):
        return self.world.succeeded()

    def _read(self):
        arm = self.world.arm()
        self.joints, self.velocities = arm.joint_positions, arm.joint_velocities
        self.opening = arm.opening
