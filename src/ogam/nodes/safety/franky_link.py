"""An arm driven through libfranka directly, with franky."""

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import franky
import numpy as np
from sensor_msgs.msg import JointState

from ogam.arm import FULL_OPENING, ArmState, Command
from ogam.errors import OgamError
from ogam.kinematics import Kinematics
from ogam.nodes.base import SENSOR, OgamNode
from ogam.nodes.conversions import header
from ogam.nodes.safety.link import FINGER_SPEED, GRIPPER_TIMEOUT, Sample
from ogam.safety.messages import Cause, Stop

_DYNAMICS = (0.5, 0.3, 0.1)  # of the robot's velocity, acceleration and jerk limits
_DRIVABLE = (franky.RobotMode.Idle, franky.RobotMode.Move)


class _Worker(threading.Thread):
    """Runs libfranka's blocking calls. A new job replaces one that has not started."""

    def __init__(self, between_jobs: Callable[[], None], period: float) -> None:
        super().__init__(daemon=True)
        self.error = ""
        self.closing = False
        self._between_jobs, self._period = between_jobs, period
        self._jobs: deque[Callable[[], object]] = deque(maxlen=1)
        self._wake = threading.Event()
        self.start()

    def submit(self, job: Callable[[], object]) -> None:
        self._jobs.append(job)
        self._wake.set()

    def run(self) -> None:
        while self._jobs or not self.closing:
            self._wake.wait(self._period)
            self._wake.clear()
            try:
                if self._jobs:
                    self._jobs.pop()()
                self._between_jobs()
            except (franky.Exception, RuntimeError) as error:
                self.error = " ".join(str(error).split())


class FrankyLink:
    """If this process dies, the robot loses its 1 kHz commands and aborts the motion by itself."""

    def __init__(self, node: OgamNode, kinematics: Kinematics) -> None:
        settings = self._settings = node.settings
        if not settings.robot_host:
            raise OgamError("arm `franky` needs `robot_host`")
        self.name = f"the robot at {settings.robot_host}"
        realtime = franky.RealtimeConfig.Enforce if settings.realtime else franky.RealtimeConfig.Ignore
        try:
            dynamics = franky.RelativeDynamicsFactor(*_DYNAMICS)
            self._robot = franky.Robot(settings.robot_host, dynamics, realtime_config=realtime)
            self._gripper = franky.Gripper(settings.robot_host)
        except franky.Exception as error:
            raise OgamError(f"cannot connect to {self.name}: {error}") from error
        self._robot_time = -1
        self._names = [*kinematics.joint_names, "finger_joint1"]
        self._joint_states = node.create_publisher(JointState, settings.joint_states_topic, SENSOR)
        self._states: deque[Any] = deque(maxlen=1)
        self._mode = franky.RobotMode.Other
        self._opening, self._opening_seen_at = 0.0, -np.inf
        self._closed: bool | None = None
        self._held: Command | None = None
        self._stopped = False
        self._arm_thread = _Worker(self._read_arm, 0.005)
        self._finger_thread = _Worker(lambda: None, 1.0)  # a blocked move can take minutes
        self._width_thread = _Worker(self._read_width, 0.05)

    def move(self, command: Command, arm: ArmState) -> None:
        self._submit(self._arm_thread, lambda: self._go_to(command.joints))
        if command.close_gripper != self._closed:
            self._closed = command.close_gripper
            self._submit(self._finger_thread, self._grasp if self._closed else self._open)

    def pause(self) -> None:
        """Each motion ends at rest."""

    def hold(self, command: Command) -> None:
        if command is self._held:  # nothing is lost on this link, and each repeat would plan anew
            return
        self._held = command
        self._submit(self._arm_thread, lambda: self._return_to(command.joints))

    def poll(self, now: float, estop: bool) -> None:
        if estop and not self._stopped:
            self._submit(self._arm_thread, self._stop)
            self._stopped = True

    def sample(self) -> Sample | None:
        if not self._states:
            return None
        stamp, state = self._states.pop()
        self._mode = state.robot_mode
        force = float(np.linalg.norm(state.O_F_ext_hat_K[:3]))
        positions, velocities = np.array(state.q), np.array(state.dq)
        self._joint_states.publish(
            JointState(
                header=header(stamp),
                name=self._names,
                position=[*positions, self._opening / 2],
                velocity=[*velocities, 0.0],
            )
        )
        return Sample(stamp, positions, velocities, self._opening, force)

    def fault(self, now: float) -> Stop | None:
        if error := self._arm_thread.error or self._finger_thread.error:
            return Stop(Cause.ROBOT_FAULT, error)
        if now - self._opening_seen_at > GRIPPER_TIMEOUT:
            return Stop(Cause.INPUT_STALE, "the gripper does not report its width")
        if self._mode not in _DRIVABLE:
            return Stop(Cause.ROBOT_FAULT, f"the robot is in mode {self._mode.name}")
        return None

    async def reactivate(self) -> None:
        if self._mode not in _DRIVABLE:
            raise OgamError(f"the robot is in mode {self._mode.name}; clear that in Desk first")
        self._stopped, self._arm_thread.error, self._finger_thread.error = False, "", ""

    def close(self) -> None:
        self._stopped = False
        self._submit(self._arm_thread, self._stop)
        for thread in (self._arm_thread, self._finger_thread, self._width_thread):
            thread.closing = True
        self._arm_thread.join(2)
        self._width_thread.join(1)

    def _submit(self, thread: _Worker, job: Callable[[], object]) -> None:
        if not (self._settings.dry_run or self._stopped):
            thread.submit(job)

    def _go_to(self, joints: np.ndarray) -> None:
        self._robot.move(franky.JointMotion(joints), asynchronous=True)

    def _return_to(self, joints: np.ndarray) -> None:
        if self._robot.is_in_control:  # otherwise the arm stands already, and this would start it
            self._go_to(joints)

    def _stop(self) -> None:
        self._robot.stop()
        with suppress(franky.ControlException):  # how a stopped motion reports its end
            self._robot.join_motion()

    def _grasp(self) -> None:
        self._gripper.grasp(0.0, FINGER_SPEED, self._settings.grasp_force, FULL_OPENING, FULL_OPENING)

    def _open(self) -> None:
        self._gripper.open(FINGER_SPEED)

    def _read_arm(self) -> None:
        state = self._robot.state
        if state.time.to_msec() != self._robot_time:  # during a motion franky repeats its last state
            self._robot_time = state.time.to_msec()
            self._states.append((time.time_ns(), state))

    def _read_width(self) -> None:
        self._opening, self._opening_seen_at = self._gripper.width, time.monotonic()
