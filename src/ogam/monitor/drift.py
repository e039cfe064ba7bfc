"""Whether recent successes still score like those of the calibration."""

from collections import deque

import numpy as np

_RECENT, _FEWEST = 20, 5
_WARN_AT = 3.3  # standard errors: about one false warning in a thousand checks


class Drift:
    """A rank-sum test of the last successes' scores against the calibration scores."""

    def __init__(self, calibration_scores: np.ndarray) -> None:
        self.warning = ""
        self._scores = calibration_scores
        self._ranks: deque[float] = deque(maxlen=_RECENT)

    def add(self, score: float) -> None:
        self._ranks.append(float(np.mean(self._scores < score) + np.mean(self._scores == score) / 2))
        count, mean_rank = len(self._ranks), float(np.mean(self._ranks))
        error = np.sqrt((1 / count + 1 / len(self._scores)) / 12)
        self.warning = ""
        if count >= _FEWEST and abs(mean_rank - 0.5) > _WARN_AT * error:
            self.warning = (
                f"the last {count} successes score above {mean_rank:.0%} of the calibration's,"
                " not about half; record in observe mode and calibrate again"
            )
