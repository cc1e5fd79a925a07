import csv
import json
import re
import shlex
import sys

import numpy as np
import pytest
from PIL import Image

import visiontest as vt

# Worked by hand: "120" is dark, and passes for light at the first step of brightness.
SUITE = """
import numpy as np, pytest, visiontest as vt

def classify(image):
    with open("calls.txt", "a") as file:
        file.write(".")
    return "dark" if image.mean() < 128 else "light"

@pytest.fixture(scope="module")
def result():
    values = [20, 30, 40, 120, *range(150, 166)]
    images = [np.full((300, 400), value, np.uint8) for value in values]
    grays = vt.datasets.from_arrays(images, ids=values, labels=["dark"] * 4 + ["light"] * 16)
    return vt.evaluate.image_recognition(classify, grays, degradations=["brightness", "contrast"], severities=[0, 1, 2])

def test_gates(result):
    vt.assert_at_least(result.select(severity=0), "recognition_rate", 0.9)
    vt.assert_at_least(result, "recognition_rate_area", 0.9)
    vt.assert_at_least(result.select(degradation="brightness", severity=1), "recognition_rate", 1)

def test_steps(result):
    vt.assert_monotonic(result, "recognition_rate", over="severity", increasing=True)

def test_clean(result):
    vt.assert_at_least(result.select(severity=0), "recognition_rate", 0.9)
"""


@pytest.fixture
def suite(project):
    project.makepyfile(test_it=SUITE)
    return project


def calls(project):
    count = len((project.path / "calls.txt").read_text())
    (project.path / "calls.txt").unlink()
    return count


def printed(run, start):
    return next(line.partition(start)[2] for line in run.outlines if start in line)


def test_a_dry_run_counts_the_calls_and_does_not_pass(suite, xdist):
    run = suite.runpytest_subprocess("--vision-dry-run", "-k", "gates", *xdist)
    run.assert_outcomes(skipped=1)
    assert run.ret == pytest.ExitCode.NO_TESTS_COLLECTED
    run.stdout.fnmatch_lines([f"test_it.py::test_gates: {20 * 5} calls, about * s (estimated from 15)"])
    assert calls(suite) < 20


@pytest.mark.slow
def test_a_dry_run_says_where_it_could_not_go_on(project):
    project.makepyfile("""
        import numpy as np, visiontest as vt
        DATA = vt.datasets.from_arrays([np.full((4, 4), n, np.uint8) for n in range(50)])
        def test_own_protocol():
            vt.Runner(np.mean).map(lambda callers, item: callers["mean"](item.image, item=item), DATA)
        def test_property():
            vt.assert_deterministic(np.mean, vt.datasets.silhouettes()[:2])
        def test_baseline():
            level = {"level": vt.Metric(lambda output, case: output, better="higher")}
            for _ in range(2):
                vt.assert_no_regression(vt.evaluate.sweep(np.mean, DATA, metrics=level, degradations="jpeg", repeats=2))
    """)
    run = project.runpytest_subprocess("--vision-dry-run")
    run.assert_outcomes(skipped=3)
    run.stdout.fnmatch_lines(
        [
            "*test_baseline: 1,100 calls*",
            "*test_own_protocol: at least 50 calls*",
            "*test_property: no call could be counted",
            "In all*at least*",
        ]
    )


def test_a_sample_is_marked_as_partial(suite):
    run = suite.runpytest_subprocess("--vision-sample=10", "-k", "clean", "--vision-summary=summary.md")
    run.assert_outcomes(passed=1)
    assert "partial run: 10 of 20 items" in (suite.path / "summary.md").read_text("utf-8")
    assert 10 * 5 <= calls(suite) <= 10 * 5 + 2


@pytest.mark.parametrize(
    ("test", "case"),
    [
        ("gates", "degradation=brightness,severity=1"),
        pytest.param("steps", "degradation=brightness,severity=0,severity=1", marks=pytest.mark.slow),
    ],
)
def test_a_failure_prints_a_command_that_repeats_it(suite, test, case):
    command = shlex.split(printed(suite.runpytest_subprocess("-k", test, "--vision-seed=3"), "Rerun with: "))
    assert command[:3] == ["python", "-m", "pytest"]
    assert command[3:] == [f"test_it.py::test_{test}", "--vision-seed=3", f"--vision-only={case},item=120"]
    calls(suite)
    again = suite.runpytest_subprocess(*command[3:])
    again.assert_outcomes(failed=1)
    again.stdout.fnmatch_lines(
        ["*1 of 1 * failed*brightness added 0.1*partial run: 1 of 20 items and * of 6 conditions*"]
    )
    assert calls(suite) == 2


@pytest.mark.slow
def test_a_case_that_is_not_checked_is_no_pass(suite):
    for case in ("degradation=fog", "severity=1"):
        run = suite.runpytest_subprocess("--vision-only", case, "-k", "clean")
        run.assert_outcomes(skipped=1)
        assert run.ret == pytest.ExitCode.NO_TESTS_COLLECTED


@pytest.mark.slow
def test_an_algorithm_that_raises_can_be_rerun(suite):
    suite.makepyfile(
        test_it=SUITE.replace('    return "dark"', '    assert not 45 < image.mean() < 50\n    return "dark"')
    )
    command = shlex.split(printed(suite.runpytest_subprocess("-k", "gates"), "Rerun with: "))
    assert re.fullmatch(r"--vision-only=degradation=brightness,strength=[\d.]+,item=20", command[-1])
    suite.runpytest_subprocess(*command[3:]).stdout.fnmatch_lines(["*On item '20' (degradation=brightness*raised*"])


@pytest.mark.slow
def test_the_rebuild_line_and_the_export_give_the_failing_input(suite, xdist):
    run = suite.runpytest_subprocess("-k", "gates", "--vision-export=out", *xdist)
    expected = vt.degradations.brightness(np.full((300, 400), 120, np.uint8), vt.degradations.brightness.strength(1))
    (folder,) = suite.path.glob("out/*/*/failures/120.*brightness*")
    assert np.array_equal(Image.open(folder / "input.png"), expected)
    assert (np.asarray(Image.open(folder / "clean_input.png")) == 120).all()
    assert json.loads((folder / "output.json").read_text())["label"] == "light"
    assert "base64" not in (folder.parents[2] / "run.json").read_text("utf-8")
    with (folder.parents[1] / "items.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if (row["metric"], row["item"]) == ("recognition_rate", "120")]
    assert [row["answer"] for row in rows if row["degradation"] == "brightness"] == ["dark", "light", "light"]
    if not xdist:
        suite.makeini("[pytest]\naddopts = -n 2 --vision-export=out")
        line = re.search(r"vt\.degradations\..*", run.stdout.str())[0]
        pasted = suite.run(
            sys.executable, "-c", f"import visiontest as vt; image = {line}; print(image.shape, image.max())"
        )
        assert pasted.outlines == [f"(300, 400) {expected.max()}"]
        assert len(list(suite.path.glob("out/*"))) == 1
