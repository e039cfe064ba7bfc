"""Starts a graph's processes without `launch`, and leaves none behind."""

import ctypes
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import IO

from ogam.errors import OgamError
from ogam.nodes.environment import default_environment
from ogam.nodes.graph import BAD_INPUT, processes
from ogam.settings import Settings

_GRACE = 5.0  # seconds between asking a node to exit and killing it
_PR_SET_PDEATHSIG = 1
_PRIVATE_DOMAINS = range(61, 100)


class Graph:
    """A context manager around the running nodes."""

    def __init__(
        self,
        settings: Settings,
        environment: Mapping[str, str] | None = None,
        output: IO[bytes] | None = None,
    ) -> None:
        self._planned = processes(settings)
        self._environment = os.environ | default_environment() | dict(environment or {})
        self._output = output or sys.stderr.buffer
        self.children: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> "Graph":
        for process in self._planned:
            self.start(process.name)
        return self

    def __exit__(self, *_: object) -> None:
        for child in self.children.values():
            child.terminate()
            child.send_signal(signal.SIGCONT)
        deadline = time.monotonic() + _GRACE
        for child in self.children.values():
            try:
                child.wait(max(0.0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                child.kill()
                child.wait()

    def start(self, name: str) -> None:
        # In a session of its own, a node gets Ctrl-C once, from here, and not from the terminal too.
        self.children[name] = subprocess.Popen(
            next(process.command for process in self._planned if process.name == name),
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=self._output,
            start_new_session=True,
            preexec_fn=_die_with_parent,
        )

    def exit_status(self) -> int | None:
        """The graph's exit status once it is over: a node refused its input, or all is done."""
        codes = {name: child.poll() for name, child in self.children.items()}
        if BAD_INPUT in codes.values():
            return BAD_INPUT
        if codes.get("player") is not None or None not in codes.values():
            return int(any(codes.values()))
        return None


@contextmanager
def private_network() -> Iterator[dict[str, str]]:
    """Variables for a DDS domain on loopback that nothing else uses, so no robot can be reached."""
    for domain in _PRIVATE_DOMAINS:
        if str(domain) == os.environ.get("ROS_DOMAIN_ID"):
            continue
        first_port = 7400 + 250 * domain  # RTPS: a domain's first participant listens 10 above it
        with socket.socket(type=socket.SOCK_DGRAM) as claim:
            try:
                claim.bind(("127.0.0.1", first_port + 9))  # DDS leaves this one alone
                with socket.socket(type=socket.SOCK_DGRAM) as probe:
                    probe.bind(("127.0.0.1", first_port + 10))
            except OSError:
                continue
            yield {
                "ROS_DOMAIN_ID": str(domain),
                "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
                "ROS_STATIC_PEERS": "",
            }
            return
    raise OgamError("every private ROS domain is in use")


def _die_with_parent() -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
