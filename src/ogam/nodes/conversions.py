"""Standard ROS messages to and from arrays."""

from array import array
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, PoseStamped, Quaternion
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from ogam.arm import Pose
from ogam.perception.images import decode_depth

WORLD_FRAME = "world"
CAMERA_FRAME = "ogam_camera"


def time_message(stamp: int) -> Time:
    seconds, nanoseconds = divmod(stamp, 1_000_000_000)
    return Time(sec=seconds, nanosec=nanoseconds)


def header(stamp: int, frame: str = "") -> Header:
    return Header(stamp=time_message(stamp), frame_id=frame)


def image_message(rgb: np.ndarray, stamp: int) -> Image:
    height, width, _ = rgb.shape
    message = Image(
        header=header(stamp, CAMERA_FRAME), height=height, width=width, encoding="rgb8", step=3 * width
    )
    message.data = array("B", rgb.tobytes())  # any other type is checked byte by byte
    return message


def rgb_of(message: Any) -> np.ndarray:
    """The pixels of an `image_message`."""
    return np.frombuffer(message.data, np.uint8).reshape(message.height, message.width, 3)


def depth_message(metres: np.ndarray, stamp: int) -> Image:
    height, width = metres.shape
    message = Image(
        header=header(stamp, CAMERA_FRAME), height=height, width=width, encoding="32FC1", step=4 * width
    )
    message.data = array("B", metres.astype("<f4").tobytes())
    return message


def depth_of(message: Any) -> np.ndarray:
    """In metres, from a driver's message or a `depth_message`."""
    return decode_depth(
        message.data, message.encoding, message.width, message.height, message.step, message.is_bigendian
    )


def info_message(intrinsics: np.ndarray, shape: tuple[int, ...], stamp: int) -> CameraInfo:
    """For a picture without distortion."""
    return CameraInfo(
        header=header(stamp, CAMERA_FRAME),
        height=shape[0],
        width=shape[1],
        distortion_model="plumb_bob",
        d=[0.0] * 5,
        k=intrinsics.ravel().astype(float),
        r=np.eye(3).ravel(),
        p=np.c_[intrinsics, np.zeros(3)].ravel(),
    )


def pose_message(pose: Pose, stamp: int, frame: str) -> PoseStamped:
    x, y, z, qx, qy, qz, qw = pose.values()
    message = PoseStamped(header=header(stamp, frame))
    message.pose.position = Point(x=x, y=y, z=z)
    message.pose.orientation = Quaternion(x=qx, y=qy, z=qz, w=qw)
    return message
