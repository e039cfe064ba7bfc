"""LeRobot's own pi0.5 and SmolVLA classes with random weights, at a chosen size, saved as checkpoints."""

import json
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import safetensors.torch
import torch
import transformers
from lerobot.configs import FeatureType, PolicyFeature
from lerobot.policies.factory import make_pre_post_processors
from lerobot.policies.pi05 import modeling_pi05
from lerobot.policies.pi05.configuration_pi05 import PI05Config
from lerobot.policies.smolvla.configuration_smolvla import SmolVLAConfig
from lerobot.policies.smolvla.modeling_smolvla import SmolVLAPolicy

SMOLVLM = (
    "HuggingFaceTB/SmolVLM2-256M-Video-Instruct"  # its tokenizer stands in for PaliGemma's, which is gated
)
CAMERAS = ("observation.images.image", "observation.images.image2")


class Size(NamedTuple):
    width: int
    layers: int
    heads: int
    vision_width: int
    vision_layers: int


TINY = Size(width=48, layers=2, heads=6, vision_width=16, vision_layers=1)


@contextmanager
def pi05_of_size(size):
    """Its config offers only the full sizes, so a checkpoint must be loaded in here too."""

    def gemma(variant):
        width, growth = (size.width, 8) if variant == "gemma_2b" else (size.width // 2, 4)
        return modeling_pi05.GemmaConfig(
            width, size.layers, growth * width, size.heads, 1, size.width // size.heads
        )

    def shrunk(config):
        _shrink_vision(config.vision_config, size)
        config.vision_config.projection_dim = size.width
        return paligemma(config=config)

    paligemma = modeling_pi05.PaliGemmaForConditionalGenerationWithPiGemma
    with mock.patch.multiple(modeling_pi05, get_gemma_config=gemma, **{paligemma.__name__: shrunk}):
        yield


def save_pi05(folder, cameras=CAMERAS):
    torch.manual_seed(0)
    config = PI05Config(**_features(cameras), empty_cameras=1, n_action_steps=10)
    policy = modeling_pi05.PI05Policy(config)
    for name, weight in policy.named_parameters():
        if not weight.any() and "dense" in name:  # these gates start at zero, which cuts off all attention
            torch.nn.init.normal_(weight, std=0.2)
    tokenizer = transformers.AutoTokenizer.from_pretrained(SMOLVLM)
    with mock.patch.object(transformers.AutoTokenizer, "from_pretrained", return_value=tokenizer):
        return _save(policy, folder)


def save_as_openpi(lerobot_folder, folder, width):
    """The files of openpi's conversion script. `width` is 7 for LIBERO and 8 for DROID."""
    assets = folder / "assets" / "some" / "robot"
    assets.mkdir(parents=True)
    weights = safetensors.torch.load_file(lerobot_folder / "model.safetensors")
    # PaliGemma ties its embeddings to its head, and only the head's name is saved.
    kept = {
        name.removeprefix("model."): value for name, value in weights.items() if "embed_tokens" not in name
    }
    safetensors.torch.save_file(kept, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps({"action_horizon": 12, "precision": "float32"}))
    padding = [0.0] * (32 - width)
    statistics = {
        "actions": {"q01": [-0.1] * width + padding, "q99": [0.3] * width + padding},
        "state": {"q01": [-4.0] * 8, "q99": [4.0] * 8},
    }
    (assets / "norm_stats.json").write_text(json.dumps({"norm_stats": statistics}))
    return folder


def save_smolvla(folder, size=TINY, dtype=torch.float32, **options):
    torch.manual_seed(0)
    backbone = transformers.AutoConfig.from_pretrained(SMOLVLM)
    backbone.dtype = backbone.vision_config.dtype = torch.float32
    backbone.text_config.dtype = dtype
    _shrink_vision(backbone.vision_config, size)
    backbone.text_config.update(
        {
            "hidden_size": size.width,
            "intermediate_size": size.width * 8 // 3,
            "num_hidden_layers": size.layers,
            "num_attention_heads": size.heads,
            "num_key_value_heads": size.heads // 3,
            "head_dim": size.width // size.heads,
        }
    )
    backbone.save_pretrained(folder / "backbone")
    transformers.AutoProcessor.from_pretrained(SMOLVLM).save_pretrained(folder / "backbone")
    config = SmolVLAConfig(
        **_features(CAMERAS), vlm_model_name=str(folder / "backbone"), empty_cameras=1, **options
    )
    return _save(SmolVLAPolicy(config), folder)


def _shrink_vision(config, size):
    config.hidden_size, config.intermediate_size = size.vision_width, 4 * size.vision_width
    config.num_hidden_layers, config.num_attention_heads = size.vision_layers, max(1, size.vision_width // 64)


def _features(cameras):
    pictures = {key: PolicyFeature(FeatureType.VISUAL, (3, 256, 256)) for key in cameras}
    return {
        "input_features": pictures | {"observation.state": PolicyFeature(FeatureType.STATE, (8,))},
        "output_features": {"action": PolicyFeature(FeatureType.ACTION, (7,))},
        "device": "cpu",
    }


def _save(policy, folder):
    def spread(count, width):
        values = {"mean": 0.0, "std": width, "q01": -width, "q99": width}
        return {name: torch.full((count,), value) for name, value in values.items()}

    statistics = {"observation.state": spread(8, 4.0), "action": spread(7, 0.05)}
    policy.save_pretrained(folder)
    for pipeline in make_pre_post_processors(policy.config, dataset_stats=statistics):
        pipeline.save_pretrained(folder)
    return folder


if __name__ == "__main__":
    save_smolvla(Path(sys.argv[1]))
