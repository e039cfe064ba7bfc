"""Deadlines on the other nodes. Times are seconds on the local monotonic clock."""

import math
from collections.abc import Iterable

from ogam.safety.heartbeats import Heartbeats
from ogam.safety.messages import Cause, Stop
from ogam.settings import Settings


class Watchdog:
    """Follows each query through the policy and the monitor, and each node's heartbeat."""

    def __init__(self, settings: Settings, nodes: Iterable[str]) -> None:
        self.heartbeats = Heartbeats()
        self._settings = settings
        self._nodes = tuple(nodes)
        self._client = ""
        self._asked_at: float | None = None
        self._unjudged: dict[int, float] = {}
        self._last_judged = -1

    def begin(self, client: str) -> None:
        """Start an episode, in which `client` is watched as well."""
        self._client, self._asked_at, self._unjudged, self._last_judged = client, None, {}, -1

    def asked(self, now: float) -> None:
        self._asked_at = now

    def answered(self, query: int, now: float) -> None:
        self._asked_at = None
        if query > self._last_judged:  # the status may overtake the actions
            self._unjudged[query] = now

    def judged(self, query: int) -> None:
        self._last_judged = query
        self._unjudged.pop(query, None)

    def has_judged(self, query: int) -> bool:
        return self._last_judged >= query

    @property
    def all_judged(self) -> bool:
        return not self._unjudged

    def unready(self, now: float, client: str = "") -> Stop | None:
        """Why no episode may start, or none for this `client`, which may have died while it waited."""
        return self._silent(filter(None, (*self._nodes, client)), now)

    def fault(self, now: float) -> Stop | None:
        """Why the running episode must stop."""
        # The policy cannot beat while it computes, so its answers are its heartbeat.
        watched = [node for node in (*self._nodes, self._client) if node not in ("vla", "")]
        if silent := self._silent(watched, now):
            return silent
        latency = self.heartbeats.latest("vla").latency
        deadline = self._settings.policy_deadline(latency)
        if self._asked_at is not None and now - self._asked_at > deadline:
            return Stop(Cause.POLICY_SILENT, f"no actions from the policy in {deadline:.2g} s")
        if now - min(self._unjudged.values(), default=now) > deadline:
            return Stop(Cause.ATTENTION_SILENT, f"no attention at the monitor in {deadline:.2g} s")
        return None

    def _silent(self, nodes: Iterable[str], now: float) -> Stop | None:
        causes = {"monitor": Cause.MONITOR_SILENT, self._client: Cause.CLIENT_LOST}
        for node in nodes:
            cause = causes.get(node, Cause.NODE_SILENT)
            if math.isinf(silence := self.heartbeats.silence(node, now)):
                return Stop(cause, f"{node} has not started")
            if silence > self._settings.node_timeout:
                return Stop(cause, f"{node} has been silent for {silence:.2f} s")
            if fault := self.heartbeats.latest(node).fault:
                return fault
        return None
