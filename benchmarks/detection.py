"""Wasted time at alpha 0.05, on episodes that the rule was not tuned on.

The first run records 1,200 episodes of the bundled policy, which takes half an hour on two cores.
"""

from collections import Counter

import numpy as np
from rows import ROOT, Row, report

from ogam.config import load_settings
from ogam.evaluation.comparison import TIMEOUT, Split, compare
from ogam.evaluation.contenders import DEFAULT, PAPER, TIMEOUTS
from ogam.evaluation.metrics import measure as metrics_of
from ogam.evaluation.metrics import wasted_time
from ogam.recording.sources import load_episodes
from ogam.report.table import cells
from ogam.settings import Calibration
from ogam.sim.episode_sets import KINDS, record_set

PI0 = ROOT.parent / "shared" / "data" / "pi0_libero10.csv"
NO_OFFSETS = "default rule without object offsets"


def measure():
    yield from _bundled_policy()
    if PI0.is_file():
        yield from _pi0()
    else:
        print(f"skipping pi0: {PI0} is absent")


def _bundled_policy():
    settings = load_settings("libero")
    calibration = load_episodes([record_set("calibration")]).labelled().traces
    folder = record_set("test")
    kinds = {trace: kind for kind in KINDS for trace in load_episodes([folder / kind]).labelled().traces}
    rows = compare([Split(calibration, list(kinds))], settings, [DEFAULT, NO_OFFSETS, PAPER, *TIMEOUTS])
    stops = {name: row.stops(settings.alpha) for name, row in rows.items()}
    rival = min(PAPER, TIMEOUT, key=lambda name: wasted_time(stops[name]))

    def row(label, name, among=KINDS):
        ours, theirs = ([stop for stop in stops[n] if kinds[stop[0]] in among] for n in (name, rival))
        note = "stopped {}; false stops {}; median {}; wasted {}".format(*cells(metrics_of(ours)))
        return Row(label, wasted_time(ours), wasted_time(theirs), f"wasted (baseline: {rival})", note)

    yield row("bundled policy", DEFAULT)
    ours, theirs = metrics_of(stops[DEFAULT]), metrics_of(stops[rival])
    yield Row(
        "bundled policy, failures missed", 1 - ours.detection.value, 1 - theirs.detection.value, "share"
    )
    yield Row("bundled policy, false stops", ours.false_stops.value, theirs.false_stops.value, "share")
    for name in (NO_OFFSETS, PAPER, TIMEOUT):
        yield row(f"bundled policy, {name}", name)
    for kind in KINDS:
        for name in (DEFAULT, PAPER):
            yield row(f"bundled policy, {kind} episodes, {name}", name, [kind])


def _pi0():
    """Each split calibrates on a random half of the successes. Even-numbered episodes were tuned on."""
    traces = load_episodes([PI0]).labelled().traces
    successes = [trace for trace in traces if trace.succeeded]
    untuned = [trace for trace in traces if int(trace.id.split("-")[1]) % 2]
    counts = Counter(trace.task for trace in successes)
    pools = {
        "pi0, episodes not tuned on": untuned,
        "pi0, all episodes": traces,
        "pi0, without the task that has 3 successes": [trace for trace in traces if counts[trace.task] > 3],
    }
    for label, pool in pools.items():
        results = {name: [] for name in (DEFAULT, PAPER, TIMEOUT)}
        for seed in range(20):
            order = np.random.default_rng(seed).permutation(len(successes))
            known = [successes[index] for index in order[: len(order) // 2]]
            split = Split(known, [trace for trace in pool if trace not in known])
            for name, row in compare([split], Calibration(), [DEFAULT, PAPER, *TIMEOUTS]).items():
                stops = row.stops(0.05)
                rates = [
                    np.mean([s is not None for t, s in stops if t.succeeded == ok]) for ok in (False, True)
                ]
                results[name].append([wasted_time(stops), *rates])
        means = {name: np.mean(values, axis=0) for name, values in results.items()}
        for name, (wasted, stopped, false) in means.items():
            spread = np.std(results[name], axis=0, ddof=1)
            note = (
                f"saves {(1 - wasted) / (1 - means[TIMEOUT][0]):.2f}x the timeout's; sd {spread[0]:.3f};"
                f" stopped {stopped:.1%} of {sum(not t.succeeded for t in pool)};"
                f" false stops {false:.1%} (sd {spread[2]:.1%})"
            )
            yield Row(f"{label}, {name}", wasted, means[TIMEOUT][0], "wasted (baseline: timeout)", note)


if __name__ == "__main__":
    report(measure, __doc__)
