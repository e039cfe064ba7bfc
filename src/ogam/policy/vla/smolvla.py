"""SmolVLA."""

from pathlib import Path
from typing import Any

from lerobot.policies.smolvla.modeling_smolvla import SmolVLAPolicy
from safetensors.torch import load_file

from ogam.errors import OgamError
from ogam.policy.vla.flow import Architecture, Flow
from ogam.policy.vla.lerobot_format import WEIGHTS, load_weights, read_config, read_processing
from ogam.settings import Policies


def load(folder: Path, settings: Policies) -> Flow:
    config = read_config(folder, settings)
    processing = read_processing(folder, config, settings)
    policy = SmolVLAPolicy(config)
    load_weights(policy, load_file(folder / WEIGHTS))
    return Flow(policy, architecture(policy), processing, settings.executed)


def architecture(policy: Any) -> Architecture:
    config = policy.config
    sides = set(config.resize_imgs_with_padding or ())
    if len(sides) != 1:
        raise OgamError("it does not pad its pictures to a square")
    marks = (2, 1) if config.add_image_special_tokens else (0, 0)
    return Architecture("smolvla", policy.model.vlm_with_expert, sides.pop(), False, marks, config.num_steps)
