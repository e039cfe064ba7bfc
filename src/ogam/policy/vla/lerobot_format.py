"""Checkpoints as LeRobot saves them."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lerobot.configs import PreTrainedConfig
from lerobot.policies.factory import make_pre_post_processors

from ogam.devices import chosen_device
from ogam.errors import OgamError
from ogam.policy.vla import checkpoints
from ogam.policy.vla.base import as_array
from ogam.policy.vla.flow import Processing, as_tensor
from ogam.settings import Policies

WEIGHTS = "model.safetensors"
_WRIST_NAME = re.compile(r"wrist|hand|image2$")


def saved_config(folder: Path) -> dict[str, Any]:
    path = folder / "config.json"
    return json.loads(path.read_bytes()) if path.is_file() else {}


def read_config(folder: Path, settings: Policies) -> Any:
    if (kind := saved_config(folder).get("type")) != settings.policy:
        raise OgamError(
            f"its config.json says it is {kind}" if kind else "it has no config.json of LeRobot's"
        )
    checkpoints.only_file(folder, WEIGHTS)
    config = PreTrainedConfig.from_pretrained(folder)
    config.device = str(chosen_device(settings.device))
    # A compiled model cannot be watched, and real-time chunking needs its own runner.
    config.compile_model, config.rtc_config = False, None
    return config


def load_weights(policy: Any, saved: dict[str, torch.Tensor]) -> None:
    """In place of `from_pretrained`, which returns a model with random weights if loading fails."""
    missing, unexpected = policy.load_state_dict(saved, strict=False)
    own = policy.state_dict()
    filled = {own[name].data_ptr() for name in saved if name in own}  # tied weights are saved once
    needed = [name for name in missing if own[name].data_ptr() not in filled and "lm_head" not in name]
    checkpoints.check_loaded(needed, unexpected)
    policy.to(policy.config.device)


def read_processing(folder: Path, config: Any, settings: Policies) -> Processing:
    overrides: dict[str, dict[str, Any]] = {"device_processor": {"device": config.device}}
    if settings.tokenizer:
        overrides["tokenizer_processor"] = {"tokenizer_name": settings.tokenizer}
    inward, outward = make_pre_post_processors(config, str(folder), preprocessor_overrides=overrides)
    # Without statistics LeRobot's steps pass values through unscaled, and say nothing.
    if not any("action" in (getattr(step, "stats", None) or {}) for step in outward.steps):
        raise OgamError("its postprocessor has no action statistics")

    def before(pictures: dict[str, np.ndarray], state: np.ndarray, instruction: str) -> dict[str, Any]:
        frame = {key: as_tensor(picture) for key, picture in pictures.items()}
        return inward(frame | {"observation.state": torch.tensor(state).float(), "task": instruction})

    cameras = _cameras(config, inward)
    return Processing(cameras, before, lambda chunk: as_array(outward(chunk)[0]), checkpoints.digest(folder))


def _cameras(config: Any, pipeline: Any) -> list[str]:
    """The scene camera and one other. A data set's own names say which is on the wrist; else the order."""
    renamed = {new: old for step in pipeline.steps for old, new in getattr(step, "rename_map", {}).items()}
    keys = [key for key in config.image_features if "empty_camera" not in key]
    wrists = [key for key in keys if _WRIST_NAME.search(renamed.get(key, key))]
    scenes = [key for key in keys if key not in wrists]
    if not scenes:
        raise OgamError("it takes no scene camera")
    return [scenes[0], *wrists, *scenes[1:]][:2]
