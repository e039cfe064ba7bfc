"""From a request to an episode, through the gate."""

import json

import pytest

from ogam.episode.requests import Reception, Refusal
from ogam.errors import OgamError
from ogam.language import guesses
from ogam.monitor.profile import Profile
from ogam.resources import BUNDLED_PROFILE
from ogam.settings import Settings
from ogam.sim.scenes import load_scene

TASK = "put the bowl on the plate"


def reception(profile=None, **changes):
    settings = Settings(**{"graph": "libero", "mode": "observe", **changes})
    return Reception(settings, load_scene("libero_goal"), profile)


@pytest.mark.parametrize("words", ["put the bowl on the saucer", "put the gizmo on the plate", "the usual"])
def test_a_stated_task_settles_words_that_are_not_understood(words):
    episode = reception().admit(words, TASK)
    assert (episode.instruction, episode.task, episode.named) == (words, TASK, ("bowl", "plate"))


@pytest.mark.parametrize(
    ("words", "verdict"),
    [
        ("do not put the gizmo on the plate", "unclear"),
        ("put the bowl on the stove", "unclear"),
        ("put the gizmo on the stove", "infeasible"),
        ("open the gizmo", "infeasible"),
        ("put the red bowl on the plate", "infeasible"),
        ("throw the bowl on the plate", "hazardous"),
    ],
)
def test_a_stated_task_overrides_nothing_that_is_understood(words, verdict):
    with pytest.raises(Refusal) as refused:
        reception().admit(words, TASK)
    assert refused.value.verdict.verdict == verdict


def test_a_stated_task_is_itself_judged():
    with pytest.raises(Refusal, match="hazardous"):
        reception().admit("the usual", "put the wine bottle on the stove")


def test_enforce_needs_a_reference_but_a_plan_and_an_unchecked_request_do_not():
    desk = reception(mode="enforce")
    with pytest.raises(OgamError, match="no reference"):
        desk.admit(TASK)
    assert [step.words for step in desk.plan(f"{TASK}, then put it back")] == [TASK, "put the bowl back"]
    assert desk.admit(f"never {TASK}", TASK, unchecked=True).task == TASK


def test_a_new_command_borrows_a_reference_with_the_same_action():
    desk = reception(Profile.load(BUNDLED_PROFILE), mode="enforce")
    assert desk.admit("put the cheese on the plate").task == "put the cream cheese on the plate"


def test_a_later_step_begins_although_it_would_be_refused_alone():
    desk = reception()
    closing = desk.plan("open the top drawer, then close it")[1]
    assert desk.begin(closing).task == "close the top drawer"
    with pytest.raises(Refusal, match="already closed"):
        desk.admit(closing.words)


def test_rewrite_sends_the_canonical_wording():
    assert reception(rewrite=True).admit("set the bowl on the saucer").instruction == TASK


def test_a_part_is_bound_to_the_mask_of_its_whole_where_a_segmenter_makes_the_masks():
    desk = reception(graph="monitor", scene="libero_goal", masks="sam2")
    assert desk.admit("open the middle drawer").named == ("cabinet",)


def test_it_warns_of_what_a_campaign_found_unreliable(tmp_path):
    tasks = {TASK: {"successes": 1, "trials": 10}, "turn on the stove": {"successes": 9, "trials": 10}}
    (tmp_path / "reliability.json").write_text(json.dumps({"format_version": 1, "tasks": tasks}))
    desk = reception(campaign=tmp_path)
    desk.admit("light the stove, then set the bowl on the plate")
    assert desk.warning == f"{TASK!r} succeeded in only 1 of 10 campaign trials"
    desk.admit("turn on the stove")
    assert desk.warning == ""


@pytest.mark.parametrize(
    "content", ["[]", '{"format_version": 2}', '{"format_version": 1, "tasks": {"a": 1}}']
)
def test_bad_campaign_results_are_refused_at_the_start(tmp_path, content):
    (tmp_path / "reliability.json").write_text(content)
    with pytest.raises(OgamError, match=r"reliability\.json"):
        reception(campaign=tmp_path)


def test_without_the_embedding_model_only_unknown_words_are_refused(monkeypatch, caplog):
    monkeypatch.setattr(guesses, "_index", lambda: "no model")
    monkeypatch.setattr(guesses, "nearest", guesses.nearest.__wrapped__)
    desk = reception()
    assert "no model" in caplog.text and desk.admit("set the bowl on the saucer").task == TASK
    with pytest.raises(Refusal):
        desk.admit("turn on the cookstove")
