"""The numbers that one answered query contributes to a trace."""

import numpy as np

from ogam.monitor.trace import HAND, OFFSETS, ROLES
from ogam.perception.masks import FIRST_OBJECT, GRIPPER, Masks
from ogam.perception.shares import Shares, role_shares
from ogam.recording.records import Attention

LIVE_COLUMNS = (*ROLES, *OFFSETS, *HAND)
_NO_SHARES = Shares(np.nan, np.nan, np.nan, np.nan, "")
_HIDDEN_WIDTH = 256  # wider states are averaged in blocks, to keep traces small


class LiveSignals:
    """What a stop rule can use, for one episode's queries in order."""

    def __init__(self, named: tuple[str, ...]) -> None:
        self._named = named
        self._places = np.full((3, 2), np.nan)  # the gripper, the first named object and the last

    def __call__(self, attention: Attention, masks: Masks) -> tuple[Shares, np.ndarray]:
        """The shares, and all signals in the order of `LIVE_COLUMNS`. Without attention, only motion."""
        look, arm = attention.decision.attention, attention.query.arm
        motion = [*arm.hand.position, arm.opening]
        if look is None:
            return _NO_SHARES, np.r_[np.full(len(ROLES + OFFSETS), np.nan), motion]
        shares = role_shares(look, masks, self._named)
        roles = [shares.named, shares.competitor, shares.rest, shares.gripper]
        return shares, np.array([*roles, *self._offsets(masks), *motion])

    def _offsets(self, masks: Masks) -> np.ndarray:
        """What is hidden stays where it was last seen. An offset to something never seen is 0."""
        labels = [FIRST_OBJECT + masks.names.index(name) for name in self._named if name in masks.names]
        for index, label in enumerate([GRIPPER, labels[0], labels[-1]] if labels else []):
            if (centre := masks.centre(label)) is not None:
                self._places[index] = centre
        return np.nan_to_num(np.diff(self._places, axis=0).ravel())


def comparison_signals(
    attention: Attention, previous_chunk: np.ndarray | None, executed: int
) -> dict[str, float]:
    """What the other monitors in `ogam evaluate` use, as far as this policy has it."""
    decision = attention.decision
    signals = {"scene_share": decision.attention.scene_share} if decision.attention else {}
    signals |= _numbered("action", decision.actions[:executed].mean(axis=0))
    if overlap := max(0, len(decision.actions) - executed):
        planned = decision.actions if previous_chunk is None else previous_chunk[executed:]
        overlap = min(overlap, len(planned))
        change = planned[:overlap] - decision.actions[:overlap]
        signals["chunk_change"] = float(np.square(change).mean()) if overlap else 0.0
    if decision.uncertainty is not None:
        signals["uncertainty"] = decision.uncertainty
    if decision.hidden is not None:
        hidden = decision.hidden.mean(axis=0)
        if len(hidden) > _HIDDEN_WIDTH:
            hidden = np.array([block.mean() for block in np.array_split(hidden, _HIDDEN_WIDTH)])
        signals |= _numbered("hidden", hidden)
    return signals


def _numbered(name: str, values: np.ndarray) -> dict[str, float]:
    return {f"{name}_{index}": value for index, value in enumerate(values.tolist())}
