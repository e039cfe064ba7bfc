"""Policies without a model, whose instruction says how to behave."""

import time

import numpy as np

from ogam.policy.interface import AttentionMap, Decision, PolicyInfo


class Sweep:
    """Moves the hand from side to side without end."""

    info = PolicyInfo("sweep", "0" * 64, "uniform", executed=4, actions="libero")
    axis, width = 1, 7

    def __init__(self, checkpoint=None):
        if checkpoint:
            self.info = PolicyInfo("sweep", checkpoint.name, "uniform", 4, self.info.actions)

    def reset(self, seed):
        self.direction, self.queries = 1, 0
        self.rng = np.random.default_rng(seed)

    def infer(self, observation):
        if not hasattr(self, "rng"):
            self.reset(0)
        self.queries += 1
        words, side = observation.instruction, observation.arm.hand.position[1]
        if abs(side) > 0.2:
            self.direction = -np.sign(side)
        actions = np.zeros((8, self.width))
        actions[:, self.axis] = self.direction * (0.15 if self.width == 7 else 0.08)
        actions[:, -1] = 1.0 if "grasp" in words else -1.0
        weights = self.rng.uniform(0.9, 1.1, (4, 4))
        if "wrist" in words:
            assert observation.wrist_image.shape[2] == 3
        if self.queries > 2:
            self.misbehave(words, actions, weights)
        with np.errstate(invalid="ignore"):
            return Decision(actions, AttentionMap(weights / weights.sum(), np.eye(2, 3)))

    def misbehave(self, words, actions, weights):
        if "nan" in words:
            actions[1, 0] = np.nan
        if "lunge" in words:
            actions[:, 0] = 5.0
        if "sink" in words:
            actions[:, 1:3] = 0.0, -0.3
        if "veer" in words:  # within every limit, so only the monitor can object
            actions[:, 2] = 0.1
        if "blind" in words:
            weights[:] = 0.0
        if "crash" in words:
            raise MemoryError("out of memory")


class JointSweep(Sweep):
    """The same with the first joint, in DROID's action space."""

    info = PolicyInfo("joint sweep", "0" * 64, "uniform", executed=4, actions="pi05_droid")
    axis, width = 0, 8


class SlowSweep(Sweep):
    """As slow and as uneven as a large model."""

    def infer(self, observation):
        decision = super().infer(observation)
        time.sleep(self.rng.uniform(0.25, 0.5))
        return decision
