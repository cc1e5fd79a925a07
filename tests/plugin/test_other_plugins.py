"""visiontest beside the plugins that people run it with."""

import importlib.util
from xml.etree import ElementTree

import pytest

from visiontest.report.export import read_run

UPDATE = "--vision-update-baselines"


def needs(module):
    return pytest.mark.skipif(importlib.util.find_spec(module) is None, reason=f"needs the plugin {module}")


def baselines(project):
    return sorted(path.name for path in project.path.glob("baselines/*/*.json"))


RERUNS = """
import pytest, toy, visiontest as vt
tries = []

@pytest.fixture(scope="module")
def sound():
    vt.assert_recognition_rate(toy.run(levels=[10]), 0.9)

@pytest.mark.flaky(reruns=2)
def test_flaky(sound):
    tries.append(1)
    vt.assert_no_regression(toy.run(toy.brightness if len(tries) > 1 else toy.dimmer, levels=[0]))
    assert len(tries) > 1

@pytest.mark.flaky(reruns=2)
def test_broken():
    vt.assert_recognition_rate(toy.run(levels=[5]), 1)
"""


@needs("pytest_rerunfailures")
@pytest.mark.slow
def test_only_the_last_attempt_counts_and_is_a_doubtful_pass(project, xdist):
    project.makepyfile(test_it=RERUNS)
    run = project.runpytest_subprocess(UPDATE, *xdist)
    run.stdout.fnmatch_lines(["Wrote baselines/test_it/test_flaky.json: new"])
    assert '"brightness"' in (project.path / "baselines/test_it/test_flaky.json").read_text("utf-8")
    run = project.runpytest_subprocess("--html=r.html", *xdist)
    assert run.parseoutcomes() == {"failed": 1, "passed": 1, "rerun": 3}
    run.stdout.fnmatch_lines(["*1 of 3 gates failed; 1 passed with warnings =*", "*passed only on attempt 2."])
    page = (project.path / "r.html").read_text("utf-8")
    assert page.count('class="vt-result" id=') == 3
    assert "</span>dimmer</th>" not in page


@pytest.mark.skipif(
    not hasattr(pytest, "Subtests") and importlib.util.find_spec("pytest_subtests") is None,
    reason="needs pytest 9 or the plugin pytest-subtests",
)
def test_subtests_are_gates_of_their_test(project, xdist):
    project.makepyfile(
        test_it="""
        import unittest, toy, visiontest as vt
        def test_limits(subtests):
            for limit in (1, 0.5):
                with subtests.test(limit=limit): vt.assert_recognition_rate(toy.run(), limit)
            vt.assert_no_regression(toy.run())
        def test_baselines(subtests):
            for level in (0, 5):
                with subtests.test(level=level): vt.assert_no_regression(toy.run(levels=[level]), f"at{level}")
        class TestOld(unittest.TestCase):
            def test_limits(self):
                for limit in (1, 0.5):
                    with self.subTest(limit=limit): vt.assert_recognition_rate(toy.run(), limit)
        """
    )
    run = project.runpytest_subprocess(UPDATE, *xdist)
    run.stdout.fnmatch_lines(["*visiontest: 2 of 7 gates failed; 3 baseline updates unchecked =*"])
    assert (run.ret, baselines(project)) == (1, ["test_baselines.at0.json", "test_baselines.at5.json"])


@needs("pytest_timeout")
def test_a_timeout_blocks_an_update(project, xdist):
    project.makepyfile(
        test_it="""
        import signal, time, pytest, toy, visiontest as vt
        def hangs(data):
            signal.setitimer(signal.ITIMER_REAL, 0.01)  # the time is up here, however slow the machine is
            time.sleep(60)
        def test_sound(): vt.assert_no_regression(toy.run())
        def test_says_no(): pytest.fail("no")
        @pytest.mark.timeout(300, method="signal")
        def test_counted(): toy.run(vt.Algorithm(hangs, on_error="count"), jobs=1)
        @pytest.mark.timeout(300, method="signal")
        def test_plain(): hangs(None)
        @pytest.mark.timeout(300, method="signal")
        def test_property():
            calls = []
            def hangs_later(a, b):
                calls.append(a)
                return hangs(a) if len(calls) > 5 else 0.0
            try:
                vt.assert_deterministic(hangs_later)
            finally:
                print("calls:", len(calls))
        """
    )
    run = project.runpytest_subprocess(UPDATE, *xdist)
    run.stdout.fnmatch_lines(["No baseline was written, because *counted', *plain', *property' raised*"])
    run.stdout.fnmatch_lines(["calls: 6"])
    assert "test_says_no'" not in run.stdout.str()
    assert baselines(project) == []


@pytest.mark.parametrize("options", [(), ("-n", "2", "--dist", "loadgroup")], ids=["imitated", "real"])
def test_a_group_does_not_rename_a_baseline(project, options):
    """pytest-xdist 3.8 appends the group to the test's id. Later ones do not, so that is also imitated."""
    if not options:
        project.makeconftest("""
            def pytest_collection_modifyitems(items):
                for item in items:
                    item.__class__ = type("Function", (type(item),), {"nodeid": f"{item.nodeid}@gpu"})
        """)
    project.makepyfile(
        test_it="""
        import pytest, toy, visiontest as vt
        @pytest.mark.xdist_group("gpu")
        def test_it(): vt.assert_no_regression(toy.run())
        """
    )
    run = project.runpytest_subprocess(UPDATE, *options)
    assert (run.ret, baselines(project)) == (0, ["test_it.json"])


def test_baselines_of_tests_that_a_hook_dropped_are_not_stale(project, xdist):
    source = "import toy, visiontest as vt\n"
    tests = [f"def test_{name}(): vt.assert_no_regression(toy.run())\n" for name in ("a", "quiet", "told", "gone")]
    project.makepyfile(test_it=source + "".join(tests))
    project.runpytest_subprocess(UPDATE)
    project.makepyfile(test_it=source + "".join(tests[:3]))
    project.makeconftest("""
        def pytest_collection_modifyitems(config, items):
            config.hook.pytest_deselected(items=items[2:])
            del items[1:]
    """)
    run = project.runpytest_subprocess(*xdist)
    run.stdout.fnmatch_lines(["1 stale baseline *", "  baselines/test_it/test_gone.json"], consecutive=True)


# For each element of the xunit2 schema that pytest writes: its attributes, and its children.
XUNIT2 = {
    "testsuites": ({"name"}, {"testsuite"}),
    "testsuite": (
        {"name", "tests", "failures", "errors", "skipped", "time", "timestamp", "hostname"},
        {"properties", "testcase"},
    ),
    "properties": (set(), {"property"}),
    "property": ({"name", "value"}, set()),
    "testcase": ({"name", "classname", "time"}, {"skipped", "error", "failure", "system-out", "system-err"}),
    "failure": ({"type", "message"}, set()),
}


def test_junit_fits_its_family(project, xdist):
    project.makepyfile(
        test_it="""
        import toy, visiontest as vt
        def test_it(): vt.assert_recognition_rate(toy.run({"<a\\x01>": toy.brightness}), 1)
        """
    )
    name = r"toy.recognition_rate[algorithm=<a\x01>, level=5]"
    project.runpytest_subprocess("--junitxml=j.xml", *xdist)
    tree = ElementTree.parse(project.path / "j.xml")
    for element in tree.iter():
        attributes, children = XUNIT2[element.tag]
        assert set(element.attrib) <= attributes
        assert {child.tag for child in element} <= children
    scores = {p.get("name"): p.get("value") for p in tree.iterfind("testsuite/properties/property")}
    assert scores[f"test_it.py::test_it::{name}"] == "0.75"

    project.runpytest_subprocess("--junitxml=j.xml", "-o", "junit_family=xunit1", *xdist)
    tree = ElementTree.parse(project.path / "j.xml")
    assert {p.get("name"): p.get("value") for p in tree.iterfind(".//testcase/properties/property")}[name] == "0.75"


@pytest.mark.slow
def test_warnings_as_errors_with_workers_and_every_report(project, xdist):
    project.makepyfile("""
        import toy, visiontest as vt
        def test_workers(): vt.assert_no_regression(toy.run(jobs=2))
        def test_isolated(): vt.assert_recognition_rate(toy.run(vt.Algorithm(toy.dimmer, timeout=60)), 0.3)
        def test_property(): vt.assert_deterministic(lambda a, b: float(len(a) + len(b)), max_examples=5)
    """)
    reports = ("--html=r.html", "--junitxml=j.xml", "--vision-summary=s.md", "--vision-export=runs")
    run = project.runpytest_subprocess("-W", "error", UPDATE, *reports, *xdist)
    assert (run.ret, run.stderr.str()) == (0, "")
    assert read_run(project.path / "runs").headline == "2 gates passed; 1 baseline update unchecked"
