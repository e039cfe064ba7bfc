"""Arguments of `ogam serve`."""

import argparse
from typing import Any


def add_commands(command: Any) -> None:
    add = command("serve", "serve:serve", "run a policy in this environment, behind openpi's protocol")
    add("assignments", nargs="*", metavar="name:=value", help="policy, checkpoint; see docs/policies.md")
    add("--host", default="127.0.0.1", help="any but loopback needs OGAM_SERVER_KEY (%(default)s)")
    add("--port", type=_port, default=8000, help="0 takes a free one (%(default)s)")
    add("--check", action="store_true", help="instead, check the policy as `ogam doctor --policy` does")


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**16):
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)
