"""The supervisor's side of the safety controller: starting episodes, and hearing how they end."""

import time
from collections.abc import Awaitable, Callable

from ogam.errors import OgamError
from ogam.nodes import topics
from ogam.nodes.base import BEAT_PERIOD, DISCOVERY_TIME, LATCHED, OgamNode, Sender, listen, to_message
from ogam.nodes.conversions import time_message
from ogam.nodes.polling import Poller
from ogam.safety.heartbeats import Heartbeats
from ogam.safety.messages import Cause, Ending, Episode, Health, Phase, Query, SafetyState, Stop, Terms
from ogam.srv import Start


class Starter:
    """`client` and `not_before` go with every start. `episode` is the id of the latest."""

    def __init__(self, node: OgamNode) -> None:
        self.client, self.not_before, self.episode = "", 0, ""
        self.stop = Sender(node, Stop, topics.STOP)
        self._node, self._settings = node, node.settings
        self._safety: SafetyState | None = None
        self._heartbeats = Heartbeats()
        self._unlatched_stop: Stop | None = None
        self._query: Query | None = None
        self._start = node.create_client(Start, topics.START)
        listen(node, SafetyState, topics.SAFETY_STATE, self._on_safety, LATCHED)
        self._beats = Poller()
        listen(node, Health, topics.HEALTH, self._on_health, poller=self._beats)
        node.create_timer(BEAT_PERIOD, self._beats.poll)
        for topic in (topics.QUERY, topics.PILOT_QUERY):
            listen(node, Query, topic, self._on_query)

    @property
    def latched(self) -> Stop | None:
        return (self._safety and self._safety.stop) or self._unlatched_stop

    @property
    def final_stop(self) -> Stop | None:
        """What is latched, unless it is the monitor's stop, which recovery may lift."""
        stop = self.latched
        return stop if stop and stop.cause is not Cause.MONITOR else None

    def is_at_rest(self) -> bool:
        safety = self._safety
        return bool(safety and safety.at_rest and safety.phase is not Phase.RUNNING) and not self._is_lost()

    def problem_of(self, node: str) -> str:
        """Empty if the node is alive and well."""
        if self._is_silent(node):
            return f"the {node} is not running"
        fault = self._heartbeats.latest(node).fault
        return fault.detail if fault else ""

    async def check_unlatched(self) -> None:
        await self._node.until(lambda: not self.latched, 0.3)  # news of a reset may still be on its way
        if self.latched:
            raise self.latched.refusal()

    async def run(
        self,
        episode: Episode,
        terms: Terms,
        answer: Callable[[Query], Awaitable[None]] | None = None,
        home: bool = False,
    ) -> Ending:
        """Until the arm rests again. Raises OgamError if the episode does not start."""
        node, settings = self._node, self._settings
        if self._unlatched_stop:
            raise OgamError(self._unlatched_stop.detail)
        self.episode = episode.id
        start = Start.Request(episode=to_message(episode), terms=to_message(terms), home=home)
        start.client, start.not_before = self.client, time_message(self.not_before)
        try:
            await node.ask(self._start, start, settings.node_timeout + 2 * DISCOVERY_TIME)
        except OgamError:
            # A reply may have been lost although the episode began.
            self.stop(Stop(Cause.NODE_SILENT, "its start was not confirmed", episode.id))
            raise
        ending = await self._follow(episode, terms, answer)
        await self.wait_for_rest()
        return ending

    async def wait_for_rest(self, latched: Cause | None = None) -> None:
        """With `latched`, the rest that follows a stop of that cause."""

        def has_come() -> bool:
            return self.is_at_rest() and (
                latched is None or bool(self.latched and self.latched.cause is latched)
            )

        await self._node.until(lambda: has_come() or self._is_lost(), self._settings.rest_timeout + 5)

    async def _follow(
        self, episode: Episode, terms: Terms, answer: Callable[[Query], Awaitable[None]] | None
    ) -> Ending:
        longest = float("inf") if self._settings.graph == "libero" else episode.budget * terms.slowdown + 10
        deadline, last = time.monotonic() + longest, None

        def new_query() -> Query | None:
            query = self._query
            return query if query and query is not last and query.episode.id == episode.id else None

        while await self._node.until(
            lambda: self._ending_of(episode) or self._is_lost() or (answer and new_query()),
            deadline - time.monotonic(),
        ):
            if ending := self._ending_of(episode):
                return ending
            if self._is_lost() or not (answer and (last := new_query())):
                break
            try:
                await answer(last)
            except OgamError as error:
                self.stop(Stop(Cause.INPUT_MISSING, str(error), episode.id))
        self._unlatched_stop = Stop(Cause.NODE_SILENT, "the safety controller fell silent")
        self.stop(self._unlatched_stop)
        time_run, queries = (last.time, last.index) if (last := new_query() or last) else (0.0, 0)
        return Ending(episode, Cause.NODE_SILENT, self._unlatched_stop.detail, time_run, queries)

    def _ending_of(self, episode: Episode) -> Ending | None:
        ending = self._safety.ending if self._safety else None
        return ending if ending and ending.episode.id == episode.id else None

    def _is_lost(self) -> bool:
        return self._unlatched_stop is not None or self._is_silent("safety_controller")

    def _is_silent(self, node: str) -> bool:
        self._beats.poll()  # or a stall of this node would pass for the other's silence
        return self._heartbeats.silence(node, time.monotonic()) > self._settings.node_timeout

    def _on_query(self, query: Query) -> None:
        self._query = query

    def _on_safety(self, state: SafetyState) -> None:
        before, self._safety = self._safety, state
        if before and before.boot != state.boot and (before.stop or before.phase is Phase.RUNNING):
            self._unlatched_stop = before.stop or Stop(Cause.NODE_SILENT, "the safety controller restarted")
        if state.stop:
            self._unlatched_stop = None

    def _on_health(self, health: Health) -> None:
        self._heartbeats.hear(health, time.monotonic())
        # A restarted controller has forgotten its latch, so it is told until it has one again.
        if health.node == "safety_controller" and self._unlatched_stop:
            self.stop(Stop(self._unlatched_stop.cause, self._unlatched_stop.detail))
