"""How a camera's picture becomes a model's input, and the way back as an `AttentionMap.to_image`."""

import io
import math

import numpy as np
from PIL import Image

_CROP_SIDE = math.sqrt(0.9)  # the OpenVLA family keeps 90% of the area
_CROP_MARGIN = (1 - _CROP_SIDE) / 2
_JPEG_QUALITY = 95  # TensorFlow's default, with which its data sets were stored

FROM_CROP = np.array([[_CROP_SIDE, 0, _CROP_MARGIN], [0, _CROP_SIDE, _CROP_MARGIN]])


def cropped(image: np.ndarray, side: int) -> Image.Image:
    """The OpenVLA family's input: through JPEG, stretched to a square, and its centre enlarged."""
    jpeg = io.BytesIO()
    Image.fromarray(image).save(jpeg, "JPEG", quality=_JPEG_QUALITY)
    square = Image.open(jpeg).resize((side, side), Image.Resampling.LANCZOS)
    near, far = _CROP_MARGIN * side, (1 - _CROP_MARGIN) * side
    return square.resize((side, side), Image.Resampling.BILINEAR, box=(near, near, far, far))


def padded(image: np.ndarray, side: int) -> np.ndarray:
    """openpi's input: shrunk to fit a black square, and centred in it."""
    (width, height), (left, top) = _fit(image.shape, side, centred=True)
    square = Image.new("RGB", (side, side))
    square.paste(Image.fromarray(image).resize((width, height), Image.Resampling.BILINEAR), (left, top))
    return np.array(square)


def from_padding(shape: tuple[int, ...], side: int, centred: bool) -> np.ndarray:
    """Undoes fitting a picture of this shape into a square, either centred or at the bottom right."""
    (width, height), (left, top) = _fit(shape, side, centred)
    return np.array([[side / width, 0, -left / width], [0, side / height, -top / height]])


def from_mirror(to_image: np.ndarray) -> np.ndarray:
    """`to_image` for a policy that was shown the picture mirrored left to right."""
    return to_image * [[-1], [1]] + [[0, 0, 1], [0, 0, 0]]


def _fit(shape: tuple[int, ...], side: int, centred: bool) -> tuple[tuple[int, int], tuple[int, int]]:
    ratio = max(shape[:2]) / side
    width, height = (max(1, int(length / ratio)) for length in (shape[1], shape[0]))
    sides = 2 if centred else 1
    return (width, height), ((side - width) // sides, (side - height) // sides)
