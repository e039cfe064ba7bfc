"""What a policy's numbers mean."""

from dataclasses import dataclass

import numpy as np

from ogam.arm import Command, Pose


@dataclass(frozen=True)
class ActionScale:
    """An action is a motion in [-1, 1], relative to where the arm is, and then a gripper value.

    Attributes:
        space: `pose_delta` (three translations, a rotation vector) or `joint_velocity` (seven joints).
        translation: Metres per step for an action of 1.
        rotation: Radians per step for an action of 1, of the hand or of a joint.
        period: Seconds per step.
        close_above: A gripper value above this closes the gripper.
    """

    space: str
    translation: float
    rotation: float
    period: float
    close_above: float

    @property
    def units(self) -> np.ndarray:
        """Metres or radians for each motion value."""
        if self.space == "joint_velocity":
            return np.full(7, self.rotation)
        return np.repeat([self.translation, self.rotation], 3)

    def action(self, command: Command, hand: Pose) -> np.ndarray:
        """The pose-delta action that asks for `command`. A far target gives values beyond 1."""
        motion = hand.delta_to(command.target) / self.units
        return np.append(motion, 1.0 if command.close_gripper else -1.0)

    def __str__(self) -> str:
        return (
            f"{self.space}, {self.translation:g} m and {self.rotation:g} rad per {self.period:.4g} s,"
            f" closing above {self.close_above:g}"
        )


LIBERO = ActionScale("pose_delta", translation=0.05, rotation=0.5, period=0.05, close_above=0.0)
# DROID adds 0.2 rad per unit to the measured joints at 15 Hz (droid/robot_ik/robot_ik_solver.py).
# Its gripper value is a position, 0 open and 1 closed (droid/franka/robot.py).
PI05_DROID = ActionScale("joint_velocity", 0.0, rotation=0.2, period=1 / 15, close_above=0.5)
PRESETS = {"libero": LIBERO, "pi05_droid": PI05_DROID}
