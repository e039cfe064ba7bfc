"""Every contender on episodes that its calibration never saw."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ogam.errors import OgamError
from ogam.evaluation.contenders import CONTENDERS, TIMEOUTS, Contender, from_profile
from ogam.evaluation.metrics import Stops, wasted_time
from ogam.monitor.calibration import conformal_threshold
from ogam.monitor.profile import Profile
from ogam.monitor.rule import NO_SUCCESSES
from ogam.monitor.streaming import Scored
from ogam.monitor.trace import Trace
from ogam.progress import progress
from ogam.settings import Calibration
from ogam.text import task_key

FOLDS = 5
TIMEOUT = "timeout"


class Split(NamedTuple):
    calibration: Sequence[Trace]
    test: Sequence[Trace]


class Judged(NamedTuple):
    trace: Trace
    scored: Scored
    contender: Contender


@dataclass
class Standing:
    """One contender's scores for each test episode, or why there are none."""

    name: str
    judged: list[Judged] = field(default_factory=list)
    unavailable: str = ""

    def stops(self, alpha: float) -> Stops:
        """Raises OgamError if there were too few successes for this alpha."""
        contenders = {id(contender): contender for _, _, contender in self.judged}
        q = {key: conformal_threshold(contender.scores, alpha) for key, contender in contenders.items()}
        return [
            (trace, contender.stop_time(scored, q[id(contender)])) for trace, scored, contender in self.judged
        ]


def cross_validation(traces: Sequence[Trace], folds: int = FOLDS) -> list[Split]:
    """Folds balanced by task and outcome. Marked references always calibrate."""
    others = [trace for trace in traces if trace.outcome != "reference"]
    shuffled = [others[index] for index in np.random.default_rng(0).permutation(len(others))]
    ordered = sorted(shuffled, key=lambda trace: (trace.outcome, task_key(trace.task)))
    tests = [set(ordered[fold::folds]) for fold in range(folds)]
    return [Split([t for t in traces if t not in test], [t for t in traces if t in test]) for test in tests]


def compare(
    splits: Sequence[Split], settings: Calibration, names: Iterable[str] = CONTENDERS
) -> dict[str, Standing]:
    """Of the two timeouts only the one that wastes less time is kept, as `timeout`."""
    rows = {name: _row(name, splits, settings) for name in progress(list(names), "monitors compared")}
    if timeouts := [rows.pop(name) for name in TIMEOUTS if name in rows]:
        rows[TIMEOUT] = min(timeouts, key=lambda row: wasted_time(row.stops(settings.alpha)))
    return rows


def profile_row(profile: Profile, traces: Sequence[Trace]) -> Standing:
    """A finished profile, on the episodes that it was not calibrated on."""
    contender = from_profile(profile)
    for trace in traces:
        profile.check_fits(trace.setup)
    unseen = [trace for trace in traces if not profile.was_calibrated_on(trace)]
    return Standing("your profile", [Judged(trace, contender.score(trace), contender) for trace in unseen])


def _row(name: str, splits: Sequence[Split], settings: Calibration) -> Standing:
    row = Standing(name)
    try:
        for split in splits:
            if not any(trace.succeeded for trace in split.calibration):
                raise OgamError(NO_SUCCESSES)
            contender = CONTENDERS[name](split.calibration, settings)
            row.judged += [Judged(trace, contender.score(trace), contender) for trace in split.test]
        row.stops(settings.alpha)
    except OgamError as error:
        return Standing(name, unavailable=str(error))
    return row
