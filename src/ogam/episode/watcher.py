"""The monitor over a live stream of episodes."""

import math

import numpy as np

from ogam.errors import OgamError
from ogam.monitor.drift import Drift
from ogam.monitor.profile import Profile
from ogam.monitor.streaming import Monitor, Reading
from ogam.perception.masks import Masks
from ogam.perception.shares import is_valid
from ogam.recording.records import Attention, Outcome, Roles, Setup, Status
from ogam.recording.signals import LIVE_COLUMNS, LiveSignals
from ogam.safety.messages import Cause, Query, Stop, Unsafe
from ogam.settings import Settings

_MOTION_ONLY = "the policy sends no attention, so only its motion is supervised"


def configured_profile(settings: Settings) -> Profile | None:
    if settings.profile is None:
        if settings.mode == "enforce":
            raise OgamError("mode `enforce` needs profile:=FILE; make one with mode:=observe")
        return None
    profile = Profile.load(settings.profile)
    if absent := [column for column in profile.rule.columns if column not in LIVE_COLUMNS]:
        raise OgamError(f"{settings.profile} needs signals that a live run lacks: {', '.join(absent)}")
    return profile


class Watcher:
    """Judges each query as it comes. In `observe` mode an alarm is reported but stops nothing."""

    def __init__(self, profile: Profile | None, mode: str, setup: Setup) -> None:
        self._profile, self._mode = profile, mode
        self.adopt(setup)
        self._columns = [LIVE_COLUMNS.index(name) for name in profile.rule.columns] if profile else []
        self._drift = Drift(profile.scores if profile else np.empty(0))
        self._monitor: Monitor | None = None
        self._episode, self._next_query = "", 0
        self._signals = LiveSignals(())
        if profile:  # compiling the kernels takes seconds, which an episode does not have
            Monitor(profile, profile.tasks[0].instruction).update(0.0, np.zeros(len(self._columns)))

    def adopt(self, setup: Setup) -> None:
        """Raises OgamError if the profile does not fit."""
        if self._profile:
            self._profile.check_fits(setup.facts())
        self._setup = setup

    def judge(self, attention: Attention, masks: Masks) -> tuple[Roles, Status]:
        """Raises `Unsafe` for input that cannot be judged, in either mode."""
        query, episode = attention.query, attention.query.episode
        self._follow(query)
        if not is_valid(attention.decision.attention, self._setup.policy):
            raise Unsafe(Cause.BAD_ATTENTION, "the attention map is empty or not finite")
        shares, signals = self._signals(attention, masks)
        reading = Reading(-math.inf, np.empty(0), "")
        if self._monitor:
            try:
                reading = self._monitor.update(query.time, signals[self._columns], shares.competitor_name)
            except OgamError as error:
                raise Unsafe(Cause.MONITOR_SILENT, str(error)) from error
        stops = bool(reading.alarm) and self._mode == "enforce"
        status = Status(
            episode=episode.id,
            query=query.index,
            time=query.time,
            coverage=self._coverage(),
            reference=self._monitor.reference if self._monitor else "",
            score=reading.score,
            threshold=self._profile.q if self._profile else math.inf,
            readouts=self._profile.model.readouts if self._profile else (),
            excess=reading.excess,
            alarm=reading.alarm,
            warning=self._drift.warning or ("" if attention.decision.attention else _MOTION_ONLY),
            stop=Stop(Cause.MONITOR, reading.alarm, episode.id) if stops else None,
        )
        return Roles(episode.id, query.index, self._mode, shares, masks, self._setup), status

    def conclude(self, outcome: Outcome) -> None:
        """Compare a finished success with those of the calibration."""
        is_current = outcome.ending.episode.id == self._episode
        if is_current and outcome.outcome == "success" and self._monitor and self._monitor.has_own_reference:
            self._drift.add(self._monitor.peak)

    def _follow(self, query: Query) -> None:
        episode = query.episode
        if episode.id != self._episode:
            self._episode, self._next_query = episode.id, 0
            self._signals = LiveSignals(episode.named)
            self._monitor = Monitor(self._profile, episode.task, episode.named) if self._profile else None
        if query.index != self._next_query:
            raise Unsafe(Cause.ATTENTION_SILENT, f"the attention of query {self._next_query} was lost")
        self._next_query += 1

    def _coverage(self) -> str:
        if self._mode == "observe" or self._monitor is None:
            return "observed"
        return "enforced" if self._monitor.has_own_reference else "borrowed"
