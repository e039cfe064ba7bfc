"""Joint angles at a picture's moment."""

from bisect import bisect_left
from collections import deque

import numpy as np

_REMEMBERED = 2000  # two seconds at 1 kHz


class JointHistory:
    def __init__(self) -> None:
        self._stamps: deque[int] = deque(maxlen=_REMEMBERED)
        self._values: deque[np.ndarray] = deque(maxlen=_REMEMBERED)

    @property
    def newest(self) -> int | None:
        return self._stamps[-1] if self._stamps else None

    def add(self, stamp: int, values: np.ndarray) -> None:
        if self._stamps and stamp < self._stamps[-1]:  # time has gone back
            self._stamps.clear()
            self._values.clear()
        self._stamps.append(stamp)
        self._values.append(values)

    def at(self, stamp: int) -> np.ndarray:
        """Interpolated. A stamp outside the history is from another clock, and gets the newest values."""
        if not self._stamps[0] <= stamp <= self._stamps[-1]:
            return self._values[-1]
        after = bisect_left(self._stamps, stamp)
        if self._stamps[after] == stamp:
            return self._values[after]
        back = (self._stamps[after] - stamp) / (self._stamps[after] - self._stamps[after - 1])
        return self._values[after] + back * (self._values[after - 1] - self._values[after])
