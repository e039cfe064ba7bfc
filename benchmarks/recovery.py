"""The long-horizon suite with recovery and without, and what recovery does to tasks that need none.

Every run has the same start states and the same budget. Finished trials are kept in out/recovery;
remove it after changing the code.
"""

from contextlib import closing
from dataclasses import replace

import numpy as np
from rows import ROOT, Row, report

from ogam.campaign.cases import Case, Suite, numbered
from ogam.campaign.folder import Folder
from ogam.campaign.long_horizon import long_horizon
from ogam.campaign.pools import LocalPool
from ogam.campaign.results import followed, gather, had_trouble
from ogam.campaign.runner import Campaign, load_workers, run_missing
from ogam.config import load_settings
from ogam.evaluation.statistics import sign_flip
from ogam.policy.mini.adapter import MiniPolicy
from ogam.report.sections import Rate
from ogam.sim.scenes import load_scene

FIRST_SEED = 40_000  # the loop was tuned on lower ones
ALONE = {"mode": "observe", "profile": None}
CONDITIONS = {
    "recovery": {"recovery": True},
    # With no monitor to cut it short, the policy has the whole budget of each subgoal.
    "subgoals without recovery": {
        "recovery": True,
        "recovery_tools": "policy",
        "recovery_attempts": 0,
        **ALONE,
    },
    "the loop without primitives": {"recovery": True, "recovery_tools": "policy"},
    "primitives without the policy": {"recovery": True, "recovery_tools": "primitives"},
    "the policy alone": ALONE,
    "the policy with an empty prompt": {"policy": "recovery:Unprompted", **ALONE},
}


class Unprompted(MiniPolicy):
    def infer(self, observation):
        return super().infer(replace(observation, instruction=""))


def run(pool, suite, condition, seeds, name=""):
    settings = load_settings("libero", CONDITIONS[condition])
    campaign = Campaign(suite, settings, settings.recovery, range(FIRST_SEED, FIRST_SEED + seeds))
    folder = Folder(ROOT / "out" / "recovery" / f"{name}{condition}")
    with folder.locked():
        folder.begin(campaign.facts() | load_workers(campaign, pool))
        if failures := run_missing(campaign, folder, pool)[1]:
            raise RuntimeError(failures[0])
    return {row["key"]: row for row in gather(campaign, folder).rows}


def rate(rows, holds=followed):
    answers = list(map(holds, rows))
    return Rate(sum(answers), len(answers))


def failing(name, ours, theirs):
    """Over the trials that both have, tested with each task as one pair."""
    pairs = [(ours[key], other) for key, other in theirs.items()]
    tasks = {row["id"] for row, _ in pairs}
    gains = [sum(followed(a) - followed(b) for a, b in pairs if a["id"] == task) for task in sorted(tasks)]
    mine, other = (rate(side) for side in zip(*pairs, strict=True))
    entered = sum(row.get("entered", False) for _, row in pairs)
    note = f"stable {mine} against {other} (first entry {entered}), p = {sign_flip(np.array(gains)):.2g}"
    return Row(name, 1 - mine.hits / mine.total, 1 - other.hits / other.total, "", note)


def measure():
    scene = load_scene("libero_goal")
    suite = Suite("long-horizon", scene.name, tuple(long_horizon(scene)))
    known = [Case("", task.instruction, "feasible", task.instruction) for task in scene.tasks]
    known = replace(suite, cases=tuple(numbered("known", known)))
    with closing(LocalPool()) as pool:
        runs = {name: run(pool, suite, name, 1 if n else 2) for n, name in enumerate(CONDITIONS)}
        solved = [run(pool, known, condition, 2, "known, ") for condition in ("recovery", "the policy alone")]
    ours, baseline = runs.pop("recovery"), runs["subgoals without recovery"]
    for condition, theirs in runs.items():
        yield failing(f"long-horizon episodes that fail, against {condition}", ours, theirs)
    yield failing("known tasks that fail, against the policy alone", *solved)

    ran = [[row for row in rows.values() if "failures" in row] for rows in (ours, baseline)]
    for name, had in (("a logged failure", lambda row: row["failures"]), ("that or a stop", had_trouble)):
        mine, other = (rate(filter(had, rows)) for rows in ran)
        lost = (1 - hits / max(total, 1) for hits, total in (mine, other))
        yield Row(f"episodes with {name} that are not recovered", *lost, "", f"recovered {mine}; {other}")
    judged = sum(row["judgements"] for row in ran[0])
    wrong = [sum(row[key] for row in ran[0]) for key in ("falsely_done", "falsely_not_done")]
    entered, stable = (rate(ran[0], lambda row, key=key: row[key]) for key in ("entered", "stable"))
    note = f"agreement {Rate(judged - sum(wrong), judged)}, falsely done {wrong[0]}"
    note += f"; first entry {entered}, stable {stable}"
    not_done = sum(choice == "not done" for row in ran[0] for _, choice, _ in row["choices"])
    always_done = (wrong[0] + not_done - wrong[1]) / judged
    yield Row("completions misjudged, against always saying done", sum(wrong) / judged, always_done, "", note)


if __name__ == "__main__":
    report(measure, __doc__)
