"""What holds for either rule, and what the default adds."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ogam.errors import OgamError
from ogam.monitor.calibration import calibrate, conformal_threshold
from ogam.monitor.drift import Drift
from ogam.monitor.neighbours import NEIGHBOURS, nearest
from ogam.monitor.profile import Profile
from ogam.monitor.streaming import Monitor, replay, score_trace
from synthetic import SETUP, TASKS, make_trace, rule_for, successes

both_rules = pytest.mark.parametrize("name", ["paper", "default"])


def fitted(name, count=80, seed=0, **options):
    traces = successes(np.random.default_rng(seed), count)
    return calibrate(traces, rule_for(traces, name), **options)


@both_rules
@pytest.mark.parametrize("split", [False, True])
def test_fresh_successes_are_stopped_at_about_alpha(name, split):
    rates = []
    for seed in range(25):
        profile = fitted(name, 120, seed, split=split)
        fresh = successes(np.random.default_rng(1000 + seed), 80)
        rates.append(np.mean([score_trace(profile, trace).scores.max() > profile.q for trace in fresh]))
    assert 0.025 < np.mean(rates) < 0.05 + 2 * np.std(rates) / np.sqrt(len(rates))


@both_rules
def test_live_updates_give_the_batch_scores_exactly(name):
    profile, trace = (fitted(name), make_trace(np.random.default_rng(5), outcome="failure", period=0.33))
    scored, monitor = score_trace(profile, trace), Monitor(profile, trace.task)
    alarms = []
    for time, signals in zip(trace.times, trace.select(profile.rule.columns), strict=True):
        reading = monitor.update(time, signals)
        assert reading.score == scored.scores[scored.times == time].max()
        alarms += [(time, reading.alarm)] * bool(reading.alarm)
    assert replay(profile, trace) == alarms[0]


@both_rules
@pytest.mark.parametrize("value", [np.nan, -np.nan, np.inf])
def test_a_signal_that_is_no_number_raises_an_alarm(name, value):
    profile, trace = fitted(name), make_trace(np.random.default_rng(5))
    signals, monitor = trace.select(profile.rule.columns).copy(), Monitor(profile, trace.task)
    assert not monitor.extend(trace.times[:10], signals[:10]).alarm
    signals[10:, 0] = value
    assert monitor.extend(trace.times[10:], signals[10:]).alarm


@given(st.lists(st.integers(1, 70), min_size=2, max_size=6), st.integers(-1, 1))
def test_the_neighbours_are_those_of_a_plain_search(sizes, left_out):
    rng, starts, bounds = np.random.default_rng(sizes), np.cumsum([0, *sizes]), np.array([0, 2, 5])
    points, features = rng.random((5, starts[-1]), np.float32), rng.random((1, 5), np.float32)
    (means,), (indices,) = nearest(points, starts, bounds, features, left_out)
    references = [range(*span) for number, span in enumerate(pairwise(starts)) if number != left_out]
    for mean, group in zip(means, np.split(np.abs(points - features.T), bounds[1:-1]), strict=True):
        distance = group.sum(axis=0).item
        closest = sorted((min(own, key=distance) for own in references), key=distance)[:NEIGHBOURS]
        assert mean == pytest.approx(np.mean([distance(index) for index in closest]))
    assert indices.tolist() == closest


@both_rules
def test_the_future_changes_no_score(name):
    profile, trace = fitted(name), make_trace(np.random.default_rng(6), outcome="failure")
    start = score_trace(profile, replace(trace, times=trace.times[:30], values=trace.values[:30])).scores
    np.testing.assert_array_equal(start, score_trace(profile, trace).scores[: len(start)])


@both_rules
def test_failures_play_no_part(name):
    rng = np.random.default_rng(0)
    traces = successes(rng, 80) + [make_trace(rng, outcome="failure") for _ in range(10)]
    assert calibrate(traces, rule_for(traces, name)).q == fitted(name).q


@pytest.mark.parametrize(
    ("failure", "words", "before"),
    [
        ("distracted", "attention left the named objects for another object", 5.0),
        ("fumbles", "the gripper is more closed", 5.0),
        ("stalls", "", 9.0),
    ],
)
def test_the_default_rule_is_early_and_says_why(failure, words, before):
    trace = make_trace(np.random.default_rng(7), outcome="failure", failure=failure, duration=8)
    stop_time, reason = replay(fitted("default"), trace)
    assert 3.2 < stop_time < before
    assert reason and words in reason


def test_the_default_rule_leaves_an_early_run_alone():
    assert replay(fitted("default"), make_trace(np.random.default_rng(8), duration=6.5)).stop_time is None


def test_the_default_rule_does_not_depend_on_units():
    traces = successes(np.random.default_rng(0), 60)
    scaled = [replace(t, values=t.values * [1, 1, 1, 1, 1000, 39.37] + [0, 0, 0, 0, 5, 0]) for t in traces]
    q = [calibrate(each, rule_for(each, "default")).q for each in (traces, scaled)]
    assert q[0] == pytest.approx(q[1], rel=1e-2)


def test_sensor_drift_in_a_gripper_that_never_moves_stops_nothing():
    rng = np.random.default_rng(0)

    def with_still_gripper(trace, opening):
        trace.values[:, 4] = rng.normal(opening, 1e-6, len(trace.times))
        return trace

    traces = [with_still_gripper(trace, 0.08) for trace in successes(rng, 60)]
    profile = calibrate(traces, rule_for(traces, "default"))
    stops = [replay(profile, with_still_gripper(trace, 0.0801)).stop_time for trace in successes(rng, 20)]
    assert stops.count(None) >= 17
    assert "more closed" in replay(profile, with_still_gripper(make_trace(rng), 0.04)).reason


def test_a_task_without_references_can_only_be_late():
    rng, profile = np.random.default_rng(9), fitted("default")
    assert replay(profile, make_trace(rng, 2)) == (None, "the profile has no reference for this task")
    assert "not getting done" in replay(profile, make_trace(rng, 2, "failure")).reason


def test_references_are_borrowed_only_for_the_same_action_and_a_shared_object():
    named = {TASKS[0]: ("bowl", "plate"), TASKS[1]: ("cheese", "bowl")}
    traces = [replace(t, named=named[t.task]) for t in successes(np.random.default_rng(0), 40)]
    profile = calibrate(traces, rule_for(traces, "default"))
    assert profile.find("Put the bowl  on the plate.") == (0, False)
    assert profile.find("put the cheese on the stove", ("cheese", "stove")) == (1, True)
    assert profile.find("push the plate", ("plate",)) is None
    assert profile.find("put the wine on the rack", ("wine", "rack")) is None


@given(st.integers(19, 400), st.sampled_from([0.05, 0.1, 0.2]))
def test_the_threshold_is_the_lowest_rank_that_keeps_alpha(count, alpha):
    rank = conformal_threshold(np.arange(count, 0, -1.0), alpha)
    assert (count + 1 - rank) / (count + 1) <= alpha + 1e-12 < (count + 2 - rank) / (count + 1)


@both_rules
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda traces: traces[:15], "alpha 0.05 needs 19"),
        (lambda traces: traces[:1], "alpha 0.05 needs 19"),
        (lambda traces: [replace(traces[0], id=t.id) for t in traces], "copies of each other"),
        (lambda traces: [replace(traces[0], enforced=True), *traces], "enforce mode"),
        (lambda traces: [replace(t, outcome="failure") for t in traces], "no successes"),
        (lambda traces: [replace(t, setup={"chunk length": t.task}) for t in traces], "chunk length is"),
    ],
)
def test_calibration_refuses_what_would_give_a_false_sense_of_safety(name, spoil, message):
    traces = successes(np.random.default_rng(0), 40)
    with pytest.raises(OgamError, match=message):
        calibrate(spoil(traces), rule_for(traces, name))


def test_the_papers_rule_refuses_successes_that_end_before_its_first_window():
    traces = successes(np.random.default_rng(0), 40, duration=3.5)
    with pytest.raises(OgamError, match="end before the first window"):
        calibrate(traces, rule_for(traces))
    assert calibrate(traces, rule_for(traces, dt=0.1, burn_in=1, sustain=1.5)).q > 0


@both_rules
def test_a_saved_profile_gives_the_same_scores(name, tmp_path):
    profile, trace = fitted(name), make_trace(np.random.default_rng(1), outcome="failure")
    profile.save(tmp_path / "p")
    loaded = Profile.load(tmp_path / "p")
    assert (loaded.q, loaded.tasks) == (profile.q, profile.tasks)
    np.testing.assert_array_equal(score_trace(loaded, trace).excess, score_trace(profile, trace).excess)


def test_any_damage_to_a_profile_is_one_error(tmp_path):
    path = tmp_path / "p"
    fitted("paper", 30).save(path)
    whole = path.read_bytes()
    flips = [whole[:at] + bytes([whole[at] ^ 0x41]) + whole[at + 1 :] for at in range(0, len(whole), 97)]
    for content in [b"", b"q: 3", whole[:50], whole[:-1], *flips]:
        path.write_bytes(content)
        with pytest.raises(OgamError):
            Profile.load(path)
    path.write_bytes(whole.replace(b'format_version\\": 1', b'format_version\\": 2'))
    with pytest.raises(OgamError, match="upgrade"):
        Profile.load(path)


@pytest.mark.parametrize(
    ("fact", "value"),
    [
        ("weights digest", "def"),
        ("action scale", "other"),
        ("chunk length", "8"),
        ("mask source", "sam2"),
        ("camera pose", [0.02, 0, 0, 0, 0, 0, 1]),
        ("camera pose", [0, 0, 0, 0.02, 0, 0, 1]),
    ],
)
def test_a_profile_names_what_differs_in_the_setup(fact, value):
    profile = replace(fitted("paper", 30), setup=SETUP.facts())
    profile.check_fits(SETUP.facts() | {"camera pose": [0.001, 0, 0, 0, 0, 0, -1]})
    with pytest.raises(OgamError, match=fact):
        profile.check_fits(SETUP.facts() | {fact: value})


def test_drift_warns_only_when_successes_have_shifted():
    rng = np.random.default_rng(0)
    drift, warned = Drift(rng.normal(size=200)), []
    for score in np.r_[rng.normal(size=40), rng.normal(1.5, size=20)]:
        drift.add(score)
        warned.append(bool(drift.warning))
    assert not any(warned[:40]) and warned[-1]
