"""The plugin as a user meets it, through pytester."""

import os
import signal
import subprocess
import sys
import time
from xml.etree import ElementTree

import psutil
import pytest

ACCIDENTS = """
import ctypes, sys, time
import numpy as np
import toy, visiontest as vt

def test_raises(): toy.run(lambda image: 1 / 0)
def test_nan(): toy.run(lambda image: np.nan)
def test_exits(): toy.run(lambda image: sys.exit(0))
def test_crashes(): toy.run(vt.Algorithm(lambda image: ctypes.string_at(0), isolate=True))
def test_hangs(): toy.run(vt.Algorithm(lambda image: time.sleep(99), timeout=0.3))
def test_empty_dataset(): toy.run(dataset=toy.squares()[:0])
def test_empty_selection(): vt.assert_recognition_rate(toy.run().select(level=vt.between(1, 2)), 0.1)
def test_misspelt(): vt.assert_at_least(toy.run(), "rate", 0.1)
def test_missing_dataset(mpeg7): pass
def test_missing_baseline(): vt.assert_no_regression(toy.run())
def test_numpy_limit(): vt.assert_recognition_rate(toy.run(levels=np.uint8([0, 5])), np.float64(0.9))
def test_sound(): vt.assert_recognition_rate(toy.run(), 0.5)
"""


def test_no_accident_is_green_and_the_other_tests_go_on(project, xdist):
    project.makepyfile(test_accidents=ACCIDENTS)
    options = ["--junitxml=j.xml", "--html=r.html", "--vision-data=nowhere", "-p", "no:cacheprovider"]
    run = project.runpytest_subprocess(*options, *xdist)
    assert run.ret == 1
    run.assert_outcomes(passed=1, failed=10, errors=1)
    run.stdout.fnmatch_lines(["*MPEG-7*nowhere*mpeg7 does not exist*--vision-download*"])
    run.stdout.fnmatch_lines(
        ["*Write it with: python -m pytest test_accidents.py::test_missing_baseline --vision-update-baselines"]
    )
    cases = {case.get("name"): case for case in ElementTree.parse(project.path / "j.xml").iter("testcase")}
    green = [name for name, case in cases.items() if case.find("failure") is None and case.find("error") is None]
    assert green == ["test_sound"]
    scores = {p.get("name"): p.get("value") for p in ElementTree.parse(project.path / "j.xml").iter("property")}
    assert scores["test_accidents.py::test_sound::toy.recognition_rate[algorithm=brightness, level=5]"] == "0.75"
    assert "2 of 3 gates failed; 9 tests went wrong" in (project.path / "r.html").read_text("utf-8")


SHARED = """
import pytest, toy, visiontest as vt

@pytest.fixture(scope="session")
def result():
    return toy.run({"a": toy.brightness, "b": toy.dimmer})

@pytest.mark.parametrize("limit", [0.1, 0.2, 0.3, 0.4], ids="<i>{}</i>".format)
def test_gate(result, limit):
    vt.assert_recognition_rate(result.select(algorithm="b"), limit)

@pytest.mark.xfail
def test_known(result):
    vt.assert_recognition_rate(result, 1)
"""


def test_a_shared_result_is_shown_once_with_all_its_gates(project, xdist, monkeypatch):
    project.makepyfile(test_shared=SHARED)
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(project.path / "step.md"))
    (project.path / "step.md").write_text("earlier step\n")
    run = project.runpytest_subprocess("--html=r.html", "--self-contained-html", "--vision-summary=s.md", *xdist)
    run.stdout.fnmatch_lines(["*visiontest: 1 of 5 gates failed*", "failed *0.4: 1 of 3 cells failed*", "expected *"])
    page = (project.path / "r.html").read_text("utf-8")
    assert page.count(">Toy on ") == 1
    assert page.count('<details class="vt-gate') == 5
    assert "test_gate[&amp;lt;i&amp;gt;0.1" in page  # in pytest-html's own rows
    summary = (project.path / "s.md").read_text("utf-8")
    assert "0.35 &lt; 0.4" in summary
    assert (project.path / "step.md").read_text("utf-8") == f"earlier step\n\n{summary}\n"


def test_free_when_unused(project):
    project.makeconftest("""
        import sys
        def pytest_unconfigure():
            print("loaded:", sorted({"numpy", "vl_convert", "visiontest.core"} & set(sys.modules)))
    """)
    project.makepyfile("import pytest\n@pytest.fixture\ndef photos(): return 1\ndef test_other(photos): pass")
    project.makepyfile(test_skips="import pytest  # not visiontest\ndef test_skips(): pytest.skip()")
    project.makepyfile(
        test_fails="import pytest\n@pytest.fixture\ndef f(): 1 / 0\ndef test_a(f): pass\ndef test_b(): next(iter(()))"
    )
    run = project.runpytest_subprocess("-q", "-m", "not vision")
    run.assert_outcomes(passed=1, skipped=1, failed=1, errors=1)
    assert "visiontest" not in run.stdout.str()
    run.stdout.fnmatch_lines(["loaded: [[][]]"])
    project.makepyfile("import toy, visiontest as vt\ndef test_it(): vt.assert_recognition_rate(toy.run(), 0.5)")
    run = project.runpytest_subprocess("-q")
    run.stdout.fnmatch_lines(["loaded: [[]'numpy', 'visiontest.core'[]]"])


def test_marker_settings_and_parametrizing_fixtures(project):
    project.makeini("[pytest]\npythonpath = .\nvision_seed = 3\nvision_jobs = 1")
    project.makepyfile("""
        import os, toy
        def test_seed(): assert toy.run().provenance["seed"] == int(os.environ["WANTED"])
        def test_each(contour_degradation): assert callable(contour_degradation)
    """)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WANTED", "3")
        project.runpytest_subprocess("-m", "not vision").assert_outcomes(passed=1, deselected=3)
        patch.setenv("WANTED", "0")
        project.runpytest_subprocess("--vision-seed=0").assert_outcomes(passed=4)
    project.runpytest_subprocess("--vision-jobs=many").stderr.fnmatch_lines(["*--vision-jobs is 'many'*"])


def test_workers_run_test_code_that_they_cannot_import(project):
    (project.path / "not-a-package").mkdir()
    (project.path / "not-a-package" / "test_deep.py").write_text(
        "import toy\nOFFSET = 3\ndef helper(x): return x - OFFSET\ndef mine(image): return helper(image.mean())\n"
        "def test_it(): assert toy.run(mine, jobs=2).score('error', level=0) == 3\n"
    )
    project.runpytest_subprocess("--import-mode=importlib", "-W", "error::RuntimeWarning").assert_outcomes(passed=1)


def test_pdb_lands_in_the_users_frame(project):
    project.makepyfile(
        "import toy\ndef mine(image):\n    clue = 6 * 7\n    1 / 0\ndef test_it(): toy.run(mine, jobs=2)"
    )
    run = project.run(sys.executable, "-m", "pytest", "--pdb", stdin=b"p 'clue is %d' % clue\nq\n")
    run.stdout.fnmatch_lines(["*'clue is 42'"])


@pytest.mark.skipif(os.name != "posix", reason="needs signals and a pseudo-terminal")
@pytest.mark.parametrize("options", ["isolate=True), jobs=1", "isolate=True), jobs=2", "), jobs=2"])
@pytest.mark.slow
def test_ctrl_c_stops_promptly_and_leaves_nothing(project, options):
    project.makepyfile(f"""
        import pathlib, time, toy, visiontest as vt
        def slow(image):
            if pathlib.Path("first").exists():
                pathlib.Path("started").touch()
                time.sleep(600)
            pathlib.Path("first").touch()
            return 1
        def test_quick(): vt.assert_no_regression(toy.run())
        def test_slow(): toy.run(vt.Algorithm(slow, {options})
    """)
    command = [sys.executable, "-m", "pytest", "--vision-update-baselines"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, preexec_fn=_default_interrupt) as process:
        while not (project.path / "started").exists() and process.poll() is None:
            time.sleep(0.05)
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGINT)
        output, _ = process.communicate(timeout=120)
    assert process.returncode == pytest.ExitCode.INTERRUPTED
    assert "No baseline was written, because the run was cut short" in output
    assert not (project.path / "baselines").exists()
    _, alive = psutil.wait_procs(children, timeout=15)
    assert children
    assert not [child for child in alive if child.status() != psutil.STATUS_ZOMBIE]


def _default_interrupt():
    """A shell starts background jobs with Ctrl-C ignored, and children inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_long_run_shows_progress_on_a_terminal(project, monkeypatch):
    import pty

    monkeypatch.setenv("TERM", "xterm")
    project.makepyfile("import time, toy\ndef test_it(): toy.run(lambda image: time.sleep(0.035) or 1, jobs=1)")
    ours, theirs = pty.openpty()
    subprocess.run([sys.executable, "-m", "pytest", "-q"], stdout=subprocess.DEVNULL, stderr=theirs, check=True)
    os.write(theirs, b"end")
    shown = os.read(ours, 9999)
    os.close(ours), os.close(theirs)
    assert b" of 60, about" in shown


def test_pytest_rewrites_a_users_asserts_but_not_this_package(project):
    project.makepyfile(
        """
        import visiontest.core.result as ours

        def test_loaders():
            assert "Rewriting" in type(__spec__.loader).__name__
            assert type(ours.__spec__.loader).__name__ == "SourceFileLoader"
        """
    )
    project.runpytest_subprocess().assert_outcomes(passed=1)
