"""OpenVLA: one action a query, as seven greedy tokens."""

from pathlib import Path

import numpy as np
import torch

from ogam.policy.interface import AttentionMap, Decision, Observation, Pending
from ogam.policy.vla.base import executed_steps, pooled_state
from ogam.policy.vla.decoding import Decoding
from ogam.policy.vla.prismatic import ACTION_WIDTH, Parts, Prismatic, load_parts, with_libero_gripper
from ogam.settings import Policies


def load(folder: Path, settings: Policies) -> "OpenVla":
    return OpenVla(load_parts(folder, settings), settings.executed)


class OpenVla(Prismatic):
    name, tokens = "openvla", ACTION_WIDTH

    def __init__(self, parts: Parts, executed: int | None = None) -> None:
        super().__init__(self.name, parts, executed_steps(executed, 1, 1))

    @torch.no_grad()
    def predict(self, observation: Observation) -> np.ndarray:
        inputs = self.inputs(observation)
        return with_libero_gripper(
            self.model.predict_action(**inputs, unnorm_key=self._statistics, do_sample=False)
        )

    def infer(self, observation: Observation) -> Pending:
        actions, decoding = self._decode(observation)

        def finish() -> Decision:
            per_key, hidden = decoding.explain()
            return Decision(actions, self._map(per_key), decoding.entropy(), pooled_state(hidden))

        return Pending(actions, finish)

    def reference(self, observation: Observation) -> AttentionMap:
        return self._map(self._decode(observation)[1].explain_in_full())

    def _decode(self, observation: Observation) -> tuple[np.ndarray, Decoding]:
        decoding = Decoding(self.model, self.tokens)
        with decoding.watch():
            return self.predict(observation), decoding
