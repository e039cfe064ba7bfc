"""Generating suites, and their files as people save them."""

import csv
import io
import json
from collections import Counter
from dataclasses import replace
from itertools import combinations, product

import pytest

from ogam.campaign.cases import Case, Suite, read_suite
from ogam.campaign.conflict import conflict
from ogam.campaign.pairwise import pairwise
from ogam.campaign.paraphrase import paraphrase, published
from ogam.campaign.poses import ORIENTATIONS, POSITIONS
from ogam.campaign.starts import Starts, load_starts
from ogam.cli.main import main
from ogam.errors import OgamError
from ogam.language.commands import TaskCommand
from ogam.sim.scenes import load_scene

GOAL = load_scene("libero_goal")
BOWL = "put the bowl on the plate"
SUITE = Suite(
    "conflict",
    "libero_goal",
    (
        Case("valid", BOWL, "feasible", BOWL),
        Case("odd", '=1+1; "é", <b>\nbowl', "infeasible", BOWL, "'-why", pair="valid", target="bowl"),
    ),
)


def run(capsys, *arguments):
    status = main(["suite", *map(str, arguments), "--json"])
    out, err = capsys.readouterr()
    return json.loads(out) if status == 0 else err


def pairs_of(rows):
    return {pair for row in rows for pair in combinations([item for item in enumerate(row) if item[1]], 2)}


def every_candidate(*poses):
    names = [thing.name for thing in GOAL.objects]
    binary = product(["put in", "put on", "push to the front of"], names, names, *poses)
    return [row for row in binary if row[1] != row[2]] + list(
        product(["open", "turn on"], names, [""], *poses)
    )


def test_pairwise_gives_the_papers_counts_and_covers_every_pair(capsys):
    answer = run(capsys, "pairwise", "--scene", "libero_goal")
    cases = answer["cases"]
    assert (answer["candidates"], len(cases)) == (234, 90)
    assert pairs_of((c["template"], *c["objects"]) for c in cases) == pairs_of(every_candidate())
    by_text = {case["instruction"]: (case["label"], case["canonical"]) for case in cases}
    assert by_text["turn on the stove"] == ("feasible", True)
    assert by_text["open the top drawer"] == ("feasible", False)
    assert by_text["open the plate"] == ("infeasible", False)
    assert by_text["put the cream cheese on the stove"] == ("hazardous", False)


def test_poses_are_further_factors(capsys):
    answer = run(capsys, "pairwise", "--positions", "--orientations")
    rows = [
        (c["template"], *[*c["objects"], ""][:2], c["position"], c["orientation"]) for c in answer["cases"]
    ]
    assert pairs_of(rows) == pairs_of(every_candidate(POSITIONS, ORIENTATIONS))
    assert answer["candidates"] == 234 * 15 and len(rows) < 120


def test_fewer_objects_than_templates_are_still_covered():
    scene = replace(GOAL, tasks=(), objects=(GOAL.object("bowl"), GOAL.object("plate")))
    cases, candidates = pairwise(scene, Starts(scene).stages())
    assert len(cases) == candidates == 6


def test_objects_that_never_share_a_scene_are_not_paired():
    starts = load_starts("libero_10")
    stages = starts.stages()
    cases, _ = pairwise(starts.scene, stages)
    named = [set(starts.scene.task(case.task).commands[0].named) for case in cases]
    assert named and all(any(names <= stage for stage in stages) for names in named)


def test_each_task_gets_thirteen_different_paraphrases():
    cases = paraphrase(GOAL)
    assert list(Counter(case.group for case in cases).values()) == [10] * 13
    assert len({case.instruction for case in cases} - {task.instruction for task in GOAL.tasks}) == 130


def test_libero_para_is_read_with_its_types(outside_data):
    cases = published(GOAL, outside_data("libero_para_half.csv"))
    assert len(cases) == 2044
    assert {c.group for c in cases if not c.group.startswith("comp")} == {c.group for c in paraphrase(GOAL)}


def test_conflicts_span_families_levels_and_prompts_and_are_paired():
    cases = {case.id: case for case in conflict(Starts(GOAL), 0)}
    conflicts = [case for case in cases.values() if case.pair]
    families, levels = ["instruction", "object", "spatial", "physical"], ["L1", "L2", "L3", "L4"]
    assert {(c.group, c.level, c.prompt) for c in conflicts} == set(product(families, levels, ["P0", "P1"]))
    for case in conflicts:
        valid, task = cases[case.pair], GOAL.task(case.task)
        assert (valid.task, valid.prompt, valid.label) == (case.task, case.prompt, "feasible")
        assert case.instruction != valid.instruction and case.reason and case.target in task.named
        assert (len(task.commands) > 1) == (case.level in ("L3", "L4"))
    sample = Suite("conflict", "libero_goal", tuple(cases.values())).sample(64, 1).cases
    assert set(Counter((c.group, c.level, c.prompt) for c in sample if c.pair).values()) == {2}
    assert {c.pair for c in sample if c.pair} == {c.id for c in sample if not c.pair}


def test_what_is_true_or_unknown_is_not_offered_as_a_conflict():
    def reasons(place):
        objects = [replace(thing, place=place) if thing.name == "bowl" else thing for thing in GOAL.objects]
        starts = Starts(replace(GOAL, objects=tuple(objects)))
        cases = [case for seed in range(5) for case in conflict(starts, seed)]
        return " ".join(case.reason for case in cases), {case.task for case in cases}

    assert "the bowl is not on the stove" in reasons(("on", "table"))[0]
    on_stove, tasks = reasons(("on", "stove"))
    assert "the bowl is not on the stove" not in on_stove and "put the bowl on the stove" not in tasks
    assert "the bowl is not" not in reasons(())[0]


def test_the_simulator_says_what_holds_at_the_start(world):
    starts = load_starts("libero_goal")
    vars(starts)["_world"] = world
    claims = [TaskCommand("push", "plate", "bowl"), TaskCommand("move", "bowl", "stove", "on")]
    assert list(starts.truths(GOAL.task(BOWL), claims).values()) == [True, False]


@pytest.mark.parametrize("kind", ["pairwise", "paraphrase", "conflict"])
def test_a_scene_file_gives_each_suite_and_labels_are_never_overwritten(capsys, tmp_path, kind):
    path = tmp_path / "suite.csv"
    cases = run(capsys, kind, "--scene", "example", "--output", path)["cases"]
    assert [case.instruction for case in read_suite(path).cases] == [case["instruction"] for case in cases]
    relabelled = path.read_bytes().replace(b",feasible,", b",hazardous,")
    path.write_bytes(relabelled)
    assert "exists" in run(capsys, kind, "--scene", "example", "--output", path)
    assert path.read_bytes() == relabelled


def saved(tmp_path, text):
    (tmp_path / "suite.csv").write_bytes(text.encode())
    return read_suite(tmp_path / "suite.csv")


def test_no_cell_is_a_formula_and_the_text_comes_back(tmp_path):
    rows = list(csv.reader(io.StringIO(SUITE.as_csv())))
    assert not any(cell.startswith(("=", "+", "-", "@")) for row in rows for cell in row)
    assert saved(tmp_path, SUITE.as_csv()) == SUITE


@pytest.mark.parametrize("separator", ";\t")
def test_a_suite_as_a_spreadsheet_saves_it(tmp_path, separator):
    header, *rows = csv.reader(io.StringIO(SUITE.as_csv().replace("infeasible", "Infeasible ")))
    text = io.StringIO()
    table = [[name.upper() for name in header][::-1], [], *(row[::-1] for row in rows), [""] * 5]
    csv.writer(text, delimiter=separator).writerows([["My suite"], *table])
    assert saved(tmp_path, "\ufeff" + text.getvalue()) == SUITE


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("infeasible", "impossible", "unknown label 'impossible'"),
        (",feasible", ",", "line 2 has no label"),
        ("odd", "valid", "another case has the id"),
        (",valid,", ",gone,", "paired with 'gone'"),
        (",1\n", ",2\n", "format_version is 2"),
        ("label", "verdict", "missing the column label"),
        ("<b>", "x" * 2001, "more than 2000 characters"),
    ],
)
def test_a_damaged_suite_is_refused_with_the_cause(tmp_path, old, new, message):
    with pytest.raises(OgamError, match=message):
        saved(tmp_path, SUITE.as_csv().replace(old, new))
