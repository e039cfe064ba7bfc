"""What every node shares: typed topics, bounded waits, heartbeats and diagnostics."""

import time
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from rclpy.task import Future

import ogam.msg
from ogam.errors import OgamError
from ogam.nodes import topics
from ogam.nodes.graph import node_names
from ogam.nodes.polling import Poller
from ogam.recording.codec import decode, encode, typestore
from ogam.safety.messages import Cause, Health, Stop
from ogam.settings import Settings

T = TypeVar("T")

RELIABLE = QoSProfile(depth=100)
NEWEST = QoSProfile(depth=1)
FRAMES = QoSProfile(depth=10)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
SENSOR = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)  # matches any publisher
BEAT_PERIOD = 0.1  # seconds
_WAIT_PERIOD = 0.02  # seconds between looks at a wait that no message ends, such as one for a thread
DISCOVERY_TIME = 4.0  # seconds that a request waits for a node that has only just started


def message_class(kind: type) -> Any:
    return getattr(ogam.msg, kind.__name__)


def to_message(value: Any) -> Any:
    """A dataclass as an rclpy message, for the fields of services and actions."""
    return deserialize_message(encode(value), message_class(type(value)))


class Sender(Generic[T]):
    """Publishes a dataclass as the message of the same name."""

    def __init__(self, node: Node, kind: type[T], topic: str, qos: QoSProfile = RELIABLE) -> None:
        self.publisher = node.create_publisher(message_class(kind), topic, qos)

    def __call__(self, value: T) -> None:
        self.publisher.publish(encode(value))


def listen(
    node: Node,
    kind: type[T],
    topic: str,
    callback: Callable[[T], None],
    qos: QoSProfile = RELIABLE,
    poller: Poller | None = None,
) -> None:
    """A malformed message counts as none, so the deadline on its sender deals with it."""

    def receive(data: bytes) -> None:
        try:
            value = decode(kind, data)
        except OgamError as error:
            node.get_logger().error(f"{topic}: {error}", throttle_duration_sec=5)
        else:
            callback(value)

    node.create_subscription(message_class(kind), topic, receive, qos, raw=True, callback_group=poller)


class OgamNode(Node):
    """A node of the graph. Its heartbeat starts once it is built, and so says that it is ready."""

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, namespace="ogam", start_parameter_services=False)
        typestore()  # built at the first message, it would stall the loop
        self.settings = settings
        self.finished = False
        self.latency = 0.0
        self.concurrent = ReentrantCallbackGroup()  # for callbacks that await
        self._unseen = set(node_names(settings)) - {"overlay"}
        self._waits: list[tuple[Callable[[], object], float, Future]] = []
        self._wait_timer = self.create_timer(_WAIT_PERIOD, lambda: None)
        self._wait_timer.cancel()
        self._send_health = Sender(self, Health, topics.HEALTH, NEWEST)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", NEWEST)
        self.create_timer(BEAT_PERIOD, self.beat)
        self.create_timer(1.0, self._report)

    def fault(self) -> Stop | None:
        """Why the arm should not move, as far as this node knows."""
        return None

    def notice(self) -> str:
        """A warning for `/diagnostics`."""
        return ""

    def finish(self) -> None:
        self.finished = True

    def close(self) -> None:
        """Called once, on the way out."""

    def beat(self) -> None:
        self._send_health(Health(self.get_name(), self.undiscovered() or self.fault(), self.latency))

    def undiscovered(self) -> Stop | None:
        """What is sent to a node before DDS has found it is lost."""
        if self._unseen:
            found = self.get_node_names_and_namespaces()
            self._unseen -= {name for name, namespace in found if namespace == "/ogam"}
        if self._unseen:
            return Stop(Cause.NODE_SILENT, f"{', '.join(sorted(self._unseen))} not found yet")
        return None

    async def until(self, condition: Callable[[], object], timeout: float) -> bool:
        """Let other callbacks run until `condition` holds; False if it does not in time."""
        if condition():
            return True
        future = Future(executor=self.executor)
        self._waits.append((condition, time.monotonic() + timeout, future))
        self._wait_timer.reset()
        return bool(await future)

    async def call(self, client: Any, request: Any, timeout: float) -> Any:
        """A service call that cannot hang, as rclpy's does when the server dies."""
        if not await self.until(client.service_is_ready, timeout):
            raise OgamError(f"{client.srv_name} is not available")
        future = client.call_async(request)
        if not await self.until(future.done, timeout):
            client.remove_pending_request(future)
            raise OgamError(f"{client.srv_name} did not answer within {timeout:g} s")
        return future.result()

    async def ask(self, client: Any, request: Any, timeout: float) -> Any:
        """`call`, for a service whose response has a `refusal`."""
        response = await self.call(client, request, timeout)
        if response.refusal:
            raise OgamError(response.refusal)
        return response

    def poll_waits(self) -> None:
        """Call after every callback."""
        if not self._waits:
            return
        now = time.monotonic()
        for wait in list(self._waits):
            condition, deadline, future = wait
            if (holds := bool(condition())) or now > deadline:
                self._waits.remove(wait)
                future.set_result(holds)
        if not self._waits:
            self._wait_timer.cancel()

    def _report(self) -> None:
        level, message = DiagnosticStatus.OK, "ok"
        if fault := self.fault():
            level, message = DiagnosticStatus.ERROR, fault.detail
        elif notice := self.notice():
            level, message = DiagnosticStatus.WARN, notice
        name = f"ogam: {self.get_name()}"
        report = DiagnosticArray(status=[DiagnosticStatus(level=level, name=name, message=message)])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)
