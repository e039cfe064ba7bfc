"""pi0.5, from LeRobot's checkpoints or openpi's PyTorch ones. Both run in LeRobot's class."""

from pathlib import Path
from typing import Any

from lerobot.policies.pi05.modeling_pi05 import PI05Policy
from safetensors.torch import load_file

from ogam.policy.vla import lerobot_format, openpi_format
from ogam.policy.vla.flow import Architecture, Flow
from ogam.settings import Policies


def load(folder: Path, settings: Policies) -> Flow:
    if "type" in lerobot_format.saved_config(folder):
        config = lerobot_format.read_config(folder, settings)
        processing = lerobot_format.read_processing(folder, config, settings)
    else:
        config, processing = openpi_format.read(folder, settings)
    policy = PI05Policy(config)
    saved = policy._fix_pytorch_state_dict_keys(load_file(folder / lerobot_format.WEIGHTS), config)
    named = {f"model.{name.removeprefix('model.')}": value for name, value in saved.items()}
    lerobot_format.load_weights(policy, named)
    return Flow(policy, architecture(policy), processing, settings.executed)


def architecture(policy: Any) -> Architecture:
    side, steps = policy.config.image_resolution[0], policy.config.num_inference_steps
    return Architecture("pi05", policy.model.paligemma_with_expert, side, True, (0, 0), steps)
