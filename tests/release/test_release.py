"""Nothing that a release offered or measured changes. The expected values were recorded with that release."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest

import visiontest as vt
from visiontest.core.recipes import without_code

RECORD = runpy.run_path(str(Path(__file__).with_name("record.py")))
SCENARIOS = RECORD["SCENARIOS"]["SCENARIOS"]
RELEASE = Path(__file__).parents[2] / "fixtures" / "release-0.1.0"


def breaks(released, now):
    """How a call that suited the released parameters could go wrong."""
    old, new = ({entry.split()[0]: entry.split(" ", 2)[1:] for entry in side} for side in (released, now))
    for position, (name, (kind, default)) in enumerate(old.items()):
        if name not in new:
            yield f"{name} is gone"
        elif new[name][0] != kind or (kind.startswith("POSITIONAL") and list(new).index(name) != position):
            yield f"{name} is passed in another way"
        elif default not in ("required", new[name][1]):
            yield f"{name} has another default"
    for name, (kind, default) in new.items():
        if name not in old and default == "required" and not kind.startswith("VAR"):
            yield f"{name} is new and required"


def test_every_released_call_still_fits():
    released, now = json.loads((RELEASE / "signatures.json").read_text("utf-8")), RECORD["surface"]()
    assert [name for name in released if name not in now] == []
    assert [f"{name}: {problem}" for name in released for problem in breaks(released[name], now[name])] == []


@pytest.mark.parametrize(
    "now",
    [
        ["a POSITIONAL_OR_KEYWORD required"],
        ["a POSITIONAL_OR_KEYWORD required", "b POSITIONAL_OR_KEYWORD 2"],
        ["a POSITIONAL_OR_KEYWORD required", "b KEYWORD_ONLY 1"],
        ["a POSITIONAL_OR_KEYWORD required", "c POSITIONAL_OR_KEYWORD 0", "b POSITIONAL_OR_KEYWORD 1"],
        ["a POSITIONAL_OR_KEYWORD required", "b POSITIONAL_OR_KEYWORD 1", "c KEYWORD_ONLY required"],
    ],
)
def test_a_changed_signature_is_noticed(now):
    assert list(breaks(["a POSITIONAL_OR_KEYWORD required", "b POSITIONAL_OR_KEYWORD 1"], now))


def by_condition(result, metric):
    cells = result.cells(metric.replace("@k", "@2"))
    return {tuple(sorted(cell.where.items())): cell for cell in cells}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name == "structure_from_motion")) for name in SCENARIOS]
)
def test_the_released_numbers_are_measured_again(name):
    result, saved = SCENARIOS[name](), vt.load_result(RELEASE / f"{name}.result.json")
    vt.assert_no_regression(result, path=RELEASE / f"{name}.baseline.json")
    assert without_code(result.provenance["options"]) == saved.provenance["options"]
    for metric, definition in saved.metrics.items():
        old, new = by_condition(saved, metric), by_condition(result, metric)
        assert new.keys() == old.keys()
        for condition, cell in old.items() if not definition.timing else ():
            assert new[condition].ids == cell.ids
            np.testing.assert_allclose(new[condition].rows, cell.rows, rtol=1e-6, atol=1e-9, err_msg=metric)
    assert result.details.keys() >= saved.details.keys()
    if name != "structure_from_motion":  # its details hold unrounded errors
        assert {key: result.details[key] for key in saved.details} == dict(saved.details)


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_released_result_opens_whole(name, tmp_path):
    document = json.loads((RELEASE / f"{name}.result.json").read_text("utf-8"))
    saved = vt.load_result(RELEASE / f"{name}.result.json")
    assert (len(saved.views), len(saved.failures)) == (len(document["views"]), len(document["failures"]))
    saved.save(tmp_path / "again.json")
    again = vt.load_result(tmp_path / "again.json")
    vt.assert_no_regression(again, path=RELEASE / f"{name}.baseline.json")
    for result in (saved, again):
        for metric, entry in document["metrics"].items():
            if not metric.endswith("@k"):
                # The release wrote 0 for the average precision of a single point.
                gaps = [gap.where for gap in result.undefined if gap.metric == metric]
                assert all(cell["score"] == 0 for cell in entry["cells"] if cell["where"] in gaps)
                written = [float(cell["score"]) for cell in entry["cells"] if cell["where"] not in gaps]
                assert [cell.score for cell in result.cells(metric)] == pytest.approx(written)
