"""Where a model runs."""

import torch

from ogam.errors import OgamError


def chosen_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise OgamError(f"device {name!r} is not available: {error}") from error
