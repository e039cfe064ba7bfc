"""Writes rosbag2 (MCAP) so that the bag on disk is whole at every moment."""

import os
import time
import uuid
import zlib
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import yaml
import zstandard
from mcap.data_stream import RecordBuilder
from mcap.records import Channel, Chunk, DataEnd, Footer, Header, McapRecord, Message, Schema
from mcap.writer import MCAP0_MAGIC

from ogam.errors import OgamError
from ogam.files import write_atomically
from ogam.recording.codec import encode, message_type, typestore
from ogam.recording.records import TOPICS, Record

FLUSH_PERIOD = 0.5  # seconds


def unique_name() -> str:
    """A name that sorts by time."""
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:6]}"


class BagWriter:
    """A new bag inside `folder`.

    Usual writers add the footer on closing, so a kill leaves a file that rosbag2 cannot open. Here
    each flush ends with a footer, which the next one overwrites.
    """

    def __init__(self, folder: Path) -> None:
        self.path = folder / unique_name()
        self._name = f"{self.path.name}_0.mcap"
        self._channels = {kind: number for number, kind in enumerate(TOPICS, start=1)}
        self._pending: list[Message] = []
        self._counts = Counter[int]()
        self._first_time = self._last_time = time.time_ns()
        self._flushed_at = time.monotonic()
        self._footer = _serialise([DataEnd(0), Footer(0, 0, 0)]) + MCAP0_MAGIC
        head = MCAP0_MAGIC + _serialise([Header(profile="ros2", library="ogam"), *self._topics()])
        write_atomically(self.path / self._name, head + self._footer)
        self._end = len(head)
        self._write_metadata()
        self._file = (self.path / self._name).open("r+b", buffering=0)

    def __enter__(self) -> "BagWriter":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def write(self, record: Record) -> None:
        self.write_raw(type(record), encode(record))
        if time.monotonic() - self._flushed_at > FLUSH_PERIOD:
            self.flush()

    def write_raw(self, kind: type, data: bytes) -> None:
        """Queue a serialised record for the next `flush`."""
        now = self._last_time = max(time.time_ns(), self._last_time + 1)
        self._pending.append(
            Message(self._channels[kind], log_time=now, data=data, publish_time=now, sequence=0)
        )

    def flush(self) -> None:
        """Raises OgamError if the disk refuses. The bag stays readable, and the next flush retries."""
        self._flushed_at = time.monotonic()
        if not self._pending:
            return
        messages = self._pending
        chunk = _serialise([_chunk(messages)])
        try:
            self._write_at_end(chunk + self._footer)
        except OSError as error:
            self._file.truncate(self._end + len(self._footer))
            self._write_at_end(self._footer)
            raise OgamError(f"cannot write {self.path}: {error.strerror}") from error
        self._end, self._pending = self._end + len(chunk), []
        self._counts.update(message.channel_id for message in messages)
        self._write_metadata()

    def close(self) -> None:
        with self._file:
            self.flush()

    def _write_at_end(self, data: bytes) -> None:
        self._file.seek(self._end)
        while data:
            data = data[self._file.write(data) :]
        os.fdatasync(self._file.fileno())

    def _topics(self) -> list[McapRecord]:
        records: list[McapRecord] = []
        for kind, number in self._channels.items():
            name = message_type(kind)
            definition = typestore().generate_msgdef(name, ros_version=2)[0].encode()
            records += [
                Schema(id=number, data=definition, encoding="ros2msg", name=name),
                Channel(number, TOPICS[kind], "cdr", {"offered_qos_profiles": ""}, number),
            ]
        return records

    def _write_metadata(self) -> None:
        def extent() -> dict[str, Any]:
            return {
                "starting_time": {"nanoseconds_since_epoch": self._first_time},
                "duration": {"nanoseconds": self._last_time - self._first_time},
                "message_count": self._counts.total(),
            }

        topics = [
            {
                "topic_metadata": {
                    "name": TOPICS[kind],
                    "type": message_type(kind),
                    "serialization_format": "cdr",
                    "offered_qos_profiles": "",
                    "type_description_hash": _type_hash(kind),
                },
                "message_count": self._counts[number],
            }
            for kind, number in self._channels.items()
        ]
        information = {
            "version": 8,
            "storage_identifier": "mcap",
            **extent(),
            "topics_with_message_count": topics,
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [self._name],
            "files": [{"path": self._name, **extent()}],
            "custom_data": {},
            "ros_distro": "jazzy",
        }
        text = yaml.safe_dump({"rosbag2_bagfile_information": information}, sort_keys=False)
        write_atomically(self.path / "metadata.yaml", text.encode())


@cache
def _type_hash(kind: type) -> str:
    return typestore().hash_rihs01(message_type(kind))


def _chunk(messages: list[Message]) -> Chunk:
    """With a checksum, so that a reader notices damage."""
    records = _serialise(messages)
    return Chunk(
        compression="zstd",
        data=zstandard.compress(records, 1),
        message_start_time=messages[0].log_time,
        message_end_time=messages[-1].log_time,
        uncompressed_crc=zlib.crc32(records),
        uncompressed_size=len(records),
    )


def _serialise(records: Sequence[McapRecord]) -> bytes:
    builder = RecordBuilder()
    for record in records:
        record.write(builder)
    return builder.end()
