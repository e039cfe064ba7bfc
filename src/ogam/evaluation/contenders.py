"""The monitors that `ogam evaluate` compares: OGAM's, the paper's ablations, and other signals."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ogam.errors import OgamError
from ogam.evaluation import learned
from ogam.monitor.calibration import calibrate
from ogam.monitor.profile import Profile
from ogam.monitor.rule import Rule, RuleName, configured_rule
from ogam.monitor.streaming import Scored, score_trace
from ogam.monitor.trace import ROLES, Trace, shared_columns
from ogam.settings import Calibration
from ogam.text import task_key

Traces = Sequence[Trace]


@dataclass(frozen=True)
class Contender:
    """A calibrated monitor: its calibration scores, and a way to score any episode."""

    scores: np.ndarray
    score: Callable[[Trace], Scored]
    profile: Profile | None = None
    stops_at_limit: bool = False  # a timeout needs no query to fire

    def stop_time(self, scored: Scored, q: float) -> float | None:
        stop = scored.stop_time(q)
        return float(q * scored.times[-1] / scored.scores[-1]) if stop and self.stops_at_limit else stop


Fit = Callable[[Traces, Calibration], Contender]


def from_profile(profile: Profile, prepare: Callable[[Trace], Trace] = lambda trace: trace) -> Contender:
    return Contender(profile.scores, lambda trace: score_trace(profile, prepare(trace)), profile)


def _rule(
    name: RuleName, traces: Traces, settings: Calibration, split: bool = False, **changes: object
) -> Contender:
    rule = Rule.model_validate(configured_rule(name, traces, settings).model_dump() | changes)
    _require(traces, rule.columns)
    return from_profile(calibrate(traces, rule, split))


def _require(traces: Traces, columns: Sequence[str]) -> None:
    if not columns or not set(columns) <= set(shared_columns(traces)):
        raise OgamError("the data lacks this signal")


def _numbered(traces: Traces, name: str) -> tuple[str, ...]:
    columns = tuple(column for column in shared_columns(traces) if column.startswith(f"{name}_"))
    _require(traces, columns)
    return columns


def _without_offsets(traces: Traces, settings: Calibration) -> Contender:
    groups = dict(configured_rule("default", traces, settings).groups)
    _require(traces, groups.pop("objects", ()))
    return _rule("default", traces, settings, groups=groups)


def _native_grid(traces: Traces, settings: Calibration) -> Contender:
    """One sample per query, so nothing is interpolated."""
    period = float(np.median(np.concatenate([[settings.dt], *(np.diff(trace.times) for trace in traces)])))

    def even(trace: Trace) -> Trace:
        return replace(trace, times=period * np.arange(len(trace.times)))

    contender = _rule("paper", [even(trace) for trace in traces], settings, dt=period)
    return Contender(contender.scores, lambda trace: contender.score(even(trace))._replace(times=trace.times))


def _level(traces: Traces, settings: Calibration, signal: Callable[[Trace], np.ndarray]) -> Contender:
    """The paper's band and window on one signal, high meaning bad, with no alignment."""

    def derived(trace: Trace) -> Trace:
        return replace(trace, columns=("motion_signal",), values=signal(trace).reshape(-1, 1))

    successes = [derived(trace) for trace in traces if trace.succeeded]
    profile = _rule("paper", successes, settings, measures=("level",)).profile
    assert profile is not None
    return from_profile(profile, derived)


def _column(column: str, sign: int, traces: Traces, settings: Calibration) -> Contender:
    _require(traces, [column])
    return _level(traces, settings, lambda trace: sign * trace.select([column]))


def _action_trace(traces: Traces, settings: Calibration) -> Contender:
    return _rule("paper", traces, settings, groups={"action": _numbered(traces, "action")})


def _mahalanobis(traces: Traces, settings: Calibration) -> Contender:
    _require(traces, ROLES)
    return _level(traces, settings, learned.role_distance(traces))


def _probe(traces: Traces, settings: Calibration) -> Contender:
    # The probe has seen its training successes, so the band is calibrated on the others.
    successes = [trace for trace in traces if trace.succeeded]
    training = [trace for trace in traces if trace.outcome == "failure"] + successes[::3]
    probe = learned.failure_probe(training, _numbered(traces, "hidden"))
    return _level([trace for i, trace in enumerate(successes) if i % 3], settings, probe)


def _timeout(per_task: bool, traces: Traces, _: Calibration) -> Contender:
    successes = [trace for trace in traces if trace.succeeded]
    durations = defaultdict(list)
    for trace in successes:
        durations[task_key(trace.task) if per_task else ""].append(trace.duration)
    medians = {task: float(np.median(values)) for task, values in durations.items()}
    overall = float(np.median([trace.duration for trace in successes]))

    def score(trace: Trace) -> Scored:
        ratio = trace.times / max(medians.get(task_key(trace.task), overall), 1e-9)
        return Scored(trace.times, ratio[:, None], ratio)

    return Contender(np.array([score(trace).scores[-1] for trace in successes]), score, stops_at_limit=True)


DEFAULT, PAPER = "default rule", "paper's rule"
TIMEOUTS = ("timeout, one limit", "timeout, per task")
CONTENDERS: dict[str, Fit] = {
    DEFAULT: partial(_rule, "default"),
    "default rule, split calibration": partial(_rule, "default", split=True),
    "default rule without object offsets": _without_offsets,
    PAPER: partial(_rule, "paper"),
    "paper: on-track readout only": partial(_rule, "paper", measures=("track",)),
    "paper: completion readout only": partial(_rule, "paper", measures=("completion",)),
    "paper: target channel only": partial(_rule, "paper", groups={"attention": ("named",)}),
    "paper: no time warping": partial(_rule, "paper", measures=("unwarped",)),
    "paper: native query grid": _native_grid,
    "paper: split calibration": partial(_rule, "paper", split=True),
    "named-object share": partial(_column, "named", -1),
    "action trace": _action_trace,
    "per-step Mahalanobis distance": _mahalanobis,
    "chunk consistency": partial(_column, "chunk_change", 1),
    "policy uncertainty": partial(_column, "uncertainty", 1),
    "hidden-state probe (uses failure labels)": _probe,
    TIMEOUTS[0]: partial(_timeout, False),
    TIMEOUTS[1]: partial(_timeout, True),
}
