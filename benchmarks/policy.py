"""How often the bundled policy fails on start states that it never trained on, and whether it looks."""

from dataclasses import replace
from functools import cache

import numpy as np
from rows import Row, report

from ogam.config import load_settings
from ogam.evaluation.statistics import bootstrap, wilson
from ogam.perception.masks import FIRST_OBJECT
from ogam.recording.sources import stream_episodes
from ogam.sim.episode_sets import SETS, record_set, request_for
from ogam.sim.rollout import Request, Rollouts
from ogam.sim.suites import suite_scene
from ogam.sim.workers import worker_pool

EXTRA_EPISODES = 60


class Blindfolded:
    def __init__(self, policy):
        self.policy, self.info, self.reset = policy, policy.info, policy.reset

    def infer(self, observation):
        return self.policy.infer(replace(observation, image=0 * observation.image))


@cache
def _rollouts(blind):
    rollouts = Rollouts(load_settings("libero", {"mode": "observe"}))
    if blind:
        rollouts.policy = Blindfolded(rollouts.policy)
    return rollouts


def _fails(request, blind):
    return _rollouts(blind).run(request).outcome != "success"


def _counted(failures):
    successes = len(failures) - sum(failures)
    return f"{successes}/{len(failures)} succeed, {wilson(successes, len(failures)).percent()}"


def measure():
    by_task, looks = {}, []
    for trace, _, queries in stream_episodes([record_set("test") / "plain"]):
        by_task.setdefault(trace.task, []).append(not trace.succeeded)
        named = [FIRST_OBJECT + queries[0][1].masks.names.index(name) for name in trace.named]
        area = np.mean([np.isin(roles.masks.labels, named).mean() for _, roles in queries])
        looks.append((trace.select(["named"]).mean(), area))

    tasks = [task.instruction for task in suite_scene("libero_goal").tasks]
    same_starts = [request_for("plain", seed) for seed in SETS["test"][:EXTRA_EPISODES]]
    stock_starts = [Request(tasks[n % 10], seed=n // 10, layout="stock") for n in range(EXTRA_EPISODES)]
    with worker_pool() as pool:
        blind = list(pool.map(_fails, same_starts, [True] * EXTRA_EPISODES))
        stock = list(pool.map(_fails, stock_starts, [False] * EXTRA_EPISODES))

    unit = "failing (baseline: camera blanked, all tasks)"
    cases = {
        "random layouts": [failed for each in by_task.values() for failed in each],
        "camera blanked": blind,
        "LIBERO's own starts": stock,
    }
    for name, failures in (cases | dict(sorted(by_task.items()))).items():
        yield Row(name, np.mean(failures), np.mean(blind), unit, _counted(failures))
    share, area = (bootstrap(np.mean, column) for column in np.transpose(looks))
    note = f"on them {share.percent()}; they cover {area.percent()}"
    yield Row(
        "attention off the named objects", 1 - share.value, 1 - area.value, "share (baseline: even)", note
    )


if __name__ == "__main__":
    report(measure, __doc__)
