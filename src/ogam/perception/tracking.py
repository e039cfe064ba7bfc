"""Keeps object masks current, asking the model only about objects whose pixels have changed.

The camera is fixed and the robot's outline is known. So a change under the robot, or under another
object, only hides something; any other change means that it has moved.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import cv2
import numpy as np

from ogam.perception.masks import BACKGROUND, FIRST_OBJECT, UPPER_ARM, Masks

Look = Callable[[Any, tuple[int, ...]], np.ndarray]

_CHANGE = 20  # of 255, in any colour
_MARGIN = 0.012  # of the picture's width: how wrong an outline may be
_LEFT, _UNCOVERED = 0.05, 0.15  # changed shares of an object and of its rim that call for a look
_FEWEST, _PLENTY = 1.5e-4, 1e-3  # of the picture: less is noise, and more is enough for any object
_REACH = 0.1  # of the picture's width: how far a shifted object is looked for
_UNLIKE = 0.25  # of its pixels
_STILL = 0.85  # overlap of two masks in a row
_SEARCH_PERIOD = 3  # frames between looks for something that is out of sight


@dataclass
class _Track:
    """`shape` is the model's last mask, of `picture`. `visible` is what shows of it now."""

    look: Look
    shape: np.ndarray = field(init=False)
    rim: np.ndarray = field(init=False)
    picture: np.ndarray = field(init=False)
    visible: np.ndarray = field(init=False)
    moving: bool = False
    waited: int = 0  # frames in which the model was not asked although it had cause


class Tracker:
    """`encode` gives a picture's features, and each of `objects` turns those into its mask."""

    def __init__(self, encode: Callable[[np.ndarray], Any], objects: Mapping[str, Look]) -> None:
        self.names = tuple(objects)
        self._encode = encode
        self._tracks = [_Track(look) for look in objects.values()]
        self._started = False

    def __call__(self, image: np.ndarray, robot: Masks) -> Masks:
        if not self._tracks:
            return robot
        # The upper arm may be behind an object, but only near where one was.
        near = _grown(self._shown(), 4) if self._started else True
        in_front = (robot.labels != BACKGROUND) & ~((robot.labels == UPPER_ARM) & near)
        features = cache(lambda: self._encode(image))
        picture = cv2.blur(image, (3, 3))
        cover = _grown(robot.labels != BACKGROUND)
        if not self._started:
            self._started = True
            for track in self._tracks:
                _refresh(track, features(), picture, in_front)
        else:
            # What moved a moment ago goes first, since it explains the changes on the others.
            for track in sorted(self._tracks, key=lambda track: (not track.moving, track.shape.sum())):
                if self._is_disturbed(track, picture, cover) or track.moving:
                    before = track.shape
                    if not (track.moving and _slide(track, picture, in_front)):
                        _refresh(track, features(), picture, in_front)
                    shared, either = (before & track.shape).sum(), (before | track.shape).sum()
                    track.moving = bool(track.shape.any() and shared < _STILL * either)
        return self._masks(robot, in_front)

    def _is_disturbed(self, track: _Track, picture: np.ndarray, cover: np.ndarray) -> bool:
        changed = _changed(picture, track.picture)
        explained, fewest = cover | _grown(self._shown(track)), _FEWEST * cover.size
        track.visible = track.shape & ~(changed & explained)
        changed &= ~explained
        if not track.shape.any():
            track.waited += 1
            return track.waited >= _SEARCH_PERIOD and bool(np.count_nonzero(changed) > fewest)
        return any(
            np.count_nonzero(changed & part)
            > np.clip(share * np.count_nonzero(part), fewest, _PLENTY * cover.size)
            for part, share in ((track.shape, _LEFT), (track.rim, _UNCOVERED))
        )

    def _shown(self, but: _Track | None = None) -> np.ndarray:
        shown = np.zeros_like(self._tracks[0].visible)
        for track in self._tracks:
            if track is not but:
                shown |= track.visible
        return shown

    def _masks(self, robot: Masks, in_front: np.ndarray) -> Masks:
        labels = robot.labels.copy()
        numbered = enumerate(self._tracks, start=FIRST_OBJECT)
        for label, track in sorted(numbered, key=lambda item: -item[1].shape.sum()):
            labels[track.visible & ~in_front] = label
        return Masks(labels, self.names, robot.stamp)


def _refresh(track: _Track, features: Any, picture: np.ndarray, in_front: np.ndarray) -> None:
    # The model often takes a hand and what it holds for one thing.
    _adopt(track, track.look(features, picture.shape) & ~in_front, picture)
    track.waited = 0


def _slide(track: _Track, picture: np.ndarray, in_front: np.ndarray) -> bool:
    """Shift the mask instead, if the object has only shifted and the model saw it a frame ago."""
    x, y, width, height = cv2.boundingRect(track.shape.view(np.uint8))
    if track.waited:
        return False
    shape, template = (whole[y : y + height, x : x + width] for whole in (track.shape, track.picture))
    reach = round(_REACH * picture.shape[1])
    left, top = max(0, x - reach), max(0, y - reach)
    window = picture[top : y + height + reach, left : x + width + reach]
    errors = cv2.matchTemplate(window, template, cv2.TM_SQDIFF, mask=shape.astype(np.uint8))
    column, row = cv2.minMaxLoc(errors)[2]
    place = np.s_[top + row : top + row + height, left + column : left + column + width]
    if ((_changed(picture[place], template) | in_front[place]) & shape).sum() > _UNLIKE * shape.sum():
        return False
    moved = np.zeros_like(track.shape)
    moved[place] = shape
    _adopt(track, moved, picture)
    track.waited = 1
    return True


def _adopt(track: _Track, shape: np.ndarray, picture: np.ndarray) -> None:
    track.shape = track.visible = shape
    track.rim, track.picture = _grown(shape) & ~shape, picture


def _changed(picture: np.ndarray, other: np.ndarray) -> np.ndarray:
    red, green, blue = cv2.split(cv2.absdiff(picture, other))
    return cv2.max(cv2.max(red, green), blue) > _CHANGE


def _grown(mask: np.ndarray, margins: int = 1) -> np.ndarray:
    side = 2 * round(margins * _MARGIN * mask.shape[1]) + 1
    return cv2.dilate(mask.view(np.uint8), np.ones((side, side), np.uint8)).view(bool)
