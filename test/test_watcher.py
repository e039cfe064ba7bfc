from dataclasses import replace

import numpy as np
import pytest

from ogam.episode.pairing import MaskHistory, merge
from ogam.episode.watcher import Watcher
from ogam.monitor.calibration import calibrate
from ogam.monitor.streaming import replay
from ogam.perception.masks import ARM, GRIPPER, Masks
from ogam.policy.interface import AttentionMap
from ogam.recording.bag_writer import BagWriter
from ogam.recording.records import Outcome, Status
from ogam.recording.sources import load_episodes
from ogam.safety.messages import Cause, Unsafe
from synthetic import SETUP, queries, records, rule_for


def recorded(folder, stream):
    with BagWriter(folder) as bag:
        for record in stream:
            bag.write(record)
    return load_episodes([folder]).traces


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    rng = np.random.default_rng(0)
    traces = recorded(tmp_path_factory.mktemp("bags"), (r for n in range(30) for r in records(rng, f"e{n}")))
    return calibrate(traces, rule_for(traces, "default"))


def statuses(stream):
    return [record for record in stream if isinstance(record, Status)]


@pytest.mark.parametrize("mode", ["enforce", "observe"])
def test_replay_gives_the_live_verdict_and_only_enforce_stops(profile, mode, tmp_path):
    stream = list(records(np.random.default_rng(1), "bad", "failure", Watcher(profile, mode, SETUP)))
    first = next(status for status in statuses(stream) if status.alarm)
    assert first.alarm == "attention left the bowl for the plate"
    assert (first.coverage, bool(first.stop)) == (
        ("enforced", True) if mode == "enforce" else ("observed", False)
    )
    assert replay(profile, recorded(tmp_path, stream)[0]) == (first.time, first.alarm)


def test_the_status_says_when_a_reference_is_borrowed(profile):
    stream = records(
        np.random.default_rng(2), "e", watcher=Watcher(profile, "enforce", SETUP), task="put the bowl away"
    )
    assert {(s.coverage, s.reference) for s in statuses(stream)} == {
        ("borrowed", "put the bowl on the plate")
    }


def test_the_status_warns_when_successes_drift(profile):
    rng, watcher, warnings = np.random.default_rng(3), Watcher(profile, "observe", SETUP), []
    for number in range(8):
        *stream, outcome = records(rng, f"e{number}", "failure", watcher)
        watcher.conclude(Outcome("success", outcome.ending))
        warnings.append(statuses(stream)[0].warning)
    assert not warnings[0] and "calibrate again" in warnings[-1]


@pytest.mark.parametrize("value", [0.0, np.nan, np.inf])
def test_an_unusable_map_is_a_fault_even_without_a_profile(value):
    attention, masks = next(queries(np.random.default_rng(0), "e"))
    decision = replace(attention.decision, attention=AttentionMap(np.full((2, 2), value), np.eye(2, 3)))
    with pytest.raises(Unsafe) as caught:
        Watcher(None, "observe", SETUP).judge(replace(attention, decision=decision), masks)
    assert caught.value.stop.cause is Cause.BAD_ATTENTION


def test_a_lost_query_is_a_fault():
    first, _, third, *_ = queries(np.random.default_rng(0), "e")
    watcher = Watcher(None, "observe", SETUP)
    watcher.judge(*first)
    with pytest.raises(Unsafe, match="query 1 was lost"):
        watcher.judge(*third)


def test_pairing_takes_the_newest_masks_that_are_no_later_and_survives_a_clock_reset():
    history = MaskHistory("object", max_age=1.0)
    for stamp in (100, 200, 300):
        history.add(Masks(np.zeros((1, 1), np.uint8), (), stamp))
    assert [history.at(stamp).stamp for stamp in (200, 299, 999)] == [200, 200, 300]
    for stamp in (99, 2_000_000_000):
        with pytest.raises(Unsafe, match="no object masks"):
            history.at(stamp)
    history.add(Masks(np.zeros((1, 1), np.uint8), (), 5))
    assert history.at(300).stamp == 5


def test_the_kinematic_gripper_wins_a_pixel_and_the_arm_does_not():
    objects = Masks(np.array([[2, 2, GRIPPER, 0]], np.uint8), ("bowl",))
    robot = Masks(np.array([[GRIPPER, ARM, 0, ARM]], np.uint8), ())
    assert merge(objects, robot).labels.tolist() == [[GRIPPER, 2, 0, ARM]]
    assert merge(None, robot).labels.tolist() == [[GRIPPER, ARM, 0, ARM]]
