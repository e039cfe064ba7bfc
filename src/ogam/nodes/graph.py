"""The one description of the node graphs, for `ogam up` and the launch files alike."""

import shutil
import sys
from dataclasses import dataclass

from ogam.errors import OgamError, unknown
from ogam.resources import CONFIGS
from ogam.settings import Settings

BAD_INPUT = 2  # a node that exits with this takes the graph down; any other death leaves it holding


@dataclass(frozen=True)
class Process:
    name: str
    command: list[str]


def node_names(settings: Settings) -> list[str]:
    """Every node of the graph, on whichever machine it runs."""
    if settings.graph == "replay":
        return ["player", "monitor", "overlay"]
    names = ["safety_controller", "supervisor", "vla", "monitor", "overlay"]
    names.append("libero_bridge" if settings.graph == "libero" else "camera")
    names += ["gripper_mask"] * settings.draws_gripper + ["segmenter"] * (settings.object_masks == "sam2")
    return [*names, "recorder"] if settings.record else names


def essential_nodes(settings: Settings) -> list[str]:
    """Those that the arm must not move without."""
    bystanders = ("safety_controller", "overlay", "recorder")
    return [name for name in node_names(settings) if name not in bystanders]


def processes(settings: Settings) -> list[Process]:
    """What to start on this machine."""
    names = node_names(settings)
    for name in settings.nodes:
        if name not in names:
            raise unknown("node", name, names)
    if settings.graph == "replay" and settings.bag is None:
        raise OgamError("replay needs bag:=PATH")
    if {"monitor", "supervisor"} & set(settings.nodes or names):
        from ogam.episode.watcher import configured_profile

        configured_profile(settings)  # one error now, rather than one from each node later
    started = [
        Process(name, [sys.executable, "-m", "ogam.nodes", name, settings.model_dump_json()])
        for name in settings.nodes or names
    ]
    if settings.rviz:
        if shutil.which("rviz2") is None:
            raise OgamError("rviz:=true needs `rviz2` on the PATH")
        layout = str(CONFIGS / "ogam.rviz")
        started.append(Process("rviz", ["rviz2", "-d", layout, "-f", settings.base_frame]))
    return started
