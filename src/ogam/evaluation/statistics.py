"""Figures with 95% intervals."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

_Z = 1.959964
_RESAMPLES = 1000
_EXACT_FLIPS, _SAMPLED_FLIPS = 20, 100_000


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def percent(self) -> str:
        return f"{self.value:.1%} [{100 * self.low:.1f}, {100 * self.high:.1f}]"

    def seconds(self) -> str:
        return f"{self.value:.1f} s [{self.low:.1f}, {self.high:.1f}]"


def wilson(count: int, total: int) -> Estimate:
    centre = (count + _Z**2 / 2) / (total + _Z**2)
    radius = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4) / (total + _Z**2)
    return Estimate(count / total, max(0.0, centre - radius), min(1.0, centre + radius))


def bootstrap(statistic: Callable[[np.ndarray], float], episodes: np.ndarray) -> Estimate:
    """A percentile interval over the rows of `episodes`, the same on every run."""
    rng = np.random.default_rng(0)
    values = [statistic(episodes[rng.integers(len(episodes), size=len(episodes))]) for _ in range(_RESAMPLES)]
    low, high = np.percentile(values, [2.5, 97.5])
    return Estimate(float(statistic(episodes)), float(low), float(high))


def auc(samples: np.ndarray) -> float:
    """For rows of (score, 0 or 1): how often a 1 scores above a 0, ties counting half."""
    positive, negative = (np.sort(samples[samples[:, 1] == kind, 0]) for kind in (1, 0))
    if not (len(positive) and len(negative)):
        return 0.5  # a resample can lack one kind
    below = np.searchsorted(negative, positive, "left") + np.searchsorted(negative, positive, "right")
    return float(below.mean() / 2 / len(negative))


def sign_flip(differences: np.ndarray) -> float:
    """The two-sided p of paired differences whose signs are chance. Exact for up to 20 that are not 0."""
    differences = differences[differences != 0]
    sampled = len(differences) > _EXACT_FLIPS
    rng = np.random.default_rng(0)
    sums = np.zeros(_SAMPLED_FLIPS if sampled else 1)
    for difference in differences:
        if sampled:
            sums += difference * rng.choice([-1, 1], len(sums))
        else:
            sums = np.r_[sums + difference, sums - difference]
    extreme = np.count_nonzero(np.abs(sums) >= abs(differences.sum()) - 1e-9)
    return float((extreme + sampled) / (len(sums) + sampled))  # the observed signs count as a sample
