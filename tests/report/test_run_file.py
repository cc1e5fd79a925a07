"""The samples of each version of `run.json`."""

import json
import shutil
from pathlib import Path

from visiontest.report.export import export_results, read_run

FORMATS = Path(__file__).parents[2] / "fixtures" / "formats"


def test_version_2_opens_whole_and_is_what_is_written(tmp_path):
    run = read_run(FORMATS / "run-2")
    assert {gate.test.partition("::test_")[2]: gate.status for gate in run.gates} == {
        "fails": "failed",
        "swallows": "caught",
        "warned": "warned",
        "xfail": "expected",
        "raises": "provoked",
        "passes": "passed",
    }
    assert run.gates[2].outcome.warnings == ["A blank mask would meet this limit too."]
    assert (run.skipped, run.others_skipped) == ({"test_sample.py::test_skipped": "needs a GPU"}, 1)
    assert [entry.result.score("error") for entry in run.results.values()] == [0]
    export_results(run, tmp_path)
    assert (tmp_path / "run.json").read_text("utf-8") == (FORMATS / "run-2" / "run.json").read_text("utf-8")


def test_a_failure_that_version_1_called_expected_is_not_green(tmp_path):
    """That version gave the word to xfail and to a swallowed failure alike."""
    file = shutil.copytree(FORMATS / "run-1", tmp_path / "run") / "run.json"
    document = json.loads(file.read_text("utf-8"))
    document["gates"][0]["expected"] = True
    file.write_text(json.dumps(document), "utf-8")
    run = read_run(file)
    assert (run.status, run.headline) == ("doubtful", "1 gate passed; 1 failed without failing a test")
