"""Notices joint states that repeat under fresh stamps, as joint_state_publisher's do."""

import numpy as np

from ogam.arm import ArmState, Command

_SHOULD_SHOW = 0.002  # metres and radians; any real encoder sees an arm asked to move this far


class StuckValues:
    """Times are in seconds."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._positions = np.empty(0)
        self._urged_at: float | None = None

    def commanded(self, command: Command, arm: ArmState, now: float) -> None:
        if self._urged_at is None and np.abs(arm.hand.delta_to(command.target)).max() > _SHOULD_SHOW:
            self._urged_at = now

    def is_stuck(self, positions: np.ndarray, now: float) -> bool:
        """Whether these are still, to the last bit, the values from before the arm was told to move."""
        if not np.array_equal(positions, self._positions):
            self._positions, self._urged_at = positions, None
        return self._urged_at is not None and now - self._urged_at > self._timeout
