"""Attention over the camera's picture, with objects outlined by role."""

import cv2
import numpy as np

from ogam.perception.masks import ARM, FIRST_OBJECT, GRIPPER, UPPER_ARM, Masks
from ogam.perception.shares import per_pixel
from ogam.recording.records import Attention, Roles, picture_of

# Distinguishable with the common kinds of colour blindness.
ROLE_COLOURS = {
    "named": (0, 190, 130),
    "competitor": (230, 97, 0),
    "rest": (150, 150, 150),
    "gripper": (70, 160, 235),
}


def draw_overlay(attention: Attention, roles: Roles) -> np.ndarray:
    """An RGB picture."""
    image = picture_of(attention)
    look = attention.decision.attention
    heat = (per_pixel(look, image.shape) if look else np.zeros(image.shape[:2])).astype(np.float32)
    blurred = cv2.GaussianBlur(heat, (0, 0), image.shape[1] / 90)
    strength = np.sqrt(blurred / max(float(blurred.max()), 1e-12))
    colours = cv2.applyColorMap((255 * strength).astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1]
    opacity = 0.85 * strength**1.5
    picture = cv2.blendLinear(colours, image, opacity, 1 - opacity)

    labels = cv2.resize(roles.masks.labels, image.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    by_label = {GRIPPER: "gripper"}
    for label, name in enumerate(roles.masks.names, start=FIRST_OBJECT):
        other = "competitor" if name == roles.shares.competitor_name else "rest"
        by_label[label] = "named" if name in attention.query.episode.named else other
    _draw_outlines(picture, labels, by_label)
    return picture


def draw_findings(image: np.ndarray, masks: Masks) -> np.ndarray:
    """The robot's outline, and each object's with its name."""
    picture, objects = image.copy(), dict(enumerate(masks.names, start=FIRST_OBJECT))
    roles = {ARM: "rest", UPPER_ARM: "rest", GRIPPER: "gripper"} | dict.fromkeys(objects, "named")
    _draw_outlines(picture, masks.labels, roles)
    for label, name in objects.items():
        if centre := masks.centre(label):
            x, y = np.multiply(centre, image.shape[1::-1]).astype(int).tolist()
            for colour, thickness in (((0, 0, 0), 3), ((255, 255, 255), 1)):
                cv2.putText(
                    picture, name, (max(0, x - 3 * len(name)), y), 0, 0.35, colour, thickness, cv2.LINE_AA
                )
    return picture


def _draw_outlines(picture: np.ndarray, labels: np.ndarray, by_label: dict[int, str]) -> None:
    for label, role in sorted(by_label.items(), key=lambda item: item[1] != "rest"):
        mask = (labels == label).astype(np.uint8)
        outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        cv2.drawContours(picture, outlines, -1, ROLE_COLOURS[role], 1)
