"""OpenVLA-OFT: a chunk of eight actions from one pass in which every token attends to every other."""

import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from torch.overrides import TorchFunctionMode

from ogam.errors import OgamError
from ogam.policy.capture import Capture, FusedCall, intercept
from ogam.policy.interface import AttentionMap, Decision, Observation, Pending
from ogam.policy.reference import Eager
from ogam.policy.states import state_vector
from ogam.policy.vla.base import executed_steps, pooled_state
from ogam.policy.vla.checkpoints import only_file
from ogam.policy.vla.heads import RegressionHead, StateProjector
from ogam.policy.vla.linear import backward_only_on, linear_layers
from ogam.policy.vla.prismatic import ACTION_WIDTH, Parts, Prismatic, load_parts, with_libero_gripper
from ogam.settings import Policies

_STEPS = 8
_ACTION_ROWS = slice(-_STEPS * ACTION_WIDTH - 2, -2)  # from the last prompt token on; two tokens follow


def load(folder: Path, settings: Policies) -> "Oft":
    if any(folder.glob("vision_backbone*.pt")):
        raise OgamError("it was trained with FiLM, which is not supported")
    head, projector = only_file(folder, "action_head*.pt"), only_file(folder, "proprio_projector*.pt")
    # On import, OFT's code picks its chunk size by looking for a robot's name in the command line.
    arguments, sys.argv = sys.argv, ["libero"]
    try:
        parts = load_parts(folder, settings)
    except ImportError as error:
        raise OgamError(f"its code needs the openvla-oft repository installed: {error}") from error
    finally:
        sys.argv = arguments
    if not hasattr(parts.model.vision_backbone, "set_num_images_in_input"):
        raise OgamError("its code is OpenVLA's; copy in modeling_prismatic.py from openvla-oft")
    return Oft(parts, head, projector, settings.executed)


class Oft(Prismatic):
    def __init__(self, parts: Parts, head: Path, projector: Path, executed: int | None = None) -> None:
        super().__init__("openvla-oft", parts, executed_steps(executed, _STEPS, _STEPS), wrist=True)
        self.model.vision_backbone.set_num_images_in_input(len(self.cameras))
        self._head = RegressionHead(head, self.model.device, self.model.dtype)
        self._projector = StateProjector(projector, self.model.device, self.model.dtype)

    @torch.no_grad()
    def predict(self, observation: Observation) -> np.ndarray:
        return self._run(observation, nullcontext())[0]

    @torch.enable_grad()
    def infer(self, observation: Observation) -> Pending:
        capture = Capture(_ACTION_ROWS)
        # The predict call works out every token's logits, and never reads them.
        no_logits = intercept(self.model.language_model.lm_head, "forward", lambda _, hidden: hidden[..., :0])
        with no_logits, backward_only_on(_ACTION_ROWS, self._outermost_layers()):
            actions, hidden = self._run(observation, capture)

        @torch.enable_grad()
        def finish() -> Decision:
            chunk = self._executed(hidden)
            # The head gives no distribution. Its gripper value was trained to be 0 or 1, though.
            indecision = (1 - (2 * chunk.detach()[:, -1] - 1).abs()).clamp(min=0).mean()
            per_key = capture.per_key(chunk.square().sum() / 2)
            return Decision(actions, self._map(per_key), float(indecision), pooled_state(hidden))

        return Pending(actions, finish)

    @torch.enable_grad()
    def reference(self, observation: Observation) -> AttentionMap:
        eager = Eager(_ACTION_ROWS)
        return self._map(eager.per_key(self._executed(self._run(observation, eager)[1]).square().sum() / 2))

    def _run(self, observation: Observation, watch: AbstractContextManager[Any]) -> tuple[np.ndarray, Tensor]:
        def forward(original: Any, *args: Any, **kwargs: Any) -> Any:
            with watch, _Bidirectional():
                return original(*args, **kwargs)

        low, high, scaled = self._bounds("proprio")
        state = state_vector(observation.arm, self.info.actions)
        with intercept(self.model.language_model, "forward", forward):
            actions, hidden = self.model.predict_action(
                **self.inputs(observation),
                unnorm_key=self._statistics,
                proprio=np.where(scaled, 2 * (state - low) / (high - low + 1e-8) - 1, state).clip(-1, 1),
                proprio_projector=self._projector,
                action_head=self._head,
            )
        return with_libero_gripper(actions), hidden

    def _outermost_layers(self) -> list[torch.nn.Linear]:
        """Rows mix only in attention. Above the last and below the second, only the action's rows count."""
        first, second, *_, last = self.model.language_model.model.layers
        below = [getattr(second.self_attn, f"{part}_proj") for part in "qkv"]
        above = [last.self_attn.q_proj, last.self_attn.o_proj, last.mlp]
        return linear_layers(first.self_attn.o_proj, first.mlp, *below, *above)

    def _executed(self, hidden: Tensor) -> Tensor:
        return self._head.predict_action(hidden)[0, : self.info.executed].float()


class _Bidirectional(TorchFunctionMode):
    """OFT was trained on a fork of transformers that drops the causal mask. Stock versions keep it."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is not scaled_dot_product_attention:
            return func(*args, **(kwargs or {}))
        call = FusedCall(*args, **(kwargs or {}))
        key, value = (call.per_head(part, part.dtype) for part in (call.key, call.value))
        return func(call.query, key, value, scale=call.scale)  # one sequence has no padding to mask
