"""SAM 2.1, following each object on its own so that one at rest costs nothing."""

from typing import Any

import cv2
import numpy as np
import torch
from transformers import Sam2VideoConfig, Sam2VideoInferenceSession, Sam2VideoModel

from ogam.perception.models import load_weights, pretrained

_MEAN, _SPREAD = np.array([0.485, 0.456, 0.406], np.float32), np.array([0.229, 0.224, 0.225], np.float32)
_REMEMBERED = 2  # recent frames of an object, besides its first


class Sam:
    """The video model, working at `size` pixels square instead of its usual 1024."""

    def __init__(self, name: str, device: torch.device, size: int, fit_windows: bool = True) -> None:
        config = pretrained(Sam2VideoConfig, name)
        config.image_size = config.prompt_encoder_config.image_size = size
        config.vision_config.backbone_feature_sizes = [[size // stride] * 2 for stride in (4, 8, 16)]
        config.memory_attention_rope_feat_sizes = [size // 16] * 2
        if fit_windows and size < 1024:
            # Windows of 14 pad a small picture's 16 x 16 tokens to three times as many.
            backbone = config.vision_config.backbone_config
            backbone.window_size_per_stage = [
                *backbone.window_size_per_stage[:2],
                8 * (2 - size // 128 % 2),
                8,
            ]
        self.size = size
        self.model = load_weights(Sam2VideoModel, name, config, device)

    def pixels(self, image: np.ndarray) -> torch.Tensor:
        square = cv2.resize(image, (self.size, self.size), interpolation=cv2.INTER_AREA)
        normalised = (square.astype(np.float32) / 255 - _MEAN) / _SPREAD
        return torch.from_numpy(normalised).permute(2, 0, 1)[None].to(self.model.device)

    @torch.inference_mode()
    def encode(self, image: np.ndarray) -> dict[str, Any]:
        """The part of the work that all objects in a picture share."""
        features = self.model.get_image_features(self.pixels(image), return_dict=True)
        return {
            "vision_feats": features.fpn_hidden_states,
            "vision_pos_embeds": features.fpn_position_encoding,
        }

    def session(self, prompts: list[np.ndarray]) -> Any:
        """A transformers session for objects given as boxes or points in the unit square."""
        device = self.model.device
        session = Sam2VideoInferenceSession(
            inference_device=device, inference_state_device=device, dtype=torch.float32
        )
        for number, prompt in enumerate(prompts):
            points = torch.tensor(prompt * self.size, dtype=torch.float32).reshape(1, 1, -1, 2)
            labels = torch.tensor([[[2, 3] if len(prompt) == 4 else [1]]], dtype=torch.int32)
            inputs = {"point_coords": points, "point_labels": labels}
            session.add_point_inputs(session.obj_id_to_idx(number), 0, inputs)
            session.obj_with_new_inputs.append(number)
        return session


class Follower:
    """One object. Its frames are counted only when it is looked at, and old ones are forgotten."""

    def __init__(self, sam: Sam, prompt: np.ndarray) -> None:
        self._model, self._session, self._frame = sam.model, sam.session([prompt]), 0

    def look(self, features: dict[str, Any], shape: tuple[int, ...]) -> np.ndarray:
        """The object's mask in the picture that `features` encode."""
        if self._frame == 0:  # the mask from a box is rough, and following it once cleans it up
            self._step(features, shape)
        return self._step(features, shape)

    def _step(self, features: dict[str, Any], shape: tuple[int, ...]) -> np.ndarray:
        session, frame = self._session, self._frame
        session.cache.cache_vision_features(frame, features)
        output = self._model(session, frame_idx=frame, frame=torch.empty(0))  # the features stand in for it
        session.cache.clear_all()
        session.processed_frames.clear()
        session.frames_tracked_per_obj[0].clear()
        mask = as_mask(output.pred_masks[0, 0], shape)
        # A frame without the object is not remembered, or a long absence would erase its recent looks.
        if mask.any() or frame == 0:
            session.output_dict_per_obj[0]["non_cond_frame_outputs"].pop(frame - _REMEMBERED, None)
            self._frame += 1
        return mask


def as_mask(logits: torch.Tensor, shape: tuple[int, ...]) -> np.ndarray:
    return cv2.resize(logits.float().cpu().numpy(), (shape[1], shape[0])) > 0
