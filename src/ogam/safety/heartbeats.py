"""Who was last heard from, and when. Times are seconds on the local monotonic clock."""

import math

from ogam.safety.messages import Health

_MOST_NAMES = 256  # every client brings a new one


class Heartbeats:
    def __init__(self) -> None:
        self._heard: dict[str, tuple[Health, float]] = {}

    def hear(self, health: Health, now: float) -> None:
        self._heard.pop(health.node, None)
        self._heard[health.node] = health, now
        if len(self._heard) > _MOST_NAMES:
            del self._heard[next(iter(self._heard))]

    def silence(self, node: str, now: float) -> float:
        """Infinite for a node that was never heard."""
        return now - self._heard[node][1] if node in self._heard else math.inf

    def latest(self, node: str) -> Health:
        return self._heard[node][0] if node in self._heard else Health(node)
