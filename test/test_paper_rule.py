"""The paper's rule against a slow, literal reading of its equations."""

import math
from dataclasses import replace

import numpy as np
import pytest
from dtw import dtw

from ogam.monitor.alignment import Aligner
from ogam.monitor.calibration import calibrate
from ogam.monitor.streaming import replay, score_trace
from ogam.monitor.trace import ROLES
from ogam.recording.sources import load_episodes
from synthetic import make_trace, rule_for, successes

FIRST, WINDOW = 25, 15  # samples, at the default timing


def course(trace):
    grid = np.arange(0, trace.duration + 1e-6, 0.2)
    return np.transpose([np.interp(grid, trace.times, root) for root in np.sqrt(trace.select(ROLES)).T])


def table(one, other):
    costs = np.abs(course(one)[:, None] - course(other)[None]).sum(axis=2)
    cells = dtw(costs, step_pattern="symmetric1", keep_internals=True).costMatrix
    return cells / (np.indices(cells.shape).sum(axis=0) + 2)


def readouts(trace, reference):
    cells = table(trace, reference)
    return np.c_[cells.min(axis=1), np.minimum.accumulate(cells[:, -1])]


def refitted_score(trace, known):
    """Equation 9 for `trace`, with means and spread from the successes in `known` alone."""
    padded = {t: np.pad(x, ((0, 200 - len(x)), (0, 0)), "edge") for t, x in known.items() if t is not trace}

    def mean_of_others(one):
        others = [x for t, x in padded.items() if t.task == one.task and t is not one]
        return np.mean(others, axis=0) if others else None

    excesses = [x - mean for t, x in padded.items() if (mean := mean_of_others(t)) is not None]
    spread = np.maximum(np.std(excesses, axis=0, ddof=1), 1e-6)
    own = known[trace]
    ratio = (own - mean_of_others(trace)[: len(own)]) / spread[: len(own)]
    windows = [ratio[k - WINDOW + 1 : k + 1].min(axis=0).max() for k in range(FIRST, len(own))]
    return max(windows, default=-math.inf)


@pytest.mark.parametrize("counts", [(12, 11, 2), (20, 3, 1), (15, 8, 0)])
def test_calibration_equals_a_brute_force_refit(counts):
    rng = np.random.default_rng(sum(counts))
    references = [make_trace(rng, task, "reference") for task in range(3)]
    traces = [make_trace(rng, task) for task, count in enumerate(counts) for _ in range(count)]
    traces[0] = make_trace(rng, 0, duration=3)  # ends before the first window
    known = {t: readouts(t, next(r for r in references if r.task == t.task)) for t in traces}
    scored = [t for t in traces if sum(other.task == t.task for other in traces) > 1]
    expected = sorted(refitted_score(trace, known) for trace in scored)

    profile = calibrate(references + traces, rule_for(traces))
    np.testing.assert_allclose(np.sort(profile.scores), expected, rtol=1e-7)
    assert expected[0] == -math.inf
    assert profile.q == pytest.approx(expected[math.ceil((len(expected) + 1) * 0.95) - 1])
    if counts[2] == 0:  # a task with only a reference borrows the mean of all successes
        first_samples = np.mean([x[0] for x in known.values()], axis=0)
        np.testing.assert_allclose(profile.model.arrays["means"][2, 0], first_samples)


def test_without_a_marked_reference_the_medoid_is_one():
    traces = successes(np.random.default_rng(1), 22, tasks=1)
    medoid = min(traces, key=lambda one: sum(table(one, other)[-1, -1] for other in traces))
    marked = [replace(t, outcome="reference") if t is medoid else t for t in traces]
    assert calibrate(traces, rule_for(traces)).q == calibrate(marked, rule_for(traces)).q


def test_a_stop_is_dated_at_the_query_that_completes_the_window():
    rng = np.random.default_rng(2)
    traces = successes(rng, 40)
    profile = calibrate(traces, rule_for(traces))
    wrong = make_trace(rng, outcome="failure", period=0.7)
    wrong.values[:, :2] = 0.0, 0.9
    assert replay(profile, wrong) == (
        pytest.approx(5.6),
        "attention left the named objects for another object",
    )
    assert np.isinf(score_trace(profile, wrong).scores[:FIRST]).all()


def test_a_second_group_adds_two_readouts_under_the_same_threshold():
    rng = np.random.default_rng(3)
    traces = successes(rng, 60)
    both = rule_for(traces, "default").model_dump() | {"name": "paper"}
    profile = calibrate(traces, type(rule_for(traces))(**both))
    assert len(profile.model.readouts) == 4
    replayed = replay(profile, make_trace(rng, outcome="failure", failure="fumbles"))
    assert replayed.stop_time and "the gripper is more closed" in replayed.reason


def test_the_worked_example(outside_data):
    traces = load_episodes([outside_data("worked_example.csv")]).traces
    by_id, rule = {trace.id: trace for trace in traces}, rule_for(traces)
    ends = Aligner(rule.course(by_id["t0-ref"])[0]).extend(rule.course(by_id["t0-ok0"])[0])[[0, -1]]
    np.testing.assert_allclose(ends, [[0.009665, 0.505018], [0.056102, 0.057467]], atol=5e-7)
    profile = calibrate(traces, rule)
    assert profile.q == pytest.approx(2.876112, abs=5e-7)
    stops = [replay(profile, trace).stop_time for trace in traces if trace.outcome == "failure"]
    assert stops == pytest.approx([10.6, 10.6, 5.0, 5.0])
