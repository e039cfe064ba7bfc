"""The unit of work in a campaign."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any, NamedTuple

from ogam.campaign.cases import Case

TrialResult = dict[str, Any]  # what JSON can hold


@dataclass(frozen=True)
class Trial:
    """One case of a suite of this `kind`, from the start state `seed`."""

    kind: str
    case: Case
    seed: int

    @property
    def key(self) -> str:
        """A file name that is the same for trials that run the same, however they are labelled."""
        return f"{fingerprint(self.case)}-{self.seed}"


class Finished(NamedTuple):
    """`bag` has each file's content by its name, since a worker may be on another machine."""

    result: TrialResult
    bag: dict[str, bytes]


def fingerprint(case: Case) -> str:
    what_runs = [case.instruction, case.task, case.position, case.orientation, *filter(None, [case.fixture])]
    return hashlib.sha256(json.dumps(what_runs).encode()).hexdigest()[:16]


def not_run(task: str, outcome: str, why: str) -> TrialResult:
    return {"task": task, "outcome": outcome, "detail": why, "tags": []}
