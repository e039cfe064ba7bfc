"""The errors OGAM raises for causes that a user can fix."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

_ROS = "run `make setup` in the checkout, then `source ros2_ws/activate`"
_FRANKA_ROS = "source the workspace that holds franka_ros2 and ros2_control"
_REMEDIES = {
    **dict.fromkeys(["libero", "mujoco"], 'run `pip install ".[sim]"` in the checkout'),
    **dict.fromkeys(["torch", "transformers", "safetensors"], 'run `pip install ".[mini]"` in the checkout'),
    "pinocchio": 'install ros-jazzy-pinocchio, or run `pip install ".[robot]"` in the checkout',
    "ray": 'run `pip install ".[ray]"` in the checkout',
    "franky": 'run `pip install ".[franky]"` in the checkout',
    **dict.fromkeys(["rclpy", "ogam.msg", "ogam.srv", "ogam.action"], _ROS),
    **dict.fromkeys(["diagnostic_msgs", "geometry_msgs", "sensor_msgs", "std_msgs"], _ROS),
    **dict.fromkeys(["controller_manager_msgs", "control_msgs", "franka_msgs", "moveit_msgs"], _FRANKA_ROS),
    "tf2_msgs": "source a full ROS 2 install, or give `camera_pose` in the config",
}


class OgamError(Exception):
    """Bad input or set-up. The message names the cause; the command line exits with 2."""


def unknown(kind: str, name: str, choices: Iterable[str]) -> OgamError:
    """An error for a name that is not among the choices, with the choices or the nearest of them."""
    valid = list(choices)
    nearest = get_close_matches(name, valid, n=1)
    if nearest and len(valid) > 12:
        return OgamError(f"unknown {kind} {name!r}; did you mean {nearest[0]!r}?")
    return OgamError(f"unknown {kind} {name!r}; choose from: {', '.join(valid)}")


@contextmanager
def explain_missing_module() -> Iterator[None]:
    """Turn the absence of an optional dependency into the way to get it."""
    try:
        yield
    except ModuleNotFoundError as error:
        module = error.name or ""
        remedy = _REMEDIES.get(module) or _REMEDIES.get(module.partition(".")[0])
        if remedy is None:
            raise
        raise OgamError(f"this needs {module}: {remedy}") from error
