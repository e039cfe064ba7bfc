"""ROS image payloads as RGB arrays. Anything doubtful raises OgamError rather than garble a frame."""

import io

import cv2
import numpy as np
from PIL import Image

from ogam.errors import OgamError, unknown

MOST_PIXELS = 4096 * 4096
_DEPTH_ENCODINGS = {"16UC1": ("u2", 0.001), "mono16": ("u2", 0.001), "32FC1": ("f4", 1.0)}
_PLANAR = ("nv12", "nv21")
# Bytes per pixel (of the first plane), and the conversion.
_ENCODINGS: dict[str, tuple[int, int | None]] = {
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "mono8": (1, cv2.COLOR_GRAY2RGB),
    "mono16": (2, cv2.COLOR_GRAY2RGB),
    "yuv422": (2, cv2.COLOR_YUV2RGB_UYVY),
    "uyvy": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2RGB_YUY2),
    "yuyv": (2, cv2.COLOR_YUV2RGB_YUY2),
    "nv12": (1, cv2.COLOR_YUV2RGB_NV12),
    "nv21": (1, cv2.COLOR_YUV2RGB_NV21),
}


def decode_raw(
    data: bytes | np.ndarray, encoding: str, width: int, height: int, step: int, big_endian: bool = False
) -> np.ndarray:
    """The fields of a sensor_msgs/Image. Rows may be padded to `step` bytes."""
    if encoding not in _ENCODINGS:
        raise unknown("image encoding", encoding, _ENCODINGS)
    depth, conversion = _ENCODINGS[encoding]
    rows = height * 3 // 2 if encoding in _PLANAR else height
    pixels = _rows(data, encoding, width, height, rows, step, depth).reshape(rows, width, depth)
    if encoding == "mono16":
        pixels = pixels[..., 0 if big_endian else 1]
    try:
        return pixels if conversion is None else cv2.cvtColor(pixels, conversion)
    except cv2.error:
        raise OgamError(f"{encoding} cannot have {width} x {height} pixels") from None


def decode_depth(
    data: bytes | np.ndarray, encoding: str, width: int, height: int, step: int, big_endian: bool = False
) -> np.ndarray:
    """Metres, and 0 where the sensor has no reading."""
    if encoding not in _DEPTH_ENCODINGS:
        raise unknown("depth encoding", encoding, _DEPTH_ENCODINGS)
    kind, unit = _DEPTH_ENCODINGS[encoding]
    number = np.dtype("<>"[big_endian] + kind)
    values = np.ascontiguousarray(_rows(data, encoding, width, height, height, step, number.itemsize))
    return np.nan_to_num(values.view(number).astype(np.float32) * unit, posinf=0.0, neginf=0.0)


def decode_compressed(data: bytes | np.ndarray, format: str) -> np.ndarray:
    """The fields of a sensor_msgs/CompressedImage: `jpeg`, or like `rgb8; jpeg compressed bgr8`."""
    words = format.lower().replace(";", " ").split() or [""]
    if "compresseddepth" in words:
        raise OgamError("this is a depth image")
    if words[0].startswith(("yu", "uy", "nv")) and words[-1] == "mono8":
        raise OgamError(f"{format!r} has lost its colour; publish rgb8, or use the raw topic")
    try:
        # Pillow refuses truncated files, which OpenCV would fill up with grey.
        with Image.open(io.BytesIO(bytes(data)), formats=("JPEG", "PNG", "TIFF")) as picture:
            _check_size(*picture.size)
            if picture.mode.startswith("I"):
                return cv2.cvtColor((np.asarray(picture) >> 8).astype(np.uint8), cv2.COLOR_GRAY2RGB)
            rgb = np.asarray(picture.convert("RGB"))
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise OgamError(f"the {format!r} data is damaged") from error
    # The last word is what the codec was given, and the codec assumed BGR.
    return cv2.cvtColor(rgb, cv2.COLOR_BGR2RGB) if len(words) > 2 and words[-1].startswith("rgb") else rgb


def encode_jpeg(rgb: np.ndarray, quality: int = 90) -> bytes:
    options = [cv2.IMWRITE_JPEG_QUALITY, quality]
    return cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), options)[1].tobytes()


def _rows(
    data: bytes | np.ndarray, encoding: str, width: int, height: int, rows: int, step: int, depth: int
) -> np.ndarray:
    """The bytes of each row, without its padding."""
    _check_size(width, height)
    if step < width * depth:
        raise OgamError(f"a step of {step} bytes is too small for {width} pixels of {encoding}")
    if len(data) != rows * step:
        raise OgamError(f"{len(data)} bytes do not make {rows} rows of {step}")
    return np.frombuffer(data, np.uint8).reshape(rows, step)[:, : width * depth]


def _check_size(width: int, height: int) -> None:
    if not 0 < width * height <= MOST_PIXELS:
        raise OgamError(f"a picture of {width} x {height} pixels is empty or over the limit")
