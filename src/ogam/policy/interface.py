"""What OGAM gives a policy and what it needs back."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ogam.arm import ArmState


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

    `actions` is the whole predicted chunk, one action a row. `hidden` is (tokens, width).
    """

    actions: np.ndarray
    attention: AttentionMap
    uncertainty: float | None = None
    hidden: np.ndarray | None = None


@dataclass(frozen=True)
class PolicyInfo:
    """What makes two policies' episodes comparable.

    Attributes:
        digest: A hash of the weights.
        attention: How the map is defined.
        executed: How many steps of each chunk are run.
        actions: The preset in `ogam.actions.PRESETS` that its actions follow.
    """

    name: str
    digest: str
    attention: str
    executed: int
    actions: str


class Policy(Protocol):
    """A vision-language-action policy."""

    info: PolicyInfo

    def reset(self, seed: int) -> None:
        """Forget the last episode and seed any sampling."""

    def infer(self, observation: Observation) -> Decision:
        """Predict an action chunk and say where attention went."""
