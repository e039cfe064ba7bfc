"""Writes episodes to a bag. No node waits for it."""

from functools import partial

from rclpy.qos import QoSProfile

from ogam.errors import OgamError
from ogam.nodes.base import OgamNode, message_class
from ogam.recording.bag_writer import FLUSH_PERIOD, BagWriter
from ogam.recording.records import TOPICS
from ogam.safety.messages import Cause, Stop
from ogam.settings import Settings


class Recorder(OgamNode):
    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        assert settings.record is not None
        self._bag = BagWriter(settings.record)
        self._failure: Stop | None = None
        for kind, topic in TOPICS.items():
            receive = partial(self._bag.write_raw, kind)
            self.create_subscription(message_class(kind), topic, receive, QoSProfile(depth=1000), raw=True)
        self.create_timer(FLUSH_PERIOD, self._flush)
        self.get_logger().info(f"recording to {self._bag.path}")

    def fault(self) -> Stop | None:
        return self._failure

    def close(self) -> None:
        self._bag.close()

    def _flush(self) -> None:
        try:
            self._bag.flush()
            self._failure = None
        except OgamError as error:
            self._failure = Stop(Cause.NODE_SILENT, f"the recorder {error}")
            self.get_logger().error(str(error), throttle_duration_sec=10)
