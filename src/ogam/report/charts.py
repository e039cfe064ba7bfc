"""Line charts, laid out once and drawn as SVG by the page or as pixels by the animation."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ogam.monitor.streaming import Scored

Colour = tuple[int, int, int]
SERIES_COLOURS: tuple[Colour, ...] = ((0, 114, 178), (230, 159, 0), (204, 121, 167), (0, 158, 115))
ALARM_COLOUR: Colour = (200, 30, 30)
_MOST_POINTS = 400


class Line(NamedTuple):
    label: str
    colour: Colour
    points: np.ndarray  # (n, 2) in pixels
    dashed: bool


@dataclass
class Chart:
    """Data coordinates in, pixel coordinates out."""

    title: str
    x_range: tuple[float, float]
    y_range: tuple[float, float]
    width: int = 440
    height: int = 190
    lines: list[Line] = field(default_factory=list)

    @property
    def box(self) -> tuple[int, int, int, int]:
        """Left, top, right and bottom of the plot."""
        return 40, 22, self.width - 10, self.height - 22

    def x(self, values: np.ndarray) -> np.ndarray:
        return np.interp(values, self.x_range, self.box[::2])

    def y(self, values: np.ndarray) -> np.ndarray:
        return np.interp(values, self.y_range, self.box[:0:-2])

    def add(self, label: str, colour: Colour, x: np.ndarray, y: np.ndarray, dashed: bool = False) -> None:
        stride = math.ceil(len(x) / _MOST_POINTS) or 1
        self.lines.append(Line(label, colour, np.c_[self.x(x), self.y(y)][::stride], dashed))

    def ticks(self, axis: str) -> list[tuple[float, str]]:
        """Round values along `x` or `y`, as (pixel, label)."""
        low, high = self.x_range if axis == "x" else self.y_range
        rough = (high - low) / 6
        step = min(s for s in np.array([1, 2, 5, 10]) * 10 ** math.floor(math.log10(rough)) if s >= rough)
        values = step * np.arange(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)
        pixels = self.x(values) if axis == "x" else self.y(values)
        return [(pixel, f"{value:g}") for pixel, value in zip(pixels.tolist(), values, strict=True)]


def readout_chart(
    scored: Scored, readouts: tuple[str, ...], q: float, stop: float | None, duration: float
) -> Chart:
    """Each readout against the band, with the stop if there is one."""
    span = max(abs(q), 1.0)
    chart = Chart("readouts, over seconds", (0, max(duration, 1e-3)), (min(q, 0) - span, q + 1.5 * span))
    # A query may date several samples, and the highest is the one that counts.
    times, first = np.unique(scored.times, return_index=True)
    highest = np.maximum.reduceat(scored.excess, first)
    for index, name in enumerate(readouts):
        chart.add(name, SERIES_COLOURS[index % len(SERIES_COLOURS)], times, highest[:, index])
    chart.add("band", (60, 60, 60), np.array(chart.x_range), np.array([q, q]), dashed=True)
    if stop is not None:
        chart.add("stop", ALARM_COLOUR, np.array([stop, stop]), np.array(chart.y_range))
    return chart
