"""Summaries under ImageNet-C's corruptions, against plain loops over the result's own scores."""

from statistics import fmean

import numpy as np
import pytest
from PIL import Image

import visiontest as vt
from visiontest.degradations.corruptions.published import ALEXNET_ERRORS
from visiontest.stats import reductions
from visiontest.stats.reductions import Reduction

SUITE = vt.degradations.imagenet_c()
COCO_C = vt.degradations.imagenet_c(jpeg=False, elastic="imagecorruptions")
MCE = "mean_corruption_error_without_frost"


def by_mean(image):
    return "dark" if image.mean() < 128 else "light"


def brittle(image):
    """Right on flat images alone."""
    return by_mean(255 - image if np.ptp(image) else image)


def threshold(image):
    return image > 127


def mean_score(result, metric, **where):
    selected = result.select(degradation=list(SUITE), severity=[1, 2, 3, 4, 5], **where)
    assert len(selected.cells(metric)) == 70
    return fmean(cell.score for cell in selected.cells(metric))


def tables(result):
    return {view.title: view for view in result.views if isinstance(view, vt.views.Table)}


@pytest.fixture(scope="module")
def classified(grays):
    classifiers = {"sound": by_mean, "brittle": brittle, "constant": lambda image: "dark"}
    return vt.evaluate.image_recognition(classifiers, grays, degradations=SUITE, jobs=1)


def test_alexnets_errors_are_the_published_ones(reference_data):
    lines = (reference_data("imagenet_c") / "alexnet_errors.csv").read_text("utf-8").split()[1:]
    published = {name: fmean(map(float, errors)) for name, _, *errors in (line.split(",") for line in lines)}
    assert published == pytest.approx(ALEXNET_ERRORS)


def test_corruption_errors_are_sums_over_alexnets_sums(classified):
    sound = classified.select(algorithm="sound")
    errors = {
        name: sum(1 - sound.score("recognition_rate", degradation=name, severity=s) for s in range(1, 6))
        / (5 * ALEXNET_ERRORS[name])
        for name in SUITE
    }
    assert sound.curve("corruption_error", over="degradation") == pytest.approx(errors)
    assert 0 < sound.score(MCE) == pytest.approx(fmean(errors.values()))
    # Adding 0.1 to 0.5 of the range turns 1, 2, 3, 3 and 4 of the four dark images light.
    assert errors["brightness"] == pytest.approx(13 / 6 / (5 * 0.564592))


def test_a_gate_holds_the_mean_corruption_error_and_shows_the_worst_corruption(classified, grays):
    vt.assert_at_most(classified.select(algorithm="sound"), MCE, 0.2)
    with pytest.raises(AssertionError, match="cannot be set beside published ones: frost is left out") as failure:
        vt.assert_at_most(classified.select(algorithm="brittle"), MCE, 0.2)
    line = str(failure.value).rpartition("with: ")[2]
    assert line.startswith("vt.degradations.imagenet_c()['gaussian_noise'](")
    image = eval(line, {"vt": vt, "dataset": grays})
    assert brittle(image) != by_mean(image)
    with pytest.raises(AssertionError, match="same output"):
        vt.assert_at_most(classified.select(algorithm="constant"), MCE, 0.9)


def test_a_baseline_holds_it_and_notices_other_options(classified, grays, tmp_path):
    def run(classifier, suite):
        return vt.evaluate.image_recognition({"mine": classifier}, grays[3:5], degradations=suite, jobs=1)

    other = vt.degradations.imagenet_c(elastic="imagecorruptions")
    vt.save_baseline(run(by_mean, SUITE), tmp_path / "b.json", metrics=[MCE])
    for copy, classifier, suite, words in [
        ("1", brittle, SUITE, "regressed"),
        ("2", by_mean, other, "not comparable.*original.*imagecorruptions"),
    ]:
        (tmp_path / copy).write_bytes((tmp_path / "b.json").read_bytes())
        with pytest.raises(AssertionError, match=words):
            vt.assert_no_regression(run(classifier, suite), path=tmp_path / copy, metrics=[MCE])
    vt.assert_no_regression(run(by_mean, vt.degradations.imagenet_c()), path=tmp_path / "b.json", metrics=[MCE])


def test_with_frost_the_name_is_the_published_one(grays, tmp_path):
    Image.new("L", (20, 20), 90).save(tmp_path / "ice.png")
    suite = vt.degradations.imagenet_c(frost=tmp_path, jpeg=False, elastic="imagecorruptions")
    result = vt.evaluate.image_recognition(by_mean, grays[3:5], degradations=suite, jobs=1)
    errors = result.curve("corruption_error", over="degradation")
    assert (len(errors), result.score("mean_corruption_error")) == (15, pytest.approx(fmean(errors.values())))
    (note,) = result.notes
    assert all(words in note for words in ("not the published ones", "JPEG step", "elastic", "2 images"))
    assert "left out" not in note


def test_the_captions_are_true_to_the_case(classified, grays):
    assert "Strengths" not in tables(classified)
    assert tables(classified)["Under corruption"].caption == classified.notes[0]
    mixed = {"theirs": SUITE["fog"], "ours": "fog", "reordered": SUITE["snow"].with_severities([5, 1, 2, 3, 4])}
    result = vt.evaluate.image_recognition(by_mean, grays, degradations=mixed, jobs=1)
    assert [row[0] for row in tables(result)["Strengths"].rows] == ["ours", "reordered"]
    assert result.axes("corruption_error")["degradation"] == ["theirs", "reordered"]
    assert MCE not in result.metrics
    assert result.notes[0].startswith("There is no mean over corruptions: it needs severities 1 to 5 of 'gaussian_n")


def test_other_degradations_get_no_summary_and_no_note(grays):
    result = vt.evaluate.image_recognition(by_mean, grays, degradations="fog", jobs=1)
    assert (list(result.metrics), result.notes) == (["recognition_rate", "recognition_rate_area", "seconds"], ())


def test_two_versions_of_one_corruption_are_not_mixed(grays):
    both = {"a": SUITE["elastic_transform"], "b": COCO_C["elastic_transform"]}
    result = vt.evaluate.image_recognition(by_mean, grays, degradations=both, jobs=1)
    assert "corruption_error" not in result.metrics
    assert "two versions" in result.notes[0]


def _overlap(found, case):
    return [(found & case.truth["mask"]).sum(), (found | case.truth["mask"]).sum()]


def _share(rows):
    _, part, whole = np.vstack(rows[:, 0]).sum(axis=0) if rows.dtype == object else (0, *rows.sum(axis=0))
    return part / whole


@pytest.fixture
def metrics(monkeypatch):
    """A mean, a pooled ratio, and tables by class that a baseline condenses, as those of average precision are."""
    condensed = Reduction(pool=_share, condense=lambda rows: np.array([table[:, 1:].sum(0) for table in rows[:, 0]]))
    monkeypatch.setitem(reductions._registered, "by_class", condensed)
    by_class = vt.Metric(
        lambda found, case: [[1, *_overlap(found, case)], [2, found[case.truth["mask"]].sum(), found.size]],
        better="higher",
        bounds=(0, 1),
        reduction="by_class",
        columns=3,
        categories={"square": 1, "lit": 2},
    )
    pooled = vt.Metric(_overlap, better="higher", bounds=(0, 1), reduction="ratio")
    return {
        "iou": "iou",
        "pooled": pooled,
        "by_class": by_class,
        "size": vt.Metric(lambda m, c: m.sum(), better="lower"),
    }


def test_any_higher_is_better_metric_gets_its_mean_and_relative_performance(metrics, squares, tmp_path):
    def run(algorithm):
        return vt.evaluate.sweep({"mine": algorithm}, squares, metrics=metrics, degradations=COCO_C, jobs=1)

    result = run(lambda image: np.roll(threshold(image), 2))
    result.save(tmp_path / "result.json")
    loaded = vt.load_result(tmp_path / "result.json")
    for name, where in [("iou", {}), ("pooled", {}), ("by_class", {"item": "1"}), ("by_class", {"category": "square"})]:
        mean, clean = mean_score(result, name, **where), result.score(name, degradation="fog", severity=0, **where)
        assert 0 < mean != clean < 1
        assert loaded.score(f"{name}_mpc_without_frost", **where) == pytest.approx(mean)
        assert loaded.score(f"{name}_rpc_without_frost", **where) == pytest.approx(mean / clean)
    summaries = [name for name in result.metrics if "pc_" in name]
    assert len(summaries) == 6
    assert result.notes == (
        "Mean and relative performance under corruption cannot be set beside published ones: frost is left out.",
    )
    for name in ("a.json", "b.json"):
        vt.save_baseline(result, tmp_path / name, metrics=summaries)
    vt.assert_no_regression(loaded, path=tmp_path / "a.json", metrics=summaries)
    with pytest.raises(AssertionError, match="6 of 6 cells regressed"):
        vt.assert_no_regression(
            run(lambda image: np.roll(image == 220, 2)), path=tmp_path / "b.json", metrics=summaries
        )


def test_a_trivial_algorithm_keeps_all_of_its_score_and_still_fails(squares):
    """It is held to the control of the summary's own metric, though another comes first."""
    metrics = {name: vt.Metric(lambda found, case, k=k: found[k], better="higher") for k, name in enumerate("ab")}
    task = vt.Task("pair", metrics=metrics, controls={"half": lambda case: (0.5, 0.5)})
    result = vt.evaluate.sweep(lambda image: (0.9, 0.5), squares[:1], task=task, degradations=COCO_C, jobs=1)
    vt.assert_at_least(result, "a_mpc_without_frost", 0.8)
    assert result.score("b_rpc_without_frost") == 1
    with pytest.raises(AssertionError, match="no better than the trivial algorithm 'half'"):
        vt.assert_at_least(result, "b_rpc_without_frost", 0.9)


def test_failures_and_flags_under_one_corruption_reach_the_summary(metrics, squares):
    def fails_without_contrast(image):
        return threshold(image) if np.ptp(image) > 15 else None

    algorithms = {"sound": threshold, "failing": vt.Algorithm(fails_without_contrast, on_error="count")}
    own = {"pooled": metrics["pooled"]}
    task = vt.Task("masks", metrics=own, output="mask")
    result = vt.evaluate.sweep(algorithms, squares, task=task, degradations=COCO_C, jobs=1)
    vt.assert_at_least(result.select(algorithm="sound"), "pooled_mpc_without_frost", 0.1)
    for selected in (result, result.select(degradation="snow")):
        with pytest.raises(AssertionError, match="Flagged at algorithm=failing: a call failed"):
            vt.assert_at_least(selected, "pooled_rpc_without_frost", 0.1)


@pytest.mark.parametrize(("clean", "words"), [(0, "lowest is 0"), (-1, "no meaning"), (np.inf, "no meaning")])
def test_a_clean_score_without_shares_passes_no_relative_gate(clean, words, squares):
    metric = vt.Metric(lambda output, case: clean if case.degradation == "none" else -2, better="higher")
    result = vt.evaluate.sweep(np.mean, squares[:1], metrics={"m": metric}, degradations=COCO_C, jobs=1)
    with pytest.raises(AssertionError, match=words):
        vt.assert_at_least(result, "m_rpc_without_frost", 0.5)


def test_without_the_clean_image_there_is_only_the_mean(squares):
    result = vt.evaluate.sweep(threshold, squares[:1], metrics="iou", degradations=SUITE, strengths=range(1, 6), jobs=1)
    assert result.score("iou_mpc_without_frost") == pytest.approx(fmean(cell.score for cell in result.cells("iou")))
    assert "iou_rpc_without_frost" not in result.metrics
    assert "without the clean severity 0" in result.notes[0]
    assert "pass jpeg=False" in result.notes[1]
