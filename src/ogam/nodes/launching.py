"""The graphs as `ros2 launch` descriptions."""

from difflib import get_close_matches
from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown

from ogam.config import load_settings
from ogam.nodes.environment import default_environment
from ogam.nodes.graph import BAD_INPUT, processes
from ogam.settings import SECTIONS

_FROM_CONFIG = "<config>"
_ARGUMENTS = {"config": "A YAML file of parameters."} | {
    name: field.description for section in SECTIONS for name, field in section.model_fields.items()
}


def describe(graph: str) -> LaunchDescription:
    """Every parameter is a launch argument that overrides the config file."""
    arguments = [
        DeclareLaunchArgument(name, default_value=_FROM_CONFIG, description=description)
        for name, description in _ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_start, args=[graph])])


def _start(context: LaunchContext, graph: str) -> list[ExecuteProcess]:
    # A parent launch file's own arguments are here too, so only a near miss counts as a misspelling.
    given = {
        name: value
        for name, value in context.launch_configurations.items()
        if value != _FROM_CONFIG and get_close_matches(name, _ARGUMENTS, cutoff=0.8)
    }
    return [
        ExecuteProcess(
            cmd=process.command,
            name=process.name,
            output="screen",
            additional_env=default_environment(),
            on_exit=_after_exit,
        )
        for process in processes(load_settings(graph, given))
    ]


def _after_exit(event: Any, _: LaunchContext) -> list[Shutdown]:
    is_over = event.returncode == BAD_INPUT or event.process_name.startswith("player")
    return [Shutdown(reason=f"{event.process_name} has exited")] if is_over else []
