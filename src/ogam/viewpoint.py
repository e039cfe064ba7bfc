"""Whether the camera still looks where it did. A knock changes the picture, but no transform."""

from collections.abc import Sequence

import cv2
import numpy as np

from ogam.errors import OgamError

_WIDTH = 160
_PATCH, _SEARCH = 8, 12  # half sides, in thumbnail pixels
_ALLOWED = 1.5  # about 1% of the picture's width
_ALIKE = 0.7  # normalised correlation, which ignores the lighting
_LANDMARKS, _MOST_PICTURES = 80, 200
_ENOUGH = 0.25  # of the landmarks; objects and the arm hide or fake the others


def thumbnail(image: np.ndarray) -> np.ndarray:
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else image
    size = _WIDTH, max(1, round(_WIDTH * grey.shape[0] / grey.shape[1]))
    return cv2.resize(grey, size, interpolation=cv2.INTER_AREA)


def usual_view(thumbnails: Sequence[np.ndarray]) -> np.ndarray:
    """The median picture, and under it 255 wherever the pictures agree. Empty if there are none."""
    if not thumbnails:
        return np.empty(0)
    if len({picture.shape for picture in thumbnails}) > 1:
        raise OgamError("the episodes' pictures differ in shape, so they come from different set-ups")
    stack = np.array(thumbnails[:: len(thumbnails) // _MOST_PICTURES + 1], np.int16)
    median = np.median(stack, axis=0)
    difference = stack - median
    difference -= np.median(difference, axis=(1, 2), keepdims=True)
    steady = np.percentile(np.abs(difference), 80, axis=0) < 16
    return np.stack([median, 255 * steady]).astype(np.uint8)


def check_view(usual: np.ndarray, image: np.ndarray) -> None:
    """Raises OgamError if the steady landmarks of `usual` are not where they were."""
    (before, steady), now = usual, thumbnail(image)
    if now.shape != before.shape:
        raise OgamError("the camera's picture has another shape than at calibration")
    border = _PATCH + _SEARCH
    allowed = np.zeros_like(steady)
    allowed[border:-border, border:-border] = cv2.erode(steady, np.ones((5, 5)))[
        border:-border, border:-border
    ]
    corners = cv2.goodFeaturesToTrack(before, _LANDMARKS, 0.01, 5, mask=allowed)
    if corners is None:  # a blank view has nothing to go by, and nothing to be wrong about
        return
    shifts = np.array([_shift(before, now, int(x), int(y)) for x, y in corners[:, 0]])
    stayed, moved = np.sum(shifts <= _ALLOWED), shifts[shifts > _ALLOWED]
    if stayed < max(_ENOUGH * len(shifts), len(moved)):
        how = f" by {np.median(moved) / _WIDTH:.0%} of its width" if len(moved) > len(shifts) / 4 else ""
        raise OgamError(
            f"the camera's view has moved{how} since calibration; put it back, or calibrate again"
        )


def _shift(before: np.ndarray, now: np.ndarray, x: int, y: int) -> float:
    """How far the patch at (x, y) has gone; NaN if it is not found."""

    def around(picture: np.ndarray, reach: int) -> np.ndarray:
        return picture[y - reach : y + reach + 1, x - reach : x + reach + 1]

    match = cv2.matchTemplate(around(now, _PATCH + _SEARCH), around(before, _PATCH), cv2.TM_CCOEFF_NORMED)
    _, best, _, (column, row) = cv2.minMaxLoc(match)
    if best < _ALIKE:
        return np.nan
    # Along an edge every place matches about as well, so staying put wins a tie.
    return 0.0 if match[_SEARCH, _SEARCH] > best - 0.02 else float(np.hypot(column - _SEARCH, row - _SEARCH))
