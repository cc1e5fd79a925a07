import json
import shutil
import subprocess
import sys
import zipfile
from importlib import metadata

import pytest
import toy

from visiontest.cli import main, origin


@pytest.fixture
def cli(project, monkeypatch, capsys):
    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["visiontest", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, "".join(capsys.readouterr())

    return run


def test_compare_saved_results(cli, project):
    toy.run({"mine": toy.brightness}).save("good.json")
    toy.run({"mine": toy.dimmer}).save("bad.json")
    toy.run({"mine": toy.brightness}, seed=5).save("other.json")
    assert cli("compare", "bad.json", "good.json") == (0, "passed  toy: of 6 cells, 6 improved\n")
    status, output = cli("compare", "good.json", "bad.json", "--summary", "s.md")
    assert (status, "6 of 6 cells regressed" in output) == (1, True)
    assert "1 of 1 gate failed" in (project.path / "s.md").read_text("utf-8")
    toy.run({"mine": lambda image: toy.brightness(image) - 0.1}).save("nearly.json")
    assert [cli("compare", "good.json", "nearly.json", "--tolerance", t)[0] for t in ("0.2", "0.01", "2")] == [0, 1, 2]
    assert cli("compare", "good.json", "bad.json", "--tolerance", "50%")[0] == 1
    assert cli("compare", "good.json", "other.json")[0] == 1
    assert cli("compare", "good.json", "bad.json", "--tolerance", "some")[0] == 2
    assert cli("compare", "good.json", "absent.json")[0] == 2


def test_compare_and_report_exported_runs(cli, project):
    source = """
        import toy, visiontest as vt
        def test_a(): vt.assert_recognition_rate(toy.run(levels=[5]), 0.7)
        def test_b(): toy.run(levels=[0])
    """
    project.makepyfile(source)
    project.runpytest_subprocess("--vision-export=runs")
    project.runpytest_subprocess("--vision-export=runs", "-k", "test_a")
    whole, part = sorted((project.path / "runs").iterdir())
    assert cli("compare", part, whole)[0] == 0
    status, output = cli("compare", whole, part)
    assert (status, "lacks this result" in output) == (1, True)
    assert "lacks this result" in cli("compare", whole, "runs")[1]
    assert cli("report", whole, "--html", "out.html")[0] == 0
    page = (project.path / "out.html").read_text("utf-8")
    assert ("1 gate passed" in page, page.count(">Toy on ")) == (True, 2)


@pytest.mark.slow
def test_compare_follows_each_test_that_shared_a_result(cli, project, monkeypatch):
    project.makepyfile("""
        import os, pytest, toy
        @pytest.mark.parametrize("backend", ["first", "second"])
        def test_it(backend):
            toy.run({"mine": toy.dimmer if os.environ["BROKEN"] == backend else toy.brightness}, levels=[0])
    """)
    for broken in ("none", "second"):
        monkeypatch.setenv("BROKEN", broken)
        project.runpytest_subprocess(f"--vision-export={broken}")
    status, output = cli("compare", "none", "second")
    assert (status, "test_it[second]" in output.partition("FAILED")[2]) == (1, True)


def test_datasets(cli, project):
    assert "mpeg7             missing; --fetch gets it" in cli("datasets", "--data", "data")[1]
    assert cli("datasets", "mpeg7", "--data", "data")[0] == 1
    assert "Did you mean 'mpeg7'" in cli("datasets", "mpg7")[1]


def test_checking_a_dataset_finds_a_damaged_file(cli, project, real_data):
    shutil.copytree(real_data("kimia99"), copy := project.path / "data" / "kimia99", copy_function=shutil.copyfile)
    assert "present, 99 items, all readable" in cli("datasets", "kimia99", "--check", "--data", "data")[1]
    (copy / "cat1.png").write_bytes(b"\x89PNG")
    status, output = cli("datasets", "kimia99", "--check", "--data", "data")
    assert (status, "cat1.png cannot be read" in output) == (1, True)


OTHER_TASKS = ("detector", "segmenter", "shapes", "edges", "superpixels")


@pytest.mark.parametrize(
    "task", [(), *(pytest.param((task,), marks=pytest.mark.slow) for task in OTHER_TASKS)], ids=str
)
def test_init_writes_a_passing_test_and_overwrites_nothing(cli, project, task):
    assert cli("init", *task)[0] == 0
    project.runpytest_subprocess("tests").assert_outcomes(passed=2)
    test = project.path / "tests/test_vision.py"
    assert "YOUR MODEL" in test.read_text("utf-8")
    test.write_text("mine")
    assert "Kept" in cli("init")[1]
    assert test.read_text() == "mine"
    assert "Did you mean 'detector'" in cli("init", "--task", "detecter")[1]


@pytest.fixture
def installed_from(monkeypatch):
    def pretend(record):
        kind = type(metadata.distribution("visiontest"))
        read = kind.read_text
        monkeypatch.setattr(kind, "read_text", lambda own, n: json.dumps(record) if "direct_url" in n else read(own, n))

    return pretend


def test_init_names_the_address_that_this_copy_came_from(installed_from, tmp_path):
    installed_from({"url": "https://token@example.com/vt.git", "vcs_info": {"vcs": "git", "commit_id": "abc"}})
    assert origin.public_address() == "git+https://example.com/vt.git@abc"

    def git(*arguments):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *arguments]
        return subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stdout.strip()

    installed_from({"url": tmp_path.as_uri(), "dir_info": {}})
    git("init")
    git("commit", "--allow-empty", "-m", "Start")
    git("remote", "add", "origin", "git@example.com:team/vt.git")
    assert origin.public_address() is None  # the commit is not pushed
    git("update-ref", "refs/remotes/origin/main", "HEAD")
    assert origin.public_address() == f"git+https://example.com/team/vt.git@{git('rev-parse', 'HEAD')}"


def test_init_packs_a_copy_that_has_no_address(cli, project, installed_from):
    installed_from({})
    (project.path / "tests/baselines/test_vision").mkdir(parents=True)
    cli("init")
    with zipfile.ZipFile((project.path / "requirements-vision.txt").read_text().splitlines()[-1]) as wheel:
        names = {name.rpartition("/")[2] for name in wheel.namelist()}
    assert {"regression.py", "report.css", "METADATA", "RECORD", "WHEEL", "entry_points.txt"} <= names


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint on the PATH")
def test_workflows_pass_actionlint(cli, project, request):
    cli("init")
    workflows = [*project.path.rglob("*.yml"), *(request.config.rootpath / "examples").rglob("*.yml")]
    assert len(workflows) == 2
    subprocess.run(["actionlint", *workflows], check=True)


def test_commands_work_on_a_cp1252_console(project, monkeypatch):
    toy.run({"σ": toy.brightness}).save("good.json")
    toy.run({"σ": toy.dimmer}).save("bad.json")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")

    def run(*arguments):
        done = subprocess.run([sys.executable, "-m", "visiontest.cli", *arguments], capture_output=True)
        return done.returncode, done.stdout.decode("cp1252"), done.stderr

    status, output, errors = run("compare", "good.json", "bad.json")
    assert (status, errors, r"algorithm=\u03c3, level=0: error 0 \u2192 3" in output) == (1, b"", True)
    (project.path / "数据/tests/baselines/test_vision").mkdir(parents=True)
    assert run("init", "数据")[::2] == (0, b"")
