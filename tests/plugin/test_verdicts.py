"""What the terminal, Markdown and HTML say of runs that pytest itself calls green."""

import html
import re

from visiontest.report.export import read_run

REPORTS = ("--html=r.html", "--vision-summary=s.md", "--color=yes")
HEAD = """
import concurrent.futures, contextlib, threading, pytest, toy, visiontest as vt
from visiontest.gates.outcome import Outcome, conclude

def holds(): conclude(Outcome(claim="it holds", summary="on all"))
def fails(): conclude(Outcome(claim="it holds", summary="not at all", problems=["no"]))
def in_thread(work):
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
"""


def verdict(project, run):
    """The headline and the status, once it is known that all three reports agree on them."""
    color, headline = re.search(r"(?:\x1b\[(\d+)m)?=+ visiontest: (.*?) =+", run.stdout.str()).groups()
    status = {"31": "failed", "32": "passed", "33": "doubtful", None: "none"}[color]
    sign, tick = {"failed": "❌✕", "passed": "✅✓", "doubtful": ("⚠️", "⚠"), "none": ("➖", "")}[status]
    assert (project.path / "s.md").read_text("utf-8").startswith(f"## {sign} visiontest: {headline}\n")
    page = html.unescape((project.path / "r.html").read_text("utf-8"))
    assert f'"vt-verdict vt-{status}">\n<p>visiontest</p>\n<h2>{tick} {headline}</h2>' in page
    return status, headline


def test_only_intended_failures_leave_a_run_green(project, xdist):
    project.makepyfile(
        test_it=HEAD
        + """
def test_holds(): holds()
@pytest.mark.xfail
def test_xfail(): fails()
def test_raises():
    with pytest.raises(AssertionError): fails()
def test_raises_around_a_thread():
    with concurrent.futures.ThreadPoolExecutor() as pool, pytest.raises(AssertionError): pool.submit(fails).result()
""",
        test_other="import pytest\n@pytest.mark.skip\ndef test_other(): pass",
    )
    run = project.runpytest_subprocess(*REPORTS, "-W", "error", *xdist)
    assert run.ret == 0
    headline = "1 gate passed; 1 failed as expected; 2 failed under pytest.raises; 1 other test skipped"
    assert verdict(project, run) == ("passed", headline)


def test_failures_that_pytest_did_not_see_and_skipped_tests(project, xdist):
    project.makepyfile(
        test_it=HEAD
        + """
def test_holds(): holds()
def test_raises_then_swallows():
    with pytest.raises(AssertionError) as kept: fails()
    with contextlib.suppress(AssertionError): fails()
def test_swallows_in_another_raises():
    with pytest.raises(KeyError):
        with contextlib.suppress(AssertionError): fails()
        raise KeyError
def test_future():
    with concurrent.futures.ThreadPoolExecutor() as pool: pool.submit(fails)
@pytest.mark.xfail
def test_xfail_for_another_reason():
    with contextlib.suppress(AssertionError): fails()
    assert False
@pytest.mark.skip(reason="no GPU")
def test_skip(): holds()
def test_skip_later():
    holds()
    pytest.skip("no GPU")
def test_unjoined(request):
    def wait():
        while not hasattr(request.config, "over"): threading.Event().wait(0.05)
    threading.Thread(target=wait, daemon=False).start()
""",
        test_module="import pytest\npytest.importorskip('absent')\nimport visiontest",
        test_fixture="import pytest\n@pytest.mark.skip\ndef test_photos(photos): pass",
        conftest="def pytest_sessionfinish(session): session.config.over = True",
    )
    run = project.runpytest_subprocess(*REPORTS, "--vision-export=runs", *xdist)
    assert run.ret == 0
    headline = "2 gates passed; 4 failed without failing a test; 1 failed under pytest.raises; 6 vision tests skipped"
    assert verdict(project, run) == ("doubtful", headline)
    run.stdout.fnmatch_lines(["*skipped *test_skip *no GPU (and 1 more test)*"])
    saved = read_run(project.path / "runs")
    assert saved.headline == headline
    assert "could not import 'absent'" in saved.skipped["test_module.py"]
    assert "Join the thread" in saved.skipped["test_it.py::test_unjoined"]


def test_a_gate_that_ends_its_thread_fails_its_test(project, xdist):
    project.makepyfile(
        test_it=HEAD
        + """
def test_gate(): in_thread(fails)
def test_algorithm(): in_thread(lambda: toy.run(lambda image: 1 / 0))
def test_holds(): in_thread(holds)
@pytest.mark.xfail(strict=True)
def test_xfail(): in_thread(fails)
def test_not_ours(): in_thread(lambda: 1 / 0)
"""
    )
    run = project.runpytest_subprocess(*REPORTS, *xdist)
    run.assert_outcomes(passed=2, failed=2, xfailed=1)
    assert verdict(project, run) == ("failed", "1 of 3 gates failed; 1 failed as expected; 1 test went wrong")


def test_an_update_is_not_a_pass(project, xdist):
    project.makepyfile(test_it=HEAD + "def test_it(): vt.assert_no_regression(toy.run())")
    run = project.runpytest_subprocess(*REPORTS, "--vision-update-baselines", *xdist)
    assert (run.ret, *verdict(project, run)) == (0, "doubtful", "No gate was checked; 1 baseline update unchecked")


def test_a_run_whose_vision_tests_were_all_skipped_says_so(project):
    project.makepyfile(test_it=HEAD + "@pytest.mark.skip\ndef test_it(): holds()")
    project.runpytest_subprocess().stdout.fnmatch_lines(["*visiontest: No gate was checked; 1 vision test skipped*"])


def test_an_exit_with_status_0_is_still_cut_short(project):
    project.makepyfile(test_it=HEAD + "def test_a(): holds()\ndef test_b(): pytest.exit('enough', 0)")
    run = project.runpytest_subprocess(*REPORTS)
    assert verdict(project, run) == ("failed", "1 gate passed; the run was cut short")


def test_warnings_and_the_end_of_a_long_finding_are_shown(project):
    project.makepyfile(
        test_it=HEAD
        + """
def test_holds(): holds()
def test_doubtful():
    conclude(Outcome(claim="c", summary="long " * 400 + "3 items were not scored", warnings=["<b> would pass too"]))
"""
    )
    run = project.runpytest_subprocess(*REPORTS, "-n", "1")
    assert (run.ret, *verdict(project, run)) == (0, "doubtful", "2 gates passed, 1 with warnings")
    run.stdout.fnmatch_lines(["*warned *3 items were not scored*", "*Warning: <b> would pass too*"], consecutive=True)
    assert "not scored<br>**Warning:** &lt;b&gt; would pass too |" in (project.path / "s.md").read_text("utf-8")
    assert 'not scored<p class="vt-caution"><b>Warning:</b> &lt;b&gt; would' in (project.path / "r.html").read_text(
        "utf-8"
    )
