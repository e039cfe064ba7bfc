"""`ogam halt`, `ogam reset` and `ogam confirm`."""

from argparse import Namespace

from ogam.cli.output import Output
from ogam.errors import OgamError
from ogam.nodes.buttons import Buttons


def halt(_: Namespace) -> Output:
    with Buttons() as buttons:
        buttons.find_graph()
        buttons.halt_and_wait()
    return Output({"halted": True}, "halted")


def reset(_: Namespace) -> Output:
    with Buttons() as buttons:
        buttons.find_graph()
        buttons.reset()
    return Output({"reset": True}, "reset")


def confirm(_: Namespace) -> Output:
    with Buttons() as buttons:
        buttons.find_graph()
        if not buttons.confirm():
            raise OgamError("no motion is waiting for a confirmation")
    return Output({"confirmed": True}, "confirmed")
