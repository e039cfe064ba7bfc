"""Whether a stream of stamped messages can be trusted."""

from ogam.safety.messages import Cause, Stop

_MEMORY = 1.0  # seconds for which a passing fault stays visible
_CLOCK_CREEP = 0.002  # seconds a second by which two clocks may drift apart


class Feed:
    """Judges by arrival on the local monotonic clock, so a steady offset of the sender's is harmless.

    Times are in seconds.
    """

    def __init__(self, name: str, timeout: float, max_jump: float) -> None:
        self.name = name
        self._timeout, self._max_jump = timeout, max_jump
        self._arrived: float | None = None
        self._advanced = self._stamp = self._offset = 0.0
        self._rejection = ""
        self._passing: tuple[Stop, float] | None = None

    def accept(self, stamp: float, now: float) -> bool:
        """Note a message, and say whether it is newer than the last."""
        first, self._arrived, self._rejection = self._arrived is None, now, ""
        if not first and stamp == self._stamp:
            return False
        drift = 0.0 if first else stamp - now - self._offset
        if drift > self._max_jump:
            self.flag(Cause.INPUT_FUTURE, f"is stamped {drift:.2f} s into the future", now)
        elif drift < -max(self._timeout, self._max_jump):
            self.flag(Cause.INPUT_STALE, f"arrived {-drift:.2f} s late, or its clock went back", now)
        elif not first:
            if stamp < self._stamp:
                return False
            # The quickest delivery so far is the yardstick, or a growing backlog would pass for normal.
            self._offset += max(drift, -_CLOCK_CREEP * (now - self._advanced))
            self._stamp, self._advanced = stamp, now
            return True
        # A clock that has jumped is followed from here on, so that a reset can succeed.
        self._offset, self._stamp, self._advanced = stamp - now, stamp, now
        return first

    def reject(self, why: str) -> None:
        """A bad message counts as no message, but explains the silence."""
        self._rejection = f" ({why})"

    def flag(self, cause: Cause, what: str, now: float) -> None:
        self._passing = Stop(cause, f"{self.name} {what}"), now

    def fault(self, now: float) -> Stop | None:
        if self._passing and now - self._passing[1] < _MEMORY:
            return self._passing[0]
        if self._arrived is None:
            return Stop(Cause.INPUT_MISSING, f"nothing on {self.name}{self._rejection}")
        if (age := now - self._arrived) > self._timeout:
            return Stop(Cause.INPUT_STALE, f"nothing on {self.name} for {age:.2f} s{self._rejection}")
        if self._arrived - self._advanced > self._timeout / 2 and now - self._advanced > self._timeout:
            return Stop(Cause.INPUT_FROZEN, f"the stamps on {self.name} have stopped advancing")
        return None
