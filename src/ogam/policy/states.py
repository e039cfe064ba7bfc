"""The arm as LIBERO's and DROID's data sets describe it, each in eight values."""

import numpy as np
from scipy.spatial.transform import Rotation

from ogam.arm import FULL_OPENING, READY_JOINTS, ArmState, Pose

# Any plausible state will do where a policy only has to run.
READY = ArmState(
    Pose.from_values([0.3, 0, 0.5, 1, 0, 0, 0]),
    FULL_OPENING,
    np.array(READY_JOINTS),
    np.zeros(7),
)


def state_vector(arm: ArmState, actions: str) -> np.ndarray:
    """The state that goes with an action preset.

    LIBERO: the hand's position, its rotation vector and both fingers. DROID: the joints, and how closed
    the gripper is.
    """
    if actions == "pi05_droid":
        return np.append(arm.joint_positions, np.clip(1 - arm.opening / FULL_OPENING, 0, 1))
    # LIBERO's hand points down, half a turn about +x, and its rotation vector runs on past pi from
    # there. The shortest rotation vector would jump to -x at that very pose.
    quaternion = arm.hand.quaternion * (1 if arm.hand.quaternion[0] >= 0 else -1)
    sine = np.linalg.norm(quaternion[:3])
    rotation = quaternion[:3] * (2 * np.arctan2(sine, quaternion[3]) / sine if sine else 0.0)
    return np.concatenate([arm.hand.position, rotation, [arm.opening / 2, -arm.opening / 2]])


def arm_state(state: np.ndarray, actions: str) -> ArmState:
    """The inverse of `state_vector`. What the state leaves out is taken from `READY`."""
    if actions == "pi05_droid":
        return ArmState(READY.hand, float(1 - state[7]) * FULL_OPENING, state[:7], READY.joint_velocities)
    hand = Pose(state[:3], Rotation.from_rotvec(state[3:6]).as_quat())
    return ArmState(hand, float(state[6] - state[7]), READY.joint_positions, READY.joint_velocities)
