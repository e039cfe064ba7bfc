"""Driving a simulator that takes one step per command."""

from dataclasses import dataclass

from ogam.arm import ArmState, Command
from ogam.safety.controller import SafetyController
from ogam.safety.messages import Cause


@dataclass(frozen=True)
class SimState:
    stamp: int
    arm: ArmState
    goal_reached: bool


@dataclass(frozen=True)
class SimCommand:
    """The answer to the state with this stamp."""

    stamp: int
    command: Command


def observe(controller: SafetyController, state: SimState) -> None:
    controller.measure(state.arm, state.stamp)
    if state.goal_reached:
        controller.finish(Cause.SUCCESS, "the goal holds")
    controller.tick(state.stamp)


def next_step(controller: SafetyController) -> Command | None:
    """None while actions are awaited, and once a hold has been confirmed or given up on."""
    command = controller.next_command()
    return controller.hold if controller.is_stopping else command
