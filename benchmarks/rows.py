"""What the benchmarks share. In every row, lower is better."""

import argparse
import contextlib
import json
import sys
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "test"))  # for the fake robot and the made-up episodes


class Row(NamedTuple):
    name: str
    ours: float
    baseline: float
    unit: str
    note: str = ""


def report(measure, description, parser=None):
    """The arguments of a script's own `parser` go to `measure`."""
    parser = argparse.ArgumentParser(description=description, parents=[parser] if parser else [])
    parser.add_argument("--json", action="store_true")
    options = vars(parser.parse_args())
    as_json = options.pop("json")
    with contextlib.redirect_stdout(sys.stderr):
        rows = [
            row._replace(ours=float(row.ours), baseline=float(row.baseline)) for row in measure(**options)
        ]
    if as_json:
        print(json.dumps({"rows": [row._asdict() for row in rows]}))
        return
    for row in rows:
        print(f"{row.name}\n    {row.ours:.4g} against {row.baseline:.4g} {row.unit}  {row.note}")


def fastest(*functions, calls=1, rounds=7):
    """Each function's seconds per call in its best round. Rounds alternate, to share any noise."""
    best = [float("inf")] * len(functions)
    for _ in range(rounds):
        for index, function in enumerate(functions):
            began = time.perf_counter()
            for _ in range(calls):
                function()
            best[index] = min(best[index], (time.perf_counter() - began) / calls)
    return best
