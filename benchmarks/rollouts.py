"""Time per campaign episode against a stock LIBERO loop, and on two cores against one."""

import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from rows import Row, report

from ogam.arm import ArmState, Pose
from ogam.campaign.cases import Case, Suite, numbered
from ogam.campaign.folder import Folder
from ogam.campaign.pools import LocalPool
from ogam.campaign.runner import Campaign, load_workers, run_missing
from ogam.config import load_settings
from ogam.policy.interface import Observation
from ogam.sim.suites import load_problems, suite_scene
from ogam.sim.workers import core_count
from stock_libero import stock_environment

SEEDS, STOCK_EPISODES = 3, 5  # each seed is one episode of each of the ten tasks


def timed_campaign(campaign, workers):
    """Seconds to start the workers, seconds to run the trials and write their bags, and the results."""
    began = time.perf_counter()
    with tempfile.TemporaryDirectory() as path, closing(LocalPool(workers)) as pool:
        folder = Folder(Path(path))
        load_workers(campaign, pool)
        loaded = time.perf_counter()
        _, failures = run_missing(campaign, folder, pool)
        ended = time.perf_counter()
        assert not failures, failures
        return loaded - began, ended - loaded, [folder.read(trial.key) for trial in campaign.trials()]


def stock_seconds(task, steps, policy):
    """The usual loop, for as many steps as our episode took. Building and first frames are not counted."""
    problem = load_problems("libero_goal")[task]
    env = stock_environment(problem)
    began = time.perf_counter()
    env.reset()
    env.set_init_state(problem.stock_states()[0])
    for _ in range(10):
        seen, *_ = env.step([0] * 6 + [-1])
    for step in range(steps):
        if step % policy.info.executed == 0:
            chunk = policy.infer(observation(seen, task)).actions
        seen, *_ = env.step(chunk[step % policy.info.executed])
    seconds = time.perf_counter() - began
    env.close()
    return seconds


def observation(seen, task):
    hand, fingers = Pose(seen["robot0_eef_pos"], seen["robot0_eef_quat"]), seen["robot0_gripper_qpos"]
    arm = ArmState(hand, fingers[0] - fingers[1], seen["robot0_joint_pos"], seen["robot0_joint_vel"])
    return Observation(np.ascontiguousarray(seen["agentview_image"][::-1]), task, arm)


def measure():
    from ogam.policy.mini.adapter import MiniPolicy  # here, since each worker imports this file

    tasks = [task.instruction for task in suite_scene("libero_goal").tasks]
    cases = numbered("plain", [Case("", task, "feasible", task) for task in tasks])
    settings = load_settings("libero", {"mode": "observe", "layout": "stock"})
    campaign = Campaign(Suite("paraphrase", "libero_goal", tuple(cases)), settings, False, range(SEEDS))
    start, alone, results = timed_campaign(campaign, 1)

    # Per step, since the stock loop is too slow to run all the episodes.
    steps, policy = [len(result["hand"]) - 1 for result in results], MiniPolicy()
    sampled = list(zip(tasks, steps, strict=False))[:: len(tasks) // STOCK_EPISODES]
    per_step = sum(stock_seconds(task, count, policy) for task, count in sampled) / sum(n for _, n in sampled)
    ours, stock = alone / len(results), per_step * np.mean(steps)
    note = f"{stock / ours:.1f}x, at {np.mean(steps):.0f} steps each; ours also writes a bag"
    yield Row("campaign episode against a stock LIBERO loop", ours, stock, "s", note)

    if core_count() < 2:
        print("two workers are not measured: this machine has one core")
        return
    start_two, shared, again = timed_campaign(campaign, 2)
    overall = (start + alone) / (start_two + shared)
    note = (
        f"{alone / shared:.2f}x over {len(results)} episodes, or {overall:.2f}x"
        f" with start-up; the results are {'identical' if again == results else 'DIFFERENT'}"
    )
    yield Row("campaign episode with two workers against one", shared / len(results), ours, "s", note)


if __name__ == "__main__":
    report(measure, __doc__)
