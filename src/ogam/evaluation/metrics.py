"""How good a monitor's stops were."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ogam.evaluation.statistics import Estimate, bootstrap, wilson
from ogam.monitor.trace import Trace

Stops = Sequence[tuple[Trace, float | None]]


@dataclass(frozen=True)
class Metrics:
    """`wasted` is the share of failing-episode time that still ran. None means there was nothing to count."""

    failures: int
    detected: int
    successes: int
    falsely_stopped: int
    detection: Estimate | None
    false_stops: Estimate | None
    median_stop: Estimate | None
    wasted: Estimate | None


def measure(stops: Stops) -> Metrics:
    false = [stop is not None for trace, stop in stops if trace.succeeded]
    caught = np.array([stop for trace, stop in stops if not trace.succeeded and stop is not None])
    failing = _ran_and_full(stops)
    return Metrics(
        failures=len(failing),
        detected=len(caught),
        successes=len(false),
        falsely_stopped=sum(false),
        detection=wilson(len(caught), len(failing)) if len(failing) else None,
        false_stops=wilson(sum(false), len(false)) if false else None,
        median_stop=bootstrap(lambda times: float(np.median(times)), caught) if len(caught) else None,
        wasted=bootstrap(_share, failing) if len(failing) else None,
    )


def wasted_time(stops: Stops) -> float:
    return _share(_ran_and_full(stops))


def _ran_and_full(stops: Stops) -> np.ndarray:
    pairs = [(t.duration if stop is None else stop, t.duration) for t, stop in stops if not t.succeeded]
    return np.array(pairs).reshape(-1, 2)


def _share(ran_and_full: np.ndarray) -> float:
    ran, full = ran_and_full.sum(axis=0)
    return float(ran / full) if full else 1.0
