"""What the safety controller needs from a way of reaching the arm."""

from typing import NamedTuple, Protocol

import numpy as np

from ogam.arm import ArmState, Command
from ogam.safety.messages import Stop

FINGER_SPEED = 0.1  # m/s
GRIPPER_TIMEOUT = 2.0  # seconds without its state, which comes at 15 Hz at best


class Sample(NamedTuple):
    """`stamp` is on the sender's clock, in nanoseconds."""

    stamp: int
    positions: np.ndarray
    velocities: np.ndarray
    opening: float
    force: float


class ArmLink(Protocol):
    """No method may block, since the same loop delivers stops. Times are monotonic seconds."""

    name: str

    def sample(self) -> Sample | None:
        """The newest measurement, once."""

    def move(self, command: Command, arm: ArmState) -> None:
        """Start one short step, after which the arm comes to rest by itself."""

    def pause(self) -> None:
        """No step follows the last one for now."""

    def hold(self, command: Command) -> None:
        """Stop at this pose, leaving the gripper as it is."""

    def poll(self, now: float, estop: bool) -> None:
        """Called every loop. While `estop`, see to it that the arm takes no commands."""

    def fault(self, now: float) -> Stop | None:
        """Why the arm cannot be driven."""

    async def reactivate(self) -> None:
        """Check the robot's own state, and then accept commands again. Raises OgamError."""

    def close(self) -> None: ...
