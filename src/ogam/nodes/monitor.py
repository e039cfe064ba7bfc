"""Judges each attention map, and asks for a stop."""

import time
from collections import deque
from dataclasses import replace
from functools import partial

from ogam.episode.pairing import MaskSources
from ogam.episode.watcher import Watcher, configured_profile
from ogam.errors import OgamError
from ogam.nodes import topics
from ogam.nodes.base import LATCHED, OgamNode, Sender, listen
from ogam.perception.masks import Masks
from ogam.recording.records import TOPICS, Attention, Outcome, Roles, Setup, Status
from ogam.safety.messages import Cause, Stop, Unsafe
from ogam.settings import Settings

_ROBOT_PATIENCE = 0.05  # seconds to wait for the very picture's masks before taking older ones


class MonitorNode(OgamNode):
    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        self._profile = configured_profile(settings)
        self._watcher: Watcher | None = None
        self._setup_fault: Stop | None = Stop(Cause.MONITOR_SILENT, "the set-up is not known yet")
        self._status: Status | None = None
        self._pending: deque[tuple[Attention, float]] = deque()
        self._masks, on_robot = MaskSources(settings), settings.graph == "monitor"
        # On a robot the segmenter is never waited for. A simulator or a bag waits for everyone.
        self._awaited = self._masks.sources["robot"] if on_robot else self._masks
        patience = settings.masks_timeout if settings.object_masks == "sam2" else settings.image_timeout
        self._patience = _ROBOT_PATIENCE if on_robot else patience
        self._send_stop = Sender(self, Stop, topics.STOP)
        self._send_roles = Sender(self, Roles, TOPICS[Roles])
        self._send_status = Sender(self, Status, TOPICS[Status])
        for source in self._masks.sources:
            listen(self, Masks, topics.MASKS[source], partial(self._on_masks, source))
        listen(self, Setup, topics.SETUP, self._on_setup, LATCHED)
        listen(self, Attention, TOPICS[Attention], self._on_attention)
        listen(self, Outcome, TOPICS[Outcome], self._on_outcome)
        self.create_timer(_ROBOT_PATIENCE, self._judge_ready)

    def fault(self) -> Stop | None:
        return self._setup_fault

    def notice(self) -> str:
        return (self._status.warning or self._status.alarm) if self._status else ""

    def _on_setup(self, setup: Setup) -> None:
        try:
            if self._watcher:
                self._watcher.adopt(setup)
            else:
                self._watcher = Watcher(self._profile, self.settings.mode, setup)
            self._setup_fault = None
        except OgamError as error:
            if self._watcher is None or self.settings.graph == "replay":
                raise
            self._setup_fault = Stop(Cause.PROFILE_MISMATCH, str(error))
        self.beat()

    def _on_masks(self, source: str, masks: Masks) -> None:
        self._masks.add(source, masks)
        self._judge_ready()

    def _on_attention(self, attention: Attention) -> None:
        self._pending.append((attention, time.monotonic()))
        self._judge_ready()

    def _on_outcome(self, outcome: Outcome) -> None:
        if self._watcher:
            self._watcher.conclude(outcome)

    def _judge_ready(self) -> None:
        while self._pending and self._watcher:
            attention, arrived = self._pending[0]
            stamp = attention.image_stamp
            if self._awaited.newest < stamp and time.monotonic() - arrived < self._patience:
                return
            self._pending.popleft()
            try:
                roles, self._status = self._watcher.judge(attention, self._masks.at(stamp))
            except Unsafe as unsafe:
                self._send_stop(replace(unsafe.stop, episode=attention.query.episode.id))
                continue
            if self._status.stop:
                self._send_stop(self._status.stop)
            self._send_status(self._status)
            self._send_roles(roles)
