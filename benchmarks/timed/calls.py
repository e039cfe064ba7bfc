"""The Python entry points, each in a new process. Start-up is its imports, loading, and one first use."""

import json
import sys
import time
from pathlib import Path

from timed.costs import Cost, Timing, run

HOME = str(Path(__file__).parents[1])


def rollouts(folder):
    from ogam.config import load_settings
    from ogam.recording.bag_writer import BagWriter
    from ogam.sim.rollout import Request, Rollouts

    simulator, bag = Rollouts(load_settings("libero", {"mode": "observe"})), BagWriter(folder / "rollouts")
    return lambda count: [
        simulator.run(Request("turn on the stove", seed=n), bag.write) for n in range(count)
    ]


def gate(folder):
    from ogam.language.gate import Gate
    from ogam.sim.scenes import load_scene

    check, texts = (
        Gate(load_scene("libero_goal")).check,
        (folder / "requests2000.txt").read_text().split("\n"),
    )
    return lambda count: [check(text) for text in texts[:count]]


def monitor(_):
    import numpy as np

    from ogam.monitor.profile import Profile
    from ogam.monitor.streaming import Monitor
    from ogam.resources import BUNDLED_PROFILE

    profile = Profile.load(BUNDLED_PROFILE)
    rows = np.random.default_rng(0).random((3000, len(profile.rule.columns)))

    def episode(count):
        running = Monitor(profile, profile.tasks[0].instruction)
        return [running.update(0.2 * number, row) for number, row in enumerate(rows[:count])]

    return episode


def served(_):
    from ogam.config import load_settings
    from ogam.policy.checks import sample
    from ogam.policy.interface import decide
    from ogam.policy.registry import load_policy

    policy = load_policy(load_settings("libero", {"policy_python": sys.executable}))
    policy.reset(0)
    observation = sample()
    return lambda count: [decide(policy, observation).uncertainty for _ in range(count)]


CALLS = {
    rollouts: ("`Rollouts.run`, with a bag", 2, "episodes"),
    gate: ("`Gate.check`", 200, "requests"),
    monitor: ("`Monitor.update`", 300, "queries"),
    served: ("`ogam serve` and its client", 100, "queries"),
}


def measure(folder):
    from timed.inputs import request_file

    request_file(folder, 2000)
    for call, (name, size, unit) in CALLS.items():
        costs = []
        for count in (size, 10 * size):
            script = f"import sys; sys.path[0] = {HOME!r}; from timed.calls import main; main()"
            whole, printed = run("-c", script, call.__name__, folder, count, time.time())
            start_up, seconds = json.loads(printed.splitlines()[-1])
            costs.append(Cost(seconds, whole.megabytes))
        yield Timing(name, f"{size} {unit}", start_up, *costs)


def main():
    name, folder, count, launched = sys.argv[1:]
    work = globals()[name](Path(folder))
    work(1)
    began = time.time()
    work(int(count))
    print(json.dumps([began - float(launched), time.time() - began]))
