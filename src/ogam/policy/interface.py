"""What OGAM gives a policy and what it needs back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ogam.arm import ArmState
from ogam.errors import OgamError

NO_ATTENTION = "none"


class PolicyLost(OgamError):
    """A policy's server is gone, late or failing."""


@dataclass(frozen=True)
class Observation:
    """An upright RGB picture from the scene camera, the request in the user's words, and the arm."""

    image: np.ndarray
    instruction: str
    arm: ArmState
    wrist_image: np.ndarray | None = None


@dataclass(frozen=True)
class AttentionMap:
    """Where a policy looked.

    Attributes:
        weights: One value per patch of the scene camera, (rows, columns), summing to 1.
        to_image: A 2 x 3 affine map from the patch grid to the camera picture, both as (x, y) in the
            unit square. It undoes the policy's turn, crop and padding.
        scene_share: How much of the attention on all cameras went to the scene camera.
    """

    weights: np.ndarray
    to_image: np.ndarray
    scene_share: float = 1.0


@dataclass(frozen=True)
class Decision:
    """The answer to one query.

    `actions` is the whole predicted chunk, one action a row. `hidden` is (tokens, width). `attention`
    is None only from a policy whose `info.attention` is `NO_ATTENTION`.
    """

    actions: np.ndarray
    attention: AttentionMap | None
    uncertainty: float | None = None
    hidden: np.ndarray | None = None


@dataclass(frozen=True)
class Pending:
    """Actions that can go to the arm while `finish` still works out the attention."""

    actions: np.ndarray
    finish: Callable[[], Decision]


@dataclass(frozen=True)
class PolicyInfo:
    """What makes two policies' episodes comparable.

    Attributes:
        digest: A hash of the weights.
        attention: How the map is defined.
        executed: How many steps of each chunk are run.
        actions: The preset in `ogam.actions.PRESETS` that its actions follow.
        wrist: Whether it needs the wrist camera.
    """

    name: str
    digest: str
    attention: str
    executed: int
    actions: str
    wrist: bool = False


class Policy(Protocol):
    """A vision-language-action policy."""

    info: PolicyInfo

    def reset(self, seed: int) -> None:
        """Forget the last episode and seed any sampling."""

    def infer(self, observation: Observation) -> Decision | Pending:
        """Predict an action chunk and say where attention went."""


def decide(
    policy: Policy, observation: Observation, on_actions: Callable[[np.ndarray], object] = lambda _: None
) -> Decision:
    """One whole query. `on_actions` gets the chunk as soon as there is one."""
    answer = policy.infer(observation)
    on_actions(answer.actions)
    return answer.finish() if isinstance(answer, Pending) else answer
