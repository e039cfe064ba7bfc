"""Serves one policy to OGAM's client and to openpi's."""

import contextlib
import hmac
import ipaddress
import itertools
import logging
import socket
import threading
import time
from http import HTTPStatus
from typing import Any

import numpy as np
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.sync.server import ServerConnection, serve

from ogam.errors import OgamError
from ogam.policy.interface import Policy, decide
from ogam.policy.remote import messages, wire

ANNOUNCEMENT = "Serving at "
_LOG = logging.getLogger(__name__)


def claim_address(host: str, port: int, key: str) -> socket.socket:
    """Bound but not yet listening, so that a bad address is refused before a model loads for minutes."""
    wire.authorization(key)
    try:
        family, kind, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not (key or ipaddress.ip_address(address[0]).is_loopback):
            raise OgamError(
                f"other machines can reach {host}; set {wire.KEY_VARIABLE} here and on the client"
            )
        with contextlib.ExitStack() as on_failure:
            listener = on_failure.enter_context(socket.socket(family, kind))
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind(address)
            on_failure.pop_all()
    except (OSError, UnicodeError) as error:
        raise OgamError(f"cannot listen on {host!r}, port {port}: {error}") from error
    return listener


class PolicyServer:
    """Answers one query at a time. The policy's state belongs to the client that last used it."""

    def __init__(self, policy: Policy, listener: socket.socket, key: str = "") -> None:
        self._policy, self._key = policy, key
        self._greeting = wire.pack(messages.greeting(policy.info))
        self._turn = threading.Lock()
        self._episode: tuple[ServerConnection, str] | None = None
        self._seeds = itertools.count()
        listener.listen()
        host, port = listener.getsockname()[:2]
        self.url = f"ws://[{host}]:{port}" if ":" in host else f"ws://{host}:{port}"
        server = serve(
            self._converse,
            sock=listener,
            process_request=self._admit,
            origins=[None],  # or any web page could reach a server on loopback
            compression=None,
            max_size=wire.LARGEST_MESSAGE,
            max_queue=1,
        )
        self.serve_forever, self.shutdown = server.serve_forever, server.shutdown

    def _admit(self, connection: ServerConnection, request: Any) -> Any:
        if request.path == "/healthz":
            return connection.respond(HTTPStatus.OK, "OK\n")
        offered = "".join(request.headers.get_all("Authorization")).encode(errors="replace")
        if self._key and not hmac.compare_digest(offered, wire.authorization(self._key).encode()):
            return connection.respond(HTTPStatus.UNAUTHORIZED, "wrong or missing key\n")
        return None

    def _converse(self, connection: ServerConnection) -> None:
        with contextlib.suppress(ConnectionClosed):
            connection.send(self._greeting)
            try:
                for data in connection:
                    self._answer(connection, wire.unpack(data))
            except ConnectionClosed:
                raise
            except Exception as error:  # a model can raise anything, and the next client may fare better
                expected = isinstance(error, OgamError)
                cause = str(error) if expected else f"{type(error).__name__}: {error}"
                _LOG.error("refused a query: %s", cause, exc_info=not expected)
                connection.send(cause)
                connection.close(CloseCode.INTERNAL_ERROR)

    def _answer(self, connection: ServerConnection, request: messages.Message) -> None:
        observation = messages.read_request(request, self._policy.info)
        actions_first = request.get(messages.ACTIONS_FIRST) is True

        def send_early(actions: np.ndarray) -> None:
            if actions_first:
                connection.send(wire.pack({"actions": actions}))

        with self._turn:
            began = time.monotonic()
            self._follow(connection, observation.instruction, messages.read_seed(request), actions_first)
            decision = decide(self._policy, observation, send_early)
        timing = {"infer_ms": (time.monotonic() - began) * 1000}
        reply = {"actions": decision.actions, "policy_timing": timing, "server_timing": timing}
        connection.send(wire.pack(reply | messages.findings(decision)))

    def _follow(self, connection: ServerConnection, prompt: str, seed: int | None, sends_seeds: bool) -> None:
        """openpi's protocol has no reset, so for its clients a new connection or prompt is a new episode."""
        if seed is not None:
            self._policy.reset(seed)
        elif not sends_seeds and self._episode != (connection, prompt):
            self._policy.reset(next(self._seeds))
        elif self._episode is None or self._episode[0] is not connection:
            raise OgamError("another client has used the policy during this episode")
        self._episode = connection, prompt
