"""A binary map has no average precision: nothing shows it as 0, and no gate passes on it."""

import math
from pathlib import Path

import numpy as np
import pytest

import visiontest as vt
from visiontest.core.views import Attachment
from visiontest.report.leaderboard import leaderboard

AP = "average_precision"
RELEASE = Path(__file__).parents[3] / "fixtures" / "release-0.1.0"


def soft(image):
    return image


def binary(image):
    return image > 0.5


@pytest.fixture
def run(columns):
    """The image "one" holds a strong and a weak edge. In "flat", soft is a single point too."""
    images = {"one": columns({10: 0.8, 20: 0.3, 30: 0.2}), "flat": columns({10: 0.995, 20: 0.999})}
    truths = [[columns({10: 1, 20: 1})]] * 2
    dataset = vt.datasets.from_arrays(list(images.values()), ids=list(images), truth={"boundaries": truths})
    return lambda **detectors: vt.evaluate.edge_precision_recall(detectors, dataset, thresholds=9, jobs=1)


def test_it_is_shown_as_not_defined_before_and_after_saving(run, tmp_path):
    for name, made in {"mixed": run(soft=soft, binary=binary), "alone": run(binary=binary)}.items():
        made.save(tmp_path / name)
        for result in (made, vt.load_result(tmp_path / name)):
            assert math.isnan(result.score(AP, algorithm="binary"))
            for text in (str(result), str(result.table()), result.table().latex(), result.table(AP).markdown()):
                assert "not defined" in next(
                    line for line in text.splitlines() if line.strip("| ").startswith("binary")
                )
                assert "single point" in text
            assert ["binary", AP, "not defined", None, None] in leaderboard(result).table().rows
            frame = result.to_pandas().set_index(["metric", "algorithm"])
            assert math.isnan(frame.loc[(AP, "binary"), "score"])
    summary = next(view for view in made.views if isinstance(view, Attachment) and view.name == "eval_bdry.txt")
    assert summary.text.split()[-1] == "NaN"


@pytest.mark.parametrize(
    "gate",
    [
        lambda result: vt.assert_at_least(result, AP, 0.01),
        lambda result: vt.assert_at_most(result, AP, 0.99),
        lambda result: vt.assert_at_most(result.select(algorithm="binary"), AP, 0.99),
        lambda result: vt.assert_at_least(result.mean(over="algorithm"), AP, 0.01),
        lambda result: vt.assert_outperforms(result, AP, better="soft", worse="binary"),
        lambda result: vt.assert_at_most(result.select(algorithm="soft", item="flat"), AP, 0.99),
    ],
)
def test_no_gate_passes_on_it(run, gate):
    with pytest.raises(AssertionError, match=r"not defined.*single point"):
        gate(run(soft=soft, binary=binary))


def test_other_scores_are_gated_as_ever(run):
    result = run(soft=soft, binary=binary, root=np.sqrt)
    vt.assert_at_least(result, "ods", 0.5)
    vt.assert_at_least(result.select(algorithm="soft"), AP, 0.1)
    vt.assert_outperforms(result, AP, better="soft", worse="root", tolerance=0.5)
    with pytest.raises(vt.InputError, match="not defined"):
        result.difference(AP, "soft", "binary")
    with pytest.raises(vt.InputError, match="not defined"):
        result.score(AP)


def test_a_released_baseline_with_its_zero_passes_on_the_rest():
    path = RELEASE / "edge_precision_recall.baseline.json"
    result = vt.load_result(RELEASE / "edge_precision_recall.result.json")
    assert [(gap.metric, gap.where) for gap in vt.load_result(path).undefined] == [(AP, {"algorithm": "binary"})]
    assert math.isnan(result.score(AP, algorithm="binary"))
    vt.assert_no_regression(result, path=path, tolerance={AP: 0.01})


def test_a_baseline_may_name_it_beside_others_but_not_alone(run, tmp_path):
    result, named = run(mine=binary), {"metrics": ["ods", AP]}
    vt.save_baseline(result, tmp_path / "both", **named)
    vt.assert_no_regression(result, path=tmp_path / "both", tolerance={AP: 0.1}, **named)
    with pytest.raises(vt.InputError, match="not defined"):
        vt.assert_no_regression(result, path=tmp_path / "alone", metrics=[AP])


def test_losing_the_curve_is_a_regression_even_for_a_partial_baseline(run, tmp_path):
    vt.save_baseline(run(mine=soft, other=soft), tmp_path / "before")
    with pytest.raises(AssertionError, match="not defined at algorithm=mine"):
        vt.assert_no_regression(
            run(mine=lambda image: image > 0.25, other=soft), path=tmp_path / "before", partial=True
        )


def test_tuning_never_chooses_it(run):
    detector = vt.Algorithm(
        lambda image, way: soft(image) if way else binary(image), parameters={"way": vt.Range(0, 1)}
    )
    best = vt.search.best_parameters(
        detector, lambda one: run(mine=one), AP, grid=2, min_refinements=0, max_refinements=0
    )
    assert [score is None for _, score in best.trials] == [True, False]
