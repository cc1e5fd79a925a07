"""A pull request's life, in a real git repository."""

import subprocess
import sys

import pytest

TESTS = """
import toy, visiontest as vt
from model import ITEMS, LEVELS, mine

def test_it():
    vt.assert_no_regression(toy.run({"mine": mine}, toy.squares(ITEMS), levels=LEVELS))
"""
UPDATE, AGAINST = "--vision-update-baselines", "--vision-against=main"


class Team:
    def __init__(self, project):
        self.project, self.path = project, project.path

    def git(self, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        return subprocess.run(["git", *identity, *arguments], check=True, capture_output=True, text=True).stdout.strip()

    def commit(self, subject):
        self.git("add", "-A")
        self.git("commit", "-qm", subject)
        return self.git("log", "-1", "--format=%h")

    def model(self, items=20, fault=0, levels=(0, 5)):
        self.project.makepyfile(model=f"ITEMS, LEVELS = {items}, {levels}\nmine = lambda image: image.mean() - {fault}")

    def pytest(self, *arguments):
        return self.project.runpytest_subprocess(*arguments)

    def history(self, *arguments):
        command = [sys.executable, "-m", "visiontest.cli", "history", *arguments]
        return subprocess.run(command, capture_output=True, encoding="utf-8")


@pytest.fixture
def team(project, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setenv("PYTHONIOENCODING", "utf-8")
    team = Team(project)
    team.git("init", "-q", "-b", "main")
    team.model()
    project.makepyfile(test_model=TESTS)
    team.pytest(UPDATE)
    team.commit("Start")
    team.git("switch", "-qc", "change")
    return team


def test_grow_and_break_then_rewrite_then_mend(team):
    team.model(items=25, fault=3)
    team.commit("Add five images")
    run = team.pytest()
    run.assert_outcomes(failed=1)
    run.stdout.fnmatch_lines(["*recognition_rate 0.5 → 0.35*"])
    assert "5 items are new" in run.stdout.str()

    run = team.pytest(UPDATE, "--vision-summary=summary.md")
    run.stdout.fnmatch_lines(["Wrote *4 of 4 cells got worse*5 items are new*", "  worse, *0.5 → 0.35*"])
    assert "0.5 → 0.35" in (team.path / "summary.md").read_text("utf-8")
    broke = team.commit("Rewrite the baselines")
    run = team.pytest(AGAINST, UPDATE)
    run.assert_outcomes(failed=1)
    run.stdout.fnmatch_lines(["*test_it.json at main*", "*recognition_rate 0.5 → 0.35*"])

    team.model(items=25)
    run = team.pytest(AGAINST, UPDATE)
    run.assert_outcomes(passed=1)
    run.stdout.fnmatch_lines(["*left out: 5 items are new*", "Wrote *4 improved"])
    mended = team.commit("Mend the model")

    done = team.history()
    pytest.LineMatcher(done.stdout.splitlines()).fnmatch_lines(
        [
            "baselines/test_model/test_it.json: 3 versions",
            f"  {broke} * Rewrite the baselines: 4 worse, 0 better; 5 items are new*",
            "*recognition_rate 0.5 → 0.35*",
            f"  {mended} * Mend the model: 0 worse, 4 better",
        ]
    )
    page = (team.path / "history.html").read_text("utf-8")
    assert (done.stderr, "<svg" in page, "2 changes moved a score" in page, broke in page) == ("", True, True, True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("removal", "words"), [({"items": 15}, "5 items are gone"), ({"levels": (5,)}, "cell is gone")]
)
def test_removing_hard_cases_fails(team, removal, words, xdist):
    team.model(**removal)
    team.pytest(UPDATE)
    for options in ([], ["--vision-sample=15"]):
        run = team.pytest(AGAINST, *options, *xdist)
        run.assert_outcomes(failed=1)
        assert words in run.stdout.str()


@pytest.mark.slow
def test_a_new_test_has_its_own_baseline_and_a_renamed_one_is_noticed(team, xdist):
    team.project.makepyfile(test_new=TESTS)
    team.pytest(AGAINST, *xdist).assert_outcomes(passed=1, failed=1)
    team.pytest(UPDATE)
    run = team.pytest(AGAINST, *xdist)
    assert (run.ret, "this gate is new since main" in run.stdout.str()) == (0, True)
    team.git("rm", "-qr", "test_model.py", "baselines/test_model")
    run = team.pytest(AGAINST, *xdist)
    run.stdout.fnmatch_lines(["*1 gate of main removed or renamed*", "  baselines/test_model/test_it.json"])
    assert run.ret == 1


@pytest.mark.slow
def test_a_partial_run_writes_nothing(team):
    team.model(items=30)
    for option in ("--vision-sample=30", "--vision-only=item=s12", "--vision-dry-run"):
        team.pytest(UPDATE, option).stdout.fnmatch_lines(["No baseline was written, because the run is partial*"])
        assert team.git("status", "--porcelain", "baselines") == ""


@pytest.mark.slow
def test_an_unknown_ref_and_a_shallow_clone_are_errors(team, monkeypatch):
    run = team.pytest("--vision-against=mian")
    assert (run.ret, "mian is no folder with an exported run, and no git ref" in run.stderr.str()) == (4, True)
    team.git("clone", "-q", "--depth=1", team.path.as_uri(), "shallow")
    monkeypatch.chdir("shallow")
    run = team.pytest("--vision-against=origin/main")
    assert (run.ret, "fetch-depth: 0" in run.stderr.str()) == (4, True)


@pytest.mark.slow
def test_against_the_newest_exported_run(team, xdist):
    selected = TESTS.replace("))\n", ').select(label="odd", level=vt.between(0, 5)).mean(over="level"), "odd")\n')
    team.project.makepyfile(test_model=TESTS + selected.partition("def test_it():")[2])
    team.git("rm", "-qr", "baselines")
    for fault in (5, 0):
        team.model(fault=fault, levels=(0, 5, 10))
        team.pytest("--vision-export=runs")  # it fails for want of baselines, and so reaches only the first gate
    team.model(items=25, levels=(0, 5, 10))
    run = team.pytest("--vision-against=runs", *xdist)
    run.stdout.fnmatch_lines(["*2 gates passed*"])
    for change in ({"fault": 1}, {"items": 15}):
        team.model(**change, levels=(0, 5, 10))
        team.pytest("--vision-against=runs", *xdist).assert_outcomes(failed=1)
    assert "0 worse, 6 better" in team.history("runs").stdout


@pytest.mark.slow
def test_a_users_reduction_is_not_needed_to_open_its_results(project, xdist, monkeypatch):
    project.makepyfile(
        own="import visiontest as vt\nvt.register_reduction('rms', lambda rows: float((rows**2).mean() ** 0.5))",
        test_own="""
        import os, own, toy, visiontest as vt
        def test_it():
            error = vt.Metric(lambda output, case: output, better="lower", reduction="rms")
            scale = int(os.environ["SCALE"])
            vt.evaluate.sweep({"mine": lambda image: scale * float(image.mean())}, toy.squares(8),
                              metrics={"error": error}, degradations=["brightness"], severities=[0, 1])
        """,
    )
    monkeypatch.setenv("PYTHONIOENCODING", "utf-8")
    for scale in "12":
        monkeypatch.setenv("SCALE", scale)
        assert project.runpytest_subprocess(f"--vision-export=times{scale}", *xdist).ret == 0

    def cli(*arguments):
        done = subprocess.run([sys.executable, "-m", "visiontest.cli", *arguments], capture_output=True)
        return done.returncode, (done.stdout + done.stderr).decode()

    status, output = cli("compare", "times1", "times2")
    assert (status, "error 4.183 → 8.367" in output) == (1, True)  # the root of 140 / 8, and twice that
    assert cli("compare", "times2", "times1")[0] == 0
    assert cli("report", "times1") == (0, "Wrote report.html\n")
    status, output = cli("compare", "times1", "times2", "--confidence=0.9")
    assert (status, "--import" in output) == (2, True)
    assert cli("compare", "times1", "times2", "--confidence=0.9", "--import=own")[0] == 1
