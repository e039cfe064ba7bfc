"""The monitor's speed."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
from dtaidistance import dtw_ndim
from rows import Row, fastest, report

from ogam.monitor.alignment import Aligner
from ogam.monitor.calibration import calibrate
from ogam.monitor.streaming import Monitor
from synthetic import make_trace, rule_for, successes


def measure():
    rng = np.random.default_rng(0)
    for length, reference_length in ((100, 60), (1000, 600)):
        course, reference = rng.random((length, 4)), rng.random((reference_length, 4))
        yield _table(course, reference)

    # Twenty seconds at 0.2 s: references of 100 samples.
    traces = successes(rng, 80, duration=20, period=0.2)
    running = make_trace(rng, duration=20, period=0.2)
    refill = fastest(lambda: dtw_ndim.warping_paths_fast(running.values[:50], running.values), calls=200)[0]
    for name in ("paper", "default"):
        note = "baseline: dtaidistance refilling the table half way through"
        update = _live_update(calibrate(traces, rule_for(traces, name)), running)
        yield Row(
            f"one live update, {name} rule, reference length 100", 1e6 * update, 1e6 * refill, "us", note
        )

    many = [make_trace(rng, n % 3, duration=rng.uniform(10, 14)) for n in range(10_000)]
    many = [replace(trace, task=f"task {n % 30}") for n, trace in enumerate(many)]
    for name in ("paper", "default"):
        yield _calibration(many, rule_for(many, name))

    ours, bare = fastest(_python("-m", "ogam.cli", "--help"), _python("-c", "pass"))
    yield Row("ogam --help", ours, bare, "s", "baseline: Python doing nothing")


def _table(course, reference):
    ours, theirs = fastest(
        lambda: Aligner(reference).extend(course),
        lambda: dtw_ndim.warping_paths_fast(course, reference),
        calls=200_000 // len(course) // 10,
    )
    name = f"both readouts of a {len(course)} x {len(reference)} x 4 table"
    return Row(name, 1e6 * ours, 1e6 * theirs, "us", "baseline: dtaidistance filling it")


def _live_update(profile, trace):
    rows = list(zip(trace.times.tolist(), trace.select(profile.rule.columns), strict=True))

    def episode():
        monitor = Monitor(profile, trace.task)
        for time, signals in rows:
            monitor.update(time, signals)

    return fastest(episode, calls=10)[0] / len(rows)


def _calibration(traces, rule):
    whole, fifth = fastest(lambda: calibrate(traces, rule), lambda: calibrate(traces[:2000], rule), rounds=2)
    return Row(f"calibrating 10,000 episodes, {rule.name} rule", whole, 5 * fifth, "s", "baseline: 5 x 2,000")


def _python(*arguments):
    return lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


if __name__ == "__main__":
    report(measure, __doc__)
