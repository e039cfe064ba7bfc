"""The package as it is installed: what it ships, what it needs, and a graph that needs no extra."""

import os
import subprocess
import sys

import numpy as np
import pytest

from commands import ogam, ogam_json
from ogam.nodes.runner import private_network
from ogam.recording.bag_writer import BagWriter
from synthetic import records

EXTRAS = ("torch", "transformers", "libero", "mujoco", "robosuite", "pinocchio", "ray", "franky")


def ogam_without(modules, *arguments):
    script = f"""
import sys
sys.modules.update(dict.fromkeys({modules!r}))
from ogam.cli.main import main
sys.exit(main())"""
    return subprocess.run(
        [sys.executable, "-c", script, *map(str, arguments)], capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("installed"), np.random.default_rng(0)
    for name, outcomes in (("successes", ["success"] * 20), ("failure", ["failure"])):
        with BagWriter(folder / name) as bag:
            for number, outcome in enumerate(outcomes):
                for record in records(rng, f"{outcome}-{number}", outcome):
                    bag.write(record)
    done = ogam_without((*EXTRAS, "rclpy"), "calibrate", folder / "successes", "--output", folder / "profile")
    assert done.returncode == 0, done.stderr
    return folder


def test_the_shipped_files_are_found_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (checked,) = ogam_json("check", "--scene", "example", "put the mug on the tray")["requests"]
    assert checked["verdict"] == "feasible"


@pytest.mark.parametrize(
    ("command", "remedy"),
    [
        (["demo"], "[sim,mini]"),
        (["check", "--scene", "libero_goal", "open the drawer"], "[sim]"),
        (["serve", "--port", "0"], "[mini]"),
        (["halt"], "make setup"),
    ],
)
def test_a_missing_extra_is_one_line_with_the_command_that_installs_it(command, remedy):
    done = ogam_without((*EXTRAS, "rclpy"), *command)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1), done.stderr
    assert remedy in done.stderr


@pytest.mark.parametrize("launcher", ["ogam up", "launch"])
def test_the_live_monitor_stops_a_replayed_failure(folder, launcher, monkeypatch):
    pytest.importorskip("ogam.msg")
    (expected,) = ogam_json("replay", folder / "failure", "--profile", folder / "profile")["episodes"]
    arguments = [f"bag:={folder / 'failure'}", f"profile:={folder / 'profile'}"]
    with private_network() as network:
        if launcher == "launch":
            pytest.importorskip("ros2launch")
            command = ["ros2", "launch", "ogam", "replay.launch.py", *arguments]
            printed = subprocess.check_output(command, env=os.environ | network, text=True, timeout=120)
        else:
            for name, value in network.items():
                monkeypatch.setenv(name, value)
            printed = ogam("up", "replay", *arguments).stderr
    assert f"failure-0: stop at {expected['stop_time']:.2f} s: {expected['reason']}" in printed


def test_triton_is_loaded_before_any_renderer(tmp_path):
    """The other way round, PyPI's torch crashes wherever Mesa draws in software."""
    pytest.importorskip("libero")
    (tmp_path / "triton.py").write_text(
        "import sys\nprint('too late' if 'mujoco' in sys.modules else 'first')"
    )
    script = f"import sys; sys.path.insert(0, {str(tmp_path)!r}); import ogam.sim.world"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["first"]
