"""A Franka's kinematics, from its URDF."""

import html
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pinocchio

from ogam.arm import ArmState, Pose
from ogam.errors import OgamError, unknown

_ARM_JOINT = re.compile(r"(?!.*finger)(.*)joint[1-7]")
_DAMPING = 1e-3
_TCP_OFFSET = 0.1034  # metres from the Franka Hand's origin to between its fingertips


def resolve_mesh_paths(urdf: str, folder: Path) -> str:
    """Make the relative mesh paths of a URDF from `folder` absolute."""
    prefix = html.escape(f"file://{folder.resolve()}/")
    return re.sub(r"""filename=["'](?![a-z]+://|/)""", lambda start: start[0] + prefix, urdf)


class Kinematics:
    """Joint angles to hand poses and back, in the world frame in which the root sits at `base`."""

    def __init__(self, urdf: str, base: Pose, hand_frame: str | None = None) -> None:
        try:
            self.model = pinocchio.buildModelFromXML(urdf)
        except ValueError as error:
            raise OgamError("the robot description is not a valid URDF") from error
        self.joint_names = [name for name in self.model.names if _ARM_JOINT.fullmatch(name)]
        if len(self.joint_names) != 7:
            raise OgamError(f"the URDF must have one arm, joint1 to joint7; found {self.joint_names}")
        self.base = pinocchio.SE3(base.matrix())
        self._hand = self._find_hand(hand_frame)
        self.data = self.model.createData()
        joints = [self.model.joints[self.model.getJointId(name)] for name in self.joint_names]
        self._angles = [joint.idx_q for joint in joints]
        self._speeds = [joint.idx_v for joint in joints]
        self.last_joint = joints[-1].id
        self._fingers = [
            joint.idx_q
            for joint in self.model.joints[self.last_joint + 1 :]
            if joint.shortname().startswith("JointModelP")
        ]
        self.lower = self.model.lowerPositionLimit[self._angles]
        self.upper = self.model.upperPositionLimit[self._angles]

    def configuration(self, joints: np.ndarray, opening: float = 0.0) -> np.ndarray:
        configuration: np.ndarray = pinocchio.neutral(self.model)
        configuration[self._angles] = joints
        configuration[self._fingers] = opening / 2
        return configuration

    def hand(self, joints: np.ndarray) -> Pose:
        return Pose.from_matrix(self._placement(joints).homogeneous)

    def arm_state(self, joints: np.ndarray, velocities: np.ndarray, opening: float) -> ArmState:
        return ArmState(self.hand(joints), opening, joints, velocities)

    def solve(self, target: Pose, near: np.ndarray) -> np.ndarray:
        """The joint angles closest to `near` that reach a nearby `target`, as well as any do."""
        joints, goal = near.copy(), target.matrix()
        for _ in range(8):
            now = self._placement(joints)
            turn = pinocchio.log3(goal[:3, :3] @ now.rotation.T)
            error = np.concatenate([goal[:3, 3] - now.translation, turn])
            if np.abs(error).max() < 1e-5:
                break
            in_root = pinocchio.computeFrameJacobian(
                self.model, self.data, self.configuration(joints), self._hand, pinocchio.LOCAL_WORLD_ALIGNED
            )[:, self._speeds]
            jacobian = np.kron(np.eye(2), self.base.rotation) @ in_root
            joints += jacobian.T @ np.linalg.solve(jacobian @ jacobian.T + _DAMPING * np.eye(6), error)
        return joints

    def pick(self, values: Mapping[str, float]) -> np.ndarray | None:
        """The arm's values in joint order, or None if any is absent."""
        if not all(name in values for name in self.joint_names):
            return None
        return np.array([values[name] for name in self.joint_names])

    def _placement(self, joints: np.ndarray) -> pinocchio.SE3:
        pinocchio.forwardKinematics(self.model, self.data, self.configuration(joints))
        return self.base * pinocchio.updateFramePlacement(self.model, self.data, self._hand)

    def _find_hand(self, name: str | None) -> int:
        links = {frame.name: frame for frame in self.model.frames if frame.type == pinocchio.BODY}
        prefix = self.joint_names[0].removesuffix("joint1")
        if name is None and f"{prefix}hand_tcp" not in links and f"{prefix}hand" in links:
            # Older Panda descriptions end at the hand.
            tip = pinocchio.Frame(links[f"{prefix}hand"])
            tip.name = f"{prefix}hand_tcp"
            tip.placement = tip.placement * pinocchio.SE3(np.eye(3), np.array([0, 0, _TCP_OFFSET]))
            return int(self.model.addFrame(tip, False))
        name = name or f"{prefix}hand_tcp"
        if name not in links:
            raise unknown("hand_frame", name, links)
        return int(self.model.getFrameId(name, pinocchio.BODY))
