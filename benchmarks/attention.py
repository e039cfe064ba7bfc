"""What attention costs: each adapter's query, against plain inference and against the usual method.

The usual method is eager attention and a full backward pass, here without gradients for the weights.
Each model has random weights and its real token layout. Memory is the peak of torch's allocations.
"""

import json
import subprocess
import tempfile
import time
from pathlib import Path

import torch
from rows import ROOT, Row, report

from ogam.policy import checks
from ogam.policy.interface import decide
from ogam.policy.registry import load_policy
from ogam.settings import Settings

LEROBOT_PYTHON = ROOT / "out/envs/lerobot/bin/python"
ROUNDS = 4
SMALL = {"hidden_size": 768, "intermediate_size": 2048, "num_hidden_layers": 12, "num_attention_heads": 12}
FULL = {"hidden_size": 4096, "intermediate_size": 11008, "num_hidden_layers": 32, "num_attention_heads": 32}


def measure():
    rows = token_models(SMALL, "cpu")
    if LEROBOT_PYTHON.exists():
        start = f"import sys; sys.path[:0] = {[str(ROOT / 'src'), str(ROOT / 'benchmarks')]}"
        command = [LEROBOT_PYTHON, "-I", "-c", f"{start}; import attention; attention.print_flow_models()"]
        printed = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
        rows += [Row(*row) for row in json.loads(printed.splitlines()[-1])]
    else:
        print("pi0.5 and SmolVLA are left out until you run `make -C test/policies environments`.")
    if torch.cuda.is_available():
        torch.set_default_dtype(torch.bfloat16)
        with torch.device("cuda"):
            rows += token_models(FULL, "cuda")
    return rows


def token_models(llama, device):
    from fakes import prismatic

    rows = []
    for name in ("openvla", "univla", "openvla-oft"):
        with tempfile.TemporaryDirectory() as folder:
            rows += compare(prismatic.adapter(name, Path(folder), llama), device)
    return rows


def print_flow_models():
    from fakes import lerobot_models as models

    def load(name, folder):
        values = {"policy": name, "checkpoint": str(folder), "tokenizer": models.SMOLVLM, "device": "cpu"}
        return load_policy(Settings(graph="monitor", **values))

    # The vision encoders are kept small: they would add the same time to every method.
    with tempfile.TemporaryDirectory() as folder, models.pi05_of_size(models.Size(384, 8, 8, 192, 2)):
        rows = compare(load("pi05", models.save_pi05(Path(folder, "pi05"))), "cpu")
        smolvla = models.save_smolvla(Path(folder, "smolvla"), models.Size(576, 12, 9, 192, 2))
        rows += compare(load("smolvla", smolvla), "cpu")
    print(json.dumps(rows))


def compare(vla, device):
    observation, sent = checks.sample(), []
    # On one thread, CPU time is the wall time of an idle machine.
    clock = time.process_time if device == "cpu" else time.perf_counter
    torch.set_num_threads(1)
    methods = (
        lambda: vla.predict(observation),
        lambda: decide(vla, observation, lambda _: sent.append(clock())),
        lambda: vla.reference(observation),
    )

    def one_round():
        marks = [clock()]
        for method in methods:
            vla.reset(0)
            method()
            marks.append(clock())
        return [marks[1] - marks[0], marks[2] - marks[1], marks[3] - marks[2], sent[-1] - marks[1]]

    plain, ours, usual, actions = (
        min(times) * 1000 for times in zip(*(one_round() for _ in range(ROUNDS)), strict=True)
    )
    plain_peak, our_peak, usual_peak = (peak_megabytes(method, device) for method in methods)
    name = f"{vla.info.name}, {sum(p.numel() for p in vla.model.parameters()) / 1e6:.0f}M on {device}"

    def row(what, value, baseline, unit):
        return Row(f"{name}: {what}", value, baseline, unit, f"ratio {value / baseline:.2f}")

    whole = "a query with attention, against plain inference", ours
    early = "time until the actions are sent, against plain inference", actions
    return [
        row(*(early if vla.info.name == "openvla-oft" else whole), plain, "ms"),
        row("time added, against the usual method", ours - plain, usual - plain, "ms"),
        row("memory added, against the usual method", our_peak - plain_peak, usual_peak - plain_peak, "MB"),
    ]


def peak_megabytes(method, device):
    if device == "cuda":
        torch.cuda.reset_peak_memory_stats()
        method()
        return torch.cuda.max_memory_allocated() / 1e6
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU], profile_memory=True) as run:
        method()
    events = [event for event in run.profiler.kineto_results.events() if event.name() == "[memory]"]
    changes = [event.nbytes() for event in sorted(events, key=lambda event: event.start_ns())]
    return torch.tensor(changes).cumsum(0).max().item() / 1e6


if __name__ == "__main__":
    report(measure, __doc__)
