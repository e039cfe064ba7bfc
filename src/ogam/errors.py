"""The errors OGAM raises for causes that a user can fix."""

import shlex
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

_EXTRAS = {
    **dict.fromkeys(["libero", "mujoco", "robosuite"], "sim"),
    "torch": "mini",
    "transformers": "segmenter",
    "ray": "ray",
    "franky": "franky",
}
_ROS = (
    "run `make setup` in the checkout and `source ros2_ws/activate`, or build OGAM in your colcon workspace"
)
_FRANKA_ROS = "source the workspace that holds franka_ros2 and ros2_control"
_REMEDIES = {
    **dict.fromkeys(["rclpy", "ogam.msg", "ogam.srv", "ogam.action", "builtin_interfaces"], _ROS),
    **dict.fromkeys(["diagnostic_msgs", "geometry_msgs", "sensor_msgs", "std_msgs", "std_srvs"], _ROS),
    **dict.fromkeys(["controller_manager_msgs", "control_msgs", "franka_msgs", "moveit_msgs"], _FRANKA_ROS),
    "pinocchio": 'install ros-jazzy-pinocchio, or without Ubuntu\'s ROS run `pip install "pin>=3.7"`',
    "tf2_msgs": "source a full ROS 2 install, or give `camera_pose` in the config",
}
_OPENCV_LIBRARIES = ("libGL.so", "libglib-2", "libgthread-2")  # a machine without a screen often lacks them


class OgamError(Exception):
    """Bad input or set-up. The message names the cause; the command line exits with 2."""


def describe_error(error: Exception) -> str:
    return str(error) if isinstance(error, OgamError) else f"{type(error).__name__}: {error}"


def unknown(kind: str, name: str, choices: Iterable[str]) -> OgamError:
    """An error for a name that is not among the choices, with the choices or the nearest of them."""
    valid, name = list(choices), name[:200]
    nearest = get_close_matches(name, valid, n=1)
    if nearest and len(valid) > 12:
        return OgamError(f"unknown {kind} {name!r}; did you mean {nearest[0]!r}?")
    return OgamError(f"unknown {kind} {name!r}; choose from: {', '.join(valid)}")


def missing_extras(modules: Iterable[str]) -> OgamError:
    """With one command that installs them all."""
    from importlib.metadata import distributions

    modules = list(modules)
    extras = ",".join(dict.fromkeys(_EXTRAS[module] for module in modules))
    # By name, pip finds an OGAM that it has installed itself. For any other it would ask the index.
    is_pips = any(distributions(name="ogam"))
    command = shlex.join([sys.executable, "-m", "pip", "install", f"{'ogam' if is_pips else '.'}[{extras}]"])
    return OgamError(
        f"this needs {' and '.join(modules)}: run `{command}`{'' if is_pips else ' in the checkout'}"
    )


@contextmanager
def explain_missing_module() -> Iterator[None]:
    """Turn the absence of an optional dependency into the way to get it."""
    try:
        yield
    except ImportError as error:
        module = error.name or ""
        package = module.partition(".")[0]
        if str(error).startswith(_OPENCV_LIBRARIES):
            raise OgamError(
                "OpenCV needs system libraries: run `sudo apt install libgl1 libglib2.0-0`"
            ) from error
        if not isinstance(error, ModuleNotFoundError):
            raise
        if remedy := _REMEDIES.get(module) or _REMEDIES.get(package):
            raise OgamError(f"this needs {module}: {remedy}") from error
        if package in _EXTRAS:
            raise missing_extras([package]) from error
        raise
