"""What OpenVLA, OpenVLA-OFT and UniVLA share: loading, prompt, pictures and action statistics."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers

from ogam.devices import chosen_device
from ogam.errors import OgamError
from ogam.policy import attention, geometry
from ogam.policy.interface import AttentionMap, Observation, PolicyInfo
from ogam.policy.vla import checkpoints
from ogam.policy.vla.base import Vla
from ogam.settings import Policies

ACTION_WIDTH = 7
PATCHES = 256
_SIDE = 224
_SPACE_TOKEN = 29871  # in training it followed every prompt


class Parts(NamedTuple):
    """A loaded checkpoint. `statistics` is a key of the model's `norm_stats`."""

    model: Any
    processor: Any
    statistics: str
    digest: str


def load_parts(folder: Path, settings: Policies) -> Parts:
    device, trust = chosen_device(settings.device), settings.allow_remote_code
    model, report = transformers.AutoModelForVision2Seq.from_pretrained(
        folder,
        attn_implementation="sdpa",
        torch_dtype="auto",
        low_cpu_mem_usage=True,
        trust_remote_code=trust,
        output_loading_info=True,
    )
    # transformers 4.40 takes weights that were never filled for tied ones, and leaves them out of its report.
    empty = {name for name, weight in model.named_parameters() if weight.is_meta}
    checkpoints.check_loaded(empty | set(report["missing_keys"]), report["unexpected_keys"])
    if (fine_tuned := folder / "dataset_statistics.json").is_file():
        model.norm_stats = json.loads(fine_tuned.read_bytes())
    key = checkpoints.choose_statistics(model.norm_stats or {}, settings.statistics)
    if (width := len(model.norm_stats[key]["action"]["q01"])) != ACTION_WIDTH:
        raise OgamError(f"its actions have {width} values, not a pose delta's {ACTION_WIDTH}")
    if set(model.config.image_sizes) != {_SIDE}:
        raise OgamError(f"it takes pictures of {model.config.image_sizes} px, not {_SIDE}")
    processor = transformers.AutoProcessor.from_pretrained(folder, trust_remote_code=trust)
    return Parts(model.to(device), processor, key, checkpoints.digest(folder, model.norm_stats[key]))


class Prismatic(Vla):
    """A Llama that reads a start token, each camera's patches, and then the prompt."""

    def __init__(self, name: str, parts: Parts, executed: int, wrist: bool = False) -> None:
        super().__init__(parts.model)
        self._processor, self._statistics = parts.processor, parts.statistics
        self.info = PolicyInfo(name, parts.digest, attention.DEFINITION, executed, "libero", wrist)
        self.cameras = [slice(1 + PATCHES * index, 1 + PATCHES * (index + 1)) for index in range(1 + wrist)]

    def scene_input(self, observation: Observation) -> np.ndarray:
        return self._inputs_of(self.model.vision_backbone, "forward", observation)[0][:3]

    def inputs(self, observation: Observation, history: str = "") -> dict[str, torch.Tensor]:
        """The keyword arguments of the model's predict call."""
        question = f"What action should the robot take to {observation.instruction.lower()}?"
        prompt = f"In: {question}{f' History action {history}' if history else ''}\nOut:"
        views = [self._processor(prompt, geometry.cropped(p, _SIDE)) for p in self._pictures(observation)]
        tokens = views[0]["input_ids"][0].tolist()
        # The predict call would append this itself, but without lengthening the mask.
        ids = torch.tensor([tokens + [_SPACE_TOKEN] * (tokens[-1] != _SPACE_TOKEN)], device=self.model.device)
        pixels = torch.cat([view["pixel_values"] for view in views], dim=1)
        return {
            "input_ids": ids,
            "attention_mask": torch.ones_like(ids),
            "pixel_values": pixels.to(self.model.device, self.model.dtype),
        }

    def _map(self, per_key: np.ndarray) -> AttentionMap:
        return attention.scene_map(per_key, self.cameras, geometry.FROM_CROP)

    def _bounds(self, quantity: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The values that the model knows as -1 and 1, and which dimensions are scaled at all."""
        statistics = self.model.norm_stats[self._statistics][quantity]
        return (
            np.array(statistics["q01"]),
            np.array(statistics["q99"]),
            np.array(statistics.get("mask", True)),
        )


def with_libero_gripper(actions: np.ndarray) -> np.ndarray:
    """These models say 0 for closed and 1 for open; LIBERO takes 1 and -1."""
    rows = np.array(actions, float, ndmin=2)
    rows[:, -1] = np.sign(0.5 - rows[:, -1])
    return rows
