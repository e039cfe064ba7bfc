"""Stops from any cause in healthy episodes, at the shipped deadlines, under injected jitter."""

from collections import Counter

from rows import Row, report

from fakes.cell import Cell
from ogam.settings import Deadlines

EPISODES, BUDGET = 20, 4.0


def _stops(cell, jitter):
    causes = Counter()
    for _ in range(EPISODES):
        cell.restore()
        cell.set(jitter=jitter)
        causes[cell.run().cause] += 1
    del causes["budget"]
    return causes


def measure():
    with Cell(budget=BUDGET, policy="fakes.policies:SlowSweep", **Deadlines().model_dump()) as cell:
        calm, jittery = _stops(cell, 0.0), _stops(cell, 0.08)
    name = f"stops in {EPISODES} episodes with driver stalls of up to 80 ms and a policy taking 0.25 to 0.5 s"
    yield Row(name, jittery.total(), calm.total(), "stops", f"{dict(jittery)}; without stalls: {dict(calm)}")


if __name__ == "__main__":
    report(measure, __doc__)
