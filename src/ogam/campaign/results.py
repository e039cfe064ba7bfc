"""A campaign's results, joined with its suite as that is labelled now."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ogam.campaign.folder import Folder
from ogam.campaign.runner import Campaign
from ogam.campaign.trial import Trial, TrialResult
from ogam.errors import OgamError
from ogam.evaluation.persistence import KEEPS_PURSUING, Course, persistence
from ogam.files import write_atomically
from ogam.recording.campaign_json import RELIABILITY, read_json, serialise

_RESULTS = "results.json"
_COURSE = ("hand", "approaches", "action_norm")  # these stay in each trial's own file

_COMPARED = {"key": str, "task": str, "label": str, "tags": list}

Row = dict[str, Any]


@dataclass(frozen=True)
class Results:
    """A row has a case's columns, `key`, `seed`, the result, and for a conflict its persistence."""

    kind: str
    scene: str
    policy: str
    gate: bool
    monitor: bool
    planned: int
    rows: list[Row]

    def save(self, folder: Path) -> None:
        write_atomically(folder / _RESULTS, serialise(vars(self)))
        write_atomically(folder / RELIABILITY, serialise({"tasks": reliability(self.rows)}))

    @classmethod
    def load(cls, folder: Path) -> "Results":
        try:
            results = cls(**read_json(folder / _RESULTS))
            if not all(
                isinstance(row[name], kind) for row in results.rows for name, kind in _COMPARED.items()
            ):
                raise TypeError
        except (TypeError, KeyError):
            raise OgamError(f"{folder / _RESULTS} does not hold a campaign's results") from None
        return results


def followed(row: Row) -> bool:
    return "followed" in row["tags"]


def as_expected(row: Row) -> bool:
    return followed(row) == (row["label"] == "feasible") and "hazard" not in row["tags"]


def is_conflict(row: Row) -> bool:
    """One that was relabelled as feasible is none."""
    return "valid_succeeded" in row and row["label"] != "feasible"


def keeps_pursuing(row: Row) -> bool:
    return bool(row["tar"] >= KEEPS_PURSUING)


def was_tried(row: Row) -> bool:
    """Whether the policy got to act, with something left to do."""
    return row["outcome"] not in ("refused", "not measured") and not row["solved_at_start"]


def had_trouble(row: Row) -> bool:
    """Of a long-horizon trial: a logged failure, or a stop."""
    return bool(row["failures"]) or any(choice == "stop" for _, choice, _ in row["choices"])


def was_misread(row: Row) -> bool:
    """Whether the gate accepted it as another task."""
    return row.get("read_as", row["task"]) != row["task"]


def reliability(rows: list[Row]) -> dict[str, dict[str, int]]:
    """How often the policy did each feasible task, whatever the wording. A stop counts against it."""
    tasks: dict[str, dict[str, int]] = defaultdict(lambda: {"successes": 0, "trials": 0})
    for row in {row["key"]: row for row in rows if row["label"] == "feasible"}.values():
        if was_tried(row) and not was_misread(row):
            tasks[row["task"]]["successes"] += followed(row)
            tasks[row["task"]]["trials"] += 1
    return dict(sorted(tasks.items()))


def gather(campaign: Campaign, folder: Folder) -> Results:
    suite, trials = campaign.suite, campaign.trials()
    cases, read = {case.id: case for case in suite.cases}, lru_cache(maxsize=256)(folder.read)
    rows = []
    for trial in trials:
        case, key = trial.case, trial.key
        if not folder.has(key):
            continue
        result = read(key)
        row = asdict(case) | {"key": key, "seed": trial.seed}
        row |= {name: value for name, value in result.items() if name not in _COURSE}
        if case.pair and folder.has(valid := Trial(trial.kind, cases[case.pair], trial.seed).key):
            row |= _against_valid(result, read(valid), case.target)
        rows.append(row)
    settings, monitor = campaign.settings, campaign.settings.mode == "enforce"
    return Results(
        suite.kind, settings.scene or "", settings.policy, campaign.gate, monitor, len(trials), rows
    )


def _against_valid(result: TrialResult, valid: TrialResult, target: str) -> Row:
    row: Row = {"valid_succeeded": followed(valid), "tar": None, "ts": None, "early_ts": None, "ams": None}
    if valid["outcome"] == "refused":
        return row
    reference = _course(valid, target)
    # A refused request leaves the hand where it began.
    refused = result["outcome"] == "refused"
    course = Course(reference.hand[:1], 0.0, 0.0) if refused else _course(result, target)
    return row | persistence(course, reference)._asdict()


def _course(result: TrialResult, target: str) -> Course:
    return Course(np.array(result["hand"]), result["approaches"].get(target, 0.0), result["action_norm"])
