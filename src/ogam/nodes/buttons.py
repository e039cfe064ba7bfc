"""Halt, reset and confirm from a process of one's own. It imports little, so that `ogam halt` is quick."""

import os
import time
import uuid
from collections.abc import Callable
from typing import Any, TypeVar

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import Trigger

from ogam.errors import OgamError
from ogam.nodes import topics
from ogam.nodes.environment import default_environment

Self = TypeVar("Self", bound="Buttons")
_FIND_TIMEOUT, _SERVICE_TIMEOUT = 10.0, 15.0  # seconds
_HALT_TRIES, _HALT_TIMEOUT = 4, 0.5


class Buttons:
    """A context manager around a node that spins only while a call waits."""

    def __init__(self, domain: int | None = None) -> None:
        os.environ.update(default_environment())
        self._context = rclpy.Context()
        # Left to read the command line, rcl would take each name:=value for a remapping.
        rclpy.init(
            args=[], context=self._context, domain_id=domain, signal_handler_options=SignalHandlerOptions.NO
        )
        name = f"ogam_client_{uuid.uuid4().hex[:8]}"
        self.node = Node(name, context=self._context, start_parameter_services=False)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._halt, self._reset, self._confirm = (
            self.node.create_client(Trigger, service)
            for service in (topics.HALT, topics.RESET, topics.CONFIRM)
        )

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.shutdown()
        self.node.destroy_node()
        rclpy.shutdown(context=self._context)

    def spin_until(self, condition: Callable[[], object], timeout: float) -> bool:
        deadline = time.monotonic() + timeout
        while not condition():
            if time.monotonic() > deadline:
                return False
            self._executor.spin_once(timeout_sec=0.02)
        return True

    def reaches_safety_controller(self) -> bool:
        return bool(self._halt.service_is_ready())

    def find_graph(self) -> None:
        if not self.spin_until(self.reaches_safety_controller, _FIND_TIMEOUT):
            raise OgamError("no graph is running on this ROS_DOMAIN_ID; start one with `ogam up`")

    def halt_and_wait(self) -> None:
        """Returns once the stop is latched and the hold has been sent."""
        # Just after discovery DDS can lose a request or its answer, and halting twice does no harm.
        calls: list[Any] = []
        for _ in range(_HALT_TRIES):
            calls.append(self._halt.call_async(Trigger.Request()))
            if self.spin_until(lambda: any(call.done() for call in calls), _HALT_TIMEOUT):
                return
        raise OgamError("the safety controller did not confirm the halt; use the robot's stop button")

    def reset(self) -> None:
        response = self.call(self._reset, Trigger.Request())
        if not response.success:
            raise OgamError(f"the reset was refused: {response.message}")

    def confirm(self) -> bool:
        """Whether a motion was waiting for it."""
        return bool(self.call(self._confirm, Trigger.Request()).success)

    def call(self, client: Any, request: Any, timeout: float = _SERVICE_TIMEOUT) -> Any:
        if self.spin_until(client.service_is_ready, timeout):
            future = client.call_async(request)
            if self.spin_until(future.done, timeout):
                return future.result()
        raise OgamError(f"{client.srv_name} does not answer")
