"""Retrain the bundled policy: `make policy`.

Each round records demonstrations and then trains on all of them so far. From the second round on,
the policy's own mistakes set up the situations (DAgger). A run resumes from its work folder.
"""

import argparse
from concurrent.futures import as_completed
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.torch
import torch

from ogam.files import write_atomically
from ogam.policy.mini.inputs import sentence_encoder
from ogam.policy.mini.network import EXECUTED, HORIZON, MiniNetwork, Prediction
from ogam.progress import progress
from ogam.resources import BUNDLED_WEIGHTS
from ogam.sim.demonstrations import record_shard
from ogam.sim.suites import suite_scene
from ogam.sim.wordings import trained_wordings
from ogam.sim.workers import worker_pool


class Round(NamedTuple):
    shards: int
    steps: int
    learning_rate: float


ROUNDS = (Round(24, 9_000, 1.5e-3), Round(16, 14_000, 1e-3))
FIRST_TRAINING_SEED = 1_000_000  # every evaluation uses seeds below it
_SHARD_EPISODES = 50
_BATCH = 96


def train(work: Path, output: Path) -> None:
    previous = None
    for index, plan in enumerate(ROUNDS):
        checkpoint = work / f"round{index}.safetensors"
        if not checkpoint.exists():
            _record(work, index, plan.shards, previous)
            fit(sorted(work.glob("round*.npz")), plan, previous, checkpoint)
        previous = checkpoint
    write_atomically(output, checkpoint.read_bytes())


def fit(shards: list[Path], plan: Round, start: Path | None, checkpoint: Path) -> None:
    """Imitate the demonstrations in `shards`."""
    torch.manual_seed(len(shards))
    data = _load(shards)
    encode = sentence_encoder()
    texts = [
        torch.stack([encode(wording) for wording in trained_wordings(task.instruction)])
        for task in suite_scene("libero_goal").tasks
    ]
    network = MiniNetwork()
    if start:
        network.load_state_dict(safetensors.torch.load_file(start))
    optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, plan.learning_rate, plan.steps, pct_start=0.05, cycle_momentum=False
    )
    for _ in progress(range(plan.steps), checkpoint.stem):
        rows = torch.randint(len(data["task"]), (_BATCH,))
        batch = {key: column[rows] for key, column in data.items()}
        picks = zip(batch["task"].tolist(), torch.randint(1 << 20, (_BATCH,)).tolist(), strict=True)
        text = torch.stack([texts[task][pick % len(texts[task])] for task, pick in picks])
        text += 0.01 * torch.randn_like(text)
        shift = tuple(torch.randint(-4, 5, (2,)).tolist())
        with torch.autocast("cpu", torch.bfloat16):
            prediction = network(batch["image"], text, batch["state"], shift)
        losses = _losses(prediction, batch["actions"], batch["places"])
        optimiser.zero_grad()
        torch.stack(list(losses.values())).sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    print(checkpoint.stem, {name: round(loss.item(), 4) for name, loss in losses.items()})
    weights = {name: value.half() for name, value in network.state_dict().items()}
    write_atomically(checkpoint, safetensors.torch.save(weights))


def _losses(prediction: Prediction, actions: torch.Tensor, places: torch.Tensor) -> dict[str, torch.Tensor]:
    taught = actions.isfinite()
    urgency = torch.where(torch.arange(HORIZON) < EXECUTED, 1.0, 0.25)[:, None]
    errors = (prediction.actions - actions.nan_to_num()).abs() * taught
    executed_error = errors[:, :EXECUTED].mean(dim=(1, 2)).detach()
    return {
        "actions": 2 * (errors * urgency).sum() / (taught * urgency).sum(),
        "places": 20 * (prediction.places - places).abs().mean(),
        "doubt": (prediction.expected_error - executed_error).square().mean(),
    }


def _load(shards: list[Path]) -> dict[str, torch.Tensor]:
    archives = [np.load(shard) for shard in shards]
    return {
        key: torch.from_numpy(np.concatenate([archive[key] for archive in archives]))
        for key in archives[0].files
    }


def _record(work: Path, index: int, shards: int, learner: Path | None) -> None:
    with worker_pool() as pool:
        jobs = []
        for shard in range(shards):
            path = work / f"round{index}-{shard:03}.npz"
            first = FIRST_TRAINING_SEED * (index + 1) + shard * _SHARD_EPISODES
            if not path.exists():
                seeds = range(first, first + _SHARD_EPISODES)
                jobs.append(pool.submit(record_shard, path, seeds, learner))
        for job in progress(as_completed(jobs), "demonstrations", len(jobs)):
            job.result()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=Path("out/training"))
    parser.add_argument("--output", type=Path, default=BUNDLED_WEIGHTS)
    arguments = parser.parse_args()
    train(arguments.work, arguments.output)
