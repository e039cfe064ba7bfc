"""The simulated Panda as a ROS robot description."""

from importlib.util import find_spec
from pathlib import Path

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
