"""Watching, deactivating and reactivating the commanding controller through ros2_control."""

import math
import time
from typing import Any

from builtin_interfaces.msg import Duration
from controller_manager_msgs.srv import ListControllers, SwitchController

from ogam.errors import OgamError
from ogam.nodes.base import SENSOR, OgamNode
from ogam.nodes.safety.calls import CALL_TIMEOUT, RepeatedCall
from ogam.safety.messages import Cause, Stop

_SILENCE = 2.5 * CALL_TIMEOUT  # enough for one lost reply


class ControllerManager:
    """Fields are set by name, since Humble and Jazzy lay the same services out differently."""

    def __init__(self, node: OgamNode) -> None:
        self._node, self._name = node, node.settings.controller
        self._namespace = node.settings.controller_manager
        self._list = RepeatedCall(node.create_client(ListControllers, f"{self._namespace}/list_controllers"))
        self._switch = RepeatedCall(
            node.create_client(SwitchController, f"{self._namespace}/switch_controller")
        )
        self._listing = ListControllers.Request()
        # STRICT would refuse a repeated stop. The reply proves nothing, so the listing decides.
        self._deactivation = _switch(
            SwitchController.Request.BEST_EFFORT, deactivate_controllers=[self._name]
        )
        self._state = ""
        self._listed_at = -math.inf
        self._was_estop = False

    def poll(self, now: float, estop: bool) -> None:
        if listing := self._list.poll(now, self._listing):
            self._note(listing, now)
        if estop and not self._was_estop:
            self._state = ""  # what was listed before the stop says nothing about now
        self._was_estop = estop
        self._switch.poll(now, self._deactivation if estop and self._state in ("", "active") else None)

    def fault(self, now: float) -> Stop | None:
        if now - self._listed_at > _SILENCE:
            return Stop(Cause.ROBOT_FAULT, f"{self._namespace} does not answer")
        if self._state != "active":
            return Stop(Cause.ROBOT_FAULT, f"the controller {self._name} is {self._state or 'being stopped'}")
        return None

    async def reactivate(self) -> None:
        await self._refresh()
        if self._state == "active":
            return
        await self._check_robot_mode()
        activation = _switch(SwitchController.Request.STRICT, activate_controllers=[self._name])
        await self._node.call(self._switch.client, activation, CALL_TIMEOUT)
        await self._refresh()
        if self._state != "active":
            raise OgamError(f"the controller {self._name} is still {self._state}")

    async def _refresh(self) -> None:
        self._note(await self._node.call(self._list.client, self._listing, CALL_TIMEOUT), time.monotonic())

    def _note(self, listing: Any, now: float) -> None:
        states = {controller.name: controller.state for controller in listing.controller}
        self._state, self._listed_at = states.get(self._name, "not loaded"), now

    async def _check_robot_mode(self) -> None:
        """Activating a controller makes the driver clear a collision reflex, with nobody asked."""
        topic = self._node.settings.robot_state_topic
        if topic is None:
            return
        from franka_msgs.msg import FrankaRobotState

        states: list[Any] = []
        subscription = self._node.create_subscription(FrankaRobotState, topic, states.append, SENSOR)
        try:
            if not await self._node.until(lambda: states, 2 * CALL_TIMEOUT):
                raise OgamError(f"nothing on {topic}, as after a reflex; recover the robot first")
        finally:
            self._node.destroy_subscription(subscription)
        mode = states[-1].robot_mode
        if mode not in (FrankaRobotState.ROBOT_MODE_IDLE, FrankaRobotState.ROBOT_MODE_MOVE):
            names = [name for name in dir(FrankaRobotState) if name.startswith("ROBOT_MODE_")]
            name = next((name for name in names if getattr(FrankaRobotState, name) == mode), mode)
            raise OgamError(f"the robot is in {name}; clear that on the robot first")


def _switch(strictness: int, **controllers: list[str]) -> Any:
    return SwitchController.Request(strictness=strictness, timeout=Duration(sec=1), **controllers)
