"""What is measured on the arm and what is asked of it. Metres and radians, in the world frame."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import scipy  # its submodules load on first use, which spares `ogam halt` a quarter of a second

FULL_OPENING = 0.08  # metres between a Franka Hand's fingers
READY_JOINTS = (0.0, -0.785, 0.0, -2.356, 0.0, 1.571, 0.785)


@dataclass(frozen=True)
class Pose:
    """A position and an (x, y, z, w) quaternion.

    The hand's pose lies between the fingertips: z points out of the hand, the fingers close along y.
    """

    position: np.ndarray
    quaternion: np.ndarray

    @cached_property
    def rotation(self) -> "scipy.spatial.transform.Rotation":
        return scipy.spatial.transform.Rotation.from_quat(self.quaternion)

    @classmethod
    def from_values(cls, values: Sequence[float]) -> "Pose":
        """From x, y, z, qx, qy, qz, qw."""
        return cls(np.array(values[:3], float), np.array(values[3:], float))

    @classmethod
    def from_matrix(cls, matrix: np.ndarray) -> "Pose":
        return cls(
            matrix[:3, 3].copy(), scipy.spatial.transform.Rotation.from_matrix(matrix[:3, :3]).as_quat()
        )

    def values(self) -> list[float]:
        return [*self.position.tolist(), *self.quaternion.tolist()]

    def matrix(self) -> np.ndarray:
        """The 4 x 4 transform from this frame to the world."""
        return np.vstack([np.c_[self.rotation.as_matrix(), self.position], [0, 0, 0, 1]])

    def moved(self, delta: np.ndarray) -> "Pose":
        """This pose after a translation `delta[:3]` and a rotation vector `delta[3:]`."""
        turned = scipy.spatial.transform.Rotation.from_rotvec(delta[3:]) * self.rotation
        return Pose(self.position + delta[:3], turned.as_quat())

    def delta_to(self, other: "Pose") -> np.ndarray:
        """The inverse of `moved`."""
        turn = (other.rotation * self.rotation.inv()).as_rotvec()
        return np.concatenate([other.position - self.position, turn])


@dataclass(frozen=True)
class ArmState:
    """One measurement. `opening` is the gap between the fingers."""

    hand: Pose
    opening: float
    joint_positions: np.ndarray
    joint_velocities: np.ndarray


@dataclass(frozen=True)
class Command:
    """Where the arm should head during the next step. `joints` is empty without a robot model."""

    target: Pose
    close_gripper: bool
    joints: np.ndarray = field(default_factory=lambda: np.empty(0))
