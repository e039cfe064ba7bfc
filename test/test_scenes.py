"""Scene files and BDDL files."""

import pytest

from ogam.errors import OgamError
from ogam.resources import CONFIGS
from ogam.sim import suites
from ogam.sim.scenes import load_scene


def from_text(folder, text, name="table.yaml", encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return load_scene(str(folder / name))


def test_the_example_carries_masks_hazards_and_tasks():
    scene = load_scene("example")
    assert scene.object("mug").prompts == ("a red coffee mug",)
    assert scene.object("hot plate").point == (0.8, 0.45)
    assert (scene.object("drawer").part_of, scene.object("drawer").box) == ("cabinet", (0.05, 0.3, 0.25, 0.4))
    assert [str(hazard.command) for hazard in scene.hazards] == ["move(mug, cabinet)"]
    assert scene.tasks[2].named == ("drawer", "sponge")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_gives_the_same_scene(tmp_path, encoding):
    text = (CONFIGS / "scenes" / "example.yaml").read_text().replace("\n", "\r\n\r\n")
    text = text.replace("affords: [move", "Affords: [Move").replace("  mug:", "  Mug:")
    assert from_text(tmp_path, text, encoding=encoding) == load_scene("example")


def test_commands_may_be_listed_on_one_line(tmp_path):
    text = "objects: {cup: , box: }\ntasks:\n- {instruction: tidy, commands: [open(box), move(cup, box, in)]}"
    assert [*map(str, from_text(tmp_path, text).tasks[0].commands)] == ["open(box)", "move(cup, box, in)"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "`objects` must hold"),
        ("objects: {cup: {afords: move}}", "cup: unknown key 'afords'; did you mean 'affords'"),
        ("objects: {cup: {affords: fly}}", "cup: affords: unknown value 'fly'"),
        ("objects: {cup: {box: [0.5, 0, 0.1, 1]}}", "left, top, right and bottom"),
        ("objects: {cup: {point: [.nan, 0]}}", "2 numbers from 0 to 1"),
        ("objects: {cup: {part_of: cup}}", "a whole object"),
        ("objects: {cup: {on: box}, box: {in: cup}}", "circle"),
        ("objects: {cup: {state: [on, off]}}", "cannot be on and off"),
        ("objects: {red cup: , Red_Cup: }", "given twice"),
        ("objects: {cup: }\nhazards: [{command: 'move(cup, stove)'}]", "hazards: unknown object 'stove'"),
        ("objects: {cup: }\ntasks: [lift the cup]", "tasks: expected `key: value`"),
        ("objects: {cup: &a {}, mug: *a}", "refers elsewhere"),
        ("objects: " + "[" * 5000, "nest"),
        ("objects:\n" + "".join(f"  cup {n}:\n" for n in range(201)), "at most 200"),
        ("#" * 400_000, "larger than"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_scene_file_is_one_error_that_names_the_cause(tmp_path, text, message):
    with pytest.raises(OgamError, match=f"table.yaml: .*{message}"):
        from_text(tmp_path, text)


def test_libero_goal_has_its_nine_objects_with_the_catalogue_and_the_start_of_bddl():
    scene = load_scene("libero_goal")
    names = "bowl, cream cheese, wine bottle, plate, cabinet, stove, rack, middle drawer, top drawer"
    assert ", ".join(thing.name for thing in scene.objects) == names
    assert scene == suites.suite_scene("libero_goal")
    assert (scene.object("stove").hazards, scene.object("top drawer").state) == (("heat",), ("closed",))


def test_a_suite_keeps_only_the_facts_on_which_its_problems_agree():
    assert load_scene("libero_spatial").object("bowl 1").place == ()
    problem = next(p for name, p in suites.load_problems("libero_spatial").items() if "on the stove" in name)
    assert load_scene(str(problem.path)).object("bowl 1").place == ("on", "stove")


def test_bddl_is_read_as_libero_reads_it():
    parse = suites.import_libero().BDDLUtils.robosuite_parse_problem
    for problem in suites.load_problems("libero_10").values():
        ours, theirs = dict(problem.parsed), parse(str(problem.path))
        ranges = [{name: r["ranges"] for name, r in each.pop("regions").items()} for each in (ours, theirs)]
        assert ranges[0] == ranges[1] and ours == {key: theirs[key] for key in ours}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected .define"),
        ("(define (problem p)", "never closed"),
        ("(" * 5000, "nests deeper"),
        ("(define (problem p) (:goal (and (on bowl_1))))", "expected a predicate"),
        ("(define (problem p) (:objects bowl_1) (:goal (open bowl_1)))", "bowl_1 has no kind"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_bddl_file_is_one_error_that_names_the_cause(tmp_path, text, message):
    with pytest.raises(OgamError, match=message):
        from_text(tmp_path, text, "task.bddl")
