"""Subscriptions that a loop reads when it needs them.

rclpy's executor spends ten times as long on handing a message over as it takes to decode one. An arm
reports at 1 kHz, which would fill a core.
"""

from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.subscription import Subscription


class Poller(CallbackGroup):
    """A callback group that no executor serves. `poll` runs its callbacks, in the order of subscribing."""

    def __init__(self) -> None:
        super().__init__()
        self._subscriptions: list[Any] = []

    def add_entity(self, entity: Any) -> None:
        super().add_entity(entity)
        if isinstance(entity, Subscription):
            self._subscriptions.append(entity)

    def can_execute(self, _: Any) -> bool:
        return False

    def poll(self) -> None:
        for subscription in self._subscriptions:
            # No more than its queue holds, or a flood could keep the caller here.
            for _ in range(subscription.qos_profile.depth):
                with subscription.handle:
                    taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
                if taken is None:
                    break
                subscription.callback(taken[0])
