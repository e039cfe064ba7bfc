"""Each of OGAM's own readers on mangled files. All that may come of one is a result or an OgamError.

`OGAM_FUZZ_ROUNDS=20000` makes it a long run.
"""

import json
import os
import random
import re
from contextlib import suppress
from itertools import chain

import numpy as np
import pytest

from ogam.campaign.cases import Suite, read_suite
from ogam.campaign.conflict import conflict
from ogam.campaign.pairwise import pairwise
from ogam.campaign.paraphrase import paraphrase
from ogam.campaign.starts import Starts
from ogam.config import load_settings
from ogam.episode.reliability import Reliability
from ogam.errors import OgamError
from ogam.language.gate import Gate
from ogam.language.lexicon import senses
from ogam.language.things import ADJECTIVES
from ogam.monitor.calibration import calibrate
from ogam.monitor.profile import Profile
from ogam.monitor.streaming import replay
from ogam.policy.checks import sample
from ogam.policy.remote import messages, wire
from ogam.recording.bag_writer import BagWriter
from ogam.recording.codec import encode
from ogam.recording.labels import FILE_NAME, read_labels
from ogam.recording.sources import load_episodes, stream_queries
from ogam.report.overlay import draw_overlay
from ogam.resources import CONFIGS
from ogam.sim.scenes import load_scene
from synthetic import SETUP, make_trace, records, rule_for, successes, table_rows, write_table

ROUNDS = int(os.environ.get("OGAM_FUZZ_ROUNDS", 150))
ODD = [
    *"[]{}():,;'\"\\-#&*!|>?~%@\0\t\r\n",
    *(
        "",
        "nan",
        "inf",
        "-1",
        "1e999",
        "1e-320",
        "null",
        "true",
        "~nobody",
        "table",
        "the",
        "and",
        "[]",
        "{}",
        "()",
    ),
    *("9" * 5000, "x" * 5000, "\x1b[2J", "\u202e", "\N{SUPERSCRIPT TWO}", "ß", "💥", "../..", "{0}", "%s"),
]
BDDL = """(define (problem kitchen) (:domain robosuite)
  (:regions (spot (:target main_table) (:ranges ((0.1 0.1 0.2 0.2))) (:yaw_rotation ((0 0))))
            (top_region (:target wooden_cabinet_1)) (cook_region (:target flat_stove_1)))
  (:fixtures main_table - table wooden_cabinet_1 - wooden_cabinet flat_stove_1 - flat_stove)
  (:objects plate_1 plate_2 - plate) (:obj_of_interest plate_1)
  (:init (On plate_1 main_table_spot) (On plate_2 plate_1) (Open wooden_cabinet_1_top_region))
  (:goal (And (In plate_2 wooden_cabinet_1_top_region)
              (On plate_1 flat_stove_1_cook_region) (Turnon flat_stove_1))))"""


def mangled(text, rng, spare=()):
    """With a few words or marks dropped, repeated or replaced."""
    parts = re.findall(r"[\w.]+|\s+|.", text)
    for _ in range(rng.randint(1, 3)):
        at, filler = (
            rng.randrange(len(parts) + 1),
            rng.choice(rng.choice([ODD, parts or ODD, spare or parts or ODD])),
        )
        parts[at : at + rng.choice([0, 1, 1, 1, 2, 8])] = [filler] * rng.choice([1, 1, 1, 2])
    return "".join(parts)


def flipped(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        data[rng.randrange(min(len(data), rng.choice([200, 1000, len(data)])))] = rng.choice(
            [0, 255, rng.randrange(256)]
        )
    return bytes(data[: rng.choice([None, None, None, rng.randrange(len(data))])])


def use_scene(path):
    scene = load_scene(str(path))
    for task in scene.tasks:
        Gate(scene).check(f"please {task.instruction}")
    paraphrase(scene), pairwise(scene, Starts(scene).stages()), conflict(Starts(scene), 0)


def use_table(path):
    for trace in load_episodes([path]).labelled().traces:
        rule_for([trace]).course(trace)


def table(folder):
    rng = np.random.default_rng(0)
    return write_table(folder / "t", table_rows([make_trace(rng, duration=1) for _ in range(2)])).read_text()


def suite(_):
    return (
        Suite("conflict", "example", tuple(conflict(Starts(load_scene("example")), 0))).sample(3, 0).as_csv()
    )


def without_comments(path):
    return lambda _: re.sub(r" *#.*", "", path.read_text())


LABELS = {"format_version": 1, "labels": {"a": {"outcome": "success", "at": 1.5}}}
RELIABILITY = {"format_version": 1, "tasks": {"open the drawer": {"successes": 1, "trials": 4}}}
FILES = {
    "cell.yaml": (
        without_comments(CONFIGS / "libero.yaml"),
        lambda path: load_settings("monitor", {"config": path}),
    ),
    "scene.yaml": (without_comments(CONFIGS / "scenes" / "example.yaml"), use_scene),
    "task.bddl": (lambda _: BDDL, use_scene),
    "episodes.csv": (table, use_table),
    "suite.csv": (suite, read_suite),
    FILE_NAME: (lambda _: json.dumps(LABELS), lambda path: read_labels(path.parent)),
    "reliability.json": (lambda _: json.dumps(RELIABILITY), lambda path: Reliability(path.parent)),
}


@pytest.mark.parametrize("name", FILES)
def test_a_mangled_file_is_read_or_refused(name, tmp_path):
    (make, use), path, rng, refused = FILES[name], tmp_path / name, random.Random(0), 0
    path.write_text(clean := make(tmp_path))
    use(path)
    for _ in range(ROUNDS):
        path.write_text(mangled(clean, rng))
        try:
            use(path)
        except OgamError:
            refused += 1
    assert 0 < refused < ROUNDS


def test_things_that_rest_on_each_other_are_refused(tmp_path):
    (tmp_path / "task.bddl").write_text(BDDL.replace("On plate_1 main_table_spot", "On plate_1 plate_2"))
    with pytest.raises(OgamError, match="round in a circle"):
        load_scene(str(tmp_path / "task.bddl"))


def test_a_mangled_query_to_the_policy_server_is_read_or_refused():
    observation, rng, refused = sample(shape=(16, 16)), random.Random(0), 0
    whole = wire.pack(messages.whole_arm(observation.arm) | messages.request(observation, "libero"))
    for _ in range(10 * ROUNDS):
        try:
            messages.read_request(wire.unpack(flipped(whole, rng)), SETUP.policy)
        except OgamError:
            refused += 1
    assert 0 < refused < 10 * ROUNDS


def test_a_mangled_request_always_gets_a_verdict():
    scene, rng = load_scene("example"), random.Random(0)
    words = [f" {word} " for word in chain(senses(), ADJECTIVES, (thing.name for thing in scene.objects))]
    seeds = [task.instruction for task in scene.tasks] + [
        "before you turn on the hot plate, put everything but the knife on the tray, then put it back",
        "could you put the red mug next to the cabinet's drawer in what you cook in, so that it is safe?",
    ]
    gate = Gate(scene)
    verdicts = [gate.check(mangled(rng.choice(seeds), rng, words)) for _ in range(10 * ROUNDS)]
    assert all((verdict.task is not None) == (verdict.verdict == "feasible") for verdict in verdicts)
    assert len({verdict.verdict for verdict in verdicts}) == 4


def test_a_mangled_message_costs_a_bag_no_other_episode(tmp_path):
    generator, rng = np.random.default_rng(0), random.Random(0)
    first, second = (list(records(generator, name)) for name in ("hit", "bystander"))
    first, second = ([(type(r), encode(r)) for r in part] for part in (first[:6] + first[-1:], second[:6]))
    for number in range(ROUNDS):
        hit = rng.randrange(len(first))
        with BagWriter(tmp_path / str(number)) as bag:
            for index, (kind, data) in enumerate(first + second):
                # The fifth byte is the format's version, and a newer one rightly ends the file.
                bag.write_raw(kind, data[:5] + flipped(data[5:], rng) if index == hit else data)
        assert "bystander" in [trace.id for trace in load_episodes([bag.path]).traces]
        for _, _, queries in stream_queries([bag.path]):
            with suppress(OgamError):
                draw_overlay(*queries[0])


def test_a_cut_or_mangled_profile_is_refused_or_judges_as_before(tmp_path):
    generator, rng, path = np.random.default_rng(0), random.Random(0), tmp_path / "profile"
    traces, failure = successes(generator, 24), make_trace(generator, outcome="failure")
    calibrate(traces, rule_for(traces, "default")).save(path)
    whole, expected, refused = path.read_bytes(), replay(Profile.load(path), failure), 0
    for _ in range(ROUNDS):
        path.write_bytes(flipped(whole, rng))
        try:
            assert replay(Profile.load(path), failure) == expected
        except OgamError:
            refused += 1
    assert refused > ROUNDS / 2
