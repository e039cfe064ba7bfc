import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ogam.errors import OgamError
from ogam.perception.images import decode_compressed, decode_raw
from ogam.perception.masks import GRIPPER, Masks
from ogam.perception.rectification import Lens, Rectifier
from ogam.perception.shares import role_shares
from ogam.policy.interface import AttentionMap

COLOURS = [[(200, 30, 30), (30, 180, 40), (40, 60, 210)], [(230, 220, 50), (128, 128, 128), (20, 20, 20)]]
CHART = np.repeat(np.repeat(np.array(COLOURS, np.uint8), 16, axis=0), 16, axis=1)
GREY = CHART[..., 1]


def payload(encoding):
    """The chart as a camera driver would send it, with YUV by the BT.601 formulas."""
    red, green, blue = np.moveaxis(CHART / 255, 2, 0)
    y = 16 + 65.481 * red + 128.553 * green + 24.966 * blue
    u = (128 - 37.797 * red - 74.203 * green + 112 * blue)[:, ::2]
    v = (128 + 112 * red - 93.786 * green - 18.214 * blue)[:, ::2]
    yuyv, uyvy = np.dstack([y[:, ::2], u, y[:, 1::2], v]), np.dstack([u, y[:, ::2], v, y[:, 1::2]])
    planes = {
        "rgb8": CHART,
        "bgr8": CHART[..., ::-1],
        "rgba8": np.dstack([CHART, GREY]),
        "bgra8": np.dstack([CHART[..., ::-1], GREY]),
        "mono8": GREY,
        "mono16": np.dstack([0 * GREY, GREY]),
        "yuv422_yuy2": yuyv,
        "yuyv": yuyv,
        "yuv422": uyvy,
        "uyvy": uyvy,
        "nv12": np.vstack([y, np.dstack([u, v])[::2].reshape(16, -1)]),
        "nv21": np.vstack([y, np.dstack([v, u])[::2].reshape(16, -1)]),
    }[encoding]
    return planes.round().astype(np.uint8).reshape(len(planes), -1)


ENCODINGS = [
    "rgb8",
    "bgr8",
    "rgba8",
    "bgra8",
    "mono8",
    "mono16",
    "yuv422_yuy2",
    "yuyv",
    "yuv422",
    "uyvy",
    "nv12",
    "nv21",
]


@pytest.mark.parametrize("padding", [0, 13])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_gives_the_same_chart(encoding, padding):
    rows = np.pad(payload(encoding), ((0, 0), (0, padding)), constant_values=255)
    rgb = decode_raw(rows.tobytes(), encoding, 48, 32, rows.shape[1])
    expected = np.dstack([GREY] * 3) if encoding.startswith("mono") else CHART
    assert np.abs(rgb.astype(int) - expected).max() <= 2


@pytest.mark.parametrize("encoding", ["rgb8", "bgr8", "rgba8", "bgra8", "mono8", "yuv422"])
def test_decoding_agrees_with_cv_bridge(encoding):
    bridge = pytest.importorskip("cv_bridge").CvBridge()
    from sensor_msgs.msg import Image

    rows = payload(encoding)
    message = Image(width=48, height=32, encoding=encoding, step=rows.shape[1], data=rows.tobytes())
    ours = decode_raw(message.data, encoding, 48, 32, message.step)
    np.testing.assert_array_equal(ours, bridge.imgmsg_to_cv2(message, "rgb8"))


@pytest.mark.parametrize(
    ("size", "encoding", "width", "step", "message"),
    [
        (3840 * 2, "rgb8", 1920, 3840, "too small"),
        (100, "rgb8", 48, 144, "do not make"),
        (96, "bayer_rggb8", 48, 48, "unknown image encoding 'bayer_rggb8'"),
        (12, "yuyv", 3, 6, "cannot have"),
        (0, "rgb8", 0, 0, "empty"),
    ],
)
def test_a_malformed_frame_is_refused(size, encoding, width, step, message):
    with pytest.raises(OgamError, match=message):
        decode_raw(bytes(size), encoding, width, 2, step)


@pytest.mark.parametrize(
    ("format", "suffix", "given_to_codec"),
    [
        ("jpeg", ".jpg", CHART[..., ::-1]),
        ("rgb8; jpeg compressed bgr8", ".jpg", CHART[..., ::-1]),
        ("bgra8; png compressed bgr8", ".png", CHART[..., ::-1]),
        ("rgb8; png compressed rgb8", ".png", CHART),
        ("bgr8; tiff compressed bgr8", ".tiff", CHART[..., ::-1]),
    ],
)
def test_compressed_frames_give_the_chart_unless_cut_short(format, suffix, given_to_codec):
    data = cv2.imencode(suffix, given_to_codec)[1].tobytes()
    assert np.abs(decode_compressed(data, format).astype(int) - CHART)[8::16, 8::16].max() <= 3
    with pytest.raises(OgamError, match="damaged"):
        decode_compressed(data[: len(data) * 3 // 4], format)


def test_yuv_compressed_as_grey_is_refused():
    with pytest.raises(OgamError, match="lost its colour"):
        decode_compressed(cv2.imencode(".jpg", GREY)[1], "yuv422_yuy2; jpeg compressed mono8")


@given(st.binary(max_size=200))
def test_arbitrary_bytes_never_crash_the_decoder(tail):
    with pytest.raises(OgamError):
        decode_compressed(b"\xff\xd8\xff" + tail, "jpeg")


@pytest.mark.parametrize(
    ("model", "coefficients"),
    [
        ("plumb_bob", (0.0,) * 5),
        ("plumb_bob", (-0.3, 0.1, 0.002, -0.001, 0.0)),
        ("rational_polynomial", (0.2, 0.0, 0.0, 0.0, 0.0, 0.5, 0.0, 0.0)),
        ("equidistant", (0.05, -0.02, 0.0, 0.0)),
    ],
)
def test_a_point_lands_where_the_output_intrinsics_put_it(model, coefficients):
    matrix, point = (np.array([[900.0, 0, 650], [0, 905, 350], [0, 0, 1]]), np.array([0.5, -0.25, 1.0]))
    project = (cv2.fisheye if model == "equidistant" else cv2).projectPoints
    seen = project(point.reshape(1, 1, 3), np.zeros(3), np.zeros(3), matrix, np.array(coefficients))[
        0
    ].ravel()
    image = np.zeros((720, 1280, 3), np.uint8)
    cv2.circle(image, np.round(seen).astype(int), 8, (255,) * 3, -1)
    rectify = Rectifier(Lens(1280, 720, tuple(matrix.ravel()), model, coefficients), 448)
    spot = rectify(image)[..., 0]
    assert spot.shape == (252, 448)
    centre = np.average(np.indices(spot.shape)[::-1].reshape(2, -1), axis=1, weights=spot.ravel())
    np.testing.assert_allclose(centre, (rectify.intrinsics @ point)[:2], atol=0.4)
    with pytest.raises(OgamError, match="camera_info says"):
        rectify(image[:480])


def test_an_uncalibrated_camera_is_refused():
    with pytest.raises(OgamError, match="not calibrated"):
        Rectifier(Lens(640, 480, (0.0,) * 9), 448)


def test_shares_follow_equation_one():
    rng = np.random.default_rng(0)
    labels, weights = (
        rng.integers(0, 6, (32, 32)).astype(np.uint8),
        rng.dirichlet(np.ones(16)).reshape(4, 4),
    )
    share = [(weights * (labels == label).reshape(4, 8, 4, 8).mean(axis=(1, 3))).sum() for label in range(6)]
    shares = role_shares(AttentionMap(weights, np.eye(2, 3)), Masks(labels, tuple("abcd")), ("a", "c"))
    expected = share[2] + share[4], max(share[3], share[5]), min(share[3], share[5]), share[GRIPPER]
    assert (shares.named, shares.competitor, shares.rest, shares.gripper) == pytest.approx(expected)
    assert shares.competitor_name == ("b" if share[3] > share[5] else "d")


@pytest.mark.parametrize(
    ("to_image", "patch"),
    [
        ([[1, 0, 0], [0, 1, 0]], (0, 3)),
        ([[1, 0, 0], [0, -1, 1]], (3, 3)),
        ([[-1, 0, 1], [0, -1, 1]], (3, 0)),
        ([[1, 0, 0], [0, 2, -0.5]], (1, 3)),
    ],
    ids=["upright", "flipped", "turned", "padded"],
)
def test_an_off_centre_marker_keeps_its_attention_through_the_policys_geometry(to_image, patch):
    labels, weights = np.zeros((64, 128), np.uint8), np.zeros((4, 4))
    labels[:16, 96:], weights[patch] = 2, 1.0
    attention = AttentionMap(weights, np.array(to_image, float))
    covered = 0.5 if to_image[1][1] == 2 else 1.0
    assert role_shares(attention, Masks(labels, ("marker",)), ("marker",)).named == pytest.approx(covered)
