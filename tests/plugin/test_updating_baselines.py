import pytest

TESTS = """
import os, pytest, toy, visiontest as vt

def mine(image):
    return toy.brightness(image) - float(os.environ.get("FAULT", 0))

@pytest.mark.parametrize("case", ["a/b", "a:b", "A"])
def test_cases(case):
    vt.assert_no_regression(toy.run(mine))

def test_named():
    result = toy.run(mine)
    vt.assert_no_regression(result.select(level=0), "low")
    vt.assert_no_regression(result.select(level=5), "high")
"""
UPDATE = "--vision-update-baselines"


def files(project):
    return {path.name: path.read_bytes() for path in (project.path / "baselines").rglob("*") if path.is_file()}


def updated_and_not(summary, cause):
    return summary.count("not checked but updated"), summary.count(f"not checked and not updated, because {cause}")


@pytest.mark.slow
def test_write_check_break_and_update_some(project, xdist, monkeypatch):
    project.makepyfile(test_it=TESTS)
    project.runpytest_subprocess(UPDATE, *xdist).stdout.fnmatch_lines(
        ["Wrote baselines/test_it/test_named.low.json: new"]
    )
    first = files(project)
    assert len(first) == 5
    assert b'\n        "s12": [1],\n' in first["test_named.low.json"]

    run = project.runpytest_subprocess(*xdist)
    run.assert_outcomes(passed=4)
    assert "stale" not in run.stdout.str()

    monkeypatch.setenv("FAULT", "1")
    run = project.runpytest_subprocess(UPDATE, "-k", "named", *xdist)
    run.stdout.fnmatch_lines(["Wrote *test_named.high.json: 2 of 2 cells got worse*"])
    assert "stale" not in run.stdout.str()
    assert {name for name, text in files(project).items() if text != first[name]} == {
        "test_named.low.json",
        "test_named.high.json",
    }
    project.runpytest_subprocess(*xdist).assert_outcomes(passed=1, failed=3)

    monkeypatch.setenv("FAULT", "0")
    run = project.runpytest_subprocess(*xdist)
    run.assert_outcomes(passed=4)
    run.stdout.fnmatch_lines(["passed *test_named *of 2 cells, 2 improved"])


@pytest.mark.parametrize(
    "accident",
    [
        "def test_z(): toy.run(lambda image: 1 / 0)",
        "@pytest.fixture\ndef late():\n    yield\n    raise OSError\ndef test_z(late): pass",
    ],
    ids=["algorithm", "teardown"],
)
def test_nothing_is_written_from_a_run_that_errored(project, xdist, accident):
    project.makepyfile(test_it=TESTS + accident)
    run = project.runpytest_subprocess(UPDATE, *xdist)
    run.stdout.fnmatch_lines(["No baseline was written, because 'test_it.py::test_z' raised an error*"])
    assert (run.ret, files(project)) == (1, {})
    assert updated_and_not(run.stdout.str(), "'test_it.py::test_z' raised an error") == (0, 5)


def test_a_test_that_fails_another_gate_writes_nothing(project):
    project.makepyfile(test_it=TESTS + "    vt.assert_recognition_rate(result, 1)")
    run = project.runpytest_subprocess(UPDATE)
    run.stdout.fnmatch_lines(["Not written, because its test did not pass: *low.json"])
    assert updated_and_not(run.stdout.str(), "its test did not pass") == (3, 2)
    assert len(files(project)) == 3


def test_two_tests_cannot_write_different_results_to_one_file(project):
    project.makepyfile("""
        import pytest, toy, visiontest as vt
        @pytest.mark.parametrize("seed", [1, 2])
        def test_it(seed): vt.assert_no_regression(toy.run(seed=seed), path="baselines/one.json")
    """)
    run = project.runpytest_subprocess(UPDATE)
    run.stdout.fnmatch_lines(["ERROR: No baseline was written*different results*"])
    assert updated_and_not(run.stdout.str(), "two tests would write") == (0, 2)
    assert (run.ret, files(project)) == (1, {})


def test_stale_baselines_are_listed_and_kept(project, xdist):
    project.makepyfile(test_it=TESTS, test_gone=TESTS)
    project.runpytest_subprocess(UPDATE)
    (project.path / "test_gone.py").unlink()
    project.makepyfile(
        test_it=TESTS.replace(', "A"', "").replace("def test_named", "@pytest.mark.skip\ndef test_named")
    )
    run = project.runpytest_subprocess(*xdist)
    run.stdout.fnmatch_lines(
        ["6 stale baselines*", "  baselines/test_gone/*", "  baselines/test_it/test_cases[[]A[]]*"]
    )
    assert "test_it/test_named" not in run.stdout.str()
    assert len(list((project.path / "baselines").rglob("*.json"))) == 10


STOPS = """
from visiontest.plugin import baselines
write, calls = baselines.write_atomically, []
def stopping(path, text):
    calls.append(path)
    if len(calls) < 3 or {after_writing}:
        write(path, text)
    if len(calls) == 3:
        raise {error}
baselines.write_atomically = stopping
"""


@pytest.mark.parametrize(
    ("error", "after_writing", "status", "options"),
    [
        ("KeyboardInterrupt", True, 2, ()),
        ("KeyboardInterrupt", False, 2, ("-n", "2")),
        ("OSError('disk full')", False, 1, ("--no-summary",)),
    ],
)
def test_writing_that_is_stopped_says_which_files_were_written(project, error, after_writing, status, options):
    project.makepyfile(test_it=TESTS, conftest=STOPS.format(error=error, after_writing=after_writing))
    run = project.runpytest_subprocess(UPDATE, "--vision-summary=s.md", *options)
    lines = run.outlines + run.errlines
    written = {line.split("/")[-1].removesuffix(": new") for line in lines if line.startswith("Wrote ")}
    assert (run.ret, written, len(written)) == (status, set(files(project)), 2 + after_writing)
    assert sum(line.startswith("Not written, because the writing was stopped") for line in lines) == 5 - len(written)
    summary = (project.path / "s.md").read_text("utf-8")
    assert summary.startswith("## ❌")
    assert updated_and_not(summary, "the writing was stopped") == (len(written), 5 - len(written))
