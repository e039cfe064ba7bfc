"""LIBERO's data sets turn its upside-down pictures by 180 degrees, which mirrors the upright view."""

from dataclasses import replace

import numpy as np

from ogam.policy.geometry import from_mirror
from ogam.policy.interface import Decision, Observation, Pending, Policy


class Mirrored:
    """Shows a policy both pictures mirrored left to right, and maps its attention back."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self.info = replace(policy.info, name=f"{policy.info.name}, mirrored")

    def reset(self, seed: int) -> None:
        self._policy.reset(seed)

    def infer(self, observation: Observation) -> Decision | Pending:
        answer = self._policy.infer(mirrored(observation))
        if isinstance(answer, Decision):
            return _mapped_back(answer)
        finish = answer.finish
        return Pending(answer.actions, lambda: _mapped_back(finish()))


def mirrored(observation: Observation) -> Observation:
    wrist = observation.wrist_image
    return replace(
        observation,
        image=np.fliplr(observation.image).copy(),
        wrist_image=None if wrist is None else np.fliplr(wrist).copy(),
    )


def _mapped_back(decision: Decision) -> Decision:
    if (attention := decision.attention) is None:
        return decision
    return replace(decision, attention=replace(attention, to_image=from_mirror(attention.to_image)))
