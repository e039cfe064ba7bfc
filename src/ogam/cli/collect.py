"""`ogam collect`: the calibration loop."""

import math
import secrets
from argparse import Namespace
from collections import Counter
from contextlib import suppress
from pathlib import Path

from ogam.cli.keys import Keys
from ogam.cli.live import OUTCOME_KEYS, connect, describe, run_attended
from ogam.cli.output import Output
from ogam.errors import OgamError
from ogam.nodes import topics
from ogam.nodes.client import Client
from ogam.recording.bag_reader import Recorded
from ogam.recording.bag_writer import FLUSH_PERIOD
from ogam.recording.sources import label_episode, stream_episodes, stream_queries
from ogam.text import task_key

_PER_TASK, _IN_ALL = 10, 25
_RECORDER_START = 2.0  # seconds from the graph being ready to its folder being there


class _Quit(Exception):
    pass


def collect(arguments: Namespace) -> Output:
    tasks, folder = arguments.tasks, arguments.record
    wanted = arguments.successes or max(_PER_TASK, math.ceil(_IN_ALL / len(tasks)))
    have = _successes_in(folder) if folder.is_dir() else Counter[str]()

    def needed() -> dict[str, int]:
        return {task: max(0, wanted - have[task_key(task)]) for task in tasks}

    with Keys() as keys:
        if not keys.is_terminal:
            raise OgamError("this needs a terminal, for the keys")
        with connect() as client, suppress(_Quit):
            if not client.spin_until(folder.is_dir, _RECORDER_START):
                raise OgamError(
                    f"{folder} does not exist; start the graph with mode:=observe record:={folder}"
                )
            session = _Session(client, keys, folder)
            while any(needed().values()):
                print("\nStill needed: " + "; ".join(f"{n} x {task}" for task, n in needed().items() if n))
                task = max(tasks, key=needed().__getitem__)
                have[task_key(task)] += session.episode(task) == "success"
    left = sum(needed().values())
    text = (
        f"{left} successes still needed." if left else f"Done. Next: ogam calibrate {folder} --output PROFILE"
    )
    return Output({"needed": needed()}, text)


class _Session:
    def __init__(self, client: Client, keys: Keys, folder: Path) -> None:
        self._client, self._keys, self._folder = client, keys, folder
        self._checked = False

    def episode(self, task: str) -> str:
        client = self._client
        self._clear_stop()
        if not client.node.count_publishers(topics.SIM_STATE):  # LIBERO homes itself
            self._ask("Enter homes the arm", "\n")
            if (homing := run_attended(client, self._keys, home=True)).outcome != "success":
                print(describe(homing))
                return homing.outcome
        self._ask(
            f"Set the scene. Enter runs {task!r}; then s = success, f = failure, any other key halts", "\n"
        )
        result = run_attended(client, self._keys, task, seed=secrets.randbits(31))
        print(describe(result))
        if result.outcome == "refused":
            raise OgamError(result.reason)
        if result.outcome != "stopped" and not self._checked:
            self._check_recording(result.episode)
        if result.outcome != "unlabelled":
            return result.outcome
        outcome = OUTCOME_KEYS[self._ask("Out of time. s = success, f = failure", "sf")]
        label_episode(self._folder, result.episode, outcome)
        return outcome

    def _clear_stop(self) -> None:
        while self._client.safety and (stop := self._client.safety.stop):
            self._ask(f"Stopped: {stop.detail}. r resets", "r")
            try:
                self._client.reset()
            except OgamError as error:
                print(error)

    def _check_recording(self, episode: str) -> None:
        """Find out after one episode, not after fifty, that they are of no use."""
        self._client.spin_until(lambda: False, 3 * FLUSH_PERIOD)
        modes = [queries[0][1].mode for name, _, queries in stream_queries([self._folder]) if name == episode]
        if not modes:
            raise OgamError(f"the episode is not in {self._folder}; is that where the graph records?")
        if "enforce" in modes:
            raise OgamError("the graph is in enforce mode; restart it with mode:=observe")
        self._checked = True

    def _ask(self, prompt: str, choices: str) -> str:
        self._keys.discard()
        print(f"{prompt}; q quits.")
        while not (key := self._keys.poll()) or key not in choices:
            if key == "q":
                raise _Quit
            self._client.spin_until(lambda: False, 0.02)
        return key


def _successes_in(folder: Path) -> Counter[str]:
    traces = (item.trace for item in stream_episodes([folder]) if isinstance(item, Recorded))
    return Counter(task_key(trace.task) for trace in traces if trace.succeeded and not trace.enforced)
