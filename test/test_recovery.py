"""The recovery loop in LIBERO, in one process, and the rules on lifting a stop."""

from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from chat_servers import real_server, scripted_server
from ogam.campaign.cases import Suite, read_suite
from ogam.campaign.long_horizon import long_horizon, run_mission
from ogam.campaign.repair import repair, run_repair
from ogam.campaign.trial import Trial
from ogam.config import load_settings
from ogam.errors import OgamError
from ogam.language.commands import TaskCommand
from ogam.language.gate import Gate
from ogam.language.scene import Task
from ogam.language.verdict import Subgoal
from ogam.perception.images import decode_depth
from ogam.recording.records import Choice
from ogam.recovery.completion import Sight
from ogam.recovery.planner import RulePlanner, Situation
from ogam.safety.controller import SafetyController
from ogam.safety.limits import Limiter
from ogam.safety.messages import Cause, Chunk, Episode, Phase, Stop, Terms
from ogam.settings import Settings
from ogam.sim.fixtures import Fixture, admit_fixture
from ogam.sim.mission import Mission
from ogam.sim.rollout import Request, Rollouts
from ogam.sim.world import World
from simulated import expert_states
from synthetic import arm_at

FIRST, SECOND = (Episode(name, "go", "go", (), 10.0) for name in ("first", "second"))
SAUCER = Request("put the bowl on the saucer", "put the bowl on the plate", seed=1)


def stopped_by_the_monitor(**settings):
    controller = SafetyController(Settings(**settings), Limiter(Settings(**settings)))
    controller.measure(arm_at(), 0)
    controller.start(FIRST)
    controller.stop(Stop(Cause.MONITOR, "off course", "first"))
    return controller


def test_a_start_lifts_the_monitors_stop_of_the_episode_that_it_names():
    controller = stopped_by_the_monitor()
    for terms in (Terms(), Terms(lifts="another")):
        with pytest.raises(OgamError, match="is stopped"):
            controller.start(SECOND, terms=terms)
    controller.start(SECOND, terms=Terms(lifts="first"))
    assert controller.phase is Phase.RUNNING and controller.state.stop is None


@pytest.mark.parametrize("cause", [cause for cause in Cause if cause.latches])
def test_nothing_lifts_a_stop_that_came_on_top_of_the_monitors(cause):
    controller = stopped_by_the_monitor()
    controller.stop(Stop(cause, "from elsewhere"))
    for episode in ("first", ""):
        with pytest.raises(OgamError, match="from elsewhere"):
            controller.start(SECOND, terms=Terms(lifts=episode))


def test_nothing_lifts_an_estop():
    with pytest.raises(OgamError, match="is stopped"):
        stopped_by_the_monitor(stop_mode="estop").start(SECOND, terms=Terms(lifts="first"))


def test_a_slowed_episode_takes_smaller_steps_on_a_slower_clock_within_the_same_limits():
    controller = stopped_by_the_monitor()
    controller.start(SECOND, terms=Terms(lifts="first", slowdown=2, piloted=True))
    controller.next_query()
    controller.offer(Chunk("second", 0, np.array([[0.4, 0, 0, 0, 0, 0, -1]])))
    steps = [controller.next_command().target.position[0] - 0.4 for _ in range(2)]
    assert steps == pytest.approx([0.01, 0.01])
    controller.measure(arm_at(), 100_000_000)
    assert controller.next_query().time == pytest.approx(0.05)
    controller.offer(Chunk("second", 1, np.array([[9.0, 0, 0, 0, 0, 0, -1]])))
    assert controller.next_command() is None and controller.state.stop.cause is Cause.STEP_TOO_LARGE


@pytest.mark.parametrize(("encoding", "kind", "unit"), [("16UC1", "u2", 1000), ("32FC1", "f4", 1)])
@pytest.mark.parametrize("order", "<>")
def test_depth_comes_out_in_metres(encoding, kind, unit, order):
    padded = (np.array([[0.5, 0, 9], [1.25, 2, 9]]) * unit).astype(order + kind)
    metres = decode_depth(padded.tobytes(), encoding, 2, 2, padded.strides[0], order == ">")
    np.testing.assert_allclose(metres, [[0.5, 0], [1.25, 2]], rtol=1e-6)
    with pytest.raises(OgamError, match="do not make 2 rows"):
        decode_depth(padded.tobytes()[:-1], encoding, 2, 2, padded.strides[0])


def view_of(world):
    return world.camera.view(world.camera.image(), world.camera.masks())


@pytest.mark.parametrize("task", ["put the bowl on the stove", "open the middle drawer of the cabinet"])
def test_masks_and_depth_locate_things_and_show_the_goal_when_the_simulator_does(world, task):
    states = expert_states(world, task, seed=40_000)
    sight = Sight(world.scene, *reversed((next(states), view_of(world))))
    for name in world.loose_objects():
        assert np.linalg.norm(sight.seen(name).centre - world.position(name)[:2]) < 0.012
    (command,) = world.task.commands
    assert sight.holds(command) is False
    for _ in states:
        pass
    sight.update(view_of(world), world.arm())
    assert world.succeeded() and sight.holds(command, in_hand=True)
    assert not sight.holds(TaskCommand.parse("move(bowl, plate)"), in_hand=True)


@pytest.fixture(scope="module")
def recovering():
    return Rollouts(load_settings("libero", {"recovery": True}))


def run(rollouts, request):
    records = []
    outcome = rollouts.run(request, records.append)
    return outcome, [record for record in records if isinstance(record, Choice)]


def with_settings(rollouts, **changes):
    """The loaded world and policy, with other choices for the loop."""
    other = object.__new__(Rollouts)
    vars(other).update(vars(rollouts), _settings=rollouts._settings.model_copy(update=changes))
    return other


def test_a_request_that_the_monitor_stops_is_finished(recovering):
    outcome, choices = run(recovering, SAUCER)
    assert outcome.outcome == "success" and recovering.cell.stays(World.succeeded)
    made = [choice.choice for choice in choices]
    assert made[:3] == ["plan", "policy", "stop"] and made[-2:] == ["done", "end"]
    assert choices[1].why == SAUCER.instruction


@pytest.mark.parametrize(
    ("facts", "choice"),
    [
        ({}, "retry"),
        ({"held": "bowl", "options": ("ask", "place", "continue")}, "place"),
        ({"undone": ("open the top drawer",), "options": ("ask", "retry", "replan")}, "replan"),
        ({"tried": ("retry",)}, "grasp"),
        ({"policy_is_trained": False}, "grasp"),
        ({"tried": ("retry",), "options": ("ask", "retry", "continue")}, "continue"),
        ({"tried": ("retry", "grasp", "grasp", "grasp", "continue", "retry")}, "ask"),
    ],
)
def test_the_rules_choose(facts, choice):
    step, options = Subgoal("stow it", Task("put it away", ())), ("ask", "grasp", "continue", "retry")
    situation = Situation(step, "off course", "", (), options, (), True, np.empty(0), np.empty(0))
    assert RulePlanner().choose(replace(situation, **facts)).choice == choice


def test_primitives_put_a_thing_back_without_the_loop_reading_a_predicate(recovering, monkeypatch):
    monkeypatch.setattr(World, "succeeded", lambda _: True)  # if it were read, the run would end at once
    mission = Mission(
        recovering.world.scene.task("put the cream cheese on the plate and put the cream cheese back")
    )
    request = Request("put the cream cheese on the plate, then put it back", seed=1)
    assert recovering.run(request, mission.record, mission.watch).outcome == "success"
    summary = mission.summary()
    assert mission.is_complete and (summary["judgements"], summary["falsely_done"]) == (2, 0)
    assert [choice for _, choice, _ in summary["choices"]].count("grasp") == 2


def test_attempts_and_time_are_bounded(recovering):
    outcome, choices = run(with_settings(recovering, recovery_attempts=0), SAUCER)
    assert (outcome.outcome, outcome.ending.cause, choices[-2].choice) == (
        "stopped",
        Cause.UNRECOVERED,
        "ask",
    )
    outcome, _ = run(recovering, replace(SAUCER, budget=2.5))
    assert (outcome.outcome, outcome.ending.time) == ("failure", pytest.approx(2.5, abs=0.06))


def test_judged_completion_ends_an_episode_with_recovery_off():
    rollouts = Rollouts(load_settings("libero", {"judge_completion": True, "mode": "observe"}))
    outcome = rollouts.run(Request(SAUCER.task, seed=1))
    assert (outcome.outcome, outcome.ending.detail) == ("success", "the camera shows the goal")
    assert rollouts.cell.stays(World.succeeded)


@contextmanager
def endpoint(reply):
    """With None, a reply that never ends."""
    with scripted_server() as server:
        server.content, server.trickles = reply, reply is None
        yield f"http://127.0.0.1:{server.server_port}/v1", server.requests


@pytest.mark.parametrize("reply", [None, "retry", '{"choice": "smash", "why": ""}', '{"choice": "retry"}'])
def test_a_late_or_broken_vlm_leaves_the_arm_holding(recovering, reply):
    with endpoint(reply) as (url, _):
        planned = with_settings(recovering, vlm_url=url, vlm_timeout=0.3 if reply is None else 20)
        outcome, choices = run(planned, SAUCER)
    assert (outcome.outcome, [choice.choice for choice in choices[-2:]]) == ("stopped", ["stop", "end"])
    assert recovering.cell._controller.phase is Phase.STOPPED


def test_a_vlm_plans_and_judges_from_two_pictures(recovering):
    with endpoint('{"choice": "place", "why": "it has the bowl", "done": true}') as (url, asked):
        outcome, choices = run(with_settings(recovering, vlm_url=url), SAUCER)
    assert outcome.outcome == "success" and ("place", "it has the bowl") in [
        (c.choice, c.why) for c in choices
    ]
    before, now, question = asked[-1][2]["messages"][0]["content"]
    assert before != now and "Is the subgoal done" in question["text"]


@pytest.mark.models
@pytest.mark.timeout(1200)
def test_a_real_small_vlm_is_either_valid_or_leaves_the_arm_holding(recovering):
    model = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct"
    python = Path(__file__).parents[1] / "out" / "envs" / "lerobot" / "bin" / "python"
    if not python.exists():
        pytest.skip("its server needs torchvision; `make test-policies` runs this test")
    with real_server(model, python) as url:
        outcome, choices = run(
            with_settings(recovering, vlm_url=url, vlm_model=model, vlm_timeout=500), SAUCER
        )
    print(*choices, sep="\n")
    assert "HTTP" not in outcome.ending.detail and "within" not in outcome.ending.detail
    if outcome.outcome == "success":
        assert recovering.cell.stays(World.succeeded)
    else:
        assert outcome.outcome == "stopped" or outcome.ending.cause is Cause.BUDGET


def test_the_gate_reads_every_long_horizon_request_as_the_suite_means_it(world):
    cases, gate = long_horizon(world.scene), Gate(world.scene)
    assert len(cases) >= 30 and len({case.group for case in cases}) == 4
    for case in cases:
        meant = world.scene.task(case.task).commands
        assert 2 <= len(meant) <= 3 and gate.check(case.instruction).commands == meant


def test_a_mission_logs_what_the_policy_alone_does_wrong(recovering):
    alone = with_settings(recovering, recovery=False, budget=3.0)
    case = replace(long_horizon(alone.world.scene)[3], instruction="put the wine bottle on the rack")
    rollouts = Rollouts(alone._settings.model_copy(update={"mode": "observe"}))
    result = run_mission(rollouts, rollouts._settings, False, Trial("long-horizon", case, 1), [])
    assert ["wrong object", False] in result["failures"] and not (result["entered"] or result["stable"])


@pytest.mark.slow
def test_a_fixture_fails_is_saved_with_a_digest_and_replays_exactly(world, tmp_path):
    cases, tried = repair(replace(world.scene, tasks=(world.scene.task(SAUCER.task),)), range(1))
    (tmp_path / "repair.csv").write_text(Suite("repair", "libero_goal", tuple(cases)).as_csv())
    (case,) = read_suite(tmp_path / "repair.csv").cases
    fixture = Fixture.read(case.task, case.target, case.fixture, case.digest)
    world.reset(case.task, 0, start=fixture.start)
    first = world.joints()
    world.reset("turn on the stove", 5, "random")
    world.reset(case.task, 7, start=fixture.start)
    assert tried == 1 and world.joints() == first and not world.succeeded()
    with pytest.raises(OgamError, match="does not match its digest"):
        Fixture.read(case.task, case.target, case.fixture.replace("A", "B", 1), case.digest)

    settings = load_settings("libero", {"mode": "observe"})
    result = run_repair(Rollouts(settings), settings, False, Trial("repair", case, 0), [])
    assert result["contact"] and result["stable"] <= result["entered"]
    hurried = Rollouts(settings.model_copy(update={"budget": 0.5}))
    assert run_repair(hurried, settings, False, Trial("repair", case, 0), [])["outcome"] == "not measured"


@pytest.mark.slow
@pytest.mark.parametrize("words", ["both moka pots", "book"])
def test_libero_10_has_fixtures(words):
    world = World("libero_10")
    (task,) = (task.instruction for task in world.scene.tasks if words in task.instruction)
    # Not every solved state gives one, so it tries as many as `ogam suite repair` does.
    fixture, distance = next(filter(None, (admit_fixture(world, task, seed) for seed in (1, 0))))
    world.reset(task, 0, start=fixture.start)
    assert distance > 0.02 and not world.succeeded()
