import importlib.util
import json

import pytest


@pytest.mark.skipif(importlib.util.find_spec("pytest_cov") is None, reason="needs the plugin pytest-cov")
def test_coverage_sees_an_algorithm_with_a_timeout(project):
    project.makepyfile(
        mine="def find(image):\n    return float(image.mean())",
        test_it="""
        import mine, toy, visiontest as vt
        def test_it(): vt.assert_recognition_rate(toy.run(vt.Algorithm(mine.find, timeout=60)), 0.5)
        """,
    )
    (project.path / ".coveragerc").write_text("[run]\npatch = subprocess")
    project.runpytest_subprocess("--cov=.", "--cov-report=json", "-W", "error").assert_outcomes(passed=1)
    assert json.loads((project.path / "coverage.json").read_text("utf-8"))["files"]["mine.py"]["missing_lines"] == []
