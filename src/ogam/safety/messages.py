"""What the safety controller is told and what it reports. Stamps are in nanoseconds."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from ogam.arm import ArmState
from ogam.errors import OgamError


class Cause(str, Enum):
    """Why an episode ended. All but the first four latch a stop."""

    SUCCESS = "success"
    FAILURE = "failure"
    BUDGET = "budget"
    DONE = "done"
    MONITOR = "monitor"
    OPERATOR = "operator"
    CLIENT_LOST = "client_lost"
    NODE_SILENT = "node_silent"
    POLICY_SILENT = "policy_silent"
    ATTENTION_SILENT = "attention_silent"
    MASKS_SILENT = "masks_silent"
    MONITOR_SILENT = "monitor_silent"
    BAD_ATTENTION = "bad_attention"
    BAD_ACTION = "bad_action"
    PROFILE_MISMATCH = "profile_mismatch"
    INPUT_MISSING = "input_missing"
    INPUT_STALE = "input_stale"
    INPUT_FROZEN = "input_frozen"
    INPUT_FUTURE = "input_future"
    INPUT_NOT_FINITE = "input_not_finite"
    STEP_TOO_LARGE = "step_too_large"
    WORKSPACE = "workspace"
    SPEED = "speed"
    FORCE = "force"
    TRACKING = "tracking"
    SECOND_PUBLISHER = "second_publisher"
    ROBOT_FAULT = "robot_fault"
    UNCONFIRMED = "unconfirmed"
    UNRECOVERED = "unrecovered"

    @classmethod
    def _missing_(cls, value: object) -> "Cause":
        return cls.OPERATOR  # a stop published by hand must work whatever it gives as its cause

    @property
    def latches(self) -> bool:
        return self not in (Cause.SUCCESS, Cause.FAILURE, Cause.BUDGET, Cause.DONE)


class Phase(str, Enum):
    HOLD = "hold"
    RUNNING = "running"
    STOPPED = "stopped"
    ESTOP = "estop"


@dataclass(frozen=True)
class Episode:
    """One accepted request. The policy gets `instruction`; the monitor expects `task`."""

    id: str
    instruction: str
    task: str
    named: tuple[str, ...]
    budget: float
    seed: int = 0


@dataclass(frozen=True)
class Terms:
    """How an episode is to run. `msg/Terms.msg` describes the fields."""

    lifts: str = ""
    slowdown: int = 1
    piloted: bool = False
    reviewed: bool = False


@dataclass(frozen=True)
class Review:
    episode: str
    query: int
    done: bool


@dataclass(frozen=True)
class Query:
    """A request for more actions. `time` is seconds since the episode's first."""

    episode: Episode
    index: int
    stamp: int
    time: float
    arm: ArmState


@dataclass(frozen=True)
class Chunk:
    """The actions that the policy proposes to run in answer to a query."""

    episode: str
    query: int
    actions: np.ndarray


@dataclass(frozen=True)
class Stop:
    """A demand to stop. With no `episode` it applies to whichever is running."""

    cause: Cause
    detail: str
    episode: str = ""

    def refusal(self) -> OgamError:
        """The answer to a request that comes while this is latched."""
        return OgamError(f"the arm is stopped ({self.detail}); call /ogam/reset")


@dataclass(frozen=True)
class Ending:
    episode: Episode
    cause: Cause
    detail: str
    time: float
    queries: int


@dataclass(frozen=True)
class SafetyState:
    phase: Phase
    at_rest: bool
    stop: Stop | None
    ending: Ending | None
    boot: str


@dataclass(frozen=True)
class Health:
    """A node's heartbeat. `fault` is why it is not ready; `latency` is its measured work time."""

    node: str
    fault: Stop | None = None
    latency: float = 0.0


class Unsafe(Exception):
    """Raised by a check that the arm must not go on past."""

    def __init__(self, cause: Cause, detail: str) -> None:
        super().__init__(detail)
        self.stop = Stop(cause, detail)
