"""What every adapter of a large VLA offers."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import torch

from ogam.errors import OgamError
from ogam.policy.capture import intercept
from ogam.policy.interface import AttentionMap, Observation, Pending, PolicyInfo


class Vla(ABC):
    """A `Policy` that can also run unwatched and by the usual method, so that it can be checked.

    Attributes:
        cameras: Where each camera's tokens lie in the sequence, the scene camera first.
    """

    info: PolicyInfo
    cameras: list[slice]

    def __init__(self, model: Any) -> None:
        self.model = model.eval().requires_grad_(False)

    @property
    def precision(self) -> str:
        """That of the coarsest weights."""
        return "bfloat16" if any(p.element_size() < 4 for p in self.model.parameters()) else "float32"

    def reset(self, seed: int) -> None:
        torch.manual_seed(seed)

    @abstractmethod
    def infer(self, observation: Observation) -> Pending:
        """The model's own predict call, watched."""

    @abstractmethod
    def predict(self, observation: Observation) -> np.ndarray:
        """The actions of the model's own predict call, unwatched."""

    @abstractmethod
    def reference(self, observation: Observation) -> AttentionMap:
        """A whole query by the usual method: eager attention and a full backward pass."""

    @abstractmethod
    def scene_input(self, observation: Observation) -> np.ndarray:
        """The scene as the vision encoder is given it: (3, rows, columns)."""

    def _pictures(self, observation: Observation) -> list[np.ndarray]:
        if not self.info.wrist:
            return [observation.image]
        if observation.wrist_image is None:
            raise OgamError(f"{self.info.name} needs the wrist camera's picture")
        return [observation.image, observation.wrist_image]

    def _inputs_of(self, owner: Any, method: str, observation: Observation) -> list[np.ndarray]:
        """What each call of a method of the model is given during one prediction."""
        inputs = []

        def note(original: Any, pixels: torch.Tensor) -> Any:
            inputs.append(as_array(pixels[0]))
            return original(pixels)

        with intercept(owner, method, note):
            self.predict(observation)
        return inputs


def executed_steps(wanted: int | None, usual: int, predicted: int) -> int:
    if wanted and wanted > predicted:
        raise OgamError(f"`executed` is {wanted}, but a query gives only {predicted}")
    return wanted or min(usual, predicted)


def as_array(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().cpu().double().numpy()


def pooled_state(hidden: torch.Tensor) -> np.ndarray:
    """The mean over the action's rows, as (1, width). All of them would fill a bag."""
    return as_array(hidden.detach().flatten(end_dim=-2).float().mean(dim=0, keepdim=True))
