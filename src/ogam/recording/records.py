"""What is published about an episode, and so what a bag holds."""

from dataclasses import dataclass

import numpy as np

from ogam.actions import ActionScale
from ogam.arm import Pose
from ogam.errors import OgamError
from ogam.perception.images import decode_compressed
from ogam.perception.masks import Masks
from ogam.perception.shares import Shares
from ogam.policy.interface import Decision, PolicyInfo
from ogam.safety.messages import Ending, Query, Stop

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Attention:
    """One answered query, with the picture that the policy saw."""

    query: Query
    decision: Decision
    image_stamp: int
    jpeg: bytes


def picture_of(attention: Attention) -> np.ndarray:
    """RGB."""
    try:
        return decode_compressed(attention.jpeg, "jpeg")
    except OgamError as error:
        raise OgamError(f"query {attention.query.index} of {attention.query.episode.id}: {error}") from None


@dataclass(frozen=True)
class Setup:
    """What a profile is calibrated for."""

    policy: PolicyInfo
    mask_source: str
    camera: Pose
    scale: ActionScale

    def facts(self) -> dict[str, str | list[float]]:
        """As a profile stores and compares it."""
        return {
            "policy": self.policy.name,
            "weights digest": self.policy.digest,
            "attention definition": self.policy.attention,
            "chunk length": str(self.policy.executed),
        } | cell_facts(self.mask_source, self.camera, self.scale)


def cell_facts(mask_source: str, camera: Pose | None, scale: ActionScale) -> dict[str, str | list[float]]:
    """The facts that are known without loading the policy."""
    facts: dict[str, str | list[float]] = {"action scale": str(scale), "mask source": mask_source}
    return facts | ({"camera pose": camera.values()} if camera else {})


@dataclass(frozen=True)
class Roles:
    """One query's attention by role, with the masks that it was paired with."""

    episode: str
    query: int
    mode: str
    shares: Shares
    masks: Masks
    setup: Setup
    format_version: int = FORMAT_VERSION


@dataclass(frozen=True)
class Status:
    """The monitor's decision on one query. `msg/Status.msg` describes the fields."""

    episode: str
    query: int
    time: float
    coverage: str
    reference: str
    score: float
    threshold: float
    readouts: tuple[str, ...]
    excess: np.ndarray
    alarm: str
    warning: str
    stop: Stop | None


@dataclass(frozen=True)
class Outcome:
    outcome: str
    ending: Ending


@dataclass(frozen=True)
class Choice:
    """One decision about a request. `msg/Choice.msg` describes the fields."""

    request: str
    episode: str
    subgoal: int
    time: float
    choice: str
    why: str


Record = Attention | Roles | Status | Outcome | Choice
TOPICS: dict[type, str] = {
    Attention: "/ogam/attention",
    Roles: "/ogam/roles",
    Status: "/ogam/status",
    Outcome: "/ogam/outcome",
    Choice: "/ogam/choices",
}
