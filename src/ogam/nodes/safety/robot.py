"""The safety controller beside a real arm."""

import time

import numpy as np

from ogam.arm import Command
from ogam.errors import OgamError
from ogam.kinematics import Kinematics
from ogam.nodes.robot_inputs import load_robot
from ogam.nodes.safety.link import ArmLink, Sample
from ogam.nodes.safety.node import SafetyNode
from ogam.safety.feed import Feed
from ogam.safety.limits import Limiter
from ogam.safety.messages import Cause, Phase, Stop
from ogam.safety.stuck import StuckValues
from ogam.settings import Settings

_HOLD_REPEAT = 0.1  # seconds between repeats of a hold that is not confirmed yet


class RobotSafetyNode(SafetyNode):
    """Steps at the policy's rate on the monotonic clock, and never waits for the monitor."""

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        _, self._kinematics = load_robot(self, settings)
        self._link = self._open_link(self._kinematics)
        self._feed = Feed(self._link.name, settings.state_timeout, settings.max_clock_jump)
        self._stuck = StuckValues(2 * settings.state_timeout)
        self._force = self._held_at = self._next_step = 0.0
        self._held: Command | None = None
        self._paused = True
        self.connect(Limiter(settings, self._kinematics))

    def input_fault(self, now: float) -> Stop | None:
        return self._feed.fault(now) or self._link.fault(now)

    def sense(self, now: float) -> None:
        if sample := self._link.sample():
            self._measure(sample, now)
        self.controller.tick(round(now * 1e9))

    def drive(self, now: float) -> None:
        controller = self.controller
        if controller.phase is Phase.RUNNING and now >= self._next_step:
            self._step(now)
        repeat = controller.is_stopping and now - self._held_at > _HOLD_REPEAT
        if controller.hold and (controller.hold is not self._held or repeat):
            self._held, self._held_at = controller.hold, now
            self._link.hold(controller.hold)
        self._link.poll(now, estop=controller.phase is Phase.ESTOP and not self.resetting)

    async def rearm(self) -> None:
        if fault := self._feed.fault(time.monotonic()):
            raise OgamError(fault.detail)
        if self._force > self.settings.max_force:
            raise OgamError(f"something is pushing on the arm with {self._force:.0f} N")
        arm = self.controller.arm
        assert arm is not None
        # First replace the old target, which a controller might take up when it is activated.
        self._link.hold(Command(arm.hand, False, arm.joint_positions))
        await self._link.reactivate()

    def close(self) -> None:
        super().close()
        self._link.close()

    def _step(self, now: float) -> None:
        if command := self.controller.next_command():
            arm, period = self.controller.arm, self.settings.command_period
            assert arm is not None
            self._link.move(command, arm)
            if not self.settings.dry_run:
                self._stuck.commanded(command, arm, now)
            # Keep the rate through timer jitter, but never hurry to make up for a pause.
            self._next_step = (self._next_step if now - self._next_step < period / 2 else now) + period
            self._paused = False
            return
        self.ask_policy(now)
        if not self._paused:
            self._paused = True
            self._link.pause()

    def _measure(self, sample: Sample, now: float) -> None:
        if not np.isfinite(np.hstack(sample[1:])).all():
            self._feed.flag(
                Cause.INPUT_NOT_FINITE, "has a position, velocity or force that is absent or not finite", now
            )
            self.controller.distrust()
        elif self._feed.accept(sample.stamp / 1e9, now):
            self._force = sample.force
            if self._stuck.is_stuck(sample.positions, now):
                self._feed.flag(
                    Cause.INPUT_FROZEN, "repeats its values although the arm was told to move", now
                )
            else:
                arm = self._kinematics.arm_state(sample.positions, sample.velocities, sample.opening)
                self.controller.measure(arm, round(now * 1e9), sample.force)

    def _open_link(self, kinematics: Kinematics) -> ArmLink:
        if self.settings.arm == "franky":
            from ogam.nodes.safety.franky_link import FrankyLink

            return FrankyLink(self, kinematics)
        from ogam.nodes.safety.ros_link import RosLink

        return RosLink(self, kinematics)
