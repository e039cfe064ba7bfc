"""openpi's encoding: one msgpack map a message, in which an array is a map with byte-string keys."""

import itertools
import os
from typing import Any

import msgpack
import numpy as np

from ogam.errors import OgamError

LARGEST_MESSAGE = 32 << 20  # bytes; two pictures of 2048 x 2048 fit
KEY_VARIABLE = "OGAM_SERVER_KEY"
# Unpacked, a message of nothing but empty lists would fill gigabytes.
_MOST_CONTAINERS = _MOST_ITEMS = 1024


def authorization(key: str) -> str:
    """The value of the Authorization header."""
    if not (key.isascii() and key.isprintable() and key == key.strip()):
        raise OgamError(f"{KEY_VARIABLE} must be printable ASCII, with no space at either end")
    return f"Api-Key {key}"


def configured_key() -> str:
    """From the environment, since every user of a machine can read a command line."""
    return os.environ.get(KEY_VARIABLE, "")


def pack(message: dict[str, Any]) -> bytes:
    data: bytes = msgpack.packb(message, default=_from_numpy)
    if len(data) > LARGEST_MESSAGE:
        raise OgamError(f"a message of {len(data)} bytes is over the limit of {LARGEST_MESSAGE}")
    return data


def unpack(data: bytes | str) -> dict[str, Any]:
    containers = itertools.count(1)

    def counted(container: Any) -> Any:
        if next(containers) > _MOST_CONTAINERS:
            raise ValueError(f"over {_MOST_CONTAINERS} lists and maps")
        return container

    try:
        message = msgpack.unpackb(
            data,
            object_hook=lambda fields: _to_numpy(counted(fields)),
            list_hook=counted,
            max_array_len=_MOST_ITEMS,
            max_map_len=_MOST_ITEMS,
        )
    except (ValueError, TypeError, KeyError, OverflowError, SyntaxError) as error:
        raise OgamError(f"the message is not openpi's msgpack: {error!r:.200}") from None
    if not isinstance(message, dict):
        raise OgamError("the message is not a map")
    return message


def _from_numpy(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "biuf":
        raise OgamError(f"only NumPy arrays of numbers can be sent, not this {type(value).__name__}")
    return {b"__ndarray__": True, b"data": value.tobytes(), b"dtype": value.dtype.str, b"shape": value.shape}


def _to_numpy(fields: dict[Any, Any]) -> Any:
    if b"__npgeneric__" in fields:
        return fields[b"data"]
    if b"__ndarray__" not in fields:
        return fields
    dtype = np.dtype(str(fields[b"dtype"])[:16])
    if dtype.kind not in "biuf":
        raise ValueError(f"an array of {dtype}")
    return np.frombuffer(fields[b"data"], dtype).reshape(fields[b"shape"]).copy()
