"""A checkpoint's own code, for stand-ins with the token layouts and calls of the OpenVLA family.

The language model is transformers' Llama. The vision encoder is one convolution, and a word is one token.
"""

import re
import zlib

import numpy as np
import torch
from transformers import AutoModelForCausalLM, LlamaConfig, PretrainedConfig, PreTrainedModel

SPACE, FIRST_LATENT, STOP = 29871, 32001, 2


class StandInConfig(PretrainedConfig):
    model_type = "stand_in"

    def __init__(self, llama=None, norm_stats=None, **kwargs):
        self.llama, self.norm_stats, self.image_sizes = llama, norm_stats, [224, 224]
        super().__init__(**kwargs)


class StandInProcessor:
    @classmethod
    def from_pretrained(cls, *_, **__):
        return cls()

    @classmethod
    def register_for_auto_class(cls):
        """transformers calls this on a checkpoint's classes."""

    def __call__(self, text, image):
        words = re.findall(r"<ACT_(\d+)>|(\w+|[^\w ])", text)
        ids = [FIRST_LATENT + int(code) if code else 3 + zlib.crc32(w.encode()) % 29000 for code, w in words]
        pixels = torch.tensor(np.array(image)).permute(2, 0, 1) / 127.5 - 1
        return {"input_ids": torch.tensor([[1, *ids]]), "pixel_values": pixels.repeat(2, 1, 1)[None]}


class Patches(torch.nn.Module):
    def __init__(self, width):
        super().__init__()
        self.embed = torch.nn.Conv2d(6, width, 14, stride=14)
        self.cameras = 1

    def set_num_images_in_input(self, count):
        self.cameras = count

    def forward(self, pixels):
        return torch.cat([self.embed(one).flatten(2).mT for one in pixels.chunk(self.cameras, 1)], dim=1)


class StandIn(PreTrainedModel):
    """OpenVLA and UniVLA."""

    config_class = StandInConfig
    _supports_sdpa = True

    def __init__(self, config):
        super().__init__(config)
        llama = LlamaConfig(vocab_size=32064, pad_token_id=32000, **config.llama)
        self.language_model = AutoModelForCausalLM.from_config(
            llama, attn_implementation=config._attn_implementation
        )
        self.vision_backbone = Patches(llama.hidden_size)
        self.norm_stats = config.norm_stats

    def sequence(self, input_ids, pixel_values, *after_patches):
        text = self.language_model.get_input_embeddings()(input_ids)
        return torch.cat([text[:, :1], self.vision_backbone(pixel_values), *after_patches, text[:, 1:]], 1)

    def generate(self, input_ids, pixel_values, attention_mask, **options):
        assert input_ids[0, -1] == SPACE and attention_mask.shape == input_ids.shape
        sequence = self.sequence(input_ids, pixel_values)
        mask = attention_mask.new_ones(sequence.shape[:2])
        return self.language_model.generate(inputs_embeds=sequence, attention_mask=mask, **options)

    def predict_action(self, unnorm_key, **inputs):
        tokens = self.generate(**inputs, max_new_tokens=7)[0, -7:].cpu().numpy()
        return self.unscaled((2 * (31999 - tokens).clip(0, 254) + 1) / 255 - 1, unnorm_key)

    def unscaled(self, actions, key):
        low, high, mask = (np.array(self.norm_stats[key]["action"][name]) for name in ("q01", "q99", "mask"))
        return np.where(mask, low + (actions + 1) * (high - low) / 2, actions)


class ParallelStandIn(StandIn):
    """OpenVLA-OFT. Like the real class, it leaves bidirectional attention to a fork of transformers."""

    def predict_action(self, input_ids, pixel_values, attention_mask, unnorm_key, **parts):
        state = parts["proprio_projector"](torch.tensor(parts["proprio"]).to(pixel_values))[None, None]
        prompt = self.sequence(input_ids, pixel_values, state)
        stop = self.language_model.get_input_embeddings()(input_ids.new_tensor([[STOP]]))
        sequence = torch.cat([prompt, torch.zeros_like(prompt[:, :56]), stop], dim=1)
        mask = attention_mask.new_ones(sequence.shape[:2])
        output = self.language_model(inputs_embeds=sequence, attention_mask=mask, output_hidden_states=True)
        hidden = output.hidden_states[-1][:, prompt.shape[1] - 1 :][:, :56]
        chunk = parts["action_head"].predict_action(hidden)[0].detach().float().cpu().numpy()
        return self.unscaled(chunk, unnorm_key), hidden
