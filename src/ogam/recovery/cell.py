"""What the loop needs from a robot. The live graph and an in-process simulator each provide it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np

from ogam.actions import LIBERO
from ogam.arm import ArmState
from ogam.errors import OgamError
from ogam.perception.shapes import View
from ogam.recording.records import Choice, Outcome
from ogam.safety.messages import Chunk, Ending, Episode, Query, Terms
from ogam.skills.manipulation import action_towards
from ogam.skills.primitives import Motion, Primitive

T = TypeVar("T")


@dataclass
class Pilot:
    """Answers the safety controller's queries in the policy's place, one step at a time."""

    primitive: Primitive
    failure: str = ""
    _motion: Motion | None = None

    def __call__(self, query: Query) -> Chunk | None:
        action = self.action(query.arm)
        return None if action is None else Chunk(query.episode.id, query.index, action[None])

    def action(self, arm: ArmState) -> np.ndarray | None:
        """None once the primitive is over."""
        try:
            if self._motion is None:
                self._motion = self.primitive(arm)
                command = next(self._motion)
            else:
                command = self._motion.send(arm)
        except StopIteration:
            return None
        except OgamError as error:
            self.failure = str(error)
            return None
        return action_towards(command, arm.hand, LIBERO)


class Cell(Protocol):
    """`arm` is the state in the last query. Methods raise OgamError when the arm may not or cannot go on."""

    arm: ArmState

    async def look(self) -> View:
        """A view from now on."""

    async def run_policy(self, episode: Episode, terms: Terms, is_done: Callable[[View], bool]) -> Ending:
        """Under the monitor, until `is_done` says so of a query's view. The arm then rests."""

    async def run_pilot(self, episode: Episode, terms: Terms, pilot: Pilot) -> Ending: ...

    async def confirmed(self) -> bool:
        """Whether the operator allows the motion that was last announced."""

    async def think(self, work: Callable[[], T]) -> T:
        """Slow work, during which the arm holds and can still be halted."""

    def report(self, record: Choice | Outcome) -> None: ...
