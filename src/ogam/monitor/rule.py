"""What a stop rule looks at, and what every fitted rule can do."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple, Protocol

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from ogam.errors import OgamError
from ogam.monitor.grid import Grid
from ogam.monitor.trace import MOTION_PREFIX, OFFSETS, ROLES, Trace, shared_columns
from ogam.settings import Calibration

RuleName = Literal["default", "paper"]
Arrays = dict[str, np.ndarray]
NO_SUCCESSES = "there are no successes to calibrate on; mark some with `ogam label`"
NO_SPREAD = (
    "the successes are copies of each other, so they show no spread; record them from different start states"
)


class Rule(BaseModel):
    """A rule before calibration. `burn_in`, `sustain` and `measures` belong to the paper's rule.

    Attributes:
        groups: Named sets of columns. Each is aligned with the references on its own.
        measures: What is read from each group. `unwarped` compares by sample number, and `level`
            takes the signal itself; both exist for the comparisons in `ogam evaluate`.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: RuleName
    groups: dict[str, tuple[str, ...]] = Field(min_length=1)
    alpha: float = Field(gt=0, lt=1)
    dt: float = Field(gt=0)
    burn_in: float = Field(ge=0)
    sustain: float = Field(gt=0)
    measures: tuple[Literal["track", "completion", "unwarped", "level"], ...] = ("track", "completion")

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(column for group in self.groups.values() for column in group)

    @cached_property
    def spans(self) -> dict[str, slice]:
        """Where each group lies among `columns`."""
        ends = np.cumsum([len(group) for group in self.groups.values()]).tolist()
        return dict(zip(self.groups, map(slice, [0, *ends], ends), strict=True))

    @cached_property
    def _is_share(self) -> np.ndarray:
        return np.array([column in ROLES for column in self.columns])

    def rooted(self, values: np.ndarray) -> np.ndarray:
        """Rows of `columns`, with the square root of the attention shares (equation 2)."""
        return np.sqrt(values, out=values.astype(float), where=self._is_share)

    def course(self, trace: Trace) -> tuple[np.ndarray, np.ndarray]:
        """A whole trace on the grid, and the query that dates each sample."""
        grid = Grid(self.dt, len(self.columns))
        return grid.extend(trace.times, self.rooted(trace.select(self.columns)))


def configured_rule(name: RuleName, traces: Sequence[Trace], settings: Calibration) -> Rule:
    """A rule over the groups that all traces have. The paper's takes motion only for want of attention."""
    if not traces:
        raise OgamError(NO_SUCCESSES)
    columns = shared_columns(traces)
    groups: dict[str, tuple[str, ...]] = {}
    if all(role in columns for role in ROLES):
        groups["attention"] = ROLES
    if name == "default" and set(OFFSETS) <= set(columns) and any(t.select(OFFSETS).any() for t in traces):
        groups["objects"] = OFFSETS
    motion = tuple(column for column in columns if column.startswith(MOTION_PREFIX))
    if motion and not (groups and name == "paper"):
        groups["motion"] = motion
    if not groups:
        raise OgamError("the episodes have no signals in common")
    return Rule(name=name, groups=groups, **settings.model_dump(include=set(Calibration.model_fields)))


class TaskCourses(NamedTuple):
    """One task's successful courses. The first `marked` were marked as references."""

    courses: list[np.ndarray]
    marked: int


class Departure(NamedTuple):
    """Why a score is high. `change` is each channel's signed distance from the references."""

    kind: Literal["off course", "late"]
    group: str = ""
    change: np.ndarray | None = None


class Scorer(Protocol):
    """Follows one episode. The arm stops at the first score above the profile's q."""

    def extend(self, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each new sample's excess by readout, and its score."""

    def departures(self, q: float) -> list[Departure]:
        """What accounts for the latest score being above `q`, the main cause first."""


class Model(Protocol):
    """A rule fitted to successes. `arrays` is all that it needs to be built again."""

    readouts: tuple[str, ...]
    arrays: Arrays

    def scorer(self, task: int | None, borrowed: bool = False) -> Scorer:
        """For an episode of a fitted task, of one that borrows its references, or of neither."""
