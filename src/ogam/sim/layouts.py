"""Randomised placements for the LIBERO-Goal kitchen.

The benchmark's own start states move things by a centimetre, so a policy can solve them blind.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np


class _Zone(NamedTuple):
    x: tuple[float, float]
    y: tuple[float, float]
    radius: float = 0.0  # the room that a loose object and the fingers around it need


# Each zone contains the benchmark's own placement.
_ZONES = {
    "cabinet": _Zone((-0.01, 0.08), (-0.28, -0.23)),
    "rack": _Zone((-0.32, -0.24), (-0.29, -0.24)),
    "stove": _Zone((-0.45, -0.38), (0.17, 0.27)),
    "bowl": _Zone((-0.14, -0.03), (-0.02, 0.09), 0.065),
    "plate": _Zone((0.02, 0.13), (-0.04, 0.08), 0.065),
    "cream cheese": _Zone((-0.09, 0.07), (0.11, 0.23), 0.055),
    "wine bottle": _Zone((-0.27, -0.17), (-0.08, 0.02), 0.045),
}
_FREE_TABLE = _Zone((-0.16, 0.18), (-0.06, 0.30))
_LEAST_MOVE = 0.10

Layout = dict[str, np.ndarray]


def random_layout(rng: np.random.Generator) -> Layout:
    """An (x, y) for every object. It does not depend on the task, so it gives none away."""
    while True:
        layout = {name: _draw(zone, rng) for name, zone in _ZONES.items()}
        if _has_room(layout):
            return layout


def moved_layout(rng: np.random.Generator, named: tuple[str, ...]) -> Layout:
    """A random layout with one loose object, a named one if possible, far from its usual place."""
    loose = [name for name, zone in _ZONES.items() if zone.radius]
    name = str(rng.choice([name for name in named if name in loose] or loose))
    usual = np.mean(_ZONES[name][:2], axis=1)
    while True:
        layout = random_layout(rng) | {name: _draw(_FREE_TABLE, rng)}
        if np.linalg.norm(layout[name] - usual) > _LEAST_MOVE and _has_room(layout):
            return layout


def _draw(zone: _Zone, rng: np.random.Generator) -> np.ndarray:
    return np.array([rng.uniform(*zone.x), rng.uniform(*zone.y)])


def _has_room(layout: Layout) -> bool:
    burner = layout["stove"] + [0.15, 0.0]
    loose = {name: zone.radius for name, zone in _ZONES.items() if zone.radius}
    return all(
        np.linalg.norm(layout[one] - layout[other]) > loose[one] + loose[other]
        for one, other in combinations(loose, 2)
    ) and all(np.abs(layout[name] - burner).max() > 0.09 + room for name, room in loose.items())
