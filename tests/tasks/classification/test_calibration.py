"""`calibration_error`, against torchmetrics and worked cases."""

import os

import numpy as np
import pytest
from scipy.special import log_softmax, softmax

import visiontest as vt

LOGITS = np.random.default_rng(0).normal(0, 2, (200, 5))
LABELS = (LOGITS + np.random.default_rng(1).normal(0, 3, LOGITS.shape)).argmax(axis=1)
# multiclass_calibration_error(probabilities, labels, 5, n_bins=15, norm="l1") of torchmetrics 1.9.0, in float32.
TORCHMETRICS = 0.22776709


def run(tables, labels=LABELS, **options):
    """Each image's gray is its row in a table of outputs."""
    dataset = vt.datasets.from_arrays([np.full((2, 2), row, np.uint8) for row in range(len(labels))], labels=labels)
    classifiers = {name: lambda image, table=table: table[image[0, 0]] for name, table in tables.items()}
    options = {"classes": range(5), "degradations": "brightness", "severities": 0, **options}
    return vt.evaluate.image_recognition(classifiers, dataset, **options)


def test_probabilities_and_stated_logits_give_the_figure_of_torchmetrics():
    tables = {"probabilities": softmax(LOGITS, axis=1), "logits": LOGITS, "logarithms": log_softmax(LOGITS, axis=1)}
    result = run(tables, logits=True)
    assert result.curve("calibration_error", over="algorithm") == pytest.approx(
        dict.fromkeys(tables, TORCHMETRICS), abs=1e-6
    )


@pytest.mark.parametrize(
    ("table", "logits"), [(LOGITS, False), (1 / (1 + np.exp(-LOGITS)), False), (1 / (1 + np.exp(-LOGITS)), True)]
)
def test_other_scores_are_not_guessed_at(table, logits):
    result = run({"mine": table}, logits=logits)
    assert "calibration_error" not in result.metrics
    assert "logits=True" in result.notes[0]


def test_a_gate_does_not_pass_over_a_classifier_that_has_none():
    result = run({"sure": softmax(LOGITS, axis=1), "bare": LOGITS.argmax(axis=1)})
    vt.assert_at_least(result, "recognition_rate", 0.3)
    vt.assert_at_most(result.select(algorithm="sure"), "calibration_error", 0.3)
    with pytest.raises(AssertionError, match="algorithm=bare: it gives no probabilities"):
        vt.assert_at_most(result, "calibration_error", 0.3)


def test_worked_case_with_a_bins_edge_and_no_answer():
    """0.55 and 0.6 share a bin, whose gap is |1 - 1.15|. Certainty that is right adds 0, and no answer adds 1."""
    table = [[0.55, 0.45], [0.4, 0.6], [1, 0], None]
    result = run({"mine": table}, labels=[0, 0, 0, 1], classes=[0, 1])
    assert result.score("calibration_error") == pytest.approx((0.15 + 0 + 1) / 4)
    assert list(result.per_item("calibration_error").values()) == pytest.approx([0.45, 0.6, 0, 1])


def test_repeats_are_binned_one_by_one():
    """Averaged first, the right answer at 0.6 and the wrong one at 0.9 would give 0.25."""
    rows = iter([1, 2])

    def redraw(image, strength, *, rng):
        return np.full_like(image, next(rows, 0))

    table = [[1, 0], [0.6, 0.4], [0.1, 0.9]]
    result = run({"mine": table}, labels=[0], classes=[0, 1], degradations=redraw, severities=1, repeats=2)
    assert result.score("calibration_error") == pytest.approx((0.4 + 0.9) / 2)


def test_it_enters_a_baseline_only_when_named(tmp_path):
    before, overconfident = (run({"mine": softmax(LOGITS * scale, axis=1)}) for scale in (1, 4))
    vt.save_baseline(before, tmp_path / "plain.json")
    vt.assert_no_regression(overconfident, path=tmp_path / "plain.json")
    vt.save_baseline(before, tmp_path / "named.json", metrics=["calibration_error"])
    assert vt.load_result(tmp_path / "named.json").score("calibration_error") == pytest.approx(TORCHMETRICS, abs=1e-6)
    with pytest.raises(AssertionError, match="the worst is calibration_error"):
        vt.assert_no_regression(overconfident, path=tmp_path / "named.json", metrics=["calibration_error"])


@pytest.mark.filterwarnings("error:visiontest runs this test in one process")
def test_a_workers_rounding_does_not_keep_the_work_in_process(grays):
    home = os.getpid()

    def classify(image):
        light = image.mean() / 255 + 1e-7 * (os.getpid() != home)
        return [1 - light, light]

    options = {"classes": ["dark", "light"], "degradations": "brightness", "severities": 0}
    here, there = (vt.evaluate.image_recognition(classify, grays, jobs=jobs, **options) for jobs in (1, 2))
    assert 0 < abs(there.score("calibration_error") - here.score("calibration_error")) < 1e-6
