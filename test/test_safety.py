from dataclasses import replace

import numpy as np
import pytest
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from ogam.errors import OgamError
from ogam.safety.controller import SafetyController
from ogam.safety.feed import Feed
from ogam.safety.limits import Limiter
from ogam.safety.messages import Cause, Chunk, Episode, Health, Phase, Stop
from ogam.safety.watchdog import Watchdog
from ogam.settings import Settings
from synthetic import arm_at

TICK = 50_000_000
FORWARD = np.array([[0.5, 0, 0, 0, 0, 0, 1.0]] * 4)


class Bench:
    """A controller with a clock that is stepped by hand."""

    def __init__(self, **parameters):
        settings = Settings(**parameters)
        self.controller, self.now = SafetyController(settings, Limiter(settings)), 0
        self.measure(times=4)

    def measure(self, arm=None, force=0.0, times=1):
        for _ in range(times):
            self.now += TICK
            self.controller.measure(arm or arm_at(), self.now, force)
            self.controller.tick(self.now)

    def run(self, actions=FORWARD, name="e"):
        self.controller.start(Episode(name, "go", "go", (), budget=2.0))
        self.controller.offer(Chunk(name, self.controller.next_query().index, actions))
        return self.controller.next_command()

    @property
    def cause(self):
        return self.controller.state.stop and self.controller.state.stop.cause


def test_it_starts_in_hold_and_passes_no_action_without_an_episode():
    controller = Bench().controller
    assert not controller.offer(Chunk("e", 0, FORWARD))
    assert (controller.phase, controller.next_command(), controller.next_query()) == (Phase.HOLD, None, None)


def test_a_hold_is_measured_once_and_keeps_the_grasp():
    bench = Bench()
    assert bench.run().target.position[0] == pytest.approx(0.425)
    bench.measure(arm_at(0.41, speed=0.5))
    bench.controller.stop(Stop(Cause.MONITOR, "first", "e"))
    bench.measure(arm_at(0.42, speed=0.1))
    bench.controller.stop(Stop(Cause.OPERATOR, "second"))
    hold = bench.controller.hold
    assert (hold.target.values(), hold.close_gripper) == (arm_at(0.41).hand.values(), True)
    assert (bench.controller.state.stop.detail, bench.controller.at_rest) == ("second", False)
    bench.measure(arm_at(0.41), times=3)
    assert (bench.controller.phase, bench.controller.at_rest) == (Phase.STOPPED, True)


def test_a_hold_does_not_pull_back_to_an_outdated_measurement():
    bench = Bench()
    last = bench.run()
    bench.controller.tick(bench.now + 6 * TICK)
    bench.controller.stop(Stop(Cause.INPUT_STALE, ""))
    assert bench.controller.hold is last


@pytest.mark.parametrize("speed", [0.1, np.nan])
def test_an_unconfirmed_hold_becomes_an_estop(speed):
    bench = Bench()
    bench.run()
    bench.controller.finish(Cause.SUCCESS, "")
    bench.measure(arm_at(speed=speed), times=20)
    assert bench.controller.phase is Phase.HOLD
    bench.measure(arm_at(speed=speed))
    assert (bench.controller.phase, bench.cause) == (Phase.ESTOP, Cause.UNCONFIRMED)


def test_the_budget_ends_an_episode_without_a_latch():
    bench = Bench()
    bench.run()
    bench.measure(times=40)
    state = bench.controller.state
    assert (state.phase, state.ending.cause, state.ending.time) == (Phase.HOLD, Cause.BUDGET, 2.0)


def test_a_stop_for_an_earlier_episode_does_nothing_and_any_other_stop_latches():
    bench = Bench()
    bench.run(name="new")
    bench.controller.stop(Stop(Cause.MONITOR, "", "old"))
    assert bench.controller.phase is Phase.RUNNING
    bench.controller.stop(Stop(Cause("success"), "published by hand"))
    assert (bench.controller.phase, bench.cause) == (Phase.STOPPED, Cause.OPERATOR)


@pytest.mark.parametrize(
    ("arm", "force", "cause"),
    [
        (arm_at(), 31.0, Cause.FORCE),
        (arm_at(speed=-1.6), 0.0, Cause.SPEED),
        (arm_at(0.29), 0.0, Cause.TRACKING),
        (arm_at(np.inf), 0.0, Cause.INPUT_NOT_FINITE),
        (arm_at(), np.nan, Cause.INPUT_NOT_FINITE),
        (replace(arm_at(), joint_velocities=np.empty(0)), 0.0, Cause.INPUT_NOT_FINITE),
    ],
)
def test_measurements_past_a_limit_stop_the_arm(arm, force, cause):
    bench = Bench()
    bench.run()
    bench.measure(arm, force)
    assert (bench.cause, bench.controller.next_command()) == (cause, None)


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        (FORWARD * [6, 1, 1, 1, 1, 1, 1], Cause.STEP_TOO_LARGE),
        (FORWARD + np.array([0, 0, 0, 3, 0, 0, 0]), Cause.STEP_TOO_LARGE),
        (np.vstack([FORWARD, np.full(7, np.nan)]), Cause.BAD_ACTION),
        (FORWARD + 1e300, Cause.BAD_ACTION),
        (FORWARD[:, :6], Cause.BAD_ACTION),
        (FORWARD[:0], Cause.BAD_ACTION),
        (np.zeros((101, 7)), Cause.BAD_ACTION),
    ],
)
def test_a_bad_chunk_moves_nothing(actions, cause):
    bench = Bench()
    assert (bench.run(actions), bench.cause) == (None, cause)


def test_a_small_overshoot_is_clipped():
    assert Bench().run(FORWARD * [4.5, 1, 1, 1, 1, 1, 1]).target.position[0] == pytest.approx(0.49)


def test_reduced_speed_splits_each_action_into_nearer_targets():
    bench = Bench(speed=0.25)
    assert bench.run(FORWARD[:1]).target.position[0] == pytest.approx(0.4 + 0.025 / 4)
    assert [bool(bench.controller.next_command()) for _ in range(4)] == [True, True, True, False]


def test_outside_the_workspace_only_the_way_back_is_open():
    box = {"workspace_max": (0.3, 1, 1)}
    assert Bench(**box).run(-FORWARD) is not None
    bench = Bench(**box)
    assert (bench.run(), bench.cause) == (None, Cause.WORKSPACE)


class AnyOrderOfEvents(RuleBasedStateMachine):
    """Each chunk's action carries a serial number, by which a command is traced to its chunk."""

    def __init__(self):
        super().__init__()
        self.bench = Bench(max_tracking_error=0.5)
        self.controller = self.bench.controller
        self.latched, self.episodes, self.serial, self.allowed, self.query = (False, 0, 0, set(), None)

    @rule()
    def start(self):
        try:
            self.controller.start(Episode(str(self.episodes + 1), "", "", (), 1.0))
        except OgamError:
            return
        assert not self.latched
        self.episodes, self.allowed = self.episodes + 1, set()

    @rule(age=st.sampled_from([0, 0, 0, 1]), skew=st.sampled_from([0, 0, 0, -1, 1]))
    def answer(self, age, skew):
        self.query = self.controller.next_query() or self.query
        if self.query:
            self.serial += 1
            if (age, skew) == (0, 0) and not self.latched and self.query.episode.id == str(self.episodes):
                self.allowed.add(self.serial)
            actions = FORWARD * [0, 1, 1, 1, 1, 1, 1] + [self.serial / 1000, 0, 0, 0, 0, 0, 0]
            episode = str(int(self.query.episode.id) - age)
            self.controller.offer(Chunk(episode, self.query.index + 99 * skew, actions))

    @rule(cause=st.sampled_from(Cause))
    def stop(self, cause):
        self.controller.stop(Stop(cause, ""))
        self.latched, self.allowed = True, set()

    @rule()
    def finish(self):
        self.controller.finish(Cause.SUCCESS, "")
        self.allowed = set()

    @rule(speed=st.sampled_from([0.0, 0.0, 0.5, 9.0, np.nan]), times=st.sampled_from([1, 3, 25]))
    def measure(self, speed, times):
        self.bench.measure(arm_at(speed=speed), times=times)
        self.latched |= self.bench.cause is not None

    @rule()
    def reset(self):
        try:
            self.controller.reset()
            self.latched, self.allowed = False, set()
        except OgamError:
            pass

    @rule()
    def step(self):
        if command := self.controller.next_command():
            assert not self.latched
            assert round((command.target.position[0] - 0.4) / 0.05 * 1000) in self.allowed

    @invariant()
    def a_latch_holds_and_offers_nothing(self):
        if self.latched:
            assert self.controller.phase in (Phase.STOPPED, Phase.ESTOP)
            assert self.controller.next_command() is None and self.controller.next_query() is None


TestNoPolicyCommandWhileLatched = AnyOrderOfEvents.TestCase
TestNoPolicyCommandWhileLatched.settings = hypothesis_settings(max_examples=150, stateful_step_count=40)


def fed(stamps, period=0.1):
    feed = Feed("/camera", timeout=0.5, max_jump=0.5)
    for index, stamp in enumerate(stamps):
        feed.accept(stamp, index * period)
    return feed, (len(stamps) - 1) * period


@pytest.mark.parametrize(
    ("stamps", "wait", "cause"),
    [
        ([], 0, Cause.INPUT_MISSING),
        (np.arange(20) / 10 + 1e9, 0.4, None),
        (np.arange(20) / 10 - 1e4, 0.6, Cause.INPUT_STALE),
        ([5.0] * 8, 0, Cause.INPUT_FROZEN),
        ([0, 0.1, 10.2, 0.3], 0, Cause.INPUT_STALE),
        ([0, 0.1, 10.2, 10.3], 0, Cause.INPUT_FUTURE),
        ([10, 10.1, 0.2, 0.3], 0, Cause.INPUT_STALE),
        ([0, 0.1, 0.2, 0.1, 0.4, 0.3, 0.6], 0, None),
        ([0, 0.1, 1e6], 1.1, Cause.INPUT_STALE),
        (np.r_[0, np.arange(15) / 10 + 10], 0, None),
    ],
    ids=[
        "none",
        "offset",
        "silent",
        "frozen",
        "blip",
        "jump",
        "back",
        "jitter",
        "future-then-silent",
        "recovered",
    ],
)
def test_a_feed_judges_by_arrival(stamps, wait, cause):
    feed, now = fed(stamps)
    assert getattr(feed.fault(now + wait), "cause", None) is cause


def test_a_feed_notices_a_growing_backlog():
    feed, now = fed(np.arange(22) * 0.07)
    assert feed.fault(now).cause is Cause.INPUT_STALE


def test_the_watchdog_names_the_stage_that_fell_silent():
    watchdog = Watchdog(Settings(node_timeout=5), ["vla", "monitor"])
    assert "vla has not started" in watchdog.unready(0).detail
    watchdog.heartbeats.hear(Health("vla", latency=0.5), 0)
    watchdog.heartbeats.hear(Health("monitor"), 0)
    watchdog.begin("")
    watchdog.asked(0)
    assert watchdog.fault(1.9) is None, "the deadline follows the measured latency"
    assert watchdog.fault(2.1).cause is Cause.POLICY_SILENT
    watchdog.answered(0, 1)
    assert watchdog.fault(3.1).cause is Cause.ATTENTION_SILENT
    watchdog.judged(0)
    assert watchdog.fault(4.9) is None
    assert watchdog.fault(5.1).cause is Cause.MONITOR_SILENT


def test_a_client_that_died_while_its_request_waited_starts_nothing():
    watchdog = Watchdog(Settings(node_timeout=0.5), [])
    watchdog.heartbeats.hear(Health("client"), 0)
    assert watchdog.unready(0.4, "client") is None
    assert "client has been silent" in watchdog.unready(0.6, "client").detail


def test_a_fault_that_a_node_reports_stops_the_episode_with_that_cause():
    watchdog, mismatch = Watchdog(Settings(), ["monitor"]), Stop(Cause.PROFILE_MISMATCH, "the camera moved")
    watchdog.heartbeats.hear(Health("monitor", mismatch), 0)
    assert watchdog.fault(0) == watchdog.unready(0) == mismatch
