"""The commands that run a policy or an arm."""

from pathlib import Path
from typing import Any

from ogam.cli.arguments.numbers import whole


def add_commands(command: Any) -> None:
    add = command("demo", "demo:demo", "run one success and one early stop in LIBERO")
    add("--output", type=Path, default=Path("ogam-demo.gif"), help="the animation (%(default)s)")
    add("--in-process", action="store_true", help="do without ROS, even where it is installed")

    add = command("up", "live:up", "start a node graph, as `ros2 launch` does")
    add("graph", choices=["monitor", "libero", "replay"])
    add("assignments", nargs="*", metavar="name:=value", help="parameters; see docs/parameters.md")

    add = command("do", "live:do", "run one request; s or f ends it with that outcome, any other key halts")
    add("instruction")
    add("--task", default="", help="the known task that a reworded instruction means")
    add("--seed", type=whole(0, 2**32 - 1), default=0, help="for the policy and LIBERO's start state")
    add("--layout", default="", help="LIBERO only: stock, random or moved")

    command("home", "live:home", "open the gripper and drive the arm to its home pose")
    command("halt", "buttons:halt", "stop the arm until `ogam reset`")
    command("confirm", "buttons:confirm", "allow the one motion that recovery has announced")
    command("reset", "buttons:reset", "clear a stop")

    add = command("collect", "collect:collect", "record successes to calibrate on: home, run, mark")
    add("tasks", nargs="+", metavar="TASK")
    add("--record", type=Path, required=True, metavar="DIR", help="where the graph records")
    add("--successes", type=int, metavar="N", help="wanted of each task (default: 10, and 25 in all)")

    add = command("doctor", "doctor:doctor", "check the robot's set-up and say how to fix it")
    add("assignments", nargs="*", metavar="name:=value", help="as for `ogam up monitor`")
    add("--picture", type=Path, help="save the camera's view with what was found in it")
    add("--policy", action="store_true", help="check the policy's checkpoint instead; needs no ROS")
    add("--stop-test", action="store_true", help="MOVES THE ARM: halt it on its way home, and measure")

    add = command("serve", "serve:serve", "run a policy in this environment, behind openpi's protocol")
    add("assignments", nargs="*", metavar="name:=value", help="policy, checkpoint; see docs/policies.md")
    add("--host", default="127.0.0.1", help="any but loopback needs OGAM_SERVER_KEY (%(default)s)")
    add("--port", type=whole(0, 2**16 - 1), default=8000, help="0 takes a free one (%(default)s)")
    add("--check", action="store_true", help="instead, check the policy as `ogam doctor --policy` does")
