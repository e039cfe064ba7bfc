"""One task for the fake robot, with a profile for it, at the deadlines that OGAM ships with."""

from fakes.cell import Cell
from ogam.monitor.calibration import calibrate
from ogam.monitor.rule import configured_rule
from ogam.recording.sources import load_episodes
from ogam.settings import Deadlines, Limits

SHIPPED = Deadlines().model_dump() | {"rest_timeout": Limits().rest_timeout, "budget": 8.0}
_DURATION, _SUCCESSES = 2.5, 24


def sweep(cell, instruction="sweep", seed=0, once_moving=None):
    """An operator calls it a success after a few seconds, whatever the arm did."""
    statuses, ended = [], []

    def each_turn():
        time = statuses[-1].time if statuses else 0.0
        if once_moving and time > 0.6 and not ended:
            ended.append(once_moving())
        if time > _DURATION and len(ended) < 1 + bool(once_moving):
            ended.append(cell.client.finish("success"))

    return cell.client.execute(instruction, statuses.append, each_turn, task="sweep", seed=seed)


def recorded_profile(folder, make_cell=Cell):
    with make_cell(record=folder / "calibration") as cell:
        for seed in range(_SUCCESSES):
            cell.client.execute(home=True)
            sweep(cell, seed=seed)
        cell.pass_time(1)
    traces = load_episodes([folder / "calibration"]).labelled().traces
    calibrate(traces, configured_rule("default", traces, cell.settings)).save(folder / "sweep.profile")
    return folder / "sweep.profile"
