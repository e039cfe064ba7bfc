"""The bundled policy's network."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

IMAGE_SIZE = 128
GRID = 16
HORIZON = 8
EXECUTED = 4
TEXT_WIDTH = 384
STATE_WIDTH = 10  # hand position, two of its axes, and the opening

_PATCH_WIDTH, _WIDTH, _HEADS, _QUERIES, _LAYERS = 64, 128, 4, 4, 3
_TABLE_CENTRE, _REACH = (-0.1, 0.0, 1.0), 0.15


class Prediction(NamedTuple):
    actions: Tensor  # (batch, HORIZON, 7)
    expected_error: Tensor  # (batch,)
    places: Tensor  # (batch, 2, 3): what to act on and where it goes, in metres
    hidden: Tensor
    attention: list[Tensor]  # per layer, (batch, queries * heads, patches)


class _Block(nn.Module):
    """Action queries read the patches, then each other."""

    def __init__(self) -> None:
        super().__init__()
        self.ask = nn.Sequential(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, _HEADS * _PATCH_WIDTH))
        self.answer = nn.Linear(_HEADS * _PATCH_WIDTH, _WIDTH)
        self.confer = nn.TransformerEncoderLayer(
            _WIDTH, _HEADS, 2 * _WIDTH, 0.0, "gelu", batch_first=True, norm_first=True
        )

    def forward(self, queries: Tensor, patches: Tensor) -> tuple[Tensor, Tensor]:
        # Patches serve as keys and values unprojected: with so few queries, that is ten times cheaper.
        asked = self.ask(queries).reshape(-1, _QUERIES * _HEADS, _PATCH_WIDTH)
        weights = torch.softmax(asked @ patches.mT * _PATCH_WIDTH**-0.5, dim=-1)
        found = (weights @ patches).reshape(-1, _QUERIES, _HEADS * _PATCH_WIDTH)
        return self.confer(queries + self.answer(found)), weights


class MiniNetwork(nn.Module):
    """Image patches, a sentence embedding and the arm's state in; an action chunk out."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            nn.Conv2d(3, 32, 4, stride=4), nn.ReLU(), nn.Conv2d(32, _PATCH_WIDTH, 4, stride=2, padding=1)
        )
        self.context = nn.Sequential(
            nn.ReLU(), nn.Conv2d(_PATCH_WIDTH, 48, 3, padding=1), nn.ReLU(), nn.Conv2d(48, _PATCH_WIDTH, 1)
        )
        self.place_of_patch = nn.Linear(2 * 7, _PATCH_WIDTH)
        self.patch_norm = nn.LayerNorm(_PATCH_WIDTH)
        self.text = _mlp(TEXT_WIDTH, _WIDTH, 32)
        self.first_queries = _mlp(32 + STATE_WIDTH + 4, 2 * _WIDTH, _QUERIES * _WIDTH)
        self.blocks = nn.ModuleList(_Block() for _ in range(_LAYERS))
        self.locate = nn.Linear(_QUERIES * _WIDTH, 6)
        self.summarise = nn.Sequential(nn.LayerNorm(_QUERIES * _WIDTH), nn.Linear(_QUERIES * _WIDTH, 64))
        self.act = _mlp(64 + 32 + STATE_WIDTH + 4 + 3 * 9, 384, 384, 384, HORIZON * 7)
        self.doubt = _mlp(64 + HORIZON * 7, 64, 1)

    def forward(
        self, images: Tensor, text: Tensor, state: Tensor, shift: tuple[int, int] = (0, 0)
    ) -> Prediction:
        """`images` is uint8 (batch, size, size, 3). Training shifts them by `shift` pixels."""
        centre = state.new_tensor(_TABLE_CENTRE)
        hand, opening = (state[:, :3] - centre) / _REACH, state[:, 9:]
        grip = torch.tanh((opening - state.new_tensor([0.005, 0.02, 0.04, 0.07])) / 0.008)
        body = torch.cat([hand, state[:, 3:9], opening * 25 - 1, grip], dim=1)
        known = torch.cat([self.text(text * TEXT_WIDTH**0.5).float(), body], dim=1)

        patches = self._patches(images, shift)
        queries = self.first_queries(known).float().reshape(-1, _QUERIES, _WIDTH)
        attention = []
        for block in self.blocks:
            queries, weights = block(queries, patches)
            attention.append(weights)

        with torch.autocast("cpu", enabled=False):  # bfloat16 would round places to millimetres
            places = self.locate(queries.flatten(1).float()).reshape(-1, 2, 3)
        gaps = torch.cat([places[:, 0] - hand, places[:, 1] - hand, places.diff(dim=1)[:, 0]], 1)
        hidden = self.summarise(queries.flatten(1)).float()
        near = [torch.tanh(gaps * sharpness) for sharpness in (0.7, 2.5, 8.0)]
        actions = self.act(torch.cat([hidden, known, *near], dim=1)).float()
        expected_error = self.doubt(torch.cat([hidden, actions], dim=1).detach())[:, 0].float()
        return Prediction(
            actions.reshape(-1, HORIZON, 7),
            nn.functional.softplus(expected_error - 2),
            places * _REACH + centre,
            hidden,
            attention,
        )

    def _patches(self, images: Tensor, shift: tuple[int, int]) -> Tensor:
        pixels = images.roll(shift, dims=(1, 2)).permute(0, 3, 1, 2)
        features = self.stem(pixels.float().sub_(110).div_(50))
        features = (features + self.context(features)).flatten(2).mT
        # Each patch is told where it was before the shift, so shifting teaches no wrong geometry.
        axis = (torch.arange(GRID) + 0.5) / GRID
        places = (torch.cartesian_prod(axis, axis) - torch.tensor(shift) / IMAGE_SIZE) * 2 - 1
        angles = torch.cat([places * torch.pi * turns for turns in (0.5, 1, 2)], dim=1)
        code = torch.cat([3 * places, angles.sin(), angles.cos()], dim=1)
        return self.patch_norm(features + self.place_of_patch(code))


def _mlp(*widths: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.GELU()]
    return nn.Sequential(*layers[:-1])
