"""Expert demonstrations for the bundled policy, with mistakes to recover from."""

import io
from functools import cache
from pathlib import Path

import numpy as np

from ogam.files import write_atomically
from ogam.policy.interface import Observation, Policy
from ogam.policy.mini.adapter import MiniPolicy
from ogam.policy.mini.inputs import arm_features, shrink
from ogam.policy.mini.network import EXECUTED, HORIZON
from ogam.sim.experts import expert_action, intend
from ogam.sim.world import World

_LONGEST = 100  # chunks
_AFTER_SUCCESS = 4  # chunks of letting go and backing off
_world = cache(World)
_learner = cache(MiniPolicy)


def record_shard(path: Path, seeds: range, learner: Path | None) -> None:
    """Save one demonstration per seed, cycling through the tasks.

    The expert's own runs never show how to get back on course. So noise, or the policy `learner`,
    takes the controls now and then, and only what the expert does afterwards is kept.
    """
    policy = _learner(learner) if learner else None
    samples = [sample for seed in seeds for sample in _demonstrate(_world(), seed, policy)]
    archive = io.BytesIO()
    columns = {key: np.stack([sample[key] for sample in samples]) for key in samples[0]}
    np.savez(archive, allow_pickle=False, **columns)
    write_atomically(path, archive.getvalue())


def _demonstrate(world: World, seed: int, learner: Policy | None) -> list[dict[str, np.ndarray]]:
    rng = np.random.default_rng(seed)
    task = seed % len(world.scene.tasks)
    instruction = world.scene.tasks[task].instruction
    world.reset(instruction, seed, "random")
    samples: list[dict[str, np.ndarray]] = []
    taught: list[np.ndarray] = []  # the expert's action at each step; NaN where it gave way
    chunks_done = 0
    while chunks_done < _AFTER_SUCCESS:
        if len(taught) > _LONGEST * EXECUTED:
            return []  # something fell over, and the expert has nothing to teach
        if learner and rng.random() < 0.45:
            for _ in range(rng.integers(1, 4)):
                seen = Observation(world.camera.image(), instruction, world.arm())
                for action in learner.infer(seen).actions[:EXECUTED]:
                    world.act(action)
                    taught.append(np.full(7, np.nan))
        elif not learner and rng.random() < 0.2:
            error = rng.normal(size=7) * [0.35, 0.35, 0.25, 0.06, 0.06, 0.06, 0.7]
            for _ in range(rng.integers(1, 6)):
                world.act(expert_action(world) + error)
                taught.append(np.full(7, np.nan))
        intent = intend(world, world.arm())
        samples.append(
            {
                "image": shrink(world.camera.image()),
                "state": arm_features(world.arm()),
                "task": np.array(task),
                "places": np.array([intent.subject, intent.destination], np.float32),
                "step": np.array(len(taught)),
            }
        )
        for _ in range(EXECUTED):
            taught.append(expert_action(world))
            world.act(taught[-1])
        chunks_done = chunks_done + 1 if world.succeeded() else 0

    actions = np.array(taught + [np.full(7, np.nan)] * HORIZON, np.float32)
    for sample in samples:
        chunk = actions[sample.pop("step") :][:HORIZON]
        sample["actions"] = chunk + np.cumsum(0 * chunk, axis=0)  # NaN from the first gap on
    return samples
