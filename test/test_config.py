import pytest
import yaml

from ogam.config import load_settings, parse_assignments
from ogam.errors import OgamError
from ogam.nodes import topics
from ogam.nodes.graph import node_names, processes
from ogam.resources import BUNDLED_PROFILE, CONFIGS


def from_text(tmp_path, text, **overrides):
    (tmp_path / "cell.yaml").write_text(text)
    return load_settings("monitor", {"config": tmp_path / "cell.yaml", **overrides})


def test_arguments_win_over_the_file_which_wins_over_the_shipped_config(tmp_path):
    text = "Mode: OBSERVE\nbudget: 5\nprofile: p/cell.profile\n"
    text += "wrench_topic:\nworkspace_min: [0, -1, 0]\ndry_run: yes"
    settings = from_text(tmp_path, text, **parse_assignments(["budget:=7", "home:=[0,0,0,-1,0,1,0]"]))
    assert (settings.mode, settings.budget, settings.wrench_topic, settings.dry_run) == (
        "observe",
        7,
        None,
        True,
    )
    assert (settings.profile, settings.workspace_min) == (tmp_path / "p/cell.profile", (0, -1, 0))
    assert settings.home[3] == -1
    assert settings.speed == 0.25, "a robot starts at reduced speed"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("max_froce: 10", "did you mean 'max_force'"),
        ("speed: 3", "speed cannot be '3'.*less than or equal to 1"),
        ("node_timeout: 0", "node_timeout cannot be"),
        ("max_force: .nan", "max_force cannot be"),
        ("max_force:", "max_force cannot be empty"),
        ("stop_mode: off", "'hold' or 'estop'"),
        ("speed: 0.1\nspeed: 1", "given twice"),
        ("camera_pose: [0, 0, 0, 0, 0, 0, 0]", "unit quaternion"),
        ("workspace_min: [1, 1, 1]", "below workspace_max"),
        ("speed: [" * 5000, "nests"),
        ("home: &a [0, 0]\nbase_pose: [*a, *a]", "refers elsewhere"),
        ("- a list", "name: value"),
        ("speed: 'open", "not valid YAML"),
        ("speed: 1\n\tarm: servo", r"line 2: '\\tarm"),
        ("profile: ~nobody-at-all/cell.profile", "cannot use the path"),
        ("#" * 200_000, "larger than"),
    ],
    ids=lambda value: value[:25],
)
def test_a_bad_config_is_one_error_that_names_the_cause(tmp_path, text, message):
    with pytest.raises(OgamError, match=message):
        from_text(tmp_path, text)


def test_names_may_be_in_any_letter_case():
    assert load_settings("libero", {"policy": "Mini", "scene": "LIBERO_Goal"}) == load_settings("libero")


def test_the_shipped_profile_is_the_default_only_where_it_could_fit():
    assert load_settings("libero").profile == BUNDLED_PROFILE
    assert load_settings("libero", {"mode": "observe", "policy": "mine:Policy"}).profile is None
    assert load_settings("libero", {"mode": "observe", "gripper_mask": "kinematic"}).profile is None
    assert load_settings("monitor").profile is None


def test_the_replay_graph_has_nothing_that_commands_an_arm():
    assert node_names(load_settings("replay")) == ["player", "monitor", "overlay"]


def test_a_machine_can_run_part_of_the_graph():
    assert [p.name for p in processes(load_settings("monitor", {"nodes": "safety_controller"}))] == [
        "safety_controller"
    ]
    with pytest.raises(OgamError, match="unknown node"):
        processes(load_settings("monitor", {"nodes": "safety"}))


def test_the_rviz_layout_shows_our_topics():
    displays = yaml.safe_load((CONFIGS / "ogam.rviz").read_text())["Visualization Manager"]["Displays"]
    assert {d["Topic"]["Value"] for d in displays if "Topic" in d} == {topics.OVERLAY, topics.MARKERS}
