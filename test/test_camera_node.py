"""The camera and overlay nodes, in this process."""

import time
from array import array

import cv2
import numpy as np
import pytest

pytest.importorskip("ogam.msg")

import rclpy
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from fakes.cell import isolated
from ogam.config import load_settings
from ogam.nodes import overlay, topics
from ogam.nodes.base import NEWEST, SENSOR, Sender
from ogam.nodes.camera import CameraNode
from ogam.nodes.conversions import header, info_message, rgb_of
from ogam.recording.records import TOPICS
from synthetic import records

ORANGE = np.full((720, 1280, 3), (250, 120, 10), np.uint8)
INTRINSICS = np.array([[900.0, 0, 639.5], [0, 900, 359.5], [0, 0, 1]])


@pytest.fixture
def executor():
    with isolated():
        rclpy.init()
        executor = SingleThreadedExecutor()
        executor.add_node(rclpy.create_node("peer"))
        yield executor
        for node in executor.get_nodes():
            node.destroy_node()
        rclpy.shutdown()


def repeat_until(executor, action, condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        action()
        for _ in range(10):
            executor.spin_once(timeout_sec=0.005)


def padded_bgra():
    rows = np.pad(cv2.cvtColor(ORANGE, cv2.COLOR_RGB2BGRA).reshape(720, -1), ((0, 0), (0, 64)))
    return Image(
        height=720, width=1280, encoding="bgra8", step=rows.shape[1], data=array("B", rows.tobytes())
    )


def jpeg():
    data = cv2.imencode(".jpg", ORANGE[..., ::-1])[1].tobytes()
    return CompressedImage(format="rgb8; jpeg compressed bgr8", data=array("B", data))


@pytest.mark.parametrize("qos", [NEWEST, SENSOR], ids=["reliable", "best effort"])
@pytest.mark.parametrize(("topic", "frame"), [("/cam/image", padded_bgra), ("/cam/image/compressed", jpeg)])
def test_frames_come_out_shrunk_as_rgb_and_a_bad_one_counts_as_none(executor, topic, frame, qos):
    (peer,) = executor.get_nodes()
    parameters = {"image_topic": topic, "info_topic": "/cam/info", "camera_pose": "0 0 1 0 0 0 1"}
    camera = CameraNode("camera", load_settings("monitor", parameters))
    executor.add_node(camera)
    message, images, infos = frame(), [], []
    driver, calibration = (
        peer.create_publisher(type(message), topic, qos),
        peer.create_publisher(CameraInfo, "/cam/info", qos),
    )
    peer.create_subscription(Image, topics.IMAGE, images.append, 1)
    peer.create_subscription(CameraInfo, topics.CAMERA_INFO, infos.append, 1)

    def publish():
        message.header = header(time.time_ns())
        calibration.publish(info_message(INTRINSICS, ORANGE.shape, 0))
        driver.publish(message)

    repeat_until(executor, publish, lambda: images and infos and not camera.fault())
    assert np.abs(rgb_of(images[-1]).astype(int) - ORANGE[:252, :448]).max() <= 3
    assert infos[-1].k[[0, 2, 5]] == pytest.approx([315, 223.5, 125.5])

    message.data = message.data[: len(message.data) // 2]
    repeat_until(executor, publish, camera.fault)
    assert camera.fault().cause == "input_stale" and "(" in camera.fault().detail


def test_nothing_is_drawn_until_somebody_subscribes(executor, monkeypatch):
    (peer,) = executor.get_nodes()
    drawn, draw = [], overlay.draw_overlay
    monkeypatch.setattr(overlay, "draw_overlay", lambda *pair: drawn.append(pair) or draw(*pair))
    node = overlay.OverlayNode("overlay", load_settings("replay"))
    executor.add_node(node)
    stream = list(records(np.random.default_rng(0), "e"))[:3]
    senders = [Sender(peer, type(record), TOPICS[type(record)]) for record in stream]

    def publish():
        for send, record in zip(senders, stream, strict=True):
            send(record)

    repeat_until(executor, publish, lambda: len(node._raw) == 3)
    assert not drawn
    pictures = []
    peer.create_subscription(Image, topics.OVERLAY, pictures.append, 1)
    repeat_until(executor, publish, lambda: pictures)
    assert drawn
