"""Attention over the camera's picture, with objects outlined by role."""

import cv2
import numpy as np

from ogam.errors import OgamError
from ogam.perception.masks import FIRST_OBJECT, GRIPPER
from ogam.perception.shares import per_pixel
from ogam.recording.records import Attention, Roles

# Distinguishable with the common kinds of colour blindness.
ROLE_COLOURS = {
    "named": (0, 190, 130),
    "competitor": (230, 97, 0),
    "rest": (150, 150, 150),
    "gripper": (70, 160, 235),
}


def draw_overlay(attention: Attention, roles: Roles) -> np.ndarray:
    """An RGB picture."""
    image = (
        cv2.imdecode(np.frombuffer(attention.jpeg, np.uint8), cv2.IMREAD_COLOR) if attention.jpeg else None
    )
    if image is None:
        raise OgamError(f"the picture of query {roles.query} in {roles.episode} is damaged")
    look = attention.decision.attention
    heat = (per_pixel(look, image.shape) if look else np.zeros(image.shape[:2])).astype(np.float32)
    blurred = cv2.GaussianBlur(heat, (0, 0), image.shape[1] / 90)
    strength = np.sqrt(blurred / max(float(blurred.max()), 1e-12))
    colours = cv2.applyColorMap((255 * strength).astype(np.uint8), cv2.COLORMAP_INFERNO)
    opacity = 0.85 * strength**1.5
    picture = cv2.cvtColor(cv2.blendLinear(colours, image, opacity, 1 - opacity), cv2.COLOR_BGR2RGB)

    labels = cv2.resize(roles.masks.labels, image.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    by_label = {GRIPPER: "gripper"}
    for label, name in enumerate(roles.masks.names, start=FIRST_OBJECT):
        other = "competitor" if name == roles.shares.competitor_name else "rest"
        by_label[label] = "named" if name in attention.query.episode.named else other
    draw_outlines(picture, labels, by_label)
    return picture


def draw_outlines(picture: np.ndarray, labels: np.ndarray, by_label: dict[int, str]) -> None:
    for label, role in sorted(by_label.items(), key=lambda item: item[1] != "rest"):
        mask = (labels == label).astype(np.uint8)
        outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        cv2.drawContours(picture, outlines, -1, ROLE_COLOURS[role], 1)
