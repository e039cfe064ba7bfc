"""The other processes of the ROS benchmarks: a bare relay, a camera driver, and a fast arm driver."""

import struct
import sys
import time
from functools import partial
from itertools import count

import cv2
import numpy as np
import rclpy
from geometry_msgs.msg import PoseStamped, WrenchStamped
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, Image, JointState

from ogam.msg import Stop
from ogam.nodes.base import SENSOR
from ogam.nodes.conversions import image_message, info_message, time_message
from ogam.nodes.polling import Poller
from ogam.settings import Robot


def relay(node):
    out = node.create_publisher(PoseStamped, "/relay/out", 1)
    node.create_subscription(Stop, "/relay/in", lambda _: out.publish(PoseStamped()), 100)
    rclpy.spin(node)


def camera(node, frames, qos, namespace="/camera/camera/color", width=1280, height=720):
    width, height = int(width), int(height)
    profile = QoSProfile(depth=5, reliability=ReliabilityPolicy[qos.upper()])
    images = node.create_publisher(Image, f"{namespace}/image_raw", profile)
    infos = node.create_publisher(CameraInfo, f"{namespace}/camera_info", 1)
    blocks = np.random.default_rng(0).integers(256, size=(24, 32, 3), dtype=np.uint8)
    picture = cv2.resize(blocks, (width, height))  # the same view at every size
    image = image_message(picture, 0)
    intrinsics = np.array([[0.7 * width, 0, width / 2], [0, 0.7 * width, height / 2], [0, 0, 1]])
    info = info_message(intrinsics, picture.shape, 0)
    image.encoding, info.d = "bgr8", [-0.1, 0.02, 0.0, 0.0, 0.0]
    while not images.get_subscription_count():
        time.sleep(0.1)
    for _ in range(20):
        infos.publish(info)
        time.sleep(0.1)
    began = time.monotonic()
    for frame in range(int(frames)):
        time.sleep(max(0, began + frame / 30 - time.monotonic()))
        image.header.stamp = info.header.stamp = time_message(time.time_ns())
        infos.publish(info)
        images.publish(image)
    time.sleep(1)


def joints(node, rate):
    """Repeats the fake robot's joint states and force under new stamps, faster than the fake could."""
    poller, newest = Poller(), {}
    for kind, source, topic in (
        (JointState, "/franka/joint_states", "/driver/joint_states"),
        (WrenchStamped, Robot().wrench_topic, "/driver/wrench"),
    ):
        keep = partial(newest.__setitem__, node.create_publisher(kind, topic, SENSOR))
        node.create_subscription(kind, source, keep, SENSOR, raw=True, callback_group=poller)
    began = time.monotonic()
    for tick in count():
        time.sleep(max(0, began + tick / int(rate) - time.monotonic()))
        poller.poll()
        for publisher, data in newest.items():
            publisher.publish(data[:4] + struct.pack("<iI", *divmod(time.time_ns(), 10**9)) + data[12:])


if __name__ == "__main__":
    rclpy.init()
    {"relay": relay, "camera": camera, "joints": joints}[sys.argv[1]](
        rclpy.create_node(sys.argv[1]), *sys.argv[2:]
    )
