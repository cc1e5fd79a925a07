"""What the plugin does about workers, in a real pytest run."""

LIBRARY = """
import sqlite3
SESSION = sqlite3.connect(":memory:")
def changes(image):
    return SESSION.total_changes + image.mean()
"""
TESTS = """
import sqlite3, mylib, pytest, toy, visiontest as vt
from visiontest.runner import runner

@pytest.fixture(autouse=True)
def every_test_is_long():
    runner._Pace.worth, runner._WORTH_SAYING_SECONDS, runner._cores = lambda *_: True, -9, lambda: 8

def test_long():
    for _ in range(2):
        vt.assert_recognition_rate(toy.run(), 0.4)

def test_replaced(monkeypatch):
    monkeypatch.setattr(mylib, "SESSION", sqlite3.connect(":memory:"))
    with pytest.raises(vt.InputError, match="mylib.SESSION"):
        toy.run(vt.Algorithm(mylib.changes, isolate=True))
"""


def test_a_long_test_says_once_what_workers_would_save_and_a_replaced_value_is_noticed(project, xdist):
    project.makepyfile(mylib=LIBRARY, test_it=TESTS)
    run = project.runpytest_subprocess(*xdist)
    run.assert_outcomes(passed=2)
    assert [line.partition(": --")[0] for line in run.outlines if "would save" in line] == ["test_it.py::test_long"]
