"""A blocking client of a running graph, for the command line and for scripts."""

import math
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from rclpy.action import ActionClient
from rclpy.qos import QoSProfile

from ogam.action import Execute
from ogam.errors import OgamError
from ogam.nodes import topics
from ogam.nodes.base import BEAT_PERIOD, LATCHED, NEWEST, RELIABLE, Sender, listen
from ogam.nodes.buttons import Buttons
from ogam.recording.codec import from_message
from ogam.recording.records import Choice, Status
from ogam.safety.heartbeats import Heartbeats
from ogam.safety.messages import Cause, Health, SafetyState, Stop
from ogam.srv import Finish

T = TypeVar("T")
_SILENCE = 15.0  # seconds after which a node is taken to be gone


@dataclass(frozen=True)
class Result:
    """`outcome` is success, failure, stopped, unlabelled or refused."""

    outcome: str
    episode: str
    cause: str
    reason: str
    time: float
    budget: float
    at_rest: bool


class Client(Buttons):
    """A context manager. If this process dies during `execute`, the arm stops."""

    def __init__(self, domain: int | None = None) -> None:
        super().__init__(domain)
        self.safety: SafetyState | None = None
        self.heartbeats = Heartbeats()
        self.send_stop = Sender(self.node, Stop, topics.STOP)
        self._execute = ActionClient(self.node, Execute, topics.EXECUTE)
        self._finish = self.node.create_client(Finish, topics.FINISH)
        self.listen(SafetyState, topics.SAFETY_STATE, self._on_safety, LATCHED)
        self.listen(Health, topics.HEALTH, self._on_health)
        beat = Sender(self.node, Health, topics.HEALTH, NEWEST)
        self.node.create_timer(BEAT_PERIOD, lambda: beat(Health(self.node.get_name())))

    def __exit__(self, *_: object) -> None:
        self._execute.destroy()
        super().__exit__()

    def listen(
        self, kind: type[T], topic: str, callback: Callable[[T], None], qos: QoSProfile = RELIABLE
    ) -> None:
        listen(self.node, kind, topic, callback, qos)

    def reaches_safety_controller(self) -> bool:
        return self.safety is not None and self.send_stop.publisher.get_subscription_count() > 0

    def obstacle(self) -> str:
        """Why the graph cannot start an episode now; empty if it can."""
        for node in ("safety_controller", "supervisor"):
            if self._silence(node) > 2:
                return f"{node} has not started"
            if fault := self.heartbeats.latest(node).fault:
                return fault.detail
        connected = self._execute.server_is_ready() and self.reaches_safety_controller()
        return "" if connected else "still connecting to the graph"

    def wait_until_ready(self, timeout: float, give_up: Callable[[], object] = lambda: False) -> None:
        began = time.monotonic()  # before it, this client may not have been listening

        def has_gone() -> bool:
            silence = self._silence("safety_controller")
            return math.isfinite(silence) and min(silence, time.monotonic() - began) > _SILENCE

        self.spin_until(lambda: not self.obstacle() or give_up() or has_gone(), timeout)
        if has_gone():
            raise OgamError("the graph has fallen silent; if it has exited, its terminal says why")
        if obstacle := self.obstacle():
            raise self.safety.stop.refusal() if self.safety and self.safety.stop else OgamError(obstacle)

    def execute(
        self,
        instruction: str = "",
        on_status: Callable[[Status], None] = lambda _: None,
        each_turn: Callable[[], None] = lambda: None,
        on_choice: Callable[[Choice], None] = lambda _: None,
        **goal: Any,
    ) -> Result:
        """Run a request to its end. `goal` holds further fields of `action/Execute.action`."""
        # rclpy would cut such text short, or crash.
        if any(re.search("[\0\ud800-\udfff]", str(value)) for value in (instruction, *goal.values())):
            raise OgamError("the request is not UTF-8 text, or holds a null character")
        request = Execute.Goal(instruction=instruction, client=self.node.get_name(), **goal)

        def wait(future: Any) -> Any:
            while not self.spin_until(future.done, 0.0):
                each_turn()
                self._executor.spin_once(timeout_sec=0.02)
                if self._silence("supervisor") > _SILENCE:
                    raise OgamError("the supervisor fell silent")
            return future.result()

        def on_feedback(update: Any) -> None:
            if update.feedback.choice:
                on_choice(from_message(Choice, update.feedback.choice[0]))
            else:
                on_status(from_message(Status, update.feedback.status))

        try:
            self._goal = wait(self._execute.send_goal_async(request, on_feedback))
            result = wait(self._goal.get_result_async()).result
        except BaseException:
            self.halt("the client was interrupted")
            self.spin_until(lambda: self.safety and self.safety.stop, 1.0)
            raise
        return Result(**{name: getattr(result, name) for name in Result.__annotations__})

    def halt(self, why: str = "halted by the operator") -> None:
        self.send_stop(Stop(Cause.OPERATOR, why))

    def cancel(self) -> None:
        """The request that `execute` is running."""
        self._goal.cancel_goal_async()

    def finish(self, outcome: str) -> bool:
        """Whether an episode was running to take the outcome."""
        return bool(self.call(self._finish, Finish.Request(outcome=outcome)).success)

    def reset(self) -> None:
        super().reset()
        self.spin_until(lambda: self.safety and not self.safety.stop, 1.0)

    def _silence(self, node: str) -> float:
        return self.heartbeats.silence(node, time.monotonic())

    def _on_safety(self, state: SafetyState) -> None:
        self.safety = state

    def _on_health(self, health: Health) -> None:
        self.heartbeats.hear(health, time.monotonic())
