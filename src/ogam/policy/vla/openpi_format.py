"""pi0.5 as openpi saves it for PyTorch: weights, and statistics under `assets`."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from lerobot.configs import FeatureType, PolicyFeature
from lerobot.policies.pi05.configuration_pi05 import PI05Config
from lerobot.utils.constants import OBS_LANGUAGE_ATTENTION_MASK, OBS_LANGUAGE_TOKENS

from ogam.devices import chosen_device
from ogam.errors import OgamError
from ogam.policy import geometry
from ogam.policy.vla import checkpoints
from ogam.policy.vla.base import as_array
from ogam.policy.vla.flow import Processing, as_tensor, preset_of
from ogam.policy.vla.lerobot_format import WEIGHTS, saved_config
from ogam.settings import Policies


class _Recipe(NamedTuple):
    horizon: int
    executed: int
    state_in_prompt: bool


# openpi keeps these in its code, not in a checkpoint. They are those of `pi05_libero` and `pi05_droid`.
_RECIPES = {"libero": _Recipe(10, 5, False), "pi05_droid": _Recipe(15, 8, True)}
_CAMERAS = ["observation.images.scene", "observation.images.wrist"]
_TOKENIZER = "google/paligemma-3b-pt-224"
_START_TOKEN = 2


def read(folder: Path, settings: Policies) -> tuple[Any, Processing]:
    if (folder / "params").is_dir() and not (folder / WEIGHTS).exists():
        raise OgamError("it is a JAX checkpoint; docs/policies.md says how to convert it")
    checkpoints.only_file(folder, WEIGHTS)
    statistics = _statistics(folder / "assets", settings.statistics)
    # Some files pad the statistics with zeros, to the model's 32 dimensions.
    width = len(np.trim_zeros(np.subtract(statistics["actions"]["q99"], statistics["actions"]["q01"]), "b"))
    recipe = _RECIPES[preset_of(width)]
    config = _config(saved_config(folder), recipe, width, str(chosen_device(settings.device)))
    encode = _tokenizer(settings.tokenizer or _TOKENIZER)

    def bounds(quantity: str, count: int) -> tuple[np.ndarray, np.ndarray]:
        low, high = (np.array(statistics[quantity][end][:count]) for end in ("q01", "q99"))
        return low, (high - low + 1e-6) / 2

    def before(pictures: dict[str, np.ndarray], state: np.ndarray, instruction: str) -> dict[str, Any]:
        low, half = bounds("state", len(state))
        tokens = _prompt(encode, instruction, (state - low) / half - 1 if recipe.state_in_prompt else None)
        length, side = config.tokenizer_max_length, config.image_resolution[0]
        batch = {key: as_tensor(geometry.padded(picture, side)) for key, picture in pictures.items()}
        batch[OBS_LANGUAGE_TOKENS] = torch.tensor((tokens + [0] * length)[:length])
        batch[OBS_LANGUAGE_ATTENTION_MASK] = torch.arange(length) < len(tokens)
        return {key: value[None].to(config.device) for key, value in batch.items()}

    def after(chunk: torch.Tensor) -> np.ndarray:
        low, half = bounds("actions", width)
        return low + (as_array(chunk[0]) + 1) * half

    return config, Processing(_CAMERAS, before, after, checkpoints.digest(folder, statistics))


def _statistics(assets: Path, wanted: str | None) -> dict[str, Any]:
    files = {str(path.parent.relative_to(assets)): path for path in sorted(assets.rglob("norm_stats.json"))}
    if not files:
        raise OgamError("it has no assets/**/norm_stats.json; copy `assets` from the JAX checkpoint")
    return json.loads(files[checkpoints.choose_statistics(files, wanted)].read_bytes())["norm_stats"]


def _config(saved: dict[str, Any], recipe: _Recipe, width: int, device: str) -> Any:
    horizon = saved.get("action_horizon", recipe.horizon)
    return PI05Config(
        input_features={key: PolicyFeature(FeatureType.VISUAL, (3, 224, 224)) for key in _CAMERAS},
        output_features={"action": PolicyFeature(FeatureType.ACTION, (width,))},
        empty_cameras=1,
        chunk_size=horizon,
        n_action_steps=min(recipe.executed, horizon),
        dtype=saved.get("precision", "bfloat16"),
        device=device,
        **{key: saved[key] for key in ("paligemma_variant", "action_expert_variant") if key in saved},
    )


def _tokenizer(source: str) -> Callable[[str], list[int]]:
    if Path(source).is_file():  # the file that openpi itself downloads
        import sentencepiece

        return sentencepiece.SentencePieceProcessor(model_file=source).encode
    tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    return lambda text: tokenizer.encode(text, add_special_tokens=False)


def _prompt(encode: Callable[[str], list[int]], instruction: str, state: np.ndarray | None) -> list[int]:
    task = instruction.strip().translate(str.maketrans("_\n", "  "))
    if state is None:
        return [_START_TOKEN, *encode(task), *encode("\n")]
    bins = np.floor((state + 1) * 128).clip(-1, 255).astype(int)
    return [_START_TOKEN, *encode(f"Task: {task}, State: {' '.join(map(str, bins))};\nAction: ")]
