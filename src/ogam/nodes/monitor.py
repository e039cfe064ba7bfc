"""Judges each attention map, and asks for a stop."""

import time
from collections import deque
from dataclasses import replace
from functools import partial

from ogam.episode.pairing import MaskHistory, merge
from ogam.episode.watcher import Watcher, configured_profile
from ogam.errors import OgamError
from ogam.nodes import topics
from ogam.nodes.base import LATCHED, OgamNode, Sender, listen
from ogam.nodes.graph import node_names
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
        # A simulator or a bag waits for the monitor, so only the picture's own masks will do.
        on_robot = settings.graph == "monitor"
        self._patience = _ROBOT_PATIENCE if on_robot else settings.image_timeout
        max_age = settings.image_timeout if on_robot else 0.0
        self._histories: dict[str, MaskHistory] = {}
        if not on_robot:
            self._histories[topics.OBJECT_MASKS] = MaskHistory("object", max_age)
        if "gripper_mask" in node_names(settings):
            self._histories[topics.ROBOT_MASKS] = MaskHistory("gripper", max_age)

        self._send_stop = Sender(self, Stop, topics.STOP)
        self._send_roles = Sender(self, Roles, TOPICS[Roles])
        self._send_status = Sender(self, Status, TOPICS[Status])
        for topic, history in self._histories.items():
            listen(self, Masks, topic, partial(self._on_masks, history))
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

    def _on_masks(self, history: MaskHistory, masks: Masks) -> None:
        history.add(masks)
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
            paired = all(history.has_reached(stamp) for history in self._histories.values())
            if not paired and time.monotonic() - arrived < self._patience:
                return
            self._pending.popleft()
            try:
                found = {topic: history.at(stamp) for topic, history in self._histories.items()}
                masks = merge(found.get(topics.OBJECT_MASKS), found.get(topics.ROBOT_MASKS))
                roles, self._status = self._watcher.judge(attention, masks)
            except Unsafe as unsafe:
                self._send_stop(replace(unsafe.stop, episode=attention.query.episode.id))
                continue
            if self._status.stop:
                self._send_stop(self._status.stop)
            self._send_status(self._status)
            self._send_roles(roles)
