"""The manual against the code."""

import os
import re
from pathlib import Path

from commands import ogam, ogam_json
from ogam.report.parameters import reference
from ogam.safety.messages import Cause

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"


def page(name):
    return (DOCS / name).read_text()


def test_every_parameter_cause_and_command_is_listed():
    assert page("parameters.md") == reference(), "run `make docs`"
    assert [cause.value for cause in Cause if f"`{cause.value}`" not in page("safety.md")] == []
    commands = re.findall(r"^    (\w+)", ogam("--help").stdout, re.MULTILINE)
    assert sorted(re.findall(r"^\| `ogam (\w+)", page("reference.md"), re.MULTILINE)) == sorted(commands)


def test_the_tests_that_back_the_safety_promises_exist():
    sources = "".join(path.read_text() for path in (ROOT / "test").glob("test_*.py"))
    cited = re.findall(r"`([tT]est_?[A-Za-z_]+)`", page("safety.md"))
    assert len(cited) > 20
    assert [name for name in cited if not re.search(rf"^(def )?{name}\b", sources, re.MULTILINE)] == []


def test_every_link_within_the_project_leads_somewhere():
    for path in (ROOT / "README.md", *DOCS.glob("*.md")):
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text()):
            linked = path.parent / (target or path.name)
            assert linked.exists(), (path.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w-]", "", h.replace(" ", "-")) for h in headings], (
                    path.name,
                    anchor,
                )


def test_the_example_policy_passes_the_doctor(tmp_path, monkeypatch):
    (tmp_path / "my_policy.py").write_text(page("own-policy.md").split("```python")[1].split("```")[0])
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    report = ogam_json("doctor", "--policy", "policy:=my_policy:MyPolicy")
    assert report["ok"], report
