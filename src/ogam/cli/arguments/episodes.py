"""The commands that read recorded episodes."""

from pathlib import Path
from typing import Any


def add_commands(command: Any) -> None:
    add = command("label", "offline:label", "list recorded episodes, or set one's outcome")
    add("source", type=Path, help="a bag, or a folder of bags")
    add("episode", nargs="?", help="its id, or a part that no other id has")
    add("outcome", nargs="?", type=str.lower, choices=["success", "failure", "reference", "unlabelled"])
    add("--at", type=float, metavar="SECONDS", help="the moment of success")

    add = command("segment", "segment:segment", "copy bags, with object masks from the segmenter")
    _add_sources(add)
    add("--output", type=Path, required=True, metavar="DIR", help="the folder for the new bag")
    add("--config", default="libero", help="for the scene, the detector and the tracker (%(default)s)")
    add("--set", action="append", default=[], metavar="name:=value", help="see docs/parameters.md")

    add = command("calibrate", "offline:calibrate", "make a profile from successful episodes")
    _add_sources(add)
    add("--output", type=Path, required=True, metavar="PROFILE")
    add("--rule", choices=["default", "paper"], default="default")
    add("--split", action="store_true", help="hold out half the successes, for an exact guarantee")
    _add_calibration(add)

    add = command("replay", "offline:replay", "say when a profile would have stopped each episode")
    _add_sources(add)
    add("--profile", type=Path, required=True)

    add = command("evaluate", "evaluate:evaluate", "compare monitors on labelled episodes, and write a page")
    _add_sources(add)
    add("--profile", type=Path, help="also judge by this profile, and take the defaults from it")
    add("--calibration", type=Path, nargs="+", metavar="SOURCE", help="instead of cross-validating")
    add("--output", type=Path, default=Path("ogam-report.html"), help="the page (%(default)s)")
    _add_calibration(add)


def _add_sources(add: Any) -> None:
    add("sources", type=Path, nargs="+", metavar="SOURCE", help="bags, episode tables, or folders of them")


def _add_calibration(add: Any) -> None:
    add("--config", help="take the options below from a config file, or from `libero`")
    add("--alpha", help="the share of successes that may be stopped (0.05)")
    add("--dt", metavar="SECONDS", help="the spacing of samples (0.2)")
    add("--burn-in", metavar="SECONDS", help="paper rule: time ignored at the start (2)")
    add("--sustain", metavar="SECONDS", help="paper rule: how long an excess must last (3)")
