"""`ogam serve` in another Python environment on this machine, for `policy_python`."""

import os
import secrets
import shutil
import subprocess
import sys
import threading
import weakref
from pathlib import Path
from typing import IO

from ogam.errors import OgamError
from ogam.policy.remote import wire
from ogam.policy.remote.client import RemotePolicy
from ogam.policy.remote.server import ANNOUNCEMENT
from ogam.settings import Settings

_FORWARDED = ("policy", "checkpoint", "allow_remote_code", "statistics", "tokenizer", "executed", "device")
_REFUSAL = "ogam serve: "


class LocalPolicy(RemotePolicy):
    """Its server has a port and a key of its own, and ends with this object or this process."""

    def __init__(self, settings: Settings) -> None:
        key = secrets.token_hex(16)
        self.process = start_server(settings, "--port", "0", key=key)
        self.stop = weakref.finalize(self, stop_server, self.process)
        try:
            url = read_until(self.process, ANNOUNCEMENT)
            # Left unread, the pipe would fill and block the server.
            threading.Thread(target=_pass_on, args=[self.process.stdout], daemon=True).start()
            super().__init__(settings.model_copy(update={"policy": url}), key)
        except BaseException:
            self.stop()
            raise


def start_server(settings: Settings, *arguments: str, key: str = "") -> "subprocess.Popen[str]":
    values = {name: getattr(settings, name) for name in _FORWARDED}
    assignments = [f"{name}:={value}" for name, value in values.items() if value is not None]
    # -I keeps ROS's PYTHONPATH, with its own NumPy, out of the other environment.
    guest = [str(settings.policy_python), "-I", str(Path(__file__).parents[2] / "cli" / "guest.py")]
    try:
        return subprocess.Popen(
            [*guest, "serve", *assignments, *arguments],
            env=os.environ | {wire.KEY_VARIABLE: key},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            start_new_session=True,
        )
    except OSError as error:
        raise OgamError(f"cannot run policy_python {settings.policy_python}: {error.strerror}") from error


def read_until(process: "subprocess.Popen[str]", start: str) -> str:
    """The rest of the first line with this start. Loading may download for hours, so there is no deadline."""
    assert process.stdout is not None
    for line in process.stdout:
        if line.startswith(start):
            return line.removeprefix(start).strip()
        if line.startswith(_REFUSAL):
            raise OgamError(line.removeprefix(_REFUSAL).strip())
        sys.stderr.write(line)
    raise OgamError(f"the policy's process ended early, with status {process.wait()}")


def stop_server(process: "subprocess.Popen[str]") -> None:
    assert process.stdin is not None
    process.kill()
    process.wait()
    process.stdin.close()


def _pass_on(output: IO[str]) -> None:
    with output:
        shutil.copyfileobj(output, sys.stderr, 1)
