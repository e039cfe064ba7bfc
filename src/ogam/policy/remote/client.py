"""A policy behind `ogam serve` or a stock openpi server. Every wait has a deadline."""

import contextlib
import hashlib
import socket
import threading
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from websockets.exceptions import InvalidStatus, WebSocketException
from websockets.sync.client import ClientConnection, connect

from ogam.errors import OgamError
from ogam.policy import geometry
from ogam.policy.interface import NO_ATTENTION, Decision, Observation, Pending, PolicyInfo, PolicyLost
from ogam.policy.remote import messages, wire
from ogam.settings import Settings

_CONNECT_TIMEOUT = 5.0  # seconds
_FIRST_QUERY_TIMEOUT = 300.0  # seconds; a JAX server compiles its model then
_STOCK_SIDE = 224
_STOCK_EXECUTED = {"libero": 5, "pi05_droid": 8}  # as in openpi's examples


class RemotePolicy:
    """Each episode has a connection of its own, so that no late reply can pass for a new one."""

    def __init__(self, settings: Settings, key: str | None = None) -> None:
        self._settings, self._url = settings, settings.policy
        key = wire.configured_key() if key is None else key
        self._headers = {"Authorization": wire.authorization(key)} if key else {}
        self._open = contextlib.ExitStack()
        self._connection: ClientConnection | None = None
        self._latencies: deque[float] = deque(maxlen=10)
        self._seed: int | None = 0
        self.info = self._served = self._connect()

    def reset(self, seed: int) -> None:
        if self._connect() != self._served:
            self.close()
            raise PolicyLost(f"the server at {self._url} now runs another policy; restart to use it")
        self._seed = seed

    def infer(self, observation: Observation) -> Decision | Pending:
        request, began = wire.pack(self._request(observation)), time.monotonic()
        with self._exchange(self._patience()) as connection:
            connection.send(request)
            actions = messages.read_actions(_receive(connection))
        self._seed = None

        def finish() -> Decision:
            decision = Decision(actions, None)
            if not self._is_stock:
                with self._exchange(self._patience()) as connection:
                    decision = messages.read_findings(_receive(connection), actions)
            self._latencies.append(time.monotonic() - began)
            return decision

        return Pending(actions, finish)

    def close(self) -> None:
        self._connection = None
        self._open.close()

    def _patience(self) -> float:
        if not self._latencies:
            return max(self._settings.policy_timeout, _FIRST_QUERY_TIMEOUT)
        return self._settings.policy_deadline(max(self._latencies))

    def _request(self, observation: Observation) -> messages.Message:
        if self._is_stock:
            image, wrist = observation.image, observation.wrist_image
            wrist = None if wrist is None else geometry.padded(wrist, _STOCK_SIDE)
            small = replace(observation, image=geometry.padded(image, _STOCK_SIDE), wrist_image=wrist)
            return messages.request(small, self.info.actions)
        ours = {messages.SEED: self._seed, messages.ACTIONS_FIRST: True} | messages.whole_arm(observation.arm)
        return messages.request(observation, self.info.actions) | ours

    def _connect(self) -> PolicyInfo:
        self.close()
        try:
            self._connection = self._open.enter_context(
                connect(
                    self._url,
                    additional_headers=self._headers,
                    compression=None,
                    proxy=None,
                    max_size=wire.LARGEST_MESSAGE,
                    open_timeout=_CONNECT_TIMEOUT,
                    close_timeout=0.1,
                    ping_interval=None,  # a stock server answers no ping while it computes
                )
            )
        except (OSError, ValueError, WebSocketException) as error:
            refused = isinstance(error, InvalidStatus) and error.response.status_code == 401
            cause = f"it wants its key in {wire.KEY_VARIABLE}" if refused else error
            raise PolicyLost(f"cannot reach the policy server at {self._url}: {cause}") from error
        with self._exchange(_CONNECT_TIMEOUT) as connection:
            greeting = _receive(connection)
            info = messages.read_greeting(greeting)
        self._is_stock = info is None
        return info or self._stock_info(greeting)

    def _stock_info(self, greeting: messages.Message) -> PolicyInfo:
        """Such a server does not say what it runs. `checkpoint` lets the user tell its policies apart."""
        actions = self._settings.actions
        digest = hashlib.sha256(wire.pack(greeting) + (self._settings.checkpoint or "").encode()).hexdigest()
        return PolicyInfo("openpi", digest, NO_ATTENTION, _STOCK_EXECUTED[actions], actions, wrist=True)

    @contextlib.contextmanager
    def _exchange(self, timeout: float) -> Iterator[ClientConnection]:
        """Cuts the connection at the deadline: `send` has no timeout, and blocks if the server hangs."""
        if (connection := self._connection) is None:
            raise PolicyLost(f"the policy server at {self._url} was lost earlier in this episode")
        late = threading.Event()

        def cut() -> None:
            late.set()
            with contextlib.suppress(OSError):
                connection.socket.shutdown(socket.SHUT_RDWR)

        deadline = threading.Timer(timeout, cut)
        deadline.start()
        try:
            yield connection
        except (OgamError, OSError, WebSocketException) as error:
            self.close()
            cause = f"failed: {error}" if isinstance(error, OgamError) else f"was lost: {error}"
            cause = f"did not answer within {timeout:.3g} s" if late.is_set() else cause
            raise PolicyLost(f"the policy server at {self._url} {cause}") from error
        finally:
            deadline.cancel()


def _receive(connection: ClientConnection) -> messages.Message:
    data = connection.recv()
    if isinstance(data, str):  # an error; a stock server sends a whole traceback
        raise OgamError(data.strip().rpartition("\n")[2][:400])
    return wire.unpack(data)
