"""Figures with 95% intervals."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

_Z = 1.959964
_RESAMPLES = 1000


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
