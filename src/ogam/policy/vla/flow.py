"""What pi0.5 and SmolVLA share: LeRobot's policy classes, which denoise a chunk in several steps."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ogam.errors import OgamError
from ogam.policy import attention, geometry
from ogam.policy.capture import Capture, intercept
from ogam.policy.interface import AttentionMap, Decision, Observation, Pending, PolicyInfo
from ogam.policy.reference import Eager
from ogam.policy.states import state_vector
from ogam.policy.vla.base import Vla, executed_steps, pooled_state

_PRESETS = {7: "libero", 8: "pi05_droid"}
_MOST_EXECUTED = 10  # by default; LeRobot's 50 would leave the monitor blind for 2.5 s at a time


class Architecture(NamedTuple):
    """How one model lays out its input.

    Attributes:
        encoder: The part of the model that has `embed_image`.
        side: Of its square pictures, in pixels.
        centred: Whether padding surrounds a picture, or lies at its left and top.
        marks: How many tokens come before and after each camera's patches.
        steps: Of denoising.
    """

    name: str
    encoder: Any
    side: int
    centred: bool
    marks: tuple[int, int]
    steps: int


class Processing(NamedTuple):
    """A checkpoint's steps around the model.

    Attributes:
        cameras: The model's keys for the scene camera and, if it takes one, the wrist camera.
        before: From each camera's picture, the state and the instruction to the model's batch.
        after: From the normalised chunk to actions.
    """

    cameras: list[str]
    before: Callable[[dict[str, np.ndarray], np.ndarray, str], dict[str, Any]]
    after: Callable[[Tensor], np.ndarray]
    digest: str


def preset_of(width: int) -> str:
    if width not in _PRESETS:
        raise OgamError(f"its actions have {width} values; LIBERO's have 7 and DROID's 8")
    return _PRESETS[width]


def as_tensor(picture: np.ndarray) -> Tensor:
    return torch.tensor(picture).permute(2, 0, 1).contiguous() / 255


class Flow(Vla):
    """Only the last denoising step records a graph. The prefix does not attend to the actions."""

    def __init__(
        self, policy: Any, built: Architecture, processing: Processing, executed: int | None
    ) -> None:
        super().__init__(policy)
        self._network, self._built, self._processing = policy.model, built, processing
        config = policy.config
        self._width = config.action_feature.shape[0]
        self.info = PolicyInfo(
            built.name,
            processing.digest,
            f"{attention.DEFINITION}, at the last denoising step",
            executed_steps(executed, min(config.n_action_steps, _MOST_EXECUTED), config.chunk_size),
            preset_of(self._width),
            wrist=len(processing.cameras) > 1,
        )
        blank = torch.zeros(1, 3, built.side, built.side, device=config.device)
        patches, (before, after) = built.encoder.embed_image(blank).shape[1], built.marks
        self._order = [key for key in config.image_features if key in processing.cameras]
        starts = (before + self._order.index(key) * (before + patches + after) for key in processing.cameras)
        self.cameras = [slice(start, start + patches) for start in starts]

    def reset(self, seed: int) -> None:
        super().reset(seed)
        self.model.reset()

    def predict(self, observation: Observation) -> np.ndarray:
        pictures = dict(zip(self._processing.cameras, self._pictures(observation), strict=True))
        state = state_vector(observation.arm, self.info.actions)
        batch = self._processing.before(pictures, state, observation.instruction)
        return self._processing.after(self.model.predict_action_chunk(batch))

    def infer(self, observation: Observation) -> Pending:
        capture, hidden = Capture(), []
        steps: list[tuple[Tensor, Tensor]] = []  # each one's noisy chunk and velocity

        def project(original: Any, states: Tensor) -> Any:
            hidden.append(states.detach())
            return original(states)

        def denoise(original: Any, **inputs: Any) -> Tensor:
            if len(steps) + 1 < self._built.steps:
                velocity = original(**inputs)
            else:
                with (
                    torch.enable_grad(),
                    capture,
                    intercept(self._network.action_out_proj, "forward", project),
                ):
                    velocity = original(**inputs)
            steps.append((inputs["x_t"], velocity))
            return velocity.detach()

        with intercept(self._network, "denoise_step", denoise):
            actions = self.predict(observation)

        @torch.enable_grad()
        def finish() -> Decision:
            (noise, first_velocity), (noisy, velocity) = steps[0], steps[-1]
            chunk = self._executed(noisy - velocity / self._built.steps)
            # A model that is sure of its chunk denoises in a straight line.
            bend = (chunk.detach() - self._executed(noise - first_velocity.detach())).square().mean().sqrt()
            look = self._map(capture.per_key(chunk.square().sum() / 2), observation)
            return Decision(actions, look, float(bend), pooled_state(hidden[0]))

        return Pending(actions, finish)

    def reference(self, observation: Observation) -> AttentionMap:
        def embed(original: Any, *args: Any, **kwargs: Any) -> Any:
            prefix = original(*args, **kwargs)
            torch.set_grad_enabled(True)  # until the predict call's own `no_grad` ends
            return prefix

        def denoise(original: Any, **inputs: Any) -> Any:
            eager.layers.clear()
            return original(**inputs)

        def sample(original: Any, *args: Any, **kwargs: Any) -> Any:
            chunks.append(original(*args, **kwargs))
            return chunks[0].detach()

        chunks: list[Tensor] = []
        with (
            Eager() as eager,
            intercept(self._network, "sample_actions", sample),
            intercept(self._network, "embed_prefix", embed),
            intercept(self._network, "denoise_step", denoise),
        ):
            self.predict(observation)
        with torch.enable_grad():
            return self._map(eager.per_key(self._executed(chunks[0]).square().sum() / 2), observation)

    def scene_input(self, observation: Observation) -> np.ndarray:
        pictures = self._inputs_of(self._built.encoder, "embed_image", observation)
        return pictures[self._order.index(self._processing.cameras[0])]

    def _executed(self, chunk: Tensor) -> Tensor:
        return chunk[0, : self.info.executed, : self._width]

    def _map(self, per_key: np.ndarray, observation: Observation) -> AttentionMap:
        to_image = geometry.from_padding(observation.image.shape, self._built.side, self._built.centred)
        return attention.scene_map(per_key, self.cameras, to_image)
