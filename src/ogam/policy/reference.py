"""The usual way to a map, for checking and timing ours: eager attention and a full backward pass."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from torch.overrides import TorchFunctionMode

from ogam.policy.attention import pooled, relevance
from ogam.policy.capture import ALL_ROWS, FusedCall, is_attention_softmax


class Eager(TorchFunctionMode):
    """While gradients are on, forms every attention matrix in full and keeps it in `layers`."""

    def __init__(self, rows: slice = ALL_ROWS) -> None:
        super().__init__()
        self._rows = rows
        self.layers: list[Tensor] = []

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func is scaled_dot_product_attention and torch.is_grad_enabled():
            call = FusedCall(*args, **kwargs)
            self.layers.append(call.weights(ALL_ROWS, call.query.dtype).requires_grad_())
            return self.layers[-1] @ call.per_head(call.value, call.value.dtype)
        result = func(*args, **kwargs)
        if is_attention_softmax(func, result) and torch.is_grad_enabled():
            self.layers.append(result.requires_grad_())
        return result

    def per_key(self, scalar: Tensor) -> np.ndarray:
        for layer in self.layers:
            layer.retain_grad()
        scalar.backward()
        return pooled(
            relevance(layer[..., self._rows, :], layer.grad[..., self._rows, :])
            for layer in self.layers
            if layer.grad is not None
        )
