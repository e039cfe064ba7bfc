"""Gradient-weighted attention."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
import torch

from ogam.errors import OgamError
from ogam.policy.interface import AttentionMap

DEFINITION = "mean of max(0, A * dy/dA)"


def gradient_weighted(scalar: torch.Tensor, layers: Sequence[torch.Tensor]) -> np.ndarray:
    """How much each key drove `scalar`, unscaled.

    Args:
        scalar: A function of the action, such as half its squared norm.
        layers: Each layer's attention weights from the action's rows, with the keys last.
    """
    gradients = torch.autograd.grad(scalar, list(layers))
    return pooled(map(relevance, layers, gradients))


def relevance(weights: torch.Tensor, gradient: torch.Tensor) -> torch.Tensor:
    """One layer's max(0, A * dy/dA) for each key, averaged over heads and rows."""
    return (weights.detach() * gradient).float().clamp(min=0).flatten(end_dim=-2).mean(dim=0)


def pooled(layers: Iterable[torch.Tensor]) -> np.ndarray:
    """The mean of each layer's relevance. Layers may differ in length, but must start with the same keys."""
    per_layer = list(layers)
    if not per_layer:
        raise OgamError("no attention layer was seen: the model must use torch's softmax or SDPA")
    shared = min(map(len, per_layer))
    return torch.stack([layer[:shared] for layer in per_layer]).mean(dim=0).double().cpu().numpy()


def scene_map(per_key: np.ndarray, cameras: Sequence[slice], to_image: np.ndarray) -> AttentionMap:
    """The map of the first camera. Each slice holds one camera's square grid of tokens, row by row."""
    if len(per_key) < max(camera.stop for camera in cameras):
        raise OgamError(f"the model ignores the image: it attended to only {len(per_key)} tokens")
    scene = per_key[cameras[0]]
    side = math.isqrt(len(scene))
    with np.errstate(invalid="ignore"):  # the monitor treats a map that is not finite as a fault
        share = scene.sum() / sum(per_key[camera].sum() for camera in cameras)
        return AttentionMap((scene / scene.sum()).reshape(side, side), to_image, float(share))
