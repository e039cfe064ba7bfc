"""Measures a stop on the user's own arm, by halting it on its way home."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ogam.errors import OgamError
from ogam.nodes.client import Client
from ogam.nodes.robot_inputs import JointReader, load_robot
from ogam.settings import Settings

_RUN_UP = 0.05  # metres that the hand travels before the halt


@dataclass(frozen=True)
class StopMeasurement:
    """From sending the halt to the first joint state at rest. `distance` is the hand's furthest."""

    speed: float
    time: float
    distance: float
    confirmed: bool


def measure_stop(client: Client, settings: Settings, each_turn: Callable[[], None]) -> StopMeasurement:
    _, kinematics = load_robot(client.node, settings)
    samples: list[tuple[float, np.ndarray, float]] = []  # arrival, hand position, fastest joint
    halted: list[int] = []

    def on_arm(_: int, positions: np.ndarray, velocities: np.ndarray) -> None:
        samples.append((time.monotonic(), kinematics.hand(positions).position, np.abs(velocities).max()))
        if not halted and np.linalg.norm(samples[-1][1] - samples[0][1]) > _RUN_UP:
            halted.append(len(samples) - 1)
            client.halt("the stop test")

    JointReader(client.node, settings, kinematics, on_arm)
    if not client.spin_until(lambda: samples, 5.0):
        raise OgamError(f"nothing on {settings.joint_states_topic}")
    if np.linalg.norm(samples[-1][1] - kinematics.hand(np.array(settings.home)).position) < 2 * _RUN_UP:
        raise OgamError("the stop test halts the arm on its way home; first move it 10 cm or more from there")
    result = client.execute(each_turn=each_turn, home=True)
    if not halted or result.outcome != "stopped":
        raise OgamError(f"the arm did not get going ({result.reason}); is this a dry run?")

    times, positions, speeds = (np.array(column) for column in zip(*samples, strict=True))
    halt = halted[0]
    earlier = int(np.searchsorted(times, times[halt] - 0.2))
    moving = np.flatnonzero(speeds >= settings.rest_speed)
    at_rest = min(max(int(moving.max(initial=halt)) + 1, halt), len(times) - 1)
    return StopMeasurement(
        speed=float(
            np.linalg.norm(positions[halt] - positions[earlier]) / max(times[halt] - times[earlier], 1e-3)
        ),
        time=float(times[at_rest] - times[halt]),
        distance=float(np.linalg.norm(positions[halt:] - positions[halt], axis=1).max()),
        confirmed=result.at_rest,
    )
