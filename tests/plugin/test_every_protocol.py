"""Whatever the protocol, a regression explains itself, and what it prints can be run."""

import re
import shlex
from pathlib import Path

import pytest

import visiontest as vt


@pytest.mark.slow
def test_a_regression_leads_with_a_sentence_and_its_commands_work(project, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "utf-8")
    project.makepyfile(test_all=Path(__file__).with_name("every_protocol.py").read_text("utf-8"))
    count = project.runpytest_subprocess("--vision-update-baselines").parseoutcomes()["passed"]
    monkeypatch.setenv("FAULT", "1")
    run = project.runpytest_subprocess("--tb=short", "--html=report.html", "--self-contained-html")
    run.assert_outcomes(failed=count)
    leads, rebuilds, reruns = (
        re.findall(rf"^E +{pattern}", run.stdout.str(), re.MULTILINE)
        for pattern in (
            "AssertionError: (.* got worse: .* → .*)",
            "Rebuild .* with: (.*)",
            "Rerun with: python -m pytest (.*)",
        )
    )
    assert len(leads) == len(rebuilds) == len(reruns) == count == 17
    for line in rebuilds:
        assert eval(line, {"vt": vt}) is not None
    for line in reruns:
        again = project.runpytest_subprocess("--tb=short", *shlex.split(line))
        again.assert_outcomes(failed=1)
        again.stdout.fnmatch_lines(["E *AssertionError: * got worse: *"])
