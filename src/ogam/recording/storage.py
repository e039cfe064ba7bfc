"""Raw messages from rosbag2 storage files, whole or cut short, with or without metadata."""

import json
import re
import shutil
import sqlite3
import struct
import tempfile
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path
from typing import IO, Any

import zstandard
from mcap.exceptions import McapError
from mcap.records import Channel, Chunk, Message
from mcap.stream_reader import StreamReader, breakup_chunk

from ogam.errors import OgamError

SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")
_LARGEST_RECORD = 256 * 2**20  # bytes, before or after decompression
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
# What the libraries raise on damaged input; lz4 raises a plain RuntimeError.
_DAMAGE = (
    McapError,
    OSError,
    OverflowError,
    RuntimeError,
    ValueError,
    sqlite3.Error,
    struct.error,
    zstandard.ZstdError,
)


def is_storage(path: Path) -> bool:
    return path.name.lower().endswith(SUFFIXES)


def in_split_order(paths: Collection[Path]) -> list[Path]:
    """Sorted so that `bag_10` follows `bag_9`."""
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(12), str(path)))


def read_messages(path: Path, topics: Collection[str]) -> Iterator[tuple[str, bytes]]:
    """Each (topic, CDR bytes) that can be read. If there was damage, it then raises OgamError."""
    name = path.name.lower()
    try:
        with path.open("rb") as file:
            stream: IO[bytes] = file
            if name.endswith(".zstd"):
                stream = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
            if ".mcap" in name[-10:]:
                yield from _unpacked(_from_mcap(stream, topics))
            elif stream is file:
                yield from _unpacked(_from_sqlite(path, topics))
            else:
                with tempfile.NamedTemporaryFile() as plain:
                    shutil.copyfileobj(stream, plain)
                    plain.flush()
                    yield from _unpacked(_from_sqlite(Path(plain.name), topics))
    except _DAMAGE as error:
        raise OgamError(f"cut short or corrupt ({str(error) or type(error).__name__})") from error


def _from_mcap(stream: Any, topics: Collection[str]) -> Iterator[tuple[str, bytes]]:
    wanted: dict[int, str] = {}
    damage = None
    for outer in StreamReader(stream, emit_chunks=True, record_size_limit=_LARGEST_RECORD).records:
        try:
            records = _from_chunk(outer) if isinstance(outer, Chunk) else [outer]
        except _DAMAGE as error:  # the chunks after it are still whole
            damage, records = damage or error, []
        for record in records:
            if isinstance(record, Channel) and record.topic in topics:
                wanted[record.id] = record.topic
            elif isinstance(record, Message) and record.channel_id in wanted:
                yield wanted[record.channel_id], record.data
    if damage:
        raise damage


def _from_chunk(chunk: Chunk) -> list[Any]:
    _check_size(chunk.data, chunk.uncompressed_size)
    return breakup_chunk(chunk, validate_crc=True)


def _from_sqlite(path: Path, topics: Collection[str]) -> Iterator[tuple[str, bytes]]:
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
        yield from database.execute(
            "SELECT name, data FROM messages JOIN topics ON topic_id = topics.id"
            " WHERE name IN (SELECT value FROM json_each(?)) ORDER BY messages.id",
            [json.dumps(list(topics))],
        )


def _check_size(packed: bytes, stated: int = 0) -> None:
    """zstd goes by the size in its own header, whatever it is told."""
    size = max(stated, zstandard.frame_content_size(packed) if packed.startswith(_ZSTD_MAGIC) else 0)
    if size > _LARGEST_RECORD:
        raise ValueError(f"a record of {size} bytes is over the limit")


def _unpacked(messages: Iterator[tuple[str, bytes]]) -> Iterator[tuple[str, bytes]]:
    """Undo rosbag2's per-message compression. No CDR message starts like a zstd frame."""
    for topic, data in messages:
        if data.startswith(_ZSTD_MAGIC):
            _check_size(data)
            data = zstandard.decompress(data, _LARGEST_RECORD)
        yield topic, data
