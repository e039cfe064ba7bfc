"""Loading a perception model from the hub or a folder."""

from typing import Any

import torch
import transformers

from ogam.errors import OgamError


def pretrained(kind: Any, name: str, **options: Any) -> Any:
    """`kind.from_pretrained`, quietly, and with one line for an error."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return kind.from_pretrained(name, **options)
    except (OSError, ValueError, RuntimeError) as error:
        raise OgamError(f"cannot load {name}: {str(error).splitlines()[0]}") from error


def load_weights(kind: Any, name: str, config: Any, device: torch.device) -> Any:
    """In float32, since many processors take ten times as long over bfloat16."""
    model, report = pretrained(kind, name, config=config, dtype=torch.float32, output_loading_info=True)
    if report["missing_keys"]:
        raise OgamError(f"{name} lacks weights, such as {min(report['missing_keys'])}")
    return model.to(device).eval()
