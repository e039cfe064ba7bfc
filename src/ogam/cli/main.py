"""Arguments and exit status. A command's module is imported only when it runs, to keep start-up quick."""

import argparse
import contextlib
import io
import json
import pkgutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from ogam.cli import arguments_campaign, arguments_check, arguments_serve
from ogam.cli.output import Output
from ogam.errors import OgamError, explain_missing_module


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if arguments.command == "doctor" and arguments.policy:
        arguments.run = "policy_doctor:doctor"
    try:
        # Whatever a library prints must not end up inside the JSON.
        with explain_missing_module(), contextlib.redirect_stdout(sys.stderr):
            output: Output = pkgutil.resolve_name(f"ogam.cli.{arguments.run}")(arguments)
        if text := json.dumps(output.data, allow_nan=False) if arguments.json else output.text:
            print(text, flush=True)
    except OgamError as error:
        print(f"ogam {arguments.command}: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        sys.stdout = sys.stderr  # or Python would report the pipe again on its way out
        return 0
    return output.status


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="ogam", description="Supervise a vision-language-action policy.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, run: str, summary: str) -> Any:
        sub = commands.add_parser(name, help=summary, description=summary)
        sub.add_argument("--json", action="store_true", help="print one JSON object")
        sub.set_defaults(run=run)
        return sub.add_argument

    add = command("demo", "demo:demo", "run one success and one early stop in LIBERO")
    add("--output", type=Path, default=Path("ogam-demo.gif"), help="the animation (%(default)s)")
    add("--in-process", action="store_true", help="do without ROS, even where it is installed")

    add = command("up", "live:up", "start a node graph, as `ros2 launch` does")
    add("graph", choices=["monitor", "libero", "replay"])
    add("assignments", nargs="*", metavar="name:=value", help="parameters; see docs/parameters.md")

    add = command("do", "live:do", "run one request; s or f ends it with that outcome, any other key halts")
    add("instruction")
    add("--task", default="", help="the known task that a reworded instruction means")
    add("--seed", type=_seed, default=0, help="for the policy and LIBERO's start state")
    add("--layout", default="", help="LIBERO only: stock, random or moved")

    command("home", "live:home", "open the gripper and drive the arm to its home pose")
    command("halt", "live:halt", "stop the arm until `ogam reset`")
    command("confirm", "live:confirm", "allow the one motion that recovery has announced")
    command("reset", "live:reset", "clear a stop")

    add = command("collect", "collect:collect", "record successes to calibrate on: home, run, mark")
    add("tasks", nargs="+", metavar="TASK")
    add("--record", type=Path, required=True, metavar="DIR", help="where the graph records")
    add("--successes", type=int, metavar="N", help="wanted of each task (default: 10, and 25 in all)")

    add = command("doctor", "doctor:doctor", "check the robot's set-up and say how to fix it")
    add("assignments", nargs="*", metavar="name:=value", help="as for `ogam up monitor`")
    add("--picture", type=Path, help="save the camera's view with what was found in it")
    add("--policy", action="store_true", help="check the policy's checkpoint instead; needs no ROS")
    add("--stop-test", action="store_true", help="MOVES THE ARM: halt it on its way home, and measure")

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
    for module in (arguments_check, arguments_campaign, arguments_serve):
        module.add_commands(command)
    return parser


def _add_sources(add: Any) -> None:
    add("sources", type=Path, nargs="+", metavar="SOURCE", help="bags, episode tables, or folders of them")


def _add_calibration(add: Any) -> None:
    add("--config", help="take the options below from a config file, or from `libero`")
    add("--alpha", help="the share of successes that may be stopped (0.05)")
    add("--dt", metavar="SECONDS", help="the spacing of samples (0.2)")
    add("--burn-in", metavar="SECONDS", help="paper rule: time ignored at the start (2)")
    add("--sustain", metavar="SECONDS", help="paper rule: how long an excess must last (3)")


def _seed(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**32):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 to 2^32 - 1")
    return int(text)
