"""The bundled network behind the policy interface."""

import hashlib
from functools import lru_cache
from pathlib import Path

import numpy as np
import safetensors.torch
import torch

from ogam.errors import OgamError
from ogam.policy import attention
from ogam.policy.interface import AttentionMap, Decision, Observation, PolicyInfo
from ogam.policy.mini.inputs import arm_features, sentence_encoder, shrink
from ogam.policy.mini.network import EXECUTED, GRID, MiniNetwork
from ogam.resources import BUNDLED_WEIGHTS


class MiniPolicy:
    """`policy:=mini`. It sees the scene camera, the text and the arm, and keeps no state."""

    def __init__(self, checkpoint: Path = BUNDLED_WEIGHTS) -> None:
        torch.set_num_threads(1)  # as fast at this size, and sums then round the same way each run
        self._network = MiniNetwork().eval()
        try:
            weights = checkpoint.read_bytes()
            self._network.load_state_dict(safetensors.torch.load(weights))
        except (OSError, RuntimeError, safetensors.SafetensorError) as error:
            cause = str(error).splitlines()[0]
            raise OgamError(f"{checkpoint} is not a checkpoint of 'mini': {cause}") from error
        self._embed = lru_cache(maxsize=256)(sentence_encoder())
        digest = hashlib.sha256(weights).hexdigest()
        self.info = PolicyInfo("mini", digest, attention.DEFINITION, EXECUTED, "libero")

    def reset(self, seed: int) -> None:
        """Nothing to do: the network neither remembers nor samples."""

    @torch.enable_grad()
    def infer(self, observation: Observation) -> Decision:
        prediction = self._network(
            torch.from_numpy(shrink(observation.image))[None],
            self._embed(observation.instruction)[None],
            torch.from_numpy(arm_features(observation.arm))[None],
        )
        chunk = prediction.actions[0]
        weights = attention.gradient_weighted(chunk[:EXECUTED].square().sum() / 2, prediction.attention)
        return Decision(
            actions=chunk.detach().clamp(-1, 1).double().numpy(),
            attention=AttentionMap((weights / weights.sum()).reshape(GRID, GRID), np.eye(2, 3)),
            uncertainty=prediction.expected_error.item(),
            hidden=prediction.hidden.detach().double().numpy(),
        )
