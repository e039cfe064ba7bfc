"""A policy without a model that logs each episode it begins, and can kill its own process."""

import os
import signal
from pathlib import Path

from fakes.policies import Sweep


class Logged(Sweep):
    """Its checkpoint is the log. The first time, `die` kills its process, and `parent` the campaign."""

    def __init__(self, checkpoint):
        super().__init__(Path(checkpoint))
        self.log = Path(checkpoint)

    def infer(self, observation):
        if self.queries == 0:
            is_first = observation.instruction not in self.log.read_text().splitlines()
            with self.log.open("a") as log:
                print(observation.instruction, file=log)
            if is_first and "die" in observation.instruction:
                os.kill(os.getpid(), signal.SIGKILL)
            if is_first and "parent" in observation.instruction:
                os.kill(os.getppid(), signal.SIGKILL)
                signal.pause()  # until the worker notices that it is an orphan
        return super().infer(observation)
