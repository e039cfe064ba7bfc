"""Draws attention and the monitor's state for RViz."""

from contextlib import suppress
from functools import partial
from typing import TypeVar

from geometry_msgs.msg import Vector3
from sensor_msgs.msg import Image
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from ogam.errors import OgamError
from ogam.nodes import topics
from ogam.nodes.base import LATCHED, NEWEST, OgamNode, listen, message_class
from ogam.nodes.conversions import image_message
from ogam.recording.codec import decode
from ogam.recording.records import TOPICS, Attention, Roles, Status
from ogam.report.overlay import draw_overlay
from ogam.safety.messages import Phase, SafetyState
from ogam.settings import Settings

T = TypeVar("T")
_GREY, _GREEN, _AMBER, _RED = (0.7, 0.7, 0.7), (0.1, 0.8, 0.3), (1.0, 0.7, 0.0), (0.9, 0.1, 0.1)


class OverlayNode(OgamNode):
    """Decodes and draws nothing while nobody subscribes."""

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        self._raw: dict[type, bytes] = {}
        self._safety: SafetyState | None = None
        self._pictures = self.create_publisher(Image, topics.OVERLAY, NEWEST)
        self._markers = self.create_publisher(MarkerArray, topics.MARKERS, NEWEST)
        for kind in (Attention, Roles, Status):
            keep = partial(self._keep, kind)
            self.create_subscription(message_class(kind), TOPICS[kind], keep, NEWEST, raw=True)
        listen(self, SafetyState, topics.SAFETY_STATE, self._on_safety, LATCHED)
        self.create_timer(0.2, self._publish_markers)

    def _on_safety(self, state: SafetyState) -> None:
        self._safety = state

    def _keep(self, kind: type, data: bytes) -> None:
        self._raw[kind] = data
        if kind is not Status and self._pictures.get_subscription_count():
            self._draw()

    def _draw(self) -> None:
        attention, roles = self._latest(Attention), self._latest(Roles)
        if (
            attention
            and roles
            and (attention.query.episode.id, attention.query.index) == (roles.episode, roles.query)
        ):
            with suppress(OgamError):  # a damaged picture
                self._pictures.publish(image_message(draw_overlay(attention, roles), attention.image_stamp))

    def _latest(self, kind: type[T]) -> T | None:
        """A malformed message is the monitor's to report. Here it must not end the graph."""
        with suppress(KeyError, OgamError):
            return decode(kind, self._raw[kind])
        return None

    def _publish_markers(self) -> None:
        if not self._markers.get_subscription_count():
            return
        text, colour = self._headline()
        lamp = self._marker(0, Marker.SPHERE, 1.0, 0.08, colour)
        caption = self._marker(1, Marker.TEXT_VIEW_FACING, 1.12, 0.05, colour)
        caption.text = text
        self._markers.publish(MarkerArray(markers=[lamp, caption]))

    def _headline(self) -> tuple[str, tuple[float, float, float]]:
        safety = self._safety
        if safety and safety.stop:
            return f"{safety.phase.value}: {safety.stop.detail}", _RED
        status = self._latest(Status)
        if status is None or (safety and safety.phase is Phase.HOLD):
            return "hold", _GREY
        if concern := status.alarm or status.warning:
            return f"{status.coverage}: {concern}", _AMBER
        score = f": score {status.score:.1f} of {status.threshold:.1f}" if status.readouts else ""
        return status.coverage + score, _GREEN

    def _marker(
        self, number: int, shape: int, height: float, size: float, colour: tuple[float, float, float]
    ) -> Marker:
        marker = Marker(ns="ogam", id=number, type=shape, scale=Vector3(x=size, y=size, z=size))
        marker.header.frame_id = self.settings.base_frame
        marker.pose.position.z = height
        marker.color = ColorRGBA(r=colour[0], g=colour[1], b=colour[2], a=1.0)
        return marker
