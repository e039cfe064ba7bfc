"""`ogam calibrate`, `replay` and `evaluate`, and the page."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.stats import binomtest

from commands import ogam, ogam_json
from ogam.evaluation.comparison import Split, compare, cross_validation
from ogam.evaluation.contenders import CONTENDERS, TIMEOUTS
from ogam.evaluation.metrics import measure
from ogam.evaluation.statistics import wilson
from ogam.recording.bag_writer import BagWriter
from ogam.settings import Calibration
from synthetic import make_trace, records, successes, table_rows, write_table

HOSTILE = '<img src=x onerror="document.title=1"></h3><script>alert(1)</script>'


@pytest.fixture(scope="module")
def bags(tmp_path_factory):
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("bags")
    with BagWriter(folder) as bag:
        for number, outcome in enumerate(["success"] * 60 + ["failure"] * 10 + ["unlabelled"]):
            for record in records(rng, f"e{number}", outcome, instruction=HOSTILE if number == 60 else None):
                bag.write(record)
    return folder


@pytest.fixture(scope="module")
def evaluation(bags, tmp_path_factory):
    return ogam_json("evaluate", bags, "--output", tmp_path_factory.mktemp("page") / "report.html")


@pytest.mark.parametrize(("count", "total"), [(0, 10), (3, 63), (58, 67), (11, 11)])
def test_wilson_intervals_match_scipy(count, total):
    assert wilson(count, total)[1:] == pytest.approx(
        binomtest(count, total).proportion_ci(method="wilson"), abs=1e-6
    )


def test_wasted_time_is_the_share_of_failing_time_that_ran():
    rng = np.random.default_rng(0)
    failure = replace(make_trace(rng, outcome="failure"), times=np.array([0.0, 20.0]))
    metrics = measure([(failure, 5.0), (failure, None), (make_trace(rng), 1.0), (make_trace(rng), None)])
    assert (metrics.wasted.value, metrics.median_stop.value) == (25 / 40, 5.0)
    assert (metrics.detection.value, metrics.false_stops.value) == (0.5, 0.5)


def test_the_timeout_is_the_better_of_one_limit_and_one_per_task():
    rng = np.random.default_rng(0)
    quick, slow = (
        [make_trace(rng, task, duration=duration + n / 4) for n in range(10)]
        for task, duration in ((0, 4), (1, 14))
    )
    split = Split(quick + slow, [make_trace(rng, 0, "failure")])
    ((_, one_limit),) = compare([split], Calibration(), TIMEOUTS[:1])["timeout"].stops(0.05)
    ((_, better),) = compare([split], Calibration(), TIMEOUTS)["timeout"].stops(0.05)
    assert (one_limit, better) == pytest.approx((slow[-1].duration, quick[-1].duration))


def test_cross_validation_tests_each_episode_once_and_never_on_its_own_calibration():
    traces = successes(np.random.default_rng(0), 33)
    splits = cross_validation(traces)
    assert sorted(trace.id for split in splits for trace in split.test) == sorted(
        trace.id for trace in traces
    )
    assert not any(set(split.test) & set(split.calibration) for split in splits)


def test_bags_give_every_row(evaluation):
    rows = {row["name"]: row for row in evaluation["rows"]}
    assert list(rows) == [name for name in CONTENDERS if name not in TIMEOUTS] + [TIMEOUTS[0]]
    assert [row for row in rows.values() if "unavailable" in row] == []
    assert all((row["successes"], row["failures"]) == (60, 10) for row in rows.values())
    wasted = {name: row["wasted"]["value"] for name, row in rows.items()}
    assert wasted["default rule"] < wasted["paper's rule"] < wasted[TIMEOUTS[0]]
    assert wasted["policy uncertainty"] > wasted[TIMEOUTS[0]], "it is noise here"
    assert wasted["named-object share"] < 0.5 and wasted["hidden-state probe (uses failure labels)"] < 0.5
    assert evaluation["problems"] == [{"kind": "unlabelled", "name": "e70", "why": "see `ogam label`"}]


def test_the_page_renders_in_chromium_with_users_text_as_text(evaluation, tmp_path):
    chromium = shutil.which("chromium") or pytest.skip("chromium is not installed")
    quiet = "--disable-gpu --disable-quic --no-first-run"
    quiet += " --disable-background-networking --disable-component-update --disable-sync"
    command = [
        chromium,
        "--headless",
        *quiet.split(),
        f"--user-data-dir={tmp_path / 'profile'}",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ]
    command += ["--no-sandbox"] * (os.geteuid() == 0)
    page, picture = f"file://{evaluation['page']}", tmp_path / "page.png"
    dom = subprocess.run([*command, "--dump-dom", page], capture_output=True, text=True, check=True).stdout
    assert dom.count("<article>") == 70 and dom.count("<svg") == 2 + 2 * 70
    assert dom.count('class="frame stop"') >= 10
    assert "&lt;script&gt;alert(1)" in dom and "<script" not in dom and '<img src="x"' not in dom
    assert not re.search(r'(src|href)="(?!data:)', dom.replace("&lt;img src=x", ""))
    subprocess.run(
        [*command, f"--screenshot={picture}", "--window-size=1100,2400", page],
        capture_output=True,
        check=True,
    )
    pixels = np.asarray(Image.open(picture).convert("RGB"))
    assert (pixels == (200, 30, 30)).all(axis=2).sum() > 1000, "a red stop frame is on screen"


def test_a_table_without_attention_marks_those_rows_unavailable(tmp_path):
    rng = np.random.default_rng(1)
    traces = successes(rng, 60) + [make_trace(rng, outcome="failure", failure="fumbles") for _ in range(5)]
    table = write_table(tmp_path / "t.csv", [row[:4] + row[8:] for row in table_rows(traces)])
    done = ogam("evaluate", table, "--output", tmp_path / "page.html")
    assert re.search(r"default rule +5/5", done.stdout)
    assert re.search(r"named-object share +unavailable", done.stdout)


def test_a_profile_is_not_credited_with_its_own_successes(bags, tmp_path):
    assert ogam_json("calibrate", bags, "--output", tmp_path / "p")["successes"] == 60
    own = ogam_json("evaluate", bags, "--profile", tmp_path / "p", "--output", tmp_path / "page.html")[
        "rows"
    ][0]
    assert (own["name"], own["successes"], own["detected"]) == ("your profile", 0, 10)


def test_offline_commands_need_neither_ros_nor_torch_nor_the_simulator(bags, tmp_path):
    script = """
import sys
sys.modules.update(dict.fromkeys(["rclpy", "ogam.msg", "mujoco", "libero", "pinocchio"]))
from ogam.cli.main import main
assert main(["calibrate", sys.argv[1], "--output", sys.argv[2], "--rule", "paper", "--split"]) == 0
assert main(["replay", sys.argv[1], "--profile", sys.argv[2]]) == 0
assert "torch" not in sys.modules
assert main(["do", "anything"]) == 2
"""
    done = subprocess.run(
        [sys.executable, "-c", script, bags, tmp_path / "p"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "attention left the bowl for the plate" in done.stdout and "make setup" in done.stderr


def test_bad_input_gives_one_line_and_destroys_nothing(tmp_path):
    table = write_table(tmp_path / "t.csv", table_rows(successes(np.random.default_rng(0), 8)))
    kept = tmp_path / "kept.profile"
    kept.write_text("precious")
    for arguments, message in [
        (["calibrate", table, "--output", kept], "needs 19"),
        (["calibrate", table, "--output", table], "would overwrite"),
        (["calibrate", table, "--output", kept, "--alpha", "5"], "alpha cannot be '5'"),
        (["calibrate", table, "--output", kept / "x", "--alpha", "0.2"], "cannot write"),
        (["calibrate", tmp_path / "absent", "--output", kept], "does not exist"),
        (["replay", table, "--profile", kept], "not a profile"),
        (["evaluate", table, "--output", kept], "needs 19"),
        (["up", "libero", "polcy:=mini"], "did you mean 'policy'"),
        (["calibrate"], "required"),
    ]:
        done = ogam(*arguments, "--json")
        assert (done.returncode, done.stdout) == (2, "")
        assert message in done.stderr and done.stderr.count("\n") == 1, done.stderr
    assert kept.read_text() == "precious"


@pytest.mark.parametrize("outcomes", [["success"], ["failure"], ["success", "success", "failure"]], ids=str)
def test_too_few_episodes_are_one_error(tmp_path, outcomes):
    rng = np.random.default_rng(0)
    table = write_table(
        tmp_path / "few.csv", table_rows([make_trace(rng, outcome=each) for each in outcomes])
    )
    done = ogam("evaluate", table, "--output", tmp_path / "page.html")
    assert done.returncode == 2 and "successes" in done.stderr.splitlines()[-1], done.stderr
