"""Shrinks a camera's pictures and removes their distortion."""

from dataclasses import dataclass

import cv2
import numpy as np

from ogam.errors import OgamError, unknown

_COEFFICIENTS = {"plumb_bob": (4, 5), "rational_polynomial": (8, 12, 14), "equidistant": (4,)}


@dataclass(frozen=True)
class Lens:
    """From sensor_msgs/CameraInfo. `matrix` is the nine values of K."""

    width: int
    height: int
    matrix: tuple[float, ...]
    model: str = "plumb_bob"
    coefficients: tuple[float, ...] = ()


class Rectifier:
    """`intrinsics` describes the pictures that come out, whose longer side is at most `longest`."""

    def __init__(self, lens: Lens, longest: int) -> None:
        matrix = np.reshape(lens.matrix, (3, 3))
        usable = np.isfinite([*lens.matrix, *lens.coefficients]).all() and min(lens.width, lens.height) > 0
        if not (usable and matrix[0, 0] > 0 and matrix[1, 1] > 0):
            raise OgamError("the camera is not calibrated: its camera_info has no focal length")
        self.lens = lens
        shrink = min(1.0, longest / max(lens.width, lens.height))
        self._size = max(1, round(lens.width * shrink)), max(1, round(lens.height * shrink))
        x, y = self._size[0] / lens.width, self._size[1] / lens.height
        # Pixel centres are at whole numbers, so the picture's corner is at -0.5.
        self.intrinsics = np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]]) @ matrix
        self._maps = None
        if any(lens.coefficients) or lens.model == "equidistant":
            if lens.model not in _COEFFICIENTS:
                raise unknown("distortion model", lens.model, _COEFFICIENTS)
            if len(lens.coefficients) not in _COEFFICIENTS[lens.model] and any(lens.coefficients[4:]):
                raise OgamError(f"{lens.model} does not take {len(lens.coefficients)} coefficients")
            coefficients = np.zeros(max(_COEFFICIENTS[lens.model]))
            given = lens.coefficients[: len(coefficients)]
            coefficients[: len(given)] = given
            make = (cv2.fisheye if lens.model == "equidistant" else cv2).initUndistortRectifyMap
            self._maps = make(
                self.intrinsics, coefficients, np.eye(3), self.intrinsics, self._size, cv2.CV_16SC2
            )

    def __call__(self, image: np.ndarray) -> np.ndarray:
        if image.shape[:2] != (self.lens.height, self.lens.width):
            raise OgamError(
                f"the picture is {image.shape[1]} x {image.shape[0]}, but its camera_info says"
                f" {self.lens.width} x {self.lens.height}"
            )
        # Shrinking first averages the pixels that a remap would skip. An average of depths is nowhere.
        nearest = cv2.INTER_NEAREST_EXACT, cv2.INTER_NEAREST
        shrinking, remapping = nearest if image.ndim == 2 else (cv2.INTER_AREA, cv2.INTER_LINEAR)
        while image.ndim == 3 and image.shape[1] >= 2 * self._size[0] and min(image.shape[:2]) > 1:
            # OpenCV averages over exactly two pixels ten times as fast as over any other number.
            image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2), interpolation=shrinking)
        small = cv2.resize(image, self._size, interpolation=shrinking)
        return cv2.remap(small, self._maps[0], self._maps[1], remapping) if self._maps else small
