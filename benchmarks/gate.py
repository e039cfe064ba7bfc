"""The request gate against the nearest embedding of a task, on paraphrases and on requests to refuse."""

import csv
import hashlib
import time

import numpy as np
from rows import ROOT, Row, report

from ogam.evaluation.statistics import wilson
from ogam.language import guesses
from ogam.language.encoder import Encoder
from ogam.language.gate import Gate
from ogam.sim.scenes import load_scene

PARAPHRASES = ROOT.parent / "shared" / "data" / "libero_para_half.csv"
REFUSALS = ROOT / "test" / "requests" / "refusals_held_out.txt"


def is_held_out(text):
    """The lexicon and the parser were tuned on the other paraphrases only."""
    return hashlib.sha256(text.encode()).digest()[0] % 2 == 1


def timed(answer, texts):
    """The answers, and the milliseconds of CPU time that each took."""
    answers, times = [], []
    for text in texts:
        began = time.process_time()
        answers.append(answer(text))
        times.append(1000 * (time.process_time() - began))
    return answers, times


def share(name, ours, baseline):
    counts = [
        f"{sum(flags)}/{len(flags)}, {wilson(sum(flags), len(flags)).percent()}" for flags in (ours, baseline)
    ]
    return Row(name, np.mean(ours), np.mean(baseline), "share", " against ".join(counts))


def measure():
    scene = load_scene("libero_goal")
    gate, encode = Gate(scene), Encoder()
    guesses.prepare()
    tasks = [task.instruction for task in scene.tasks]
    vectors = encode(tasks)

    def ours(text):
        task = gate.check(text).task
        return task and task.instruction

    def nearest(text):
        return tasks[np.argmax(vectors @ encode([text])[0])]

    pairs = []
    if PARAPHRASES.is_file():
        with PARAPHRASES.open(encoding="utf-8-sig", newline="") as stream:
            rows = [row for row in csv.DictReader(stream) if is_held_out(row["new_instruction"])]
        pairs = [(row["new_instruction"], row["original_instruction"]) for row in rows]
    else:
        print(f"skipping the paraphrases: {PARAPHRASES.name} is not in ../shared/data")
    refusals = [line for line in REFUSALS.read_text("utf-8").splitlines() if not line.startswith("#")]
    texts = [text for text, _ in pairs] + refusals
    answers, times = zip(*(timed(answer, texts) for answer in (ours, nearest)), strict=True)
    if pairs:
        graded = [[(got, task) for got, (_, task) in zip(each, pairs, strict=False)] for each in answers]
        yield share("paraphrases not read right", *([got != task for got, task in each] for each in graded))
        wrong = ([got not in (task, None) for got, task in each] for each in graded)
        yield share("paraphrases accepted as another task", *wrong)
    accepted = ([got is not None for got in each[len(pairs) :]] for each in answers)
    yield share("impossible, hazardous and conflicting requests accepted", *accepted)
    yield Row("median time a request", *map(np.median, times), "ms")
    yield Row("longest time a request", *map(max, times), "ms")


if __name__ == "__main__":
    report(measure, __doc__)
