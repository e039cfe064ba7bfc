"""Plays recorded episodes to the live monitor, one query at a time."""

import time
from dataclasses import replace

from ogam.errors import OgamError
from ogam.nodes import topics
from ogam.nodes.base import LATCHED, OgamNode, Sender, listen
from ogam.perception.masks import Masks
from ogam.recording.bag_reader import Recorded
from ogam.recording.problems import Problem
from ogam.recording.records import TOPICS, Attention, Setup, Status
from ogam.recording.sources import stream_episodes
from ogam.safety.messages import Health
from ogam.settings import Settings
from ogam.text import printable

_START_TIMEOUT = 120.0  # seconds
_ANSWER_TIMEOUT = 20.0


class Player(OgamNode):
    """Prints when each episode is stopped. With RViz open it keeps the recorded pace."""

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        assert settings.bag is not None
        self._episodes = stream_episodes([settings.bag])
        if settings.object_masks == "sam2":
            from ogam.sim.segmenting import Resegmenter

            self._episodes = Resegmenter(settings).episodes(self._episodes)
        self._status: Status | None = None
        self._monitor_ready = False
        self._stamp = 0
        self._send_setup = Sender(self, Setup, topics.SETUP, LATCHED)
        self._send_masks = Sender(self, Masks, topics.MASKS["objects"])
        self._send_attention = Sender(self, Attention, TOPICS[Attention])
        listen(self, Status, TOPICS[Status], self._on_status)
        listen(self, Health, topics.HEALTH, self._on_health)
        self._starter = self.create_timer(1.0, self._play, self.concurrent)

    def _on_status(self, status: Status) -> None:
        self._status = status

    def _on_health(self, health: Health) -> None:
        if health.node == "safety_controller":
            raise OgamError("a live graph is on this ROS_DOMAIN_ID; replay on another")
        if health.node == "monitor":
            self._monitor_ready = health.fault is None

    async def _play(self) -> None:
        self._starter.cancel()
        played = 0
        for item in self._episodes:
            if isinstance(item, Problem):
                self.get_logger().warning(str(item))
            elif item.queries:
                print(printable(f"{item.trace.id}: {await self._play_one(item)}"), flush=True)
                played += 1
        if not played:
            raise OgamError(f"no recorded episodes in {self.settings.bag}")
        self.finish()

    async def _play_one(self, recorded: Recorded) -> str:
        self._send_setup(recorded.queries[0][1].setup)
        self._monitor_ready = False
        if not await self.until(lambda: self._monitor_ready and not self.undiscovered(), _START_TIMEOUT):
            raise OgamError("the monitor did not start")
        began = time.monotonic()
        for attention, roles in recorded.queries:
            if self.settings.rviz:
                await self.until(lambda: False, began + attention.query.time - time.monotonic())
            # One new stamp for both repeats the recorded pairing, whatever the clocks did.
            self._stamp, self._status = self._stamp + 1, None
            self._send_masks(replace(roles.masks, stamp=self._stamp))
            episode = replace(attention.query.episode, id=recorded.trace.id)
            query = replace(attention.query, episode=episode)
            self._send_attention(replace(attention, query=query, image_stamp=self._stamp))
            await self.until(lambda: self._status, _ANSWER_TIMEOUT)
            if (status := self._latest()) is None:
                raise OgamError("the monitor fell silent")
            if status.alarm:
                return f"stop at {status.time:.2f} s: {status.alarm}"
        return "no stop"

    def _latest(self) -> Status | None:
        return self._status
