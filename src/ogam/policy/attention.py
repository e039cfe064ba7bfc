"""Gradient-weighted attention."""

from collections.abc import Sequence

import numpy as np
import torch

DEFINITION = "mean of max(0, A * dy/dA)"


def gradient_weighted(scalar: torch.Tensor, layers: Sequence[torch.Tensor]) -> np.ndarray:
    """How much each key drove `scalar`, unscaled.

    Args:
        scalar: A function of the action, such as half its squared norm.
        layers: Each layer's attention weights from the action's rows, with the keys last.
    """
    gradients = torch.autograd.grad(scalar, list(layers))
    per_layer = [
        (weights.detach() * gradient).float().clamp(min=0).flatten(end_dim=-2).mean(dim=0)
        for weights, gradient in zip(layers, gradients, strict=True)
    ]
    return torch.stack(per_layer).mean(dim=0).double().cpu().numpy()
