"""One request's motions: its shared budget, and the terms on which the arm moves after a stop."""

import math
from collections.abc import Callable
from dataclasses import replace

from ogam.errors import OgamError
from ogam.perception.shapes import View
from ogam.recording.bag_writer import unique_name
from ogam.recording.records import Choice
from ogam.recovery.cell import Cell, Pilot
from ogam.safety.messages import Cause, Ending, Episode, Terms
from ogam.settings import Settings
from ogam.skills.primitives import Primitive


class Over(Exception):
    """The request ends here, with the arm holding."""

    def __init__(self, cause: Cause, detail: str) -> None:
        super().__init__(detail)
        self.cause, self.detail = cause, detail


class Driver:
    def __init__(self, cell: Cell, settings: Settings, request: Episode) -> None:
        self.cell, self.request = cell, request
        self.subgoal, self.spent = 0, 0.0
        self.latched: Ending | None = None  # a monitor's stop that no motion has lifted yet
        self._settings = settings
        self._after_stop = False

    def announce(self, choice: str, why: str, episode: str = "") -> None:
        self.cell.report(Choice(self.request.id, episode, self.subgoal, self.spent, choice, why))

    async def policy(self, episode: Episode, is_done: Callable[[View], bool]) -> Ending:
        terms = await self._terms(f"the policy: {episode.instruction}")
        episode = replace(episode, budget=min(episode.budget, self._left()))
        self.announce("policy", episode.instruction, episode.id)
        ending = await self.cell.run_policy(episode, replace(terms, reviewed=True), is_done)
        self._account(ending)
        return ending

    async def primitive(self, what: str, primitive: Primitive, moves: bool = True) -> str:
        """Why it failed; empty if it did not."""
        terms, pilot = await self._terms(what if moves else ""), Pilot(primitive)
        episode = Episode(unique_name(), what, "", (), self._left())
        ending = await self.cell.run_pilot(episode, replace(terms, piloted=True), pilot)
        self._account(ending)
        self.check(ending)
        if ending.cause is Cause.BUDGET:
            raise self._out_of_time()
        return pilot.failure

    def check(self, ending: Ending) -> None:
        """Only the monitor's stop can be recovered from, and an operator's word is final."""
        if ending.cause.latches and not (
            ending.cause is Cause.MONITOR and self._settings.stop_mode == "hold"
        ):
            raise Over(ending.cause, ending.detail)
        if ending.cause in (Cause.SUCCESS, Cause.FAILURE):
            raise Over(ending.cause, ending.detail)

    async def _terms(self, motion: str) -> Terms:
        if self._left() < self._settings.command_period:
            raise self._out_of_time()
        if not self._after_stop:
            return Terms()
        if self._settings.confirm_motions and (motion or self.latched):
            self.announce("confirm", motion or "hold still")
            if not await self.cell.confirmed():
                raise OgamError(f"nobody confirmed within {self._settings.confirm_timeout:g} s: {motion}")
        slowdown = math.ceil(1 / self._settings.recovery_speed - 1e-9)
        return Terms(lifts=self.latched.episode.id if self.latched else "", slowdown=slowdown)

    def _account(self, ending: Ending) -> None:
        self.spent += ending.time
        self.latched = ending if ending.cause is Cause.MONITOR else None
        self._after_stop |= self.latched is not None

    def _left(self) -> float:
        return self.request.budget - self.spent

    def _out_of_time(self) -> Over:
        return Over(Cause.BUDGET, f"the budget of {self.request.budget:g} s ran out")
