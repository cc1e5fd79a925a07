"""One class of a result whose scores are made class by class. The expected values are worked by hand."""

import numpy as np
import pytest

import visiontest as vt

vt.register_reduction("share_found", lambda rows: float(np.vstack(rows[:, 0])[:, 1].mean()))


@pytest.fixture
def result():
    found = vt.Metric(better="higher", reduction="share_found", columns=2, categories={"cat": 1, "dog": 2})
    dataset = vt.datasets.from_arrays(ids=["a", "b"])
    builder = vt.ResultBuilder("demo", dataset, {"found": found, "size": vt.Metric(better=None)}, seed=0)
    builder.add_cell("found", ["a", "b"], [[[1, 1], [2, 0], [7, 1]], [[1, 1], [2, 1], [2, 0]]], algorithm="mine")
    builder.add_cell("size", ["a", "b"], [3, 5], algorithm="mine")
    return builder.build()


def test_a_class_is_selected_by_name_or_by_number(result):
    assert result.score("found") == pytest.approx(4 / 6)
    assert [result.score("found", category=one) for one in ("cat", 1, "dog", 7)] == pytest.approx([1, 1, 1 / 3, 1])
    assert result.select(category="dog").score("size") == 4


def test_several_classes_become_an_axis_that_a_gate_checks_one_by_one(result):
    pets = result.select(category=["cat", "dog"])
    assert pets.mean(over="category").score("found") == pytest.approx(2 / 3)
    with pytest.raises(AssertionError, match="category=dog"):
        vt.assert_at_least(pets, "found", 0.5)


def test_a_saved_result_keeps_its_classes(result, tmp_path):
    result.save(tmp_path / "result.json")
    assert vt.load_result(tmp_path / "result.json").score("found", category="dog") == pytest.approx(1 / 3)


def test_an_unknown_class_is_refused(result):
    with pytest.raises(vt.InputError, match="cat"):
        result.select(category="cats")
