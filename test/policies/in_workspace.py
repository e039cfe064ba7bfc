"""SmolVLA in its own environment, driven by the LIBERO graph in the ROS workspace."""

import subprocess
from argparse import Namespace
from pathlib import Path

import psutil
import pytest

from fakes.cell import isolated
from ogam.cli.policy_doctor import doctor
from ogam.config import load_settings
from ogam.nodes.client import Client
from ogam.nodes.runner import Graph
from ogam.recording.sources import load_episodes

ROOT = Path(__file__).parents[2]
PYTHON = ROOT / "out/envs/lerobot/bin/python"
TASK = "put the bowl on the plate"


@pytest.fixture(scope="module")
def smolvla(tmp_path_factory):
    folder = tmp_path_factory.mktemp("smolvla")
    subprocess.run([PYTHON, "-E", "-m", "fakes.lerobot_models", folder], cwd=ROOT / "test", check=True)
    return {"policy": "smolvla", "checkpoint": folder, "policy_python": PYTHON}


def test_the_doctor_checks_it_in_its_own_environment(smolvla):
    report = doctor(Namespace(assignments=[f"{name}:={value}" for name, value in smolvla.items()]))
    assert report.data["ok"] and "full backward pass" in report.text, report.text


def test_a_whole_episode_runs_and_a_lost_server_stops_the_next(smolvla, tmp_path):
    settings = load_settings("libero", smolvla | {"mode": "observe", "record": tmp_path})
    with isolated(), Graph(settings) as graph, Client() as client:
        client.wait_until_ready(200, graph.exit_status)
        whole = client.execute(TASK)
        assert (whole.outcome, whole.cause, whole.time) == ("failure", "budget", pytest.approx(15.0))
        (server,) = psutil.Process(graph.children["vla"].pid).children()
        server.kill()
        lost = client.execute(TASK)
        assert (lost.outcome, lost.cause, lost.at_rest) == ("stopped", "policy_silent", True)
        assert "policy server" in lost.reason
    assert len(load_episodes([tmp_path]).traces[0].times) == 30
