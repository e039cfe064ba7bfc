"""The other processes of `stop_latency.py`: a bare relay, and a 720p camera driver."""

import sys
import time

import numpy as np
import rclpy
from geometry_msgs.msg import PoseStamped
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, Image

from ogam.msg import Stop
from ogam.nodes.conversions import image_message, info_message, time_message


def relay(node):
    out = node.create_publisher(PoseStamped, "/relay/out", 1)
    node.create_subscription(Stop, "/relay/in", lambda _: out.publish(PoseStamped()), 100)
    rclpy.spin(node)


def camera(node, frames, qos):
    profile = QoSProfile(depth=5, reliability=ReliabilityPolicy[qos.upper()])
    images = node.create_publisher(Image, "/camera/camera/color/image_raw", profile)
    infos = node.create_publisher(CameraInfo, "/camera/camera/color/camera_info", 1)
    picture = np.random.default_rng(0).integers(256, size=(720, 1280, 3), dtype=np.uint8)
    image = image_message(picture, 0)
    info = info_message(np.array([[900, 0, 640], [0, 900, 360], [0, 0, 1]]), picture.shape, 0)
    image.encoding, info.d = "bgr8", [-0.1, 0.02, 0.0, 0.0, 0.0]
    while not images.get_subscription_count():
        time.sleep(0.1)
    for _ in range(20):
        infos.publish(info)
        time.sleep(0.1)
    began = time.monotonic()
    for frame in range(int(frames)):
        time.sleep(max(0, began + frame / 30 - time.monotonic()))
        image.header.stamp = time_message(time.time_ns())
        infos.publish(info)
        images.publish(image)
    time.sleep(1)


if __name__ == "__main__":
    rclpy.init()
    {"relay": relay, "camera": camera}[sys.argv[1]](rclpy.create_node(sys.argv[1]), *sys.argv[2:])
