"""Observations as the bundled network reads them, in training and at run time."""

import cv2
import numpy as np
import torch

from ogam.arm import ArmState
from ogam.errors import OgamError
from ogam.policy.mini.network import IMAGE_SIZE

SENTENCE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def shrink(image: np.ndarray) -> np.ndarray:
    return cv2.resize(image, (IMAGE_SIZE, IMAGE_SIZE), interpolation=cv2.INTER_AREA)


def arm_features(arm: ArmState) -> np.ndarray:
    axes = arm.hand.rotation.as_matrix()[:, 1:].ravel()
    return np.concatenate([arm.hand.position, axes, [arm.opening]], dtype=np.float32)


class SentenceEncoder:
    """Frozen MiniLM: a unit vector for any text."""

    def __init__(self) -> None:
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(SENTENCE_MODEL)
            self._model = transformers.AutoModel.from_pretrained(SENTENCE_MODEL).eval()
        except OSError as error:
            raise OgamError(f"cannot load {SENTENCE_MODEL} from the hub or its cache") from error

    @torch.no_grad()
    def __call__(self, text: str) -> torch.Tensor:
        tokens = self._tokenizer(text, truncation=True, return_tensors="pt")
        mean = self._model(**tokens).last_hidden_state[0].mean(dim=0)
        return torch.nn.functional.normalize(mean, dim=0)
