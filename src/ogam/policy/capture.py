"""Attention from any PyTorch transformer, seen at torch's own functions so that no model is rewritten."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial, update_wrapper
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from torch.overrides import TorchFunctionMode

from ogam.policy.attention import pooled, relevance

ALL_ROWS = slice(None)
_SOFTMAX = (torch.nn.functional.softmax, torch.softmax, Tensor.softmax)


@dataclass
class FusedCall:
    """The arguments of `scaled_dot_product_attention`."""

    query: Tensor
    key: Tensor
    value: Tensor
    attn_mask: Tensor | None = None
    dropout_p: float = 0.0
    is_causal: bool = False
    scale: float | None = None
    enable_gqa: bool = False

    def weights(self, rows: slice, dtype: torch.dtype) -> Tensor:
        """Those rows of the attention matrix, which the fused kernel never forms."""
        query = self.query[..., rows, :].to(dtype) * (self.scale or self.query.shape[-1] ** -0.5)
        scores = query @ self.per_head(self.key, dtype).mT
        shape, mask = (self.query.shape[-2], self.key.shape[-2]), self.attn_mask
        if self.is_causal:
            mask = torch.ones(shape, dtype=torch.bool, device=scores.device).tril()
        if mask is not None:
            mask = mask.expand(*mask.shape[:-2], *shape)[..., rows, :]
            scores = scores.masked_fill(~mask, -torch.inf) if mask.dtype == torch.bool else scores + mask
        return scores.softmax(dim=-1, dtype=torch.float32).to(dtype)

    def per_head(self, shared: Tensor, dtype: torch.dtype) -> Tensor:
        """Keys or values, repeated for the query heads that share them."""
        if self.enable_gqa:
            shared = shared.repeat_interleave(self.query.shape[-3] // shared.shape[-3], dim=-3)
        return shared.to(dtype)


def is_attention_softmax(function: Any, result: Any) -> bool:
    """Attention weights are (batch, heads, queries, keys); a softmax over a vocabulary is not."""
    return function in _SOFTMAX and result.ndim == 4


class Capture(TorchFunctionMode):
    """Notes each attention layer that runs inside it with gradients on, and changes no result.

    The weights may be frozen: the graph then starts at the first layer's attention.

    Args:
        rows: The action's query rows.
    """

    def __init__(self, rows: slice = ALL_ROWS) -> None:
        super().__init__()
        self._rows = rows
        self._layers: list[tuple[Tensor, FusedCall | None]] = []

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        result = func(*args, **kwargs)
        fused = func is scaled_dot_product_attention
        if (fused or is_attention_softmax(func, result)) and torch.is_grad_enabled():
            self._layers.append((result.requires_grad_(), FusedCall(*args, **kwargs) if fused else None))
        return result

    def per_key(self, scalar: Tensor) -> np.ndarray:
        """How much each key drove `scalar`, unscaled. This is the backward pass, and frees the graph."""
        layers, self._layers = self._layers, []
        gradients = torch.autograd.grad(scalar, [result for result, _ in layers]) if layers else ()
        return pooled(
            self._relevance(result, call, gradient[..., self._rows, :])
            for (result, call), gradient in zip(layers, gradients, strict=True)
        )

    @torch.no_grad()
    def _relevance(self, result: Tensor, call: FusedCall | None, gradient: Tensor) -> Tensor:
        if call is None:
            return relevance(result[..., self._rows, :], gradient)
        # dy/dA[i, j] is the gradient at output i, dotted with value j.
        at_weights = gradient.float() @ call.per_head(call.value, torch.float32).mT
        return relevance(call.weights(self._rows, torch.float32), at_weights)


@contextmanager
def intercept(owner: Any, method: str, wrapper: Callable[..., Any]) -> Iterator[None]:
    """Meanwhile, calls of this one object's method go to `wrapper(original, ...)`."""
    original, shadowed = getattr(owner, method), method in vars(owner)
    # transformers reads a method's signature to decide what to pass it.
    setattr(owner, method, update_wrapper(partial(wrapper, original), original, assigned=(), updated=()))
    try:
        yield
    finally:
        if shadowed:
            setattr(owner, method, original)
        else:
            delattr(owner, method)
