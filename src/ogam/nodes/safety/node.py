"""The safety controller's topics and services, whatever arm is behind it."""

import time
from typing import Any

from std_msgs.msg import Bool, Header
from std_srvs.srv import Trigger

from ogam.errors import OgamError
from ogam.nodes import topics
from ogam.nodes.base import BEAT_PERIOD, DISCOVERY_TIME, LATCHED, NEWEST, OgamNode, Sender, listen
from ogam.nodes.graph import essential_nodes
from ogam.nodes.polling import Poller
from ogam.recording.codec import from_message, nanoseconds
from ogam.recording.records import TOPICS, Status
from ogam.safety.controller import SafetyController
from ogam.safety.limits import Limiter
from ogam.safety.messages import Cause, Chunk, Episode, Health, Phase, Query, Review, SafetyState, Stop, Terms
from ogam.safety.watchdog import Watchdog
from ogam.srv import Finish, Start

_LOOP_PERIOD = 0.01  # seconds
_STATE_PERIOD = 0.25


class SafetyNode(OgamNode):
    """The only publisher of arm commands. Subclasses implement `drive`."""

    def connect(self, limiter: Limiter) -> None:
        """Call last in a subclass's constructor."""
        self.controller = SafetyController(self.settings, limiter)
        self.watchdog = Watchdog(self.settings, essential_nodes(self.settings))
        self._published: SafetyState | None = None
        self._looped_at = self._pulsed_at = time.monotonic()
        self._stops_heard = 0
        self.resetting = False
        self._send_state = Sender(self, SafetyState, topics.SAFETY_STATE, LATCHED)
        self._send_query = Sender(self, Query, topics.QUERY)
        self._send_pilot_query = Sender(self, Query, topics.PILOT_QUERY)
        self.unreviewed = False
        self._review: Review | None = None
        self._estop = self.create_publisher(Bool, topics.ESTOP, LATCHED)
        self._heartbeat = self.create_publisher(Header, topics.HEARTBEAT, NEWEST)
        listen(self, Stop, topics.STOP, self._on_stop)
        listen(self, Status, TOPICS[Status], self._on_status)
        listen(self, Chunk, topics.CHUNK, self._on_chunk)
        listen(self, Review, topics.REVIEW, self._on_review)
        # The loop reads these itself, so that one still in the queue is never mistaken for silence.
        self._beats = Poller()
        listen(self, Health, topics.HEALTH, self._on_health, poller=self._beats)
        self.create_service(Trigger, topics.HALT, self._halt)
        self.create_service(Finish, topics.FINISH, self._finish_episode)
        self.create_service(Trigger, topics.RESET, self._reset, callback_group=self.concurrent)
        self.create_service(Start, topics.START, self._start, callback_group=self.concurrent)
        self.create_timer(_LOOP_PERIOD, self.advance)
        self.create_timer(_STATE_PERIOD, lambda: self._send_state(self.controller.state))
        self.get_logger().info("starting in hold")  # rclpy's first line takes 30 ms; not during a stop

    def drive(self, now: float) -> None:
        """Send whatever command is due."""
        raise NotImplementedError

    def sense(self, now: float) -> None:
        """Give the controller the arm's newest state and the time, unless a simulator does that."""

    def input_fault(self, now: float) -> Stop | None:
        """What is wrong with the arm's side."""
        return None

    def has_state_from(self, stamp: int) -> bool:
        """Whether the arm's state from `stamp` on has arrived."""
        return True

    async def rearm(self) -> None:
        """Make the arm ready for a reset, or raise OgamError."""

    def fault(self) -> Stop | None:
        """What keeps an episode from starting."""
        now = time.monotonic()
        return self.input_fault(now) or self.watchdog.unready(now)

    def notice(self) -> str:
        stop = self.controller.state.stop
        return f"stopped: {stop.detail}" if stop else ""

    def close(self) -> None:
        if self.controller.phase is Phase.RUNNING:
            self._on_stop(Stop(Cause.NODE_SILENT, "the safety controller was shut down"))

    def ask_policy(self, now: float) -> None:
        if query := self.controller.next_query():
            self.watchdog.asked(now)
            self.unreviewed = self.controller.terms.reviewed
            (self._send_pilot_query if self.controller.terms.piloted else self._send_query)(query)

    def advance(self, stop: Stop | None = None) -> None:
        now = time.monotonic()
        self.sense(now)
        if stop:
            self.controller.stop(stop)
        else:  # a hold waits for nothing
            self._beats.poll()
        stall, self._looped_at = now - self._looped_at, now
        if self.controller.phase is Phase.RUNNING:
            if stall > self.settings.node_timeout:
                self.controller.stop(
                    Stop(Cause.NODE_SILENT, f"the safety controller stalled for {stall:.2f} s")
                )
            self.controller.interrupt(self.input_fault(now) or self.watchdog.fault(now))
            # The monitor's decision on a query comes first, so that no alarm is lost to a race.
            if self._review and (
                self.controller.terms.piloted or self.watchdog.has_judged(self._review.query)
            ):
                self.controller.review(self._review)
        self.drive(now)
        self._publish_state()
        if self.controller.phase is not Phase.ESTOP and now - self._pulsed_at >= BEAT_PERIOD / 5:
            self._pulsed_at = now
            self._heartbeat.publish(Header(stamp=self.get_clock().now().to_msg()))

    def _publish_state(self) -> None:
        state, before = self.controller.state, self._published
        if state == before:
            return
        self._published = state
        self._send_state(state)
        if before is None or (before.phase is Phase.ESTOP) != (state.phase is Phase.ESTOP):
            self._estop.publish(Bool(data=state.phase is Phase.ESTOP))
        if state.stop and (before is None or state.stop != before.stop):
            self.get_logger().warning(f"{state.phase.value} ({state.stop.cause.value}): {state.stop.detail}")

    def _on_stop(self, stop: Stop) -> None:
        self._stops_heard += not stop.episode
        self.advance(stop)

    def _on_health(self, health: Health) -> None:
        self.watchdog.heartbeats.hear(health, time.monotonic())

    def _on_status(self, status: Status) -> None:
        if self.controller.is_running(status.episode):
            self.watchdog.judged(status.query)
            # The status carries the stop too, or it could overtake the stop and release a step.
            self.advance(status.stop)

    def _on_chunk(self, chunk: Chunk) -> None:
        if self.controller.offer(chunk):
            self.watchdog.answered(chunk.query, time.monotonic())
            if self.controller.terms.piloted:  # a primitive has no attention to judge
                self.watchdog.judged(chunk.query)
            self.advance()

    def _on_review(self, review: Review) -> None:
        if self.controller.is_running(review.episode):
            self.unreviewed, self._review = False, review
            self.advance()

    def _halt(self, _: Any, response: Any) -> Any:
        self._on_stop(Stop(Cause.OPERATOR, "halted by the operator"))
        response.success = True
        return response

    def _finish_episode(self, request: Any, response: Any) -> Any:
        outcome = request.outcome.strip().lower()
        if self.controller.phase is not Phase.RUNNING:
            response.message = "no episode is running"
        elif outcome in ("success", "failure"):
            self.controller.finish(Cause(outcome), f"marked a {outcome} by the operator")
            response.success = True
        else:
            # Whoever calls this wants the episode over, so a typo must not leave the arm moving.
            response.message = f"the outcome must be success or failure, not {request.outcome!r}"
            self.controller.stop(Stop(Cause.OPERATOR, response.message))
        self.advance()
        return response

    async def _start(self, request: Any, response: Any) -> Any:
        def obstacle() -> str:
            now = time.monotonic()
            if fault := self.undiscovered() or self.fault() or self.watchdog.unready(now, request.client):
                return fault.detail
            if self.resetting or self.controller.is_stopping:
                return "the arm is not confirmed at rest"
            return "" if self.has_state_from(nanoseconds(request.not_before)) else "no arm state"

        def is_stopped() -> bool:
            return bool(self.controller.state.stop) and not self.controller.can_lift(request.terms.lifts)

        try:
            await self.until(lambda: not obstacle() or is_stopped(), DISCOVERY_TIME)
            if (reason := obstacle()) and not is_stopped():
                raise OgamError(f"not ready: {reason}")
            self.controller.start(
                from_message(Episode, request.episode), request.home, from_message(Terms, request.terms)
            )
            self.watchdog.begin(request.client)
            self.advance()
        except OgamError as error:
            response.refusal = str(error)
        return response

    async def _reset(self, _: Any, response: Any) -> Any:
        if self.resetting:
            response.message = "another reset is under way"
            return response
        stops_before, self.resetting = self._stops_heard, True
        try:
            self.controller.check_reset()
            await self.rearm()
            if self._stops_heard != stops_before:
                raise OgamError("another stop arrived during the reset")
            self.controller.reset()
            response.success = True
        except OgamError as error:
            response.message = str(error)
        finally:
            self.resetting = False
        self.advance()
        return response
