"""Open-vocabulary detection with Grounding DINO or OWL-ViT."""

from collections.abc import Sequence

import numpy as np
import torch
from transformers import AutoConfig, AutoModelForZeroShotObjectDetection, AutoProcessor

from ogam.errors import OgamError
from ogam.perception.models import load_weights, pretrained

# The least score that counts as found. OWL-ViT rarely gives more than 0.2.
_THRESHOLDS = {"grounding-dino": 0.25, "owlvit": 0.008}
_PROMPTS_A_PASS = 16  # Grounding DINO reads 256 tokens at most
_LONGEST_PROMPT = 14  # tokens; OWL-ViT reads 16 with its two marks


class Detector:
    def __init__(self, name: str, device: torch.device, threshold: float | None = None) -> None:
        config = pretrained(AutoConfig, name)
        if config.model_type not in _THRESHOLDS:
            raise OgamError(f"the detector {name} is a {config.model_type}, not Grounding DINO or OWL-ViT")
        self.threshold = threshold or _THRESHOLDS[config.model_type]
        self._reads_caption = config.model_type == "grounding-dino"
        self._processor = pretrained(AutoProcessor, name)
        self._model = load_weights(AutoModelForZeroShotObjectDetection, name, config, device)

    def check(self, prompt: str) -> None:
        if not 0 < len(self._processor.tokenizer.tokenize(_phrase(prompt))) <= _LONGEST_PROMPT:
            raise OgamError(f"the prompt {prompt!r} must have 1 to {_LONGEST_PROMPT} tokens")

    def __call__(self, image: np.ndarray, prompts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Boxes in the unit square, and each one's score for each prompt."""
        phrases = [_phrase(prompt) for prompt in prompts]
        size = _PROMPTS_A_PASS if self._reads_caption else len(phrases)
        boxes, scores = [], []
        for first in range(0, len(phrases), size):
            found, scored = self._detect(image, phrases[first : first + size])
            boxes.append(np.c_[found[:, :2] - found[:, 2:] / 2, found[:, :2] + found[:, 2:] / 2])
            scores.append(np.pad(scored, [(0, 0), (first, len(phrases) - first - scored.shape[1])]))
        return np.vstack(boxes).clip(0, 1), np.vstack(scores)

    @torch.inference_mode()
    def _detect(self, image: np.ndarray, phrases: list[str]) -> tuple[np.ndarray, np.ndarray]:
        text = ". ".join(phrases) + "." if self._reads_caption else [phrases]
        inputs = self._processor(images=image, text=text, return_tensors="pt").to(self._model.device)
        output = self._model(**inputs)
        scores = output.logits[0].sigmoid().cpu().numpy()
        if self._reads_caption:  # it scores each token, and full stops part the phrases
            stop = self._processor.tokenizer.convert_tokens_to_ids(".")
            ends = np.flatnonzero(inputs["input_ids"][0].cpu().numpy() == stop)
            spans = zip([0, *ends], ends, strict=False)
            scores = np.stack([scores[:, start + 1 : end].max(axis=1) for start, end in spans], axis=1)
        return output.pred_boxes[0].cpu().numpy(), scores


def _phrase(prompt: str) -> str:
    return prompt.lower().replace(".", " ").replace("?", " ").strip()
