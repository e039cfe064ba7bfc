"""Arguments and exit status. A command's module is imported only when it runs, to keep start-up quick."""

import argparse
import contextlib
import io
import json
import pkgutil
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from ogam.cli.arguments import episodes, live, testing
from ogam.cli.output import Output
from ogam.errors import OgamError, explain_missing_module
from ogam.text import printable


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
            print(printable(text), flush=True)
    except OgamError as error:
        print(printable(f"ogam {arguments.command}: {error}"), file=sys.stderr)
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

    for module in (live, episodes, testing):
        module.add_commands(command)
    return parser
