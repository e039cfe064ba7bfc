"""Attention on patches into attention on objects and roles (the paper's equations 1 and 2)."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ogam.perception.masks import BACKGROUND, FIRST_OBJECT, GRIPPER, Masks
from ogam.policy.interface import NO_ATTENTION, AttentionMap, PolicyInfo


@dataclass(frozen=True)
class Shares:
    """Attention on the named objects, the strongest other object, the remainder and the gripper."""

    named: float
    competitor: float
    rest: float
    gripper: float
    competitor_name: str


def is_valid(attention: AttentionMap | None, policy: PolicyInfo) -> bool:
    """An all-zero or non-finite map is a fault, not a sample. So is none, from a policy that has one."""
    if attention is None or policy.attention == NO_ATTENTION:
        return attention is None and policy.attention == NO_ATTENTION
    weights, to_image = attention.weights, attention.to_image
    return bool(
        weights.size
        and (weights >= 0).all()
        and abs(weights.sum() - 1) < 1e-3
        and to_image.shape == (2, 3)
        and np.isfinite(to_image).all()
        and abs(np.linalg.det(to_image[:, :2])) > 1e-3
    )


def per_pixel(attention: AttentionMap, shape: tuple[int, ...]) -> np.ndarray:
    """Each patch's attention spread evenly over its area. What falls on padding is lost."""
    patch, density = _spread(attention, shape)
    return density[patch]


def role_shares(attention: AttentionMap, masks: Masks, named: tuple[str, ...]) -> Shares:
    patch, density = _spread(attention, masks.labels.shape)
    labels, count = masks.labels.ravel(), FIRST_OBJECT + len(masks.names)
    pixels = np.flatnonzero((labels != BACKGROUND) & (labels < count))
    by_label = np.bincount(labels[pixels], density[patch.ravel()[pixels]], count)
    objects = dict(zip(masks.names, by_label[FIRST_OBJECT:].tolist(), strict=False))
    others = sorted((share, name) for name, share in objects.items() if name not in named)
    competitor, competitor_name = others.pop() if others else (0.0, "")
    return Shares(
        named=float(sum(share for name, share in objects.items() if name in named)),
        competitor=competitor,
        rest=float(sum(share for share, _ in others)),
        gripper=float(by_label[GRIPPER]),
        competitor_name=competitor_name,
    )


def _spread(attention: AttentionMap, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's index into the attention that one pixel of each patch gets."""
    patch, area = _patches(attention.to_image.tobytes(), attention.weights.shape, shape[:2])
    return patch, np.append(attention.weights.ravel() / area, 0.0)


@lru_cache(maxsize=4)
def _patches(to_image: bytes, grid: tuple[int, int], shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """The patch under each pixel (-1 for none), and each patch's area in pixels."""
    affine = np.frombuffer(to_image).reshape(2, 3)
    to_grid = np.linalg.inv(np.vstack([affine, [0, 0, 1]]))
    y, x = (np.indices(shape) + 0.5) / np.reshape(shape, (2, 1, 1))
    column, row = (
        np.floor((a * x + b * y + c) * cells).astype(int)
        for (a, b, c), cells in zip(to_grid, grid[::-1], strict=False)
    )
    inside = (row >= 0) & (row < grid[0]) & (column >= 0) & (column < grid[1])
    patch = np.where(inside, row * grid[1] + column, -1)
    whole = abs(np.linalg.det(affine[:, :2])) * np.prod(shape) / np.prod(grid)
    # Rounding gives some patches an extra row of pixels; none may hand out more than its weight.
    return patch, np.maximum(np.bincount(patch[inside], minlength=np.prod(grid)), whole)
