"""A profile applied to an episode, live or recorded."""

import math
from typing import NamedTuple

import numpy as np

from ogam.monitor.grid import Grid
from ogam.monitor.profile import Profile
from ogam.monitor.reasons import explain
from ogam.monitor.rule import Scorer
from ogam.monitor.trace import Trace


class Reading(NamedTuple):
    """`alarm` says why the arm should stop. It is empty until then, and stays from then on."""

    score: float
    excess: np.ndarray
    alarm: str


class Replayed(NamedTuple):
    stop_time: float | None
    reason: str


class Scored(NamedTuple):
    """Each sample's date, excess by readout, and score."""

    times: np.ndarray
    excess: np.ndarray
    scores: np.ndarray

    def stop_time(self, q: float) -> float | None:
        above = ~(self.scores <= q)  # a NaN stops too
        return float(self.times[above.argmax()]) if above.any() else None


class Monitor:
    """Follows one episode. `reference` is the task whose references it uses, or empty."""

    def __init__(self, profile: Profile, task: str, named: tuple[str, ...] = ()) -> None:
        match = profile.find(task, named)
        self.reference = profile.tasks[match.task].instruction if match else ""
        self.has_own_reference = match is not None and not match.borrowed
        self.peak = -math.inf
        self.scorer: Scorer = profile.model.scorer(*match) if match else profile.model.scorer(None)
        self._profile, self._named = profile, named
        self._grid = Grid(profile.rule.dt, len(profile.rule.columns))
        self._reading = Reading(-math.inf, np.zeros(len(profile.model.readouts)), "")

    def update(self, time: float, signals: np.ndarray, competitor: str = "") -> Reading:
        """Take one query: seconds since the first, and the signals in `profile.rule.columns`."""
        return self.extend(np.array([time], float), signals[None], competitor)

    def extend(self, times: np.ndarray, signals: np.ndarray, competitor: str = "") -> Reading:
        """Take several queries. An alarm is explained by the last of them."""
        rule = self._profile.rule
        samples, _ = self._grid.extend(times, rule.rooted(signals))
        if len(samples):
            excess, scores = self.scorer.extend(samples)
            score, alarm = float(scores[scores.argmax()]), self._reading.alarm
            self.peak = max(self.peak, score)
            if not alarm and not score <= self._profile.q:  # a NaN stops too
                alarm = "; ".join(
                    explain(why, rule, self._named, competitor)
                    for why in self.scorer.departures(self._profile.q)
                )
            self._reading = Reading(score, excess[-1], alarm)
        return self._reading


def replay(profile: Profile, trace: Trace) -> Replayed:
    """What the live monitor did or would have done."""
    profile.check_fits(trace.setup)
    monitor = Monitor(profile, trace.task, trace.named)
    if (time := score_trace(profile, trace).stop_time(profile.q)) is not None:
        count = int(np.searchsorted(trace.times, time, side="right"))
        competitor = trace.competitors[count - 1] if trace.competitors else ""
        signals = trace.select(profile.rule.columns)[:count]
        return Replayed(time, monitor.extend(trace.times[:count], signals, competitor).alarm)
    if monitor.has_own_reference:
        return Replayed(None, "")
    if monitor.reference:
        return Replayed(None, f"judged on the reference of {monitor.reference!r}")
    return Replayed(None, "the profile has no reference for this task")


def score_trace(profile: Profile, trace: Trace) -> Scored:
    """A whole episode at once, with the very scores that `Monitor.update` gives."""
    samples, dates = profile.rule.course(trace)
    scorer = Monitor(profile, trace.task, trace.named).scorer
    return Scored(trace.times[dates], *scorer.extend(samples))
