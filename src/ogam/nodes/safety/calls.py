"""Service calls from a loop that must not wait."""

import math
from typing import Any

_POLL_PERIOD = 0.25  # seconds
CALL_TIMEOUT = 1.5  # a controller switch itself may take a second


class RepeatedCall:
    """Keeps at most one request open, and gives up on one whose reply never comes."""

    def __init__(self, client: Any) -> None:
        self.client = client
        self._future: Any = None
        self._sent_at = -math.inf

    def poll(self, now: float, request: Any) -> Any:
        """The reply, once there is one. A `request` of None asks nothing new."""
        reply = None
        if self._future and self._future.done():
            reply, self._future = self._future.result(), None
        elif self._future and now - self._sent_at > CALL_TIMEOUT:
            self.client.remove_pending_request(self._future)
            self._future = None
        due = self._future is None and now - self._sent_at > _POLL_PERIOD
        if due and request is not None and self.client.service_is_ready():
            self._future, self._sent_at = self.client.call_async(request), now
        return reply
