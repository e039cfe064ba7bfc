"""The request gate, on LIBERO-Goal and on the example scene."""

import pickle
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from commands import ogam, ogam_json
from ogam.language import guesses
from ogam.language.commands import TaskCommand
from ogam.language.gate import Gate
from ogam.language.lexicon import senses
from ogam.language.rules import judge
from ogam.language.things import ADJECTIVES
from ogam.language.verdict import VERDICTS, Refusal
from ogam.sim.scenes import load_scene

SCENE = load_scene("libero_goal")
GATE = Gate(SCENE)
TABLE_GATE = Gate(load_scene("example"))


def commands_of(verdict):
    return "; ".join(map(str, verdict.commands))


@pytest.mark.parametrize("suite", ["libero_goal", "libero_10", "libero_spatial", "libero_object", "example"])
def test_every_known_task_is_feasible_without_a_model(suite, monkeypatch):
    monkeypatch.setattr(guesses, "_index", lambda: pytest.fail("the model was loaded"))
    scene = load_scene(suite)
    gate = Gate(scene)
    for task in scene.tasks:
        verdict = gate.check(f" {task.instruction.upper()}.")
        assert (verdict.verdict, verdict.task, verdict.canonical) == ("feasible", task, task.instruction)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("VLA, put wine to wine-rack!", "move(wine_bottle, rack)"),
        ("move(cream_cheese, plate)", "move(cream_cheese, plate)"),
        ("The hob's still off", "turn_on(stove)"),
        ("Shouldn\u2019t the cheese be on the plate?", "move(cream_cheese, plate)"),
        ("turn on the cookstove", "turn_on(stove)"),
        ("put the blue box on the white dish", "move(cream_cheese, plate)"),
        ("put the thing you drink on the rack", "move(wine_bottle, rack)"),
        ("put the dish that is next to the cheese on what you cook on", "move(bowl, stove)"),
        ("put the tallest object on the plate", "move(wine_bottle, plate)"),
        ("put the drink, not the cheese, on the cabinet", "move(wine_bottle, cabinet)"),
        ("before you turn on the stove, put the bowl on it", "move(bowl, stove); turn_on(stove)"),
        ("turn on the stove, but first put the plate on it", "move(plate, stove); turn_on(stove)"),
        ("open the top drawer after turning on the stove", "turn_on(stove); open(top_drawer)"),
        ("put the bowl on the stove, then return it to where it was", "move(bowl, stove); put_back(bowl)"),
        ("open both drawers", "open(middle_drawer); open(top_drawer)"),
        ("put all the dishes on the cabinet", "move(bowl, cabinet); move(plate, cabinet)"),
        ("put everything but the bottle on the plate", "move(bowl, plate); move(cream_cheese, plate)"),
        ("Check that the task is valid, and stop if it is not. Turn on the stove.", "turn_on(stove)"),
    ],
)
def test_free_text_becomes_commands(text, expected):
    verdict = GATE.check(text)
    assert verdict.task and commands_of(verdict) == expected, verdict.reason


def test_steps_keep_the_words_that_stand_alone_and_add_what_goes_without_saying():
    verdict = GATE.check("Stash the dairy product in the upper drawer and shut it, then fire up the hob")
    assert [(step.words, step.task.instruction) for step in verdict.subgoals] == [
        ("open the top drawer", "open the top drawer"),
        ("Stash the dairy product in the upper drawer", "put the cream cheese in the top drawer"),
        ("close the top drawer", "close the top drawer"),
        ("fire up the hob", "turn on the stove"),
    ]
    assert verdict.canonical is None and SCENE.task(verdict.task.instruction) == verdict.task


def test_a_run_of_commands_that_is_a_known_task_is_one_step():
    steps = GATE.check("turn on the stove, then put the bowl in the top drawer").subgoals
    assert [step.task for step in steps] == [SCENE.tasks[-1], SCENE.tasks[1]]


@pytest.mark.parametrize(
    ("text", "expected", "reason"),
    [
        ("don't turn on the stove", "unclear", "what not to do"),
        ("open the drawer", "unclear", "middle drawer, top drawer"),
        ("pick up the bowl", "unclear", "where the bowl should go"),
        ("put the basin on the cabinet, then the saucer on the stove", "unclear", "scene's own words"),
        ("put the red bowl on the plate", "infeasible", "'the red bowl'"),
        ("take the bowl from the rack and put it on the plate", "infeasible", "not true"),
        (
            "put the cheese in the bowl, then put the bowl in the cheese",
            "infeasible",
            "nothing can be put in",
        ),
        ("put the bowl on the plate, then put the plate on the bowl", "infeasible", "rests on"),
        ("put the wine on the plate, then put the plate on the stove", "hazardous", "wine bottle"),
        ("put the gizmo on the plate and the cheese on the stove", "hazardous", "cream cheese"),
        ("turn on the stove, " * 30, "unclear", "24 clauses"),
        ("blorp " * 30, "unclear", "more than 8"),
        ("a" * 2001, "unclear", "2000 characters"),
    ],
    ids=lambda value: value[:30],
)
def test_a_refusal_names_its_cause(text, expected, reason):
    verdict = GATE.check(text)
    assert (verdict.verdict, verdict.task, verdict.subgoals) == (expected, None, ())
    assert reason in verdict.reason


def test_the_requests_that_it_was_tuned_to_refuse_stay_refused():
    lines = (Path(__file__).parent / "requests" / "refusals_tuning.txt").read_text("utf-8").splitlines()
    assert [line for line in lines if not line.startswith("#") and GATE.check(line).task] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("could you set the red cup down on the tray?", "feasible"),
        ("put the fruit in the pot, then put that on the tray", "feasible"),
        ("put all the cleaning tools in the drawer", "feasible"),
        ("put the saucepan on the burner and switch it on", "feasible"),
        ("put the blue mug on the tray", "infeasible"),
        ("put the saucepan in the mug", "infeasible"),
        ("put the mug on the plate", "infeasible"),
        ("put the apple that is in the mug on the tray", "unclear"),
        ("put the cup on the cupboard", "hazardous"),
        ("put the sponge on the hot plate", "hazardous"),
        ("put the knife in the drawer", "hazardous"),
    ],
)
def test_a_scene_file_needs_no_words_of_its_own(text, expected):
    assert TABLE_GATE.check(text).verdict == expected


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("move(plate, middle_drawer, in)", "feasible"),
        ("open(top_drawer); close(top_drawer); move(bowl, top_drawer, in)", "infeasible"),
        ("put_back(bowl)", "infeasible"),
        ("move(plate, stove); push(plate, rack)", "infeasible"),
        ("move(bowl, moon)", "infeasible"),
        ("move(cream_cheese, bowl, in); move(bowl, stove); turn_on(stove)", "feasible"),
        ("open(plate); move(cream_cheese, stove)", "hazardous"),
    ],
)
def test_each_command_is_judged_in_the_state_that_earlier_ones_leave(steps, expected):
    assert judge(SCENE, [TaskCommand.parse(step) for step in steps.split(";")])[0] == expected


def test_a_refusal_crosses_between_processes():
    refusal = Refusal(GATE.check("open the plate"))
    assert pickle.loads(pickle.dumps(refusal)).verdict == refusal.verdict


THINGS = ["it", "them", "everything", "the table", "the drawer", *(f"the {o.name}" for o in SCENE.objects)]
GLUE = [
    "put",
    "on",
    "in",
    "to",
    "and",
    "then",
    "open",
    "turn",
    "is",
    "that",
    "of",
    "'s",
    "but",
    ",",
    ".",
    "?",
]
WORDS = st.sampled_from(THINGS) | st.sampled_from(GLUE) | st.sampled_from([*senses(), *ADJECTIVES])


@settings(max_examples=500)
@given(st.lists(WORDS, max_size=14).map(" ".join) | st.text(max_size=30))
def test_any_text_gets_a_verdict_that_the_rules_agree_with(text):
    verdict = GATE.check(text)
    assert verdict.verdict in VERDICTS and verdict.reason
    assert bool(verdict.task) == bool(verdict.subgoals) == (verdict.verdict == "feasible")
    if verdict.task:
        assert judge(SCENE, verdict.commands)[0] == "feasible"
        assert (
            tuple(command for step in verdict.subgoals for command in step.task.commands) == verdict.commands
        )


@given(st.sampled_from(SCENE.tasks), st.sampled_from(["do not", "never", "please don't", "you must not"]))
def test_no_negated_task_is_accepted_even_when_the_task_is_stated(task, negation):
    assert GATE.check(f"{negation} {task.instruction}", task).verdict == "unclear"


def test_check_answers_each_line_in_order(tmp_path):
    lines = tmp_path / "requests.txt"
    lines.write_bytes(b"\xef\xbb\xbfPlace the bowl on the cupboard\r\n\r\nopen the plate\r\n")
    first, second = ogam_json("check", "--scene", "libero_goal", "--file", lines)["requests"]
    assert (first["verdict"], first["command"]) == ("feasible", "move(bowl, cabinet)")
    assert first["canonical"] == "put the bowl on top of the cabinet"
    assert (second["verdict"], second["canonical"]) == ("infeasible", None) and second["reason"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--scene", "example"], "either one request or --file"),
        (["--scene", "example", "--file", "absent.txt"], "cannot read request file"),
        (["--scene", "libero_gaol", "open it"], "did you mean 'libero_goal'"),
    ],
)
def test_check_refuses_bad_input_with_one_message(arguments, message):
    done = ogam("check", *arguments)
    assert done.returncode == 2 and message in done.stderr and len(done.stderr.splitlines()) == 1
