"""Deadlines on the other nodes. Times are seconds on the local monotonic clock."""

from collections.abc import Iterable

from ogam.safety.messages import Cause, Health, Stop
from ogam.settings import Settings

_LATENCY_MARGIN = 4.0
_MOST_NAMES = 256  # heartbeats remembered; every client brings a new name


class Watchdog:
    """Follows each query through the policy and the monitor, and each node's heartbeat."""

    def __init__(self, settings: Settings, nodes: Iterable[str]) -> None:
        self._settings = settings
        self._nodes = tuple(nodes)
        self._client = ""
        self._heard: dict[str, tuple[Health, float]] = {}
        self._asked_at: float | None = None
        self._unjudged: dict[int, float] = {}
        self._last_judged = -1

    def hear(self, health: Health, now: float) -> None:
        self._heard.pop(health.node, None)
        self._heard[health.node] = health, now
        if len(self._heard) > _MOST_NAMES:
            del self._heard[next(iter(self._heard))]

    def begin(self, client: str) -> None:
        """Start an episode, in which `client` is watched as well."""
        self._client, self._asked_at, self._unjudged, self._last_judged = client, None, {}, -1

    def asked(self, now: float) -> None:
        self._asked_at = now

    def answered(self, query: int, now: float) -> None:
        self._asked_at = None
        if query > self._last_judged:  # the verdict may overtake the actions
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
        latency = self._heard["vla"][0].latency if "vla" in self._heard else 0.0
        deadline = max(self._settings.policy_timeout, _LATENCY_MARGIN * latency)
        if self._asked_at is not None and now - self._asked_at > deadline:
            return Stop(Cause.POLICY_SILENT, f"no actions from the policy in {deadline:.2g} s")
        if now - min(self._unjudged.values(), default=now) > deadline:
            return Stop(Cause.ATTENTION_SILENT, f"no attention at the monitor in {deadline:.2g} s")
        return None

    def _silent(self, nodes: Iterable[str], now: float) -> Stop | None:
        causes = {"monitor": Cause.MONITOR_SILENT, self._client: Cause.CLIENT_LOST}
        for node in nodes:
            cause = causes.get(node, Cause.NODE_SILENT)
            if node not in self._heard:
                return Stop(cause, f"{node} has not started")
            health, heard_at = self._heard[node]
            if now - heard_at > self._settings.node_timeout:
                return Stop(cause, f"{node} has been silent for {now - heard_at:.2f} s")
            if health.fault:
                return health.fault
        return None
