"""The gate that every action passes on its way to the arm."""

import uuid
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from ogam.arm import ArmState, Command
from ogam.errors import OgamError
from ogam.safety.limits import Limiter
from ogam.safety.messages import (
    Cause,
    Chunk,
    Ending,
    Episode,
    Phase,
    Query,
    Review,
    SafetyState,
    Stop,
    Terms,
    Unsafe,
)
from ogam.settings import Settings

_REST_TIME = 100_000_000  # nanoseconds below the rest speed
_OUTDATED = 100_000_000
_LONGEST_CHUNK = 100  # actions
_LONGEST_DETAIL = 2000  # characters; any node may send one, and it is repeated while the stop is latched
_PLAIN = Terms()
_OPENING_TIME = 1.0  # seconds for the fingers to let go before homing


class SafetyController:
    """Starts in hold, lets one episode's actions through, and latches the first stop until reset.

    Stamps are nanoseconds on one clock, simulated or monotonic. While the phase is not RUNNING,
    `hold` is the only command that there is.
    """

    def __init__(self, settings: Settings, limiter: Limiter) -> None:
        self.phase = Phase.HOLD
        self.hold: Command | None = None
        self.arm: ArmState | None = None
        self.terms = _PLAIN
        self._settings = settings
        self._limiter = self._policy_limiter = limiter
        self._boot = uuid.uuid4().hex
        self._now = self._measured_at = self._started_at = 0
        self._held_at: int | None = None  # until the hold is confirmed
        self._still_since: int | None = None
        self._episode: Episode | None = None
        self._ending: Ending | None = None
        self._latched: Stop | None = None
        self._homing = self._waiting = self._close_gripper = False
        self._answered = 0
        self._actions: deque[np.ndarray] = deque()
        self._last: Command | None = None

    @property
    def at_rest(self) -> bool:
        """Whether fresh measurements show the arm standing still."""
        fresh = self._now - self._measured_at <= self._settings.state_timeout * 1e9
        since = self._still_since
        return fresh and since is not None and self._measured_at - since >= _REST_TIME

    @property
    def is_stopping(self) -> bool:
        """Whether a hold still awaits its confirmation."""
        return self._held_at is not None

    @property
    def state(self) -> SafetyState:
        return SafetyState(self.phase, self.at_rest, self._latched, self._ending, self._boot)

    def is_running(self, episode: str) -> bool:
        return self._episode is not None and self._episode.id == episode

    def measure(self, arm: ArmState, stamp: int, force: float = 0.0) -> None:
        self._now = max(self._now, stamp)
        values = (arm.hand.position, arm.hand.quaternion, arm.joint_positions, arm.joint_velocities)
        if not (arm.joint_velocities.size and np.isfinite(np.hstack([*values, arm.opening, force])).all()):
            self.distrust()
            self.interrupt(Stop(Cause.INPUT_NOT_FINITE, "the arm's state is not finite"))
            return
        self.arm, self._measured_at = arm, stamp
        if np.abs(arm.joint_velocities).max() >= self._settings.rest_speed:
            self._still_since = None
        elif self._still_since is None:
            self._still_since = stamp
        if self._episode:
            with self._stopping_if_unsafe():
                self._limiter.check_motion(arm, force, self._last.target if self._last else None)
        elif self.hold is None:
            self._freeze()

    def distrust(self) -> None:
        """A measurement was unusable, so the arm cannot count as being at rest."""
        self._still_since = None

    def tick(self, now: int) -> None:
        """End an episode that is out of time, and escalate a hold that is not confirmed."""
        self._now = max(self._now, now)
        if self._episode and self._elapsed >= self._episode.budget:
            self.finish(Cause.BUDGET, f"the budget of {self._episode.budget:g} s ran out")
        if self._held_at is None:
            return
        if self.at_rest:
            self._held_at = None
        elif self._now - self._held_at > self._settings.rest_timeout * 1e9:
            self._held_at, self.phase = None, Phase.ESTOP
            detail = f"the arm was not seen at rest within {self._settings.rest_timeout:g} s"
            if self._latched:
                detail += f" of: {self._latched.detail}"
            self._latched = Stop(Cause.UNCONFIRMED, detail)

    def start(self, episode: Episode, home: bool = False, terms: Terms = _PLAIN) -> None:
        if self._latched and not self.can_lift(terms.lifts):
            raise self._latched.refusal()
        if self._episode:
            raise OgamError("another episode is running")
        if self.arm is None:
            raise OgamError("the arm's state has not arrived")
        if home and not self._limiter.can_home:
            raise OgamError("homing needs a robot; LIBERO starts every episode at home")
        self.phase, self._episode, self._ending, self._homing = Phase.RUNNING, episode, None, home
        self._limiter = self._policy_limiter.for_pilot() if terms.piloted else self._policy_limiter
        self.terms, self._latched = replace(terms, slowdown=max(1, terms.slowdown)), None
        self._started_at, self._answered = self._now, 0
        self.hold = self._held_at = None

    def can_lift(self, episode: str) -> bool:
        """Whether all that holds the arm is the monitor's stop of this episode."""
        stop = self._latched
        is_monitors = stop is not None and stop.cause is Cause.MONITOR and stop.episode == episode != ""
        return is_monitors and self.phase is Phase.STOPPED

    def review(self, review: Review) -> None:
        if review.done and self.is_running(review.episode):
            self.finish(Cause.DONE, "the camera shows the goal" if self.terms.reviewed else "it is done")

    def next_query(self) -> Query | None:
        """A request for actions, once, when they have run out."""
        if not (self._episode and self.arm) or self._homing or self._waiting or self._actions:
            return None
        self._waiting = True
        if not self._answered:
            self._started_at = self._now
        return Query(self._episode, self._answered, self._now, self._elapsed, self.arm)

    def offer(self, chunk: Chunk) -> bool:
        """Queue the answer to the open query. Any other chunk is dropped."""
        if not (self._waiting and self.is_running(chunk.episode) and chunk.query == self._answered):
            return False
        self._waiting, self._answered = False, self._answered + 1
        with self._stopping_if_unsafe():
            self._limiter.check_chunk(chunk.actions)
            if len(chunk.actions) > _LONGEST_CHUNK:
                raise Unsafe(Cause.BAD_ACTION, f"a chunk has over {_LONGEST_CHUNK} actions")
            self._actions.extend(
                np.repeat(chunk.actions, self._settings.substeps * self.terms.slowdown, axis=0)
            )
        return True

    def next_command(self) -> Command | None:
        """The next step of the running episode, if there is one."""
        if not (self._episode and self.arm and (self._actions or self._homing)):
            return None
        with self._stopping_if_unsafe():
            if not self._homing:
                self._last = self._limiter.command(self._actions.popleft(), self.arm, self.terms.slowdown)
            elif self._elapsed < _OPENING_TIME:  # or the hand would drag what it holds
                self._last = self._last or Command(self.arm.hand, False, self.arm.joint_positions)
            elif step := self._limiter.homing_command(self.arm):
                self._last = step
            else:
                self.finish(Cause.SUCCESS, "the arm is home")
        if self._last:
            self._close_gripper = self._last.close_gripper
        return self._last

    def finish(self, cause: Cause, detail: str) -> None:
        """End the running episode, if any, and hold."""
        if self._episode is None:
            return
        self._ending = Ending(self._episode, cause, detail, self._elapsed, self._answered)
        self._freeze()
        if self._last and self._now - self._measured_at > _OUTDATED:
            self.hold = self._last  # at most a step ahead, where an old measurement would pull back
        self.phase, self._episode, self._last, self._waiting = Phase.HOLD, None, None, False
        self._actions.clear()

    def stop(self, stop: Stop) -> None:
        """Hold and latch, unless the stop is about an episode that is over."""
        if stop.episode and not self.is_running(stop.episode):
            return
        stop = stop if stop.cause.latches else Stop(Cause.OPERATOR, stop.detail)
        stop = replace(stop, detail=stop.detail[:_LONGEST_DETAIL])
        if self._latched:
            if self.can_lift(self._latched.episode):  # so that recovery no longer can
                self._latched = stop
            return
        self._latched = stop
        if self._episode:
            self.finish(self._latched.cause, stop.detail)
        else:
            self._freeze()
        self.phase = Phase.ESTOP if self._settings.stop_mode == "estop" else Phase.STOPPED

    def interrupt(self, fault: Stop | None) -> None:
        """Stop for a fault that matters only while the arm is being driven."""
        if fault and self._episode:
            self.stop(fault)

    def check_reset(self) -> None:
        if self._episode:
            raise OgamError("an episode is running")
        if not self.at_rest:
            raise OgamError("the arm is not confirmed at rest")

    def reset(self) -> None:
        """Clear the latch, and hold wherever the arm is now, since it may have been guided."""
        self.check_reset()
        self.phase, self._latched = Phase.HOLD, None
        self._freeze(confirm=False)

    @property
    def _elapsed(self) -> float:
        """At the usual speed, so that a slowed episode is still like its references."""
        return (self._now - self._started_at) / 1e9 / self.terms.slowdown

    def _freeze(self, confirm: bool = True) -> None:
        # Measured once: an impedance-controlled arm drifts if the target follows it.
        if self.arm:
            self.hold = Command(self.arm.hand, self._close_gripper, self.arm.joint_positions)
        if confirm:
            self._held_at, self._still_since = self._now, None

    @contextmanager
    def _stopping_if_unsafe(self) -> Iterator[None]:
        try:
            yield
        except Unsafe as unsafe:
            self.stop(unsafe.stop)
