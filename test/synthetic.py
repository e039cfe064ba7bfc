"""Made-up episodes: a reach from side to side, which a failure abandons half way."""

import csv

import cv2
import numpy as np

from ogam.actions import LIBERO
from ogam.arm import ArmState, Pose
from ogam.episode.watcher import Watcher
from ogam.monitor.rule import configured_rule
from ogam.monitor.trace import ROLES, Trace
from ogam.perception.masks import Masks
from ogam.policy.interface import AttentionMap, Decision, PolicyInfo
from ogam.recording.records import Attention, Outcome, Setup
from ogam.safety.messages import Cause, Ending, Episode, Query
from ogam.settings import Calibration

COLUMNS = (*ROLES, "motion_opening", "motion_x")
TASKS = ("put the bowl on the plate", "put the cheese in the bowl", "turn on the stove")
UPRIGHT = Pose.from_values([0, 0, 0, 0, 0, 0, 1])
SETUP = Setup(PolicyInfo("toy", "abc", "uniform", 2, "libero"), "simulator", UPRIGHT, LIBERO)


def make_trace(rng, task=0, outcome="success", failure="distracted", period=0.25, duration=None):
    """A failure is `distracted` (attention moves to a competitor), `fumbles` (motion only) or `stalls`."""
    duration = duration or rng.uniform(7, 10)
    times = np.arange(0, 20 if outcome == "failure" else duration, period)
    phase = np.minimum(times / duration, 1)
    wrong = (outcome == "failure") & (phase > 0.4)
    if failure == "stalls":
        phase = np.where(wrong, 0.4, phase)
    named = 0.35 + 0.2 * np.sin(3 * phase + task)
    lured, dropped = wrong * (failure == "distracted"), wrong * (failure == "fumbles")
    shares = np.c_[
        named * (1 - 0.9 * lured), 0.05 + 0.9 * named * lured, 0.03 + 0 * phase, 0.05 + 0.1 * phase
    ]
    motion = np.c_[np.where(phase > 0.4, 0.04, 0.08) - 0.04 * dropped, phase * (1 + task) / 5]
    values = np.c_[shares * rng.lognormal(0, 0.15, shares.shape), motion + rng.normal(0, 0.002, motion.shape)]
    name = f"{outcome}-{rng.integers(1 << 40):x}"
    return Trace(name, TASKS[task], outcome, times, COLUMNS, values.round(6), TASKS[task])


def successes(rng, count, tasks=2, **options):
    return [make_trace(rng, index % tasks, **options) for index in range(count)]


def rule_for(traces, name="paper", **settings):
    return configured_rule(name, traces, Calibration(**settings))


def table_rows(traces):
    rows = [["episode", "instruction", "outcome", "time", *traces[0].columns]]
    for trace in traces:
        outcome = trace.outcome.replace("unlabelled", "")
        for time, values in zip(trace.times.tolist(), trace.values.tolist(), strict=True):
            rows.append([trace.id, trace.instruction, outcome, *map(repr, [time, *values])])
    return rows


def write_table(path, rows, **dialect):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def arm_at(x=0.4, speed=0.0, opening=0.08):
    return ArmState(Pose.from_values([x, 0, 0.3, 1, 0, 0, 0]), opening, np.zeros(7), np.full(7, speed))


def queries(rng, name, outcome="success", task=TASKS[0], named=("bowl",), instruction=None):
    """(Attention, Masks) pairs for a 2 x 2 picture of bowl, plate, gripper and table."""
    trace = make_trace(rng, outcome=outcome)
    episode = Episode(name, instruction or task, task, named, 20.0)
    labels = np.kron([[2, 3], [1, 0]], np.ones((16, 16))).astype(np.uint8)
    jpeg = cv2.imencode(".jpg", np.dstack([60 * labels] * 3))[1].tobytes()
    for index, (time, row) in enumerate(zip(trace.times.tolist(), trace.values, strict=True)):
        weights = np.array([[row[0], row[1]], [row[3], max(0.0, 1 - row[[0, 1, 3]].sum())]])
        look = AttentionMap(weights / weights.sum(), np.eye(2, 3))
        decision = Decision(rng.normal(size=(4, 7)), look, rng.random(), rng.normal(row[0], 0.1, (1, 3)))
        query = Query(episode, index, index, time, arm_at(row[5], opening=row[4]))
        yield Attention(query, decision, index, jpeg), Masks(labels, ("bowl", "plate"), index)


def records(rng, name, outcome="success", watcher=None, **episode):
    """All that the graph would publish about one episode."""
    watcher = watcher or Watcher(None, "observe", SETUP)
    for attention, masks in queries(rng, name, outcome, **episode):
        yield attention
        yield from watcher.judge(attention, masks)
    query = attention.query
    yield Outcome(outcome, Ending(query.episode, Cause.BUDGET, "", query.time, query.index + 1))
