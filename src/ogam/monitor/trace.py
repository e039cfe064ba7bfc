"""An episode as the monitor sees it: signals over time."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ogam.errors import OgamError
from ogam.text import task_key

ROLES = ("named", "competitor", "rest", "gripper")
# In the picture: from the gripper to the first named object, and from there to the last.
OFFSETS = ("reach_x", "reach_y", "carry_x", "carry_y")
HAND = ("motion_x", "motion_y", "motion_z", "motion_opening")
MOTION_PREFIX = "motion_"
SUCCESSES = ("reference", "success")
LONGEST_EPISODE = 3600.0  # seconds

Facts = Mapping[str, str | list[float]]


@dataclass(frozen=True, eq=False)
class Trace:
    """One row of `values` per policy query.

    Attributes:
        outcome: `reference`, `success`, `failure`, `stopped` or `unlabelled`.
        times: Seconds since the first query, increasing.
        columns: The role shares before the square root, object offsets, `motion_*` signals, and any others.
        named: The objects that the task names, where known.
        competitors: The strongest other object at each query, where known.
        enforced: Whether the monitor could have stopped this episode.
        setup: What it was recorded with, where known.
        view: A thumbnail of its first picture, unless a simulator vouches for the camera.
    """

    id: str
    task: str
    outcome: str
    times: np.ndarray
    columns: tuple[str, ...]
    values: np.ndarray
    instruction: str = ""
    named: tuple[str, ...] = ()
    competitors: tuple[str, ...] = ()
    enforced: bool = False
    setup: Facts = field(default_factory=dict)
    view: np.ndarray | None = None

    @property
    def duration(self) -> float:
        return float(self.times[-1])

    @property
    def succeeded(self) -> bool:
        return self.outcome in SUCCESSES

    @cached_property
    def digest(self) -> int:
        """Equal for copies of an episode, whatever they are called."""
        content = task_key(self.task).encode() + self.times.tobytes() + self.values.tobytes()
        return int.from_bytes(hashlib.blake2b(content, digest_size=8).digest(), "little")

    def select(self, columns: Sequence[str]) -> np.ndarray:
        if missing := [column for column in columns if column not in self.columns]:
            raise OgamError(f"episode {self.id} lacks the signals {', '.join(missing)}")
        return np.ascontiguousarray(self.values[:, [self.columns.index(name) for name in columns]])


def shared_columns(traces: Sequence[Trace]) -> list[str]:
    """The signals that every trace has."""
    layouts = {trace.columns for trace in traces}
    return [name for name in traces[0].columns if all(name in layout for layout in layouts)]
