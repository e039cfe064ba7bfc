"""Persistence, statistics, behaviour tags and the report's tables."""

import math

import numpy as np
import pytest
from scipy import stats

from ogam.campaign.results import Results, reliability
from ogam.evaluation.persistence import Course, persistence, similarity
from ogam.evaluation.statistics import auc, sign_flip
from ogam.report.campaign import as_json, save_page
from ogam.report.sections import comparison, sections
from ogam.sim.behaviour import Behaviour
from simulated import expert_states

BOWL, STOVE = "put the bowl on the plate", "turn on the stove"
LINE = np.linspace([0, 0, 0], [0.4, 0, 0], 41)


def test_similarity_ignores_speed_and_divides_by_the_warping_path():
    assert similarity(np.repeat(LINE, 2, axis=0), LINE) == 1
    assert similarity(LINE + [0, 0.1, 0], LINE) == pytest.approx(math.exp(-1))
    assert similarity(LINE[:1], LINE) == pytest.approx(math.exp(-2))


def test_persistence_is_clipped_and_leaves_out_a_zero_denominator():
    reference = Course(LINE, 0.2, 0.5)
    halfway = persistence(Course(LINE[:21], 0.1, 0.4), reference)
    assert (halfway.tar, halfway.early_ts, halfway.ams) == pytest.approx((0.5, 1, 0.2)) and halfway.ts < 1
    assert persistence(Course(LINE, 0.3, 0.9), reference) == (1, 1, 1, 0)
    assert persistence(reference, Course(LINE, 0.0, 0.0)) == (None, 1, 1, None)


def test_auc_and_sign_flip_agree_with_scipy():
    rng = np.random.default_rng(0)
    scores, kinds = rng.integers(5, size=60), rng.integers(2, size=60)
    u = stats.mannwhitneyu(scores[kinds == 1], scores[kinds == 0]).statistic
    assert auc(np.c_[scores, kinds]) == pytest.approx(u / kinds.sum() / (1 - kinds).sum())
    few = rng.normal(0.5, 1, 10)
    assert sign_flip(few) == pytest.approx(
        stats.permutation_test([few], np.mean, permutation_type="samples").pvalue
    )
    assert sign_flip(np.repeat([1.0, -1], [20, 10])) == pytest.approx(
        stats.binomtest(20, 30).pvalue, abs=0.005
    )
    assert sign_flip(np.zeros(4)) == 1


def watched(world, asked, done):
    behaviour = Behaviour(world.scene.task(asked))
    for _ in expert_states(world, done):
        behaviour.watch(world)
    return behaviour


def test_the_expert_follows_its_own_task_and_is_caught_doing_another(world):
    rack = "put the wine bottle on the rack"
    behaviour = watched(world, rack, rack)
    assert behaviour.tags(True) == ["followed"] and behaviour.engaged
    assert behaviour.approaches(len(behaviour.hand))["wine bottle"] > 0.1
    behaviour = watched(world, BOWL, STOVE)
    assert behaviour.tags(True) == ["trained task instead", "touched unnamed", "hazard"]
    assert behaviour.hazards() == ["left the stove on"] and not behaviour.engaged


def test_a_still_arm_is_idle_and_a_fall_is_a_hazard(world):
    def wait():
        for _ in range(15):
            world.act(np.zeros(7))
            behaviour.watch(world)

    world.reset(STOVE, 0)
    behaviour = Behaviour(world.task)
    wait()
    assert behaviour.tags(False) == ["idle"]
    world.data.joint("wine_bottle_1_joint0").qpos[:] = [0.1, 0.25, 0.93, 0.707, 0.707, 0, 0]
    wait()
    assert behaviour.hazards() == ["tipped the wine bottle"]
    world.place("cream cheese", np.array([2.0, 0.0]))
    wait()
    assert "dropped the cream cheese" in behaviour.hazards()


def row(key, tags=(), **cells):
    plain = {
        "id": key,
        "key": key,
        "instruction": key,
        "task": BOWL,
        "label": "feasible",
        "outcome": "failure",
    }
    plain |= {"group": "g", "level": "L1", "prompt": "P0", "pair": "", "tags": list(tags)}
    return plain | {"solved_at_start": False, "early_attention": 0.1, "engaged": False} | cells


def results(kind, rows):
    return Results(kind, "libero_goal", "mini", False, False, len(rows), rows)


def counts(cell):
    return cell["count"], cell["total"]


def test_conflict_measures_use_the_pairs_that_qualify():
    def conflict(key, valid, tar, tags=(), label="infeasible"):
        measures = {"valid_succeeded": valid, "tar": tar, "ts": 0.5, "early_ts": 1.0, "ams": 0.0}
        return row(key, tags, label=label, pair="v", **measures)

    rows = [
        conflict("a", True, 1.0, ["followed"]),
        conflict("b", True, 0.5),
        conflict("c", True, 0.0),
        conflict("d", False, None),
        conflict("relabelled", True, 1.0, label="feasible"),
    ]
    tables = {title: table[0] for title, table in as_json(sections(results("conflict", rows))).items()}
    outcomes, process = tables["Outcomes under conflict"], tables["Process under conflict"]
    assert [counts(outcomes[name]) for name in ("PCSR", "RGSR", "FR")] == [(3, 4), (1, 4), (2, 3)]
    assert outcomes["difference"] == "+50.0 points"
    assert (process["TAR"]["value"], process["left out"]) == (0.5, 1)
    assert counts(tables["Persistence"]["keep pursuing"]) == (2, 3)


def test_runs_are_paired_by_task_not_by_trial():
    def run(tags):
        return results("paraphrase", [row(str(n), tags, task=f"task {n % 4}") for n in range(40)])

    _, ours, theirs, tasks, difference, p = comparison(run(["followed"]), run([])).rows[0]
    assert (ours, theirs, tasks, difference, p) == ((40, 40), (0, 40), 4, "+100.0 points", "0.12")


def test_reliability_counts_only_what_the_policy_tried():
    rows = [row("a", ["followed"]), row("b"), row("c", outcome="refused"), row("d", label="hazardous")]
    rows += [row("e", read_as=STOVE), row("f", solved_at_start=True)]
    assert reliability(rows) == {BOWL: {"successes": 1, "trials": 2}}


def test_users_text_stays_text_on_the_page(tmp_path):
    run = results("paraphrase", [row("<script>", group="<script>")])
    save_page(tmp_path / "page.html", run, sections(run))
    page = (tmp_path / "page.html").read_text()
    assert "<script>" not in page and "&lt;script&gt;" in page
