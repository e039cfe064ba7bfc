"""A profile from successes alone, with a conformal threshold."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ogam.errors import OgamError
from ogam.monitor.profile import MODELS, KnownTask, Profile
from ogam.monitor.rule import NO_SUCCESSES, Rule, TaskCourses
from ogam.monitor.setups import differences
from ogam.monitor.streaming import score_trace
from ogam.monitor.trace import Facts, Trace
from ogam.text import task_key
from ogam.viewpoint import usual_view


def calibrate(traces: Sequence[Trace], rule: Rule, split: bool = False) -> Profile:
    """Fit `rule` to the successes among `traces`. Failures are ignored.

    By default each success is scored by a fit without it, and alpha is a nominal rate. With `split`,
    a random half is kept out of the fit and only scored. A new success that is exchangeable
    with those is then stopped with probability at most alpha.
    """
    successes = [trace for trace in traces if trace.succeeded]
    setup = _common_setup(successes)
    held_out = _random_half(successes) if split else set()
    by_task = defaultdict(list)
    for trace in sorted(successes, key=lambda trace: trace.outcome != "reference"):
        if trace not in held_out:
            by_task[task_key(trace.task)].append(trace)

    model, scores = MODELS[rule.name].fit(
        rule,
        [
            TaskCourses([rule.course(t)[0] for t in task], sum(t.outcome == "reference" for t in task))
            for task in by_task.values()
        ],
    )
    tasks = [KnownTask(task[0].task, task[0].named, len(task)) for task in by_task.values()]
    digests = np.array([trace.digest for trace in successes], np.uint64)
    view = usual_view([trace.view for trace in successes if trace.view is not None])
    fitted = Profile(
        rule, model, tasks, math.inf, scores, "split" if split else "leave-one-out", setup, digests, view
    )
    if split and len(scores):
        scores = np.array([score_trace(fitted, t).scores.max() for t in successes if t in held_out])
    q = conformal_threshold(scores, rule.alpha)
    if not math.isfinite(q):
        raise OgamError("too few successes last until the first window; shorten --burn-in and --sustain")
    return replace(fitted, q=q, scores=scores)


def scores_needed(alpha: float) -> int:
    return math.ceil(1 / alpha - 1 - 1e-9)


def conformal_threshold(scores: np.ndarray, alpha: float) -> float:
    """The ceil((n + 1)(1 - alpha))-th smallest score."""
    if len(scores) < scores_needed(alpha):
        raise OgamError(
            f"only {len(scores)} successes give a score, and alpha {alpha:g} needs {scores_needed(alpha)},"
            " or nothing would ever be stopped; record more successes of each task, or raise --alpha"
        )
    return float(np.sort(scores)[math.ceil((len(scores) + 1) * (1 - alpha) - 1e-9) - 1])


def _random_half(successes: Sequence[Trace]) -> set[Trace]:
    """Seeded, so that calibrating twice gives one profile."""
    unmarked = [trace for trace in successes if trace.outcome != "reference"]
    order = np.random.default_rng(0).permutation(len(unmarked))
    return {unmarked[index] for index in order[: len(unmarked) // 2]}


def _common_setup(successes: Sequence[Trace]) -> Facts:
    if not successes:
        raise OgamError(NO_SUCCESSES)
    if enforced := [trace.id for trace in successes if trace.enforced]:
        raise OgamError(
            f"{len(enforced)} successes, such as {enforced[0]}, were recorded in enforce mode. Only"
            " survivors are left there, so the threshold would shrink; record with mode:=observe"
        )
    first = next((trace for trace in successes if trace.setup), successes[0])
    for trace in successes:
        if changes := differences(first.setup, trace.setup):
            raise OgamError(
                f"episodes {first.id} and {trace.id} come from different set-ups: {'; '.join(changes)}"
            )
    return first.setup
