"""Dataclasses to and from ROS 2's wire format, without ROS.

A dataclass travels as the message of the same name in `msg/`, field by field. Nodes publish these
bytes and bags store them, so the live graph and a replay decode alike.
"""

import dataclasses
import struct
import types
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum
from functools import cache
from typing import Any, NamedTuple, TypeVar, cast, get_args, get_type_hints

import cv2
import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from ogam.arm import Pose
from ogam.errors import OgamError
from ogam.perception.images import MOST_PIXELS
from ogam.resources import MESSAGES

T = TypeVar("T")


class _Converter(NamedTuple):
    pack: Callable[[Any], Any]
    unpack: Callable[[Any], Any]


@cache
def typestore() -> Typestore:
    """The standard Jazzy types and OGAM's own."""
    store = get_typestore(Stores.ROS2_JAZZY)
    definitions = {}
    for path in MESSAGES.glob("*.msg"):
        definitions.update(get_types_from_msg(path.read_text(), f"ogam/msg/{path.stem}"))
    store.register(definitions)
    return store


def message_type(kind: type) -> str:
    return f"ogam/msg/{kind.__name__}"


def encode(value: Any) -> bytes:
    kind: Any = type(value)
    name = message_type(kind)
    return bytes(typestore().serialize_cdr(_message(kind, name).pack(value), name))


def decode(kind: type[T], data: bytes) -> T:
    return from_message(kind, parse(kind, data))


def parse(kind: type, data: bytes) -> Any:
    """The message's fields as they are, which is quick: nothing is copied or decompressed."""
    with _well_formed(kind):
        return typestore().deserialize_cdr(data, message_type(kind))


@contextmanager
def _well_formed(kind: type) -> Iterator[None]:
    try:
        yield
    except (SerdeError, struct.error, AssertionError, IndexError, ValueError, cv2.error) as error:
        raise OgamError(f"malformed {kind.__name__} message: {error}") from error


def from_message(kind: type[T], message: Any) -> T:
    """Convert a message object, whether rclpy or rosbags made it."""
    name = "geometry_msgs/msg/Pose" if kind is Pose else message_type(kind)
    with _well_formed(kind):
        return _message(cast(Any, kind), name).unpack(message)


def nanoseconds(stamp: Any) -> int:
    return int(stamp.sec) * 1_000_000_000 + int(stamp.nanosec)


@cache
def _message(kind: Any, name: str) -> _Converter:
    make = typestore().types[name]
    if name == "builtin_interfaces/msg/Time":
        return _Converter(lambda stamp: make(*divmod(stamp, 1_000_000_000)), nanoseconds)
    if name == "geometry_msgs/msg/Pose":
        return _pose(make)
    if name == "ogam/msg/Matrix":
        return _Converter(
            lambda table: make(table.shape[1], _floats(table).ravel()),
            lambda matrix: _floats(matrix.values).reshape(-1, max(matrix.columns, 1)),
        )
    if name == "ogam/msg/LabelImage":
        return _Converter(lambda labels: make(_to_png(labels)), lambda image: _from_png(image.png))
    hints = get_type_hints(kind)
    fields = {key: _field(hints[key], ros) for key, ros in typestore().fielddefs[name][1]}
    if set(fields) != {field.name for field in dataclasses.fields(kind)}:
        raise TypeError(f"{kind.__name__} and {name} have different fields")
    return _Converter(
        lambda value: make(**{key: how.pack(getattr(value, key)) for key, how in fields.items()}),
        lambda message: kind(**{key: how.unpack(getattr(message, key)) for key, how in fields.items()}),
    )


def _field(kind: Any, ros: Any) -> _Converter:
    node, detail = ros
    if node == Nodetype.NAME:
        return _message(kind, detail)
    if isinstance(kind, types.UnionType):  # an optional value travels as a list of at most one
        item = _field(get_args(kind)[0], detail[0])
        listed = _floats if get_args(kind)[0] is float else list
        return _Converter(
            lambda value: listed([] if value is None else [item.pack(value)]),
            lambda values: item.unpack(values[0]) if len(values) else None,
        )
    if kind is np.ndarray:
        return _Converter(_floats, _floats)
    if kind is bytes:
        return _Converter(lambda data: np.frombuffer(data, np.uint8), bytes)
    if node == Nodetype.SEQUENCE:
        return _Converter(list, tuple)
    return _Converter((lambda member: member.value) if issubclass(kind, Enum) else kind, kind)


def _pose(make: Any) -> _Converter:
    point, quaternion = (typestore().types[f"geometry_msgs/msg/{n}"] for n in ("Point", "Quaternion"))
    return _Converter(
        lambda pose: make(point(*pose.position), quaternion(*pose.quaternion)),
        lambda pose: Pose(
            _floats([getattr(pose.position, axis) for axis in "xyz"]),
            _floats([getattr(pose.orientation, axis) for axis in "xyzw"]),
        ),
    )


def _floats(values: Any) -> np.ndarray:
    return np.array(values, np.float64)


def _to_png(labels: np.ndarray) -> np.ndarray:
    return cv2.imencode(".png", labels)[1].ravel()


def _from_png(data: Any) -> np.ndarray:
    png = np.asarray(data, np.uint8)
    width, height = struct.unpack_from(">II", png.data, 16)
    if width * height > MOST_PIXELS:
        raise ValueError(f"a label image of {width} x {height} pixels is over the limit")
    labels = cv2.imdecode(png, cv2.IMREAD_UNCHANGED)
    if labels is None or labels.ndim != 2 or labels.dtype != np.uint8:
        raise ValueError("the label image is not an 8-bit grey PNG")
    return labels
