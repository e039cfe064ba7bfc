"""Record the bundled policy under the conditions that make it fail: `make profile`.

Run as a module, it regenerates the shipped profile.
"""

import argparse
import hashlib
import shutil
from concurrent.futures import as_completed
from functools import cache
from pathlib import Path

import numpy as np

from ogam.config import load_settings
from ogam.monitor.calibration import calibrate
from ogam.monitor.rule import configured_rule
from ogam.progress import progress
from ogam.recording.bag_writer import BagWriter
from ogam.recording.sources import load_episodes
from ogam.resources import BUNDLED_PROFILE, BUNDLED_WEIGHTS
from ogam.sim.rollout import Request, Rollouts
from ogam.sim.suites import suite_scene
from ogam.sim.wordings import unseen_wordings
from ogam.sim.workers import worker_pool

KINDS = ("plain", "reworded", "moved")
# Seeds of each kind. Change the rule only by `tuning`, whose rewordings the others do not share.
SETS = {"tuning": range(0, 140), "calibration": range(10_000, 10_160), "test": range(20_000, 20_240)}
WORK = Path("out/episode_sets")
_SHARD = 20  # episodes a bag


def request_for(kind: str, seed: int) -> Request:
    tasks = suite_scene("libero_goal").tasks
    task = tasks[seed % len(tasks)].instruction
    wordings = unseen_wordings(task)[int(seed >= SETS["calibration"].start) :: 2]
    wording = str(np.random.default_rng(seed).choice(wordings)) if kind == "reworded" else task
    layout = "moved" if kind == "moved" else "random"
    return Request(wording, task, len(KINDS) * seed + KINDS.index(kind), layout, unchecked=True)


def record_set(
    name: str, checkpoint: Path = BUNDLED_WEIGHTS, seeds: int | None = None, kinds: tuple[str, ...] = KINDS
) -> Path:
    """The folder of a set's bags, one subfolder a kind. Only what is not there yet is recorded."""
    folder = WORK / hashlib.sha256(checkpoint.read_bytes()).hexdigest()[:12] / name
    shards = [
        (folder / kind / str(first), kind, range(first, first + _SHARD), checkpoint)
        for first in SETS[name][:seeds:_SHARD]
        for kind in kinds
    ]
    with worker_pool() as pool:
        jobs = [pool.submit(_record_shard, *shard) for shard in shards if not shard[0].exists()]
        for job in progress(as_completed(jobs), f"recording {name}", len(jobs)):
            job.result()
    return folder


@cache
def _rollouts(checkpoint: Path) -> Rollouts:
    observing = {"mode": "observe", "profile": None, "checkpoint": checkpoint}
    return Rollouts(load_settings("libero", observing))


def _record_shard(path: Path, kind: str, seeds: range, checkpoint: Path) -> None:
    drafts = WORK / "unfinished" / "-".join(path.parts[-4:])
    shutil.rmtree(drafts, ignore_errors=True)
    with BagWriter(drafts) as bag:
        for seed in seeds:
            _rollouts(checkpoint).run(request_for(kind, seed), bag.write)
    path.parent.mkdir(parents=True, exist_ok=True)
    drafts.rename(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=BUNDLED_PROFILE)
    output = parser.parse_args().output
    traces = load_episodes([record_set("calibration")]).labelled().traces
    profile = calibrate(traces, configured_rule("default", traces, load_settings("libero")))
    profile.save(output)
    print(f"{output}: q = {profile.q:.3f} from {len(profile.scores)} successes")
