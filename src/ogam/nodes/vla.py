"""Runs the policy."""

import time
import traceback
from collections import deque
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sensor_msgs.msg import Image

from ogam.episode.querying import ask, attention_record, configured_policy
from ogam.errors import OgamError
from ogam.nodes import topics
from ogam.nodes.base import LATCHED, NEWEST, OgamNode, Sender, listen
from ogam.nodes.conversions import rgb_of
from ogam.policy.interface import Observation, PolicyInfo, PolicyLost, decide
from ogam.policy.states import READY
from ogam.recording.codec import nanoseconds
from ogam.recording.records import TOPICS, Attention
from ogam.safety.messages import Cause, Chunk, Query, Stop
from ogam.settings import Settings

_WARM_UP_QUERIES = 3


class VlaNode(OgamNode):
    """Answers each query with actions first and attention second."""

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        self._policy = configured_policy(settings)
        info = self._policy.info
        has_wrist = info.wrist if settings.graph == "libero" else bool(settings.wrist_image_topic)
        if info.wrist and not has_wrist:
            raise OgamError(f"policy {info.name!r} needs the wrist camera: set `wrist_image_topic`")
        self._cameras = [topics.IMAGE] + [topics.WRIST_IMAGE] * has_wrist
        self._frames: dict[str, tuple[Any, float]] = {}
        self._query: Query | None = None
        self._latencies: deque[float] = deque(maxlen=50)
        self._send_chunk = Sender(self, Chunk, topics.CHUNK)
        self._send_attention = Sender(self, Attention, TOPICS[Attention])
        self._send_stop = Sender(self, Stop, topics.STOP)
        self._send_info = Sender(self, PolicyInfo, topics.POLICY, LATCHED)
        self._send_info(info)
        listen(self, Query, topics.QUERY, self._on_query)
        for topic in self._cameras:
            self.create_subscription(Image, topic, partial(self._on_image, topic), NEWEST)

    def fault(self) -> Stop | None:
        if self._latencies:
            return None
        return Stop(Cause.POLICY_SILENT, "the policy is waiting for a picture to warm up on")

    def _on_image(self, topic: str, message: Any) -> None:
        self._frames[topic] = message, time.monotonic()
        if not self._latencies and len(self._frames) == len(self._cameras):
            self._warm_up()
        self._answer()

    def _on_query(self, query: Query) -> None:
        self._query = query
        self._answer()

    def _warm_up(self) -> None:
        """A model's first queries are its slowest; they must not count against a deadline."""
        image, *wrist = self._pictures()
        arm = replace(READY, joint_positions=np.array(self.settings.home))
        for _ in range(_WARM_UP_QUERIES):
            began = time.monotonic()
            decide(self._policy, Observation(image, "pick up the object", arm, *wrist))
        self._note_latency(began)

    def _answer(self) -> None:
        query = self._query
        if query is None or not self._has_pictures_for(query):
            return
        self._query, began = None, time.monotonic()
        image, *wrist = self._pictures()
        try:
            decision = ask(self._policy, query, self._send_chunk, image, *wrist)
            stamp = nanoseconds(self._frames[topics.IMAGE][0].header.stamp)
            self._send_attention(attention_record(query, decision, image, stamp))
        except PolicyLost as error:  # the wait for it is no latency: that would stretch later deadlines
            self._send_stop(Stop(Cause.POLICY_SILENT, str(error), query.episode.id))
            self.get_logger().error(str(error))
        except Exception as error:  # a user's model can raise anything, such as out of memory
            detail = f"the policy failed: {type(error).__name__}: {error}"
            self._send_stop(Stop(Cause.BAD_ACTION, detail, query.episode.id))
            self.get_logger().error(traceback.format_exc())
        else:
            self._note_latency(began)
        self.beat()

    def _has_pictures_for(self, query: Query) -> bool:
        if len(self._frames) < len(self._cameras):
            return False
        if self.settings.graph == "libero":
            return all(nanoseconds(frame.header.stamp) == query.stamp for frame, _ in self._frames.values())
        oldest = min(arrived for _, arrived in self._frames.values())
        return time.monotonic() - oldest < self.settings.image_timeout

    def _pictures(self) -> list[np.ndarray]:
        return [rgb_of(self._frames[topic][0]) for topic in self._cameras]

    def _note_latency(self, began: float) -> None:
        self._latencies.append(time.monotonic() - began)
        self.latency = float(np.percentile(self._latencies, 90))
