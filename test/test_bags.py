"""Bags as OGAM writes them, as rosbag2 writes them, and as accidents leave them."""

import os
import resource
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import zstandard
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from commands import OGAM, ogam, ogam_json
from ogam.errors import OgamError
from ogam.recording.bag_writer import BagWriter
from ogam.recording.codec import decode, encode, message_type, typestore
from ogam.recording.records import TOPICS, Attention, Outcome, Roles
from ogam.recording.sources import load_episodes
from ogam.safety.messages import Cause, Ending
from synthetic import records


@pytest.fixture(scope="module")
def stream():
    rng = np.random.default_rng(0)
    outcomes = {"first": "success", "second": "failure", "third": "unlabelled"}
    return [record for name, outcome in outcomes.items() for record in records(rng, name, outcome)]


def write(folder, stream):
    with BagWriter(folder) as bag:
        for record in stream:
            bag.write(record)
            if isinstance(record, Outcome):
                bag.flush()
    return bag.path


@pytest.fixture
def bag(stream, tmp_path):
    return write(tmp_path / "own", stream)


def summary(*sources):
    episodes = load_episodes(sources)
    return [(t.id, t.outcome, t.digest) for t in episodes.traces], [p[:2] for p in episodes.problems]


def write_like_rosbag2(path, stream, storage=StoragePlugin.MCAP, compression=CompressionMode.NONE):
    writer, store = Writer(path, version=8, storage_plugin=storage), typestore()
    writer.set_compression(compression, CompressionFormat.ZSTD)
    with writer:
        topics = {
            kind: writer.add_connection(topic, message_type(kind), typestore=store)
            for kind, topic in TOPICS.items()
        }
        chatter = writer.add_connection("/chatter", "std_msgs/msg/String", typestore=store)
        for time, record in enumerate(stream):
            writer.write(topics[type(record)], time, encode(record))
            writer.write(chatter, time, b"\0\1\0\0\1\0\0\0\0")
    return path


def test_another_reader_opens_our_bags_with_their_own_definitions(bag, stream):
    with AnyReader([bag]) as reader:
        messages = [reader.deserialize(data, topic.msgtype) for topic, _, data in reader.messages()]
        assert reader.message_count == len(messages) == len(stream)
    assert messages[-1].ending.episode.id == "third"


def test_rclpy_and_the_codec_agree_on_the_wire(stream):
    pytest.importorskip("ogam.msg")
    from ogam.nodes.base import to_message
    from ogam.recording.codec import from_message

    for record in [*stream[:3], stream[-1]]:
        assert encode(from_message(type(record), to_message(record))) == encode(record)


@pytest.mark.parametrize("keep_metadata", [True, False])
@pytest.mark.parametrize("compression", CompressionMode)
@pytest.mark.parametrize("storage", StoragePlugin)
def test_every_kind_of_rosbag2_gives_the_same_episodes(
    bag, stream, tmp_path, storage, compression, keep_metadata
):
    if (storage, compression) == (StoragePlugin.SQLITE3, CompressionMode.STORAGE):
        pytest.skip("SQLite has no compression of its own")
    other = write_like_rosbag2(tmp_path / "other", stream, storage, compression).rename(tmp_path / "run #1?")
    if not keep_metadata:
        (other / "metadata.yaml").unlink()
    assert summary(other) == summary(bag)


def test_episodes_continue_across_splits_and_topics_may_come_in_any_order(bag, stream, tmp_path):
    (tmp_path / "split").mkdir()
    by_topic = sorted(stream, key=lambda record: type(record).__name__, reverse=True)
    for index, part in enumerate(np.array_split(np.array(by_topic), 12)):
        piece = write_like_rosbag2(tmp_path / f"piece{index}", part)
        next(piece.glob("*.mcap")).rename(tmp_path / "split" / f"run_{index}.mcap")
    assert summary(tmp_path / "split") == summary(bag)


def test_a_recording_that_starts_late_needs_no_earlier_message_and_names_the_half_episode(
    bag, stream, tmp_path
):
    episodes, problems = summary(write_like_rosbag2(tmp_path / "late", stream[30:]))
    assert episodes == summary(bag)[0][1:]
    assert problems == [("damaged", "first")]


def test_a_copied_bag_is_named_and_used_once(bag, tmp_path):
    shutil.copytree(bag, tmp_path / "own" / "copy")
    assert summary(tmp_path / "own") == (
        summary(bag)[0],
        [("duplicate", n) for n in ("first", "second", "third")],
    )


def test_damage_anywhere_is_named_and_never_changes_an_episode(bag):
    path, whole_episodes = next(bag.glob("*.mcap")), summary(bag)[0]
    whole = path.read_bytes()
    places = np.linspace(0, len(whole) - 60, 40).astype(int).tolist()
    cuts = [whole[:at] for at in places]
    holes = [whole[:at] + b"\xff" * 20 + whole[at + 20 :] for at in places]
    for content in cuts + holes:
        path.write_bytes(content)
        try:
            episodes, problems = summary(bag)
        except OgamError as error:
            assert "no usable episodes" in str(error)
            continue
        assert episodes == [episode for episode in whole_episodes if episode in episodes]
        assert problems or episodes == whole_episodes


def test_a_damaged_chunk_costs_only_its_own_episode(bag):
    path, whole = next(bag.glob("*.mcap")), summary(bag)[0]
    content = path.read_bytes()
    at = content.index(b"\x28\xb5\x2f\xfd") + 100  # inside the first zstd frame
    path.write_bytes(content[:at] + b"\xff" * 20 + content[at + 20 :])
    episodes, problems = summary(bag)
    assert episodes == whole[1:] and ("damaged", str(path)) in problems


def test_what_would_unpack_to_gigabytes_is_refused_within_a_memory_cap(stream, tmp_path):
    packer = zstandard.ZstdCompressor(1).compressobj(size=2**31)
    bomb = b"".join(packer.compress(bytes(2**24)) for _ in range(2**7)) + packer.flush()
    with BagWriter(tmp_path) as bag:
        bag.write_raw(Attention, bomb)
    setup = replace(stream[1].setup, mask_source="sam2")  # so that its first picture is read
    wide = stream[0].jpeg.replace(b"\x08\x00\x20\x00\x20", b"\x08\x7f\x00\x7f\x00")  # 32 px becomes 32,512
    write(tmp_path, [replace(stream[0], jpeg=wide), replace(stream[1], setup=setup)])
    write(tmp_path, records(np.random.default_rng(1), "\x1b[2Jwhole"))

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**30 + 2**29,) * 2)

    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(
        [sys.executable, *OGAM, "label", tmp_path],
        preexec_fn=cap,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "over the limit" in done.stderr and "query 0 of first" in done.stderr
    assert done.stdout.startswith("\\x1b[2Jwhole  success")


@pytest.mark.parametrize("actions", [np.full((4, 7), np.nan), np.zeros((4, 3))], ids=["NaN", "too narrow"])
def test_an_episode_that_bad_actions_stopped_is_still_read(stream, tmp_path, actions):
    last = replace(stream[6], decision=replace(stream[6].decision, actions=actions))
    ending = Ending(last.query.episode, Cause.BAD_ACTION, "", last.query.time, 3)
    (trace,) = load_episodes(
        [write(tmp_path, [*stream[:6], last, stream[7], Outcome("stopped", ending)])]
    ).traces
    assert (trace.outcome, len(trace.times)) == ("stopped", 3)


def test_a_kill_leaves_a_bag_that_any_reader_opens(tmp_path):
    script = """
import os, sys, pathlib, numpy, synthetic
from ogam.recording.bag_writer import BagWriter
bag = BagWriter(pathlib.Path(sys.argv[1]))
for record in synthetic.records(numpy.random.default_rng(0), "whole"):
    bag.write(record)
for record in list(synthetic.records(numpy.random.default_rng(1), "cut"))[:30]:
    bag.write(record)
bag.flush()
os.kill(os.getpid(), 9)
"""
    assert (
        subprocess.run([sys.executable, "-c", script, tmp_path], cwd=Path(__file__).parent).returncode == -9
    )
    assert [episode[:2] for episode in summary(tmp_path)[0]] == [("whole", "success"), ("cut", "unlabelled")]
    with AnyReader(list(tmp_path.iterdir())) as reader:
        assert len(list(reader.messages())) == reader.message_count > 100


def test_a_full_disk_keeps_the_bag_whole_and_loses_nothing_once_there_is_room(bag, stream, tmp_path):
    first_end = next(index for index, record in enumerate(stream) if isinstance(record, Outcome)) + 1
    writer = BagWriter(tmp_path / "full")
    for index, record in enumerate(stream):
        writer.write_raw(type(record), encode(record))
        if index + 1 == first_end:
            writer.flush()
    limits, handler = (
        resource.getrlimit(resource.RLIMIT_FSIZE),
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN),
    )
    resource.setrlimit(
        resource.RLIMIT_FSIZE, (next(writer.path.glob("*.mcap")).stat().st_size + 500, limits[1])
    )
    try:
        with pytest.raises(OgamError, match="cannot write"):
            writer.flush()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert summary(writer.path) == (summary(bag)[0][:1], [])
    writer.close()
    assert summary(writer.path) == summary(bag)


def test_a_label_sets_outcome_and_moment_and_leaves_the_recording_alone(bag):
    before = {path: path.read_bytes() for path in bag.iterdir()}
    assert ogam_json("label", bag.parent, "thi", "Success", "--at", 4.1)["episode"] == "third"
    assert ogam_json("label", bag)["episodes"][2] == {
        "episode": "third",
        "outcome": "success",
        "duration": 4.0,
        "instruction": "put the bowl on the plate",
    }
    assert all(path.read_bytes() == content for path, content in before.items())
    for arguments, message in [
        (["ir", "failure"], "could mean first, third"),
        (["fourth", "failure"], "has an episode 'fourth'"),
        (["third", "success", "--at", 99], "outside the episode"),
        (["third", "failure", "--at", 1], "moment of success"),
    ]:
        done = ogam("label", bag, *arguments)
        assert done.returncode == 2 and message in done.stderr


def test_a_newer_format_asks_for_an_upgrade(stream, tmp_path):
    newer = [replace(record, format_version=2) if isinstance(record, Roles) else record for record in stream]
    with pytest.raises(OgamError, match="upgrade"):
        summary(write(tmp_path, newer))


def test_a_corrupt_message_is_an_error_and_never_a_crash(stream):
    rng, refused = np.random.default_rng(0), 0
    for kind, record in ((Attention, stream[0]), (Roles, stream[1])):
        for _ in range(400):
            data = np.frombuffer(encode(record), np.uint8).copy()
            data[rng.integers(len(data), size=3)] = rng.integers(256, size=3)
            try:
                decode(kind, data.tobytes())
            except OgamError:
                refused += 1
    assert refused > 100
