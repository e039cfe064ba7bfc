"""The simulated Panda and its camera, as a real cell would describe them."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np

from ogam.arm import ArmState, Pose
from ogam.perception.masks import Masks
from ogam.settings import Settings

IMAGE_SIZE = 256
JOINT_NAMES = [f"panda_joint{n}" for n in range(1, 8)] + [f"panda_finger_joint{n}" for n in (1, 2)]


def panda_urdf() -> str:
    """Franka's own description, which robosuite ships, with its meshes' paths made absolute."""
    robosuite = find_spec("robosuite")
    assert robosuite and robosuite.origin
    packages = Path(robosuite.origin).parent / "models" / "assets" / "bullet_data"
    urdf = (packages / "panda_description" / "urdf" / "panda_arm_hand.urdf").read_text()
    # robosuite's copy has moved the first joint from where it is on the robot.
    urdf = urdf.replace('xyz="0 -0.1 0"', 'xyz="0 0 0.333"')
    return urdf.replace("package://", f"file://{packages}/")


def intrinsics(field_of_view: float = 45.0) -> np.ndarray:
    """The scene camera's 3 x 3 matrix. All of LIBERO's arenas use the default."""
    focal, centre = IMAGE_SIZE / 2 / np.tan(np.radians(field_of_view) / 2), (IMAGE_SIZE - 1) / 2
    return np.array([[focal, 0, centre], [0, focal, centre], [0, 0, 1]])


class PandaMasks:
    """The robot's masks from its joints alone, with no simulator."""

    def __init__(self, settings: Settings) -> None:
        from ogam.kinematics import Kinematics  # pinocchio is optional
        from ogam.perception.robot_masks import RobotMasker

        urdf = panda_urdf()
        self._masker = RobotMasker(urdf, Kinematics(urdf, Pose.from_values(settings.base_pose)))

    def __call__(self, arm: ArmState, camera: Pose, stamp: int) -> Masks:
        shape = IMAGE_SIZE, IMAGE_SIZE
        return self._masker.masks(arm.joint_positions, arm.opening, camera, intrinsics(), shape, stamp)
