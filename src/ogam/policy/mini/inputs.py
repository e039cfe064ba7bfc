"""Observations as the bundled network reads them, in training and at run time."""

from collections.abc import Callable

import cv2
import numpy as np
import torch

from ogam.arm import ArmState
from ogam.language.encoder import Encoder
from ogam.policy.mini.network import IMAGE_SIZE


def shrink(image: np.ndarray) -> np.ndarray:
    return cv2.resize(image, (IMAGE_SIZE, IMAGE_SIZE), interpolation=cv2.INTER_AREA)


def arm_features(arm: ArmState) -> np.ndarray:
    axes = arm.hand.rotation.as_matrix()[:, 1:].ravel()
    return np.concatenate([arm.hand.position, axes, [arm.opening]], dtype=np.float32)


def sentence_encoder() -> Callable[[str], torch.Tensor]:
    """Frozen MiniLM: a unit vector for any text."""
    encode = Encoder(exact=True)
    return lambda text: torch.from_numpy(encode([text])[0])
