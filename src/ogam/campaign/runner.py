"""Running the trials that a campaign's folder does not have yet."""

import hashlib
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from typing import Any

from ogam.campaign import worker
from ogam.campaign.cases import Suite
from ogam.campaign.folder import Folder
from ogam.campaign.pools import Pool, WorkerLost
from ogam.campaign.trial import Finished, Trial, fingerprint
from ogam.errors import OgamError, describe_error
from ogam.progress import progress
from ogam.settings import Settings

MOST_TRIALS = 200_000
_ATTEMPTS = 3  # at a trial whose worker dies
_MOST_FAILURES = 10  # in a row, after which the fault is hardly the trials' own
# These say where things are or run. What they point to is compared by its digest.
_PLACES = {"checkpoint", "profile", "policy_python", "device", "record", "campaign"}


@dataclass(frozen=True)
class Campaign:
    """Every case of `suite` from each of `seeds`. `settings.mode` says whether the monitor may stop."""

    suite: Suite
    settings: Settings
    gate: bool
    seeds: range

    def __post_init__(self) -> None:
        if (count := len(self.suite.cases) * len(self.seeds)) > MOST_TRIALS:
            raise OgamError(f"{count} trials are more than the {MOST_TRIALS} that one campaign takes")

    def trials(self) -> list[Trial]:
        return [Trial(self.suite.kind, case, seed) for seed in self.seeds for case in self.suite.cases]

    def facts(self) -> dict[str, Any]:
        """What must stay the same on resuming. Labels, notes and the order of rows need not."""
        cases = "".join(sorted(set(map(fingerprint, self.suite.cases))))
        suite = hashlib.sha256(f"{self.suite.kind} {cases}".encode()).hexdigest()
        settings = self.settings.model_dump(mode="json", exclude=_PLACES)
        return {"suite digest": suite, "gate": "on" if self.gate else "off"} | settings


def load_workers(campaign: Campaign, pool: Pool) -> dict[str, Any]:
    """Have the workers load the policy, side by side, and return the facts that only they know."""
    tasks = sorted({case.task for case in campaign.suite.cases})
    for _ in range(_ATTEMPTS):
        jobs = [pool.submit(worker.prepare, campaign.settings, tasks) for _ in range(pool.workers)]
        try:
            first, *others = map(pool.result, jobs)
        except WorkerLost:
            continue
        if any(facts != first for facts in others):
            raise OgamError("the workers have different weights or profiles")
        return first
    raise OgamError("workers die while loading the policy; if memory is short, lower --workers")


def run_missing(campaign: Campaign, folder: Folder, pool: Pool) -> tuple[int, list[str]]:
    """How many trials were run, and why each of those that gave no result did not."""
    missing = {key: trial for trial in campaign.trials() if not folder.has(key := trial.key)}
    finished, failures, in_a_row = 0, [], 0
    for trial, answer in progress(_answers(campaign, list(missing.values()), pool), "trials", len(missing)):
        if isinstance(answer, Finished):
            folder.add(trial.key, answer)
            finished, in_a_row = finished + 1, 0
            continue
        failures.append(f"{trial.case.id} with seed {trial.seed}: {answer}")
        if (in_a_row := in_a_row + 1) == _MOST_FAILURES:
            break
    return finished, failures


def _answers(
    campaign: Campaign, trials: Sequence[Trial], pool: Pool
) -> Iterator[tuple[Trial, Finished | str]]:
    """Only a few trials are under way at a time, so that memory does not grow with the suite."""
    waiting, losses = deque(trials), Counter[Trial]()
    running: dict[Future[Any], Trial] = {}
    while waiting or running:
        # The one extra is there for a worker to take while its last result is being written.
        while waiting and len(running) <= pool.workers:
            trial = waiting.popleft()
            running[pool.submit(worker.run_trial, campaign.settings, campaign.gate, trial)] = trial
        for job in wait(running, return_when=FIRST_COMPLETED).done:
            trial = running.pop(job)
            try:
                answer = pool.result(job)
            except WorkerLost:
                losses[trial] += 1
                if losses[trial] < _ATTEMPTS:
                    waiting.append(trial)
                    continue
                answer = f"its worker died {_ATTEMPTS} times"
            except Exception as error:  # a user's policy may raise anything
                answer = describe_error(error)
            yield trial, answer
