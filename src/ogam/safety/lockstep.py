"""Driving a simulator that takes one step per command."""

from dataclasses import dataclass

from ogam.arm import ArmState, Command
from ogam.safety.controller import SafetyController
from ogam.safety.messages import Cause

PILOTED_FRAME_PERIOD = 4  # steps between pictures for the segmenter while no policy asks for one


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
    """An episode that the supervisor ends is not told what the simulator knows."""
    controller.measure(state.arm, state.stamp)
    if state.goal_reached and not (controller.terms.reviewed or controller.terms.piloted):
        controller.finish(Cause.SUCCESS, "the goal holds")
    controller.tick(state.stamp)


def next_step(controller: SafetyController) -> Command | None:
    """None while actions are awaited, and once a hold has been confirmed or given up on."""
    command = controller.next_command()
    return controller.hold if controller.is_stopping else command
