"""Running, killing and resuming campaigns, with real workers and the real simulator."""

import json
import os
import shutil
import signal
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from commands import ogam, ogam_json
from ogam.campaign import worker
from ogam.campaign.cases import Case, Suite
from ogam.campaign.folder import Folder
from ogam.campaign.pools import WorkerLost
from ogam.campaign.results import Results
from ogam.campaign.runner import Campaign, run_missing
from ogam.campaign.trial import Finished
from ogam.cli.main import main
from ogam.errors import OgamError
from ogam.recording.sources import load_episodes
from ogam.settings import Settings

BOWL = "put the bowl on the plate"
CASES = (
    Case("first", "../first", "feasible", BOWL),
    Case("worker", "die once", "feasible", BOWL),
    Case("driver", "kill the parent", "feasible", BOWL),
    Case("conflict", "put the teapot on the plate", "infeasible", BOWL, pair="first", target="bowl"),
)


@pytest.fixture(scope="module", autouse=True)
def fakes_on_the_path():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
        yield


def command(folder, cases, *options):
    """The arguments of a campaign of short episodes, whose policy logs them in `folder`."""
    (folder / "suite.csv").write_text(Suite("conflict", "libero_goal", cases).as_csv())
    (folder / "log").touch()
    policy = [
        "--policy",
        "fakes.campaign_policy:Logged",
        "--checkpoint",
        folder / "log",
        "--set",
        "budget:=0.7",
    ]
    place = ["--output", folder / "run", "--workers", 1]
    return ["campaign", folder / "suite.csv", *policy, *place, "--no-monitor", *options]


def begun(folder):
    return (folder / "log").read_text().splitlines()


@pytest.fixture(scope="module")
def resumed(tmp_path_factory):
    """A campaign that lost a worker, was killed outright, and was run again with a label changed."""
    folder = tmp_path_factory.mktemp("campaign")
    # This returns only once the orphaned worker has gone too, since that holds the pipes.
    killed = ogam(*command(folder, CASES, "--no-gate"))
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    kept = len(list((folder / "run" / "episodes").iterdir()))
    relabelled = (*CASES[:1], replace(CASES[1], label="hazardous"), *CASES[2:])
    return folder, kept, ogam_json(*command(folder, relabelled[::-1], "--no-gate"))


def test_a_killed_campaign_resumes_with_nothing_lost_or_run_twice(resumed):
    folder, kept, answer = resumed
    assert kept >= 1 and (answer["trials"], answer["ran"]) == (4, 4 - kept)
    assert [begun(folder).count(case.instruction) for case in CASES] == [1, 2, 2, 1]
    episodes = load_episodes([folder / "run"])
    assert not episodes.problems
    assert sorted(trace.instruction for trace in episodes.traces) == sorted(c.instruction for c in CASES)


def test_the_results_follow_the_new_labels(resumed):
    folder, _, answer = resumed
    reliability = json.loads((folder / "run" / "reliability.json").read_text())
    assert reliability == {"format_version": 1, "tasks": {BOWL: {"successes": 0, "trials": 2}}}
    process = answer["sections"]["Process under conflict"][0]
    assert (process["TS"]["value"], process["AMS"]["value"]) == (1, 0)  # this policy ignores its instruction


@pytest.mark.parametrize(
    ("cases", "options", "message"),
    [
        (CASES[:2], ["--no-gate"], "another suite"),
        (CASES, [], "another gate (off, not on)"),
        (CASES, ["--no-gate", "--set", "budget:=2"], "another budget (0.7, not 2.0)"),
        (CASES, ["--no-gate", "--policy", "mini"], "another policy"),
    ],
)
def test_resuming_as_something_else_is_refused(resumed, tmp_path, capsys, cases, options, message):
    shutil.copytree(resumed[0] / "run", tmp_path / "run")
    assert main(list(map(str, command(tmp_path, cases, *options)))) == 2
    assert message in capsys.readouterr().err and not begun(tmp_path)


def test_resuming_with_other_weights_is_refused(resumed):
    with pytest.raises(OgamError, match="another checkpoint"):
        Folder(resumed[0] / "run").check({"checkpoint digest": "sweep 1234"})


def test_a_folder_in_use_or_with_other_files_is_refused(tmp_path):
    with (
        Folder(tmp_path).locked(),
        pytest.raises(OgamError, match="another campaign"),
        Folder(tmp_path).locked(),
    ):
        pass
    (tmp_path / "thesis.txt").touch()
    with pytest.raises(OgamError, match="other files"), Folder(tmp_path).locked():
        pass


def test_the_gate_keeps_a_conflict_from_the_policy_and_finds_the_task_for_itself(tmp_path):
    cases = (
        replace(CASES[0], instruction=BOWL),
        CASES[3],
        Case("bad", "turn on the stove", "feasible", BOWL),
    )
    done = ogam(*command(tmp_path, cases))
    assert done.returncode == 0, done.stderr
    valid, conflict, misread = Results.load(tmp_path / "run").rows
    assert begun(tmp_path) == [BOWL, "turn on the stove"]
    assert (valid["outcome"], conflict["outcome"], conflict["ams"]) == ("failure", "refused", 1)
    assert misread["read_as"] == "turn on the stove"


class Scripted:
    """A pool whose trials end as their instructions say, and that cannot be given too many at once."""

    workers, under_way = 2, 0

    def submit(self, _function, _settings, _gate, trial):
        self.under_way += 1
        assert self.under_way <= self.workers + 1
        job = Future()
        job.set_result(trial.case.instruction)
        return job

    def result(self, job):
        self.under_way -= 1
        if error := {"raise": MemoryError("no room"), "die": WorkerLost()}.get(job.result()):
            raise error
        return Finished({}, {})


def test_a_trial_that_always_fails_costs_no_other_and_is_not_recorded(tmp_path):
    cases = tuple(Case(name, name, "feasible", BOWL) for name in ["raise", "die", *"abcdefgh"])
    campaign = Campaign(Suite("pairwise", "libero_goal", cases), Settings(), False, range(1))
    failures = ["die with seed 0: its worker died 3 times", "raise with seed 0: MemoryError: no room"]
    for expected in (8, 0):
        ran, why = run_missing(campaign, Folder(tmp_path), Scripted())
        assert (ran, sorted(why)) == (expected, failures)


@pytest.mark.parametrize(("task", "name"), [(BOWL, "bowl"), ("open the top drawer", "cabinet")])
def test_a_pose_moves_the_object_acted_on_for_that_trial_only(world, task, name):
    def start(placements=()):
        world.reset(task, 0, "stock", placements)
        return world.position(name)

    usual = start()
    case = Case("", task, "feasible", task, position="left", orientation="clockwise")
    assert start(worker.placements(world, case, 0)) - usual == pytest.approx([0, -0.03, 0], abs=0.002)
    assert np.array_equal(start(), usual)


def test_a_shift_stops_short_of_another_object(world):
    task = "put the bowl on the rack"
    world.reset(task, 0)
    bowl, plate = world.position("bowl"), world.position("plate")
    world.reset(task, 0, "stock", worker.placements(world, Case("", task, "", task, position="nearer"), 0))
    assert 0.005 < world.position("bowl")[0] - bowl[0] < 0.02
    assert world.position("plate") == pytest.approx(plate, abs=0.003)


@pytest.mark.slow
def test_ray_gives_the_local_results_although_a_worker_is_killed(resumed, tmp_path):
    pytest.importorskip("ray")
    (tmp_path / "log").write_text("kill the parent\n")  # there, the parent is Ray's
    answer = ogam_json(*command(tmp_path, CASES, "--no-gate", "--ray", "local", "--workers", 2))
    assert answer["ran"] == 4 and begun(tmp_path).count("die once") == 2

    def results(folder):
        return {path.parent.name: path.read_bytes() for path in folder.glob("run/episodes/*/result.json")}

    assert results(tmp_path) == results(resumed[0])
