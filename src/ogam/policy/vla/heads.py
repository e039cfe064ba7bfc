"""The small networks that OpenVLA-OFT and UniVLA keep beside a checkpoint, as weights without code."""

from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from ogam.errors import OgamError
from ogam.policy.vla.prismatic import ACTION_WIDTH

_POOL_HEADS = 8


class _Network:
    def __init__(self, path: Path, device: torch.device, dtype: torch.dtype) -> None:
        saved = torch.load(path, map_location=device, weights_only=True)
        self._file = path.name
        self._weights = {name.removeprefix("module."): value.to(dtype) for name, value in saved.items()}

    def _weight(self, name: str) -> Tensor:
        if name not in self._weights:
            raise OgamError(f"its weights did not load: {self._file} lacks {name}")
        return self._weights[name]

    def _linear(self, name: str, x: Tensor) -> Tensor:
        return functional.linear(x, self._weight(f"{name}.weight"), self._weight(f"{name}.bias"))


class StateProjector(_Network):
    """OFT's: the arm's state as one token."""

    def __call__(self, state: Tensor) -> Tensor:
        return self._linear("fc2", functional.gelu(self._linear("fc1", state)))


class RegressionHead(_Network):
    """OFT's: seven hidden states to each normalised action."""

    def predict_action(self, hidden: Tensor) -> Tensor:
        x = hidden.reshape(len(hidden), -1, ACTION_WIDTH * hidden.shape[-1])
        x = self._normed_linear("layer_norm1", "fc1", x).relu()
        for block in ("mlp_resnet_blocks.0.ffn", "mlp_resnet_blocks.1.ffn"):
            x = x + self._normed_linear(f"{block}.0", f"{block}.1", x).relu()
        return self._normed_linear("layer_norm2", "fc2", x)

    def _normed_linear(self, norm: str, linear: str, x: Tensor) -> Tensor:
        gain, bias = (self._weight(f"model.{norm}.{part}") for part in ("weight", "bias"))
        return self._linear(f"model.{linear}", functional.layer_norm(x, gain.shape, gain, bias))


class LatentDecoder(_Network):
    """UniVLA's: the hidden states of the picture and of the latent tokens to a normalised chunk."""

    def __call__(self, latent: Tensor, visual: Tensor) -> Tensor:
        summary = self._pool("latent_action_pool", latent, self._pool("visual_pool", visual, 0.0))
        return self._linear("proj.0", summary).tanh().reshape(-1, ACTION_WIDTH)

    def _pool(self, name: str, tokens: Tensor, hint: Tensor | float) -> Tensor:
        """One learned query, shifted by `hint`, reads (tokens, width)."""
        x = self._weight(f"{name}.latents") + hint
        query = x @ self._weight(f"{name}.attn.q.weight").T
        both = self._linear(f"{name}.projection", tokens) @ self._weight(f"{name}.attn.kv.weight").T
        heads = (part.unflatten(1, (_POOL_HEADS, -1)).transpose(0, 1) for part in (query, *both.chunk(2, 1)))
        read = functional.scaled_dot_product_attention(*heads).reshape(1, -1)
        x = self._rms_norm(f"{name}.attn_norm", x + self._linear(f"{name}.attn.proj", read))
        value, gate = self._linear(f"{name}.mlp.0.project", x).chunk(2, dim=1)
        return self._rms_norm(
            f"{name}.mlp_norm", x + self._linear(f"{name}.mlp.1", value * functional.silu(gate))
        )

    def _rms_norm(self, name: str, x: Tensor) -> Tensor:
        return x / x.square().mean().sqrt().clamp(min=1e-8) * self._weight(f"{name}.g")
