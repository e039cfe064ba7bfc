"""UniVLA: four sampled latent tokens, decoded to a chunk and averaged with the earlier chunks."""

from pathlib import Path

import numpy as np
import torch

from ogam.policy.interface import Observation
from ogam.policy.vla.base import as_array
from ogam.policy.vla.checkpoints import only_file
from ogam.policy.vla.heads import LatentDecoder
from ogam.policy.vla.openvla import OpenVla
from ogam.policy.vla.prismatic import PATCHES, Parts, load_parts, with_libero_gripper
from ogam.settings import Policies

_FIRST_LATENT = 32001  # the id of <ACT_0>
_SAMPLING = {"do_sample": True, "temperature": 0.75, "top_p": 0.9}
_DECAY = 0.1  # of a chunk's vote, per step of its age


def load(folder: Path, settings: Policies) -> "UniVla":
    decoder = only_file(folder, "action_decoder*.pt")
    return UniVla(load_parts(folder, settings), decoder, settings.executed)


class UniVla(OpenVla):
    name, tokens = "univla", 4

    def __init__(self, parts: Parts, decoder: Path, executed: int | None = None) -> None:
        super().__init__(parts, executed)
        self._decoder = LatentDecoder(decoder, self.model.device, torch.float32)
        self._history: list[int] = []
        self._plans: list[np.ndarray] = []  # what is left of each chunk, the newest first

    def reset(self, seed: int) -> None:
        super().reset(seed)
        self._history, self._plans = [], []

    @torch.no_grad()
    def predict(self, observation: Observation) -> np.ndarray:
        # `predict_latent_action` does the same, but a checkpoint's code may be OpenVLA's, which lacks it.
        output = self.model.generate(
            **self.inputs(observation, "".join(f"<ACT_{code}>" for code in self._history)),
            min_new_tokens=self.tokens,
            max_new_tokens=self.tokens,
            return_dict_in_generate=True,
            output_hidden_states=True,
            **_SAMPLING,
        )
        codes = [token - _FIRST_LATENT for token in output.sequences[0, -self.tokens :].tolist()]
        self._history = (self._history + [code for code in codes if code >= 0])[-self.tokens :]
        states = torch.cat([layers[-1][0] for layers in output.hidden_states]).float()
        # The decoder was trained on the start token and all patches but the last.
        action = self._vote(as_array(self._decoder(states[-self.tokens :], states[:PATCHES])))
        low, high, scaled = self._bounds("action")
        return with_libero_gripper(np.where(scaled, low + (action + 1) * (high - low) / 2, action))

    def _vote(self, chunk: np.ndarray) -> np.ndarray:
        self._plans = [chunk] + [plan[1:] for plan in self._plans if len(plan) > 1]
        weights = np.exp(-_DECAY * np.arange(len(self._plans)))
        return np.average([plan[0] for plan in self._plans], axis=0, weights=weights)
