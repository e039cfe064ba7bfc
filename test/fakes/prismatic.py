"""Stand-ins for the OpenVLA family with random weights, as checkpoints or in memory."""

import json
import shutil

import torch

from fakes import prismatic_code
from ogam.policy.vla.oft import Oft
from ogam.policy.vla.openvla import OpenVla
from ogam.policy.vla.prismatic import Parts
from ogam.policy.vla.univla import UniVla

NAMES = ("openvla", "openvla-oft", "univla")
TINY = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 3,
    "num_attention_heads": 4,
    "initializer_range": 0.2,  # so that attention is far from uniform
}
STATISTICS = {
    "libero_goal": {
        "action": {"q01": [-0.2] * 6 + [0.0], "q99": [0.3] * 6 + [1.0], "mask": [True] * 6 + [False]},
        "proprio": {"q01": [-1.0] * 8, "q99": [3.5] * 8},
    }
}
HEAD, PROJECTOR, DECODER = "action_head--1_checkpoint.pt", "proprio_projector--1.pt", "action_decoder.pt"


def stand_in(name, llama=TINY):
    torch.manual_seed(0)
    kind = prismatic_code.ParallelStandIn if name == "openvla-oft" else prismatic_code.StandIn
    model = kind(prismatic_code.StandInConfig(llama, STATISTICS, attn_implementation="sdpa"))
    # A trained model chooses among its action tokens.
    first, last = (32001, 32033) if name == "univla" else (31744, 32000)
    with torch.no_grad():
        model.language_model.lm_head.weight[first:last] *= 20
    return model


def adapter(name, folder, llama=TINY):
    """Without the loader, which takes only transformers 4."""
    parts = Parts(stand_in(name, llama), prismatic_code.StandInProcessor(), "libero_goal", "0" * 64)
    save_heads(name, folder, llama["hidden_size"])
    if name == "openvla-oft":
        return Oft(parts, folder / HEAD, folder / PROJECTOR)
    return UniVla(parts, folder / DECODER) if name == "univla" else OpenVla(parts)


def save_checkpoint(name, folder):
    model = stand_in(name)
    model.config.auto_map = {
        "AutoConfig": "modeling.StandInConfig",
        "AutoModelForVision2Seq": f"modeling.{type(model).__name__}",
        "AutoProcessor": "modeling.StandInProcessor",
    }
    model.save_pretrained(folder)
    shutil.copy(prismatic_code.__file__, folder / "modeling.py")
    (folder / "dataset_statistics.json").write_text(json.dumps(STATISTICS))
    save_heads(name, folder, TINY["hidden_size"])
    return folder


def save_heads(name, folder, width):
    if name == "openvla-oft":
        blocks = [f"mlp_resnet_blocks.{index}.ffn" for index in range(2)]
        layers = {"layer_norm1": (7 * width,), "fc1": (width, 7 * width)}
        layers |= {"layer_norm2": (width,), "fc2": (7, width)}
        layers |= {f"{block}.0": (width,) for block in blocks} | {
            f"{block}.1": (width, width) for block in blocks
        }
        torch.save(_random(layers, "module.model."), folder / HEAD)
        torch.save(_random({"fc1": (width, 8), "fc2": (width, width)}, "module."), folder / PROJECTOR)
    if name == "univla":
        inner = min(width, 512)
        weights = _random({"proj.0": (7 * 12, inner)})
        for pool in ("visual_pool.", "latent_action_pool."):
            layers = {"projection": (inner, width), "attn.proj": (inner, inner)}
            weights |= _random(
                layers | {"mlp.0.project": (8 * inner, inner), "mlp.1": (inner, 4 * inner)}, pool
            )
            bare = {
                "latents": (1, inner),
                "attn.q.weight": (inner, inner),
                "attn.kv.weight": (2 * inner, inner),
            }
            weights |= {pool + key: torch.randn(shape) / inner**0.5 for key, shape in bare.items()}
            weights |= {f"{pool}{norm}_norm.g": torch.ones(inner) for norm in ("attn", "mlp")}
        torch.save(weights, folder / DECODER)


def _random(layers, prefix=""):
    weights = {}
    for name, shape in layers.items():
        scale = shape[1] ** -0.5 if len(shape) == 2 else 1
        weights[f"{prefix}{name}.weight"] = torch.randn(shape) * scale
        weights[f"{prefix}{name}.bias"] = torch.randn(shape[0]) * 0.1
    return weights
